"""Works through the leases of the partitions that this process owns.

Its clock, HTTP client and producer are handed in, so that a simulation can run this very code.
"""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from spotcrawl.services.fetch import network
from spotcrawl.services.fetch.addresses import TooLong
from spotcrawl.services.fetch.ownership import Ownership
from spotcrawl.services.fetch.politeness import Politeness
from spotcrawl.services.fetch.requests import Requests
from spotcrawl.streams.kafka.async_producer import AsyncProducer
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import (
    EVERY_DOMAIN,
    AddressTotal,
    FetchInput,
    Lease,
    LeaseEnded,
    Result,
    TakeOver,
    Task,
)

DRAIN_SECONDS = 15.0
_MAX_UNDELIVERED = 64  # of one lease
_LINGER_SECONDS = 3.0  # of a connection after its lease, since the next one usually follows


@dataclass(eq=False)
class Run:
    """One lease that is being worked through."""

    partition: int
    lease: Lease
    ending: LeaseEnded
    task: asyncio.Task[None] | None = None
    deliveries: set[asyncio.Task[None]] = field(default_factory=set)
    recalled: bool = False

    def recall(self, at_once: bool = False) -> None:
        """Unless `at_once`, a request that has begun is finished."""
        self.recalled = True
        if self.task and (at_once or not self.ending.unsure):
            self.task.cancel()


class Fetcher:
    def __init__(
        self,
        name: str,
        names: Names,
        clock: Callable[[], float],
        producer: AsyncProducer,
        politeness: Politeness,
        requests: Requests,
        note: Callable[[Result], None],
    ) -> None:
        self._name = name
        self._names = names
        self._clock = clock
        self._producer = producer
        self._politeness = politeness
        self._requests = requests
        self._note = note
        self._network = network.Network(clock, self._probe)
        self._owned: dict[int, Ownership] = {}
        self._held: set[int] = set()
        self._runs: dict[Run, None] = {}
        self._latest: dict[str, Run] = {}  # by origin, while its connection may be open
        self._tasks: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._draining = False
        self.failure: BaseException | None = None

    @property
    def partitions(self) -> set[int]:
        return set(self._owned)

    def gain(self, partition: int) -> None:
        owner = Ownership()
        self._owned[partition] = owner
        self._spawn(self._announce(partition, owner))

    def lose(self, partition: int) -> None:
        self._owned.pop(partition, None)
        self._drop(partition)

    def receive(self, partition: int, record: FetchInput) -> None:
        owner = self._owned.get(partition)
        if owner is None or self._draining:
            return
        if isinstance(record, AddressTotal):
            self._politeness.addresses.learn(record)
        elif not owner.accepts(record, self._clock()):
            if owner.outbid_at is not None:
                self._drop(partition)
        elif isinstance(record, Lease):
            self._politeness.expect(record)
            run = Run(partition, record, LeaseEnded(record.origin, record.id))
            self._runs[run] = None
            self._latest[record.origin] = run
            run.task = self._spawn(self._work(run, owner))
            run.task.add_done_callback(lambda _: self._spawn(self._end(run)))
        else:
            self._network.forget(record.domain)
            for run in self._runs:
                recalled = record.domain in (EVERY_DOMAIN, domain_of(run.lease.origin))
                if recalled and run.partition == partition:
                    run.recall()

    def confirm(self, partitions: Iterable[int], began: float) -> None:
        """The group has accepted a commit for these partitions, which began at this time."""
        for partition in partitions:
            owner = self._owned.get(partition)
            if owner and owner.confirm(began):
                self._spawn(self._announce(partition, owner))
        self._wake()

    def note_contact(self, began: float) -> None:
        """Kafka has answered some other request, which began at this time."""
        for owner in self._owned.values():
            owner.contact_at = began
        self._wake()

    def hold(self, partitions: set[int]) -> None:
        """No lease of these partitions goes on to its next request, until the next call."""
        self._held = partitions
        self._wake()

    def is_busy(self) -> bool:
        return bool(self._runs) or any(o.outbid_at is not None for o in self._owned.values())

    async def drain(self) -> None:
        self._draining = True
        for at_once in (False, True):
            for run in self._runs:
                run.recall(at_once)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(3.0 if at_once else DRAIN_SECONDS):
                    while self._runs:
                        await self._changed.wait()

    async def _announce(self, partition: int, owner: Ownership) -> None:
        record = codec.encode(TakeOver(self._name))
        owner.epoch = await self._producer.send(self._names.frontier, None, record, partition)
        early = owner.early
        owner.early = []
        if self._owned.get(partition) is owner:
            for each in early:
                self.receive(partition, each)

    async def _work(self, run: Run, owner: Ownership) -> None:
        lease = run.lease
        ending = run.ending
        requests = self._requests

        async def cleared() -> None:
            while not owner.may_request(self._clock()):
                await self._changed.wait()
            ending.unsure = True

        for task in lease.tasks:
            while run.partition in self._held:
                await self._changed.wait()
            while len(run.deliveries) >= _MAX_UNDELIVERED:
                await asyncio.wait(run.deliveries, return_when=asyncio.FIRST_COMPLETED)
            try:
                attempt = await requests.make(lease, task, cleared)
            except TooLong as wait:
                ending.wait = wait.seconds
                return
            self._network.note(run.partition, lease, attempt)
            if run.recalled:  # its domain may be paused or blocked, and must not be probed
                self._network.forget(domain_of(lease.origin))
            if self._network.may_be_to_blame(attempt):
                requests.give_back_slot()  # the probes of other hosts may need it
                if run.recalled:
                    return
                if await self._network.is_lost():
                    ending.offline = True
                    ending.wait = network.WAIT_SECONDS
                    return
                await requests.take_slot()
            self._note(attempt.result)
            delivery = self._spawn(requests.deliver(run.partition, attempt))
            run.deliveries.add(delivery)
            delivery.add_done_callback(run.deliveries.discard)
            ending.unsure = False
            if attempt.result.outcome is Outcome.FAILED or run.recalled:
                return

    async def _end(self, run: Run) -> None:
        lease = run.lease
        ending = run.ending
        if self._latest.get(lease.origin) is run:
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._hang_up, run)
        if run.deliveries:
            await asyncio.wait(run.deliveries)
        if self.failure is None:
            ending.wait = max(ending.wait, self._politeness.rest_left(lease))
            record = codec.encode(ending)
            domain = domain_of(lease.origin)
            await self._producer.send(self._names.frontier, domain, record, run.partition)
        del self._runs[run]
        if self._draining:
            self._wake()

    async def _probe(self, partition: int, lease: Lease) -> bool:
        owner = self._owned.get(partition)

        async def cleared() -> None:
            if not owner or self._owned.get(partition) is not owner or self._draining:
                raise TooLong(0.0)
            if not owner.may_request(self._clock()) or owner.epoch != lease.epoch:
                raise TooLong(0.0)

        url = f"{lease.origin}/robots.txt"
        task = Task(url, lease.tasks[0].seed, role="robots", waiting=lease.origin)
        try:
            attempt = await self._requests.make(lease, task, cleared)
        except TooLong:
            return False
        self._requests.give_back_slot()
        self._network.note(partition, lease, attempt)
        return True

    def _hang_up(self, run: Run) -> None:
        if self._latest.get(run.lease.origin) is run:
            del self._latest[run.lease.origin]
            self._requests.client.release(run.lease.origin)

    def _drop(self, partition: int) -> None:
        for run in self._runs:
            if run.partition == partition:
                run.recall(at_once=True)

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self.failure = self.failure or task.exception()
