"""Extract on Kafka. Pages finish in any order, and are committed in order."""

import os
import time
from collections import Counter
from concurrent.futures import Future, wait

from spotcrawl.services.context import Context
from spotcrawl.services.extract.pool import Extracted, Failed, Pool
from spotcrawl.streams.dead_letters import DeadLetterGuard
from spotcrawl.streams.kafka.inbox import Inbox, Incoming
from spotcrawl.streams.kafka.outbox import Outbox, TooLargeForKafka
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.relay import COMMIT_SECONDS, READ_SECONDS, Handler, relay
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Document

_PAGES_A_WORKER = 16  # taken in ahead, so that no worker stands idle during a commit
# Of the pages that are taken in and not finished. At the first, only that partition waits.
_PARTITION_BYTES = 64 << 20
_ALL_BYTES = 192 << 20
_BUSY_READ_SECONDS = 0.02  # finished pages wait for as long as a read does
_STOP_SECONDS = 5.0
_MAX_DETAIL = 500


def run(context: Context) -> None:
    outbox = Outbox(context.cluster, linger_seconds=COMMIT_SECONDS)
    inbox = context.inbox(context.names.pages)
    guard = context.guard(outbox)
    relay(inbox, outbox, guard, _Extraction(context, outbox, guard), context.lifecycle.running)


class _Extraction(Handler):
    def __init__(self, context: Context, outbox: Outbox, guard: DeadLetterGuard) -> None:
        self._outbox = outbox
        self._guard = guard
        self._documents_topic = context.names.documents
        self._frontier_topic = context.names.frontier
        workers = context.settings.workers or _cores()
        self._pool = Pool(context.settings, workers, at_first=context.settings.workers or 1)
        self._capacity = _PAGES_A_WORKER * workers
        self._in_progress: dict[Future[Extracted | Failed], Incoming] = {}

    def read(self, inbox: Inbox) -> list[Incoming]:
        self._pool.start_due()
        inbox.hold(self._full(inbox.owned))
        room = self._capacity - self._pool.ready()
        if room < self._capacity // 2:
            time.sleep(_BUSY_READ_SECONDS)  # which costs less than to wake for each page
            return []
        seconds = _BUSY_READ_SECONDS if self._in_progress else READ_SECONDS
        return inbox.read(seconds, max_records=room)

    def handle(self, record: Incoming) -> None:
        page = codec.page(record.headers)
        if page.task.role == "page":
            self._in_progress[self._pool.submit(page, record.value)] = record

    def send_ready(self) -> None:
        done = [future for future in self._in_progress if future.done()]
        for future in done:
            record = self._in_progress.pop(future)
            result = future.result()
            if isinstance(result, Extracted):
                try:
                    self._send(record, result)
                except TooLargeForKafka as error:
                    result = Failed(f"its text is too large: {error}")
            if isinstance(result, Failed):
                self._guard.reject(record, result.reason)
                self._send(record, _skipped(record, result))
        if done and not self._in_progress:  # nothing more is coming to share a request
            self._outbox.flush()

    def _send(self, record: Incoming, result: Extracted) -> None:
        self._outbox.send_if_it_fits(self._documents_topic, result.key, result.value)
        if result.report:
            domain = domain_of(codec.page(record.headers).task.url)
            self._outbox.send(self._frontier_topic, domain, result.report)

    def first_unfinished(self) -> dict[TopicPartition, int]:
        first: dict[TopicPartition, int] = {}
        for record in self._in_progress.values():
            first[record.tp] = min(record.offset, first.get(record.tp, record.offset))
        return first

    def unfinished_counts(self) -> Counter[TopicPartition]:
        return Counter(record.tp for record in self._in_progress.values())

    def stop(self) -> None:
        wait(self._in_progress, timeout=_STOP_SECONDS)
        self.send_ready()

    def _full(self, owned: set[TopicPartition]) -> set[TopicPartition]:
        sizes: Counter[TopicPartition] = Counter()
        for record in self._in_progress.values():
            sizes[record.tp] += len(record.value)
        if sizes.total() >= _ALL_BYTES:
            return owned
        return {tp for tp, size in sizes.items() if size >= _PARTITION_BYTES}


def _skipped(record: Incoming, failed: Failed) -> Extracted:
    page = codec.page(record.headers)
    detail = failed.reason.encode(errors="replace").decode()[:_MAX_DETAIL]
    document = Document.of(page, skipped=failed.skip, detail=detail)
    return Extracted.of(page, document, page.task.url)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
