"""Fetch on Kafka. The consumer runs in a thread, so that no call of its own stalls a request."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvloop
from confluent_kafka import KafkaException

from spotcrawl.services.context import Context
from spotcrawl.services.fetch.addresses import Addresses
from spotcrawl.services.fetch.fetcher import Fetcher
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.politeness import Politeness
from spotcrawl.services.fetch.requests import Requests
from spotcrawl.services.signals import SignalBatch
from spotcrawl.streams.dead_letters import DeadLetterGuard, Malformed
from spotcrawl.streams.kafka.async_producer import AsyncProducer
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.kafka.lag import note_of
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.streams.process.files import allow_open_files
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import AddressUse, Lease, Result

_COMMIT_SECONDS = 0.5
_LOOK_SECONDS = 1.0

# Documents are small, and keyed by content, so that holding one partition of pages hardly relieves
# one of theirs. They wait in Kafka while a seen-set is rebuilt, up to so many times --backlog.
DOCUMENTS_A_PAGE = 200


def run(context: Context) -> None:
    allow_open_files()  # each host has a connection
    # The loop is left open, since Kafka's threads may still call into it.
    uvloop.new_event_loop().run_until_complete(_serve(context))


async def _serve(context: Context) -> None:
    settings = context.settings
    names = context.names
    outbox = Outbox(context.cluster)
    producer = AsyncProducer(outbox)

    def report(address: str, domains: int) -> bool:
        owned = fetcher.partitions
        if not 0 < len(owned) < context.partitions:
            return False
        use = AddressUse(address, domains, context.identity.name, min(owned))
        producer.send_hint(names.frontier, address, codec.encode(use))
        return True

    politeness = Politeness(time.monotonic, Addresses(time.monotonic, report))
    crashes = CrashTracker(context.identity.folder, settings.concurrency + 1)
    signals = SignalBatch(context, outbox)

    def note(result: Result) -> None:
        signal = signals.of(domain_of(result.url))
        signal.requests += 1
        if result.outcome is Outcome.FAILED:
            signal.errors += 1
        signal.seconds += result.seconds

    async with contextlib.AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(settings))
        render = None
        if settings.may_render:
            from spotcrawl.services.fetch.render.renderer import Renderer

            render = (await stack.enter_async_context(Renderer(settings, client))).render
        requests = Requests(
            client, render, producer, names, politeness, crashes, settings.concurrency
        )
        fetcher = Fetcher(
            context.identity.name, names, time.monotonic, producer, politeness, requests, note
        )
        member = _Member(context, fetcher, producer, crashes, signals)
        work = [asyncio.create_task(member.read()), asyncio.create_task(member.watch_readers())]
        # A stop is watched for here: the consumer's calls can block for long while Kafka is down.
        while not context.lifecycle.stopping.is_set() and not fetcher.failure:
            for ended in (await asyncio.wait(work, timeout=0.2, return_when="FIRST_COMPLETED"))[0]:
                ended.result()
        await fetcher.drain()
        if fetcher.failure:
            raise fetcher.failure


class _Member:
    def __init__(
        self,
        context: Context,
        fetcher: Fetcher,
        producer: AsyncProducer,
        crashes: CrashTracker,
        signals: SignalBatch,
    ) -> None:
        self._context = context
        self._fetcher = fetcher
        self._producer = producer
        self._signals = signals
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1)
        self._confirmed_at = 0.0
        self._letters: list[tuple[str | None, bytes]] = []
        self._guard = DeadLetterGuard(
            "fetch", crashes, lambda *letter: self._letters.append(letter)
        )
        self._inbox = context.inbox(
            context.names.fetch,
            gained=self._in_loop(fetcher.gain),
            lost=self._in_loop(fetcher.lose),
        )

    async def read(self) -> None:
        """Leases are committed as they are read, since the next owner gets them anew."""
        while True:
            self._context.lifecycle.running()
            for record in await self._loop.run_in_executor(self._thread, self._inbox.read, 0.25):
                self._guard.handle(record, self._receive)
            while self._letters:
                await self._producer.send(self._context.names.dlq, *self._letters.pop(), -1)
            self._signals.send_if_due()
            if time.monotonic() - self._confirmed_at >= _COMMIT_SECONDS:
                busy = self._fetcher.is_busy()
                await self._loop.run_in_executor(self._thread, self._commit, busy)

    async def watch_readers(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            owned = self._fetcher.partitions
            if owned and self._fetcher.is_busy():
                began = time.monotonic()
                with contextlib.suppress(KafkaException):
                    self._fetcher.hold(await asyncio.to_thread(behind, self._context, owned))
                    self._fetcher.note_contact(began)

    def _commit(self, busy: bool) -> None:
        """While there is work, each commit is also the proof that the partitions are still ours."""
        began = time.monotonic()

        def confirm(tps: list[TopicPartition]) -> None:
            self._confirmed_at = began
            numbers = [number for _, number in tps]
            self._loop.call_soon_threadsafe(self._fetcher.confirm, numbers, began)

        self._inbox.commit(self._inbox.positions(), then=confirm if busy else None)

    def _receive(self, record: Incoming) -> None:
        decoded = codec.fetch_input(record.value)
        if isinstance(decoded, Lease):
            origins = {origin_of(task.url) for task in decoded.tasks}
            if origins != {decoded.origin}:
                raise Malformed("a lease's URLs must all be of its origin")
        self._fetcher.receive(record.tp.partition, decoded)

    def _in_loop(self, tell: Callable[[int], None]) -> Callable[[list[TopicPartition]], None]:
        def from_thread(tps: list[TopicPartition]) -> None:
            for _, number in tps:
                self._loop.call_soon_threadsafe(tell, number)

        return from_thread


def behind(context: Context, owned: set[int]) -> set[int]:
    """Which of these partitions wait because their pages are not being read.

    It asks only about its own, so the work does not grow with the fleet.
    """
    cluster = context.cluster
    names = context.names
    backlog = context.settings.backlog
    pages = {TopicPartition(names.pages, n): backlog for n in owned}
    documents = {TopicPartition(names.documents, n): DOCUMENTS_A_PAGE * backlog for n in owned}
    limits = {"extract": pages, "links": pages, "store": pages | documents}
    committed = {name: cluster.committed(names.group(name), tps) for name, tps in limits.items()}
    ends = cluster.ends(pages | documents)
    return {
        tp.partition
        for reader, limit_of in limits.items()
        for tp, limit in limit_of.items()
        if ends[tp] - note_of(committed[reader].get(tp)).read >= limit
    }
