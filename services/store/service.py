"""Store on Kafka: a ledger for each partition of the documents, URLs, pages and seeds.

An offset is committed only once its record is in a file. How far store has read beyond that, and
what keeps it from writing, is noted beside the offset.
"""

import logging
import os
import shutil
import time
from collections import deque
from dataclasses import dataclass

from confluent_kafka import KafkaException

from spotcrawl.services.context import Context
from spotcrawl.services.corpus.files.chain import recovery_note
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.signals import SignalBatch
from spotcrawl.services.store.downloads import Downloads
from spotcrawl.services.store.ledger import Kind, Ledger
from spotcrawl.streams.errors import RecordsLostError
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.kafka.lag import Note
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.relay import COMMIT_SECONDS, READ_SECONDS
from spotcrawl.streams.state.rocks import Database, Evictor
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Document

MEMORY_BYTES = 128 << 20  # of all records that are held
_SEED_SECONDS = 5.0  # for which a seed is held, since nothing else in the output leads to it
_AGAIN_SECONDS = 2.0
_LINGER_SECONDS = 0.05
_CATCH_UP_SECONDS = 0.1  # of a step; the rest is for the partitions that are whole

log = logging.getLogger(__name__)

LEAST_SECONDS = 60.0
MOST_SECONDS = 900.0
_FILES_FOR_A_MINUTE = 100  # each so many files of a table add a minute to the wait for the next


@dataclass
class _Owned:
    kind: Kind
    ledger: Ledger
    committed: int | None = None
    whole: bool = False
    held_since: float = 0.0
    read: int = 0  # the furthest offset that it has reached
    is_checked: bool = False  # Kafka still has records up to there


def run(context: Context) -> None:
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own keeps what a file took
    store = _Store(context)
    while context.lifecycle.running():
        store.step()
    store.stop()


class _Store:
    def __init__(self, context: Context) -> None:
        self._context = context
        names = context.names
        self._kinds: dict[str, Kind] = {
            names.documents: "documents",
            names.urls: "urls",
            names.pages: "warc",
            names.seeds: "seeds",
        }
        self._topic_ids = {topic: context.cluster.topic_id(topic) for topic in self._kinds}
        self._output = open_output(context.settings.output, context.lifecycle.running)
        self._database = Database(context.identity.folder, cache_mib=64, write_mib=32)
        self._evictor = Evictor(self._database)
        self._spools = context.identity.folder / "spool"
        shutil.rmtree(self._spools, ignore_errors=True)
        self._spools.mkdir()
        self._downloads = Downloads(self._output, self._spools)
        self._outbox = Outbox(context.cluster)
        self._guard = context.guard(self._outbox)
        self._signals = SignalBatch(context, self._outbox)
        self._owned: dict[TopicPartition, _Owned] = {}
        self._unadded: deque[Incoming] = deque()
        self._problem = ""
        self._again_at = 0.0
        self._committed_at = 0.0
        self._added_at = 0.0
        self._has_warned = False
        self._inbox = context.inbox(*self._kinds, gained=self._gain, lost=self._lose)

    def step(self) -> None:
        catching_up = [tp for tp, owned in self._owned.items() if not owned.whole]
        self._inbox.hold(self._owned if self._problem else catching_up)
        if not self._problem and (catching_up or self._due()):
            read = self._inbox.read(0.0)
        else:
            read = self._inbox.read(READ_SECONDS, linger=_LINGER_SECONDS)
        self._unadded.extend(read)
        self._check_offsets(read)
        if time.monotonic() >= self._again_at:
            try:
                self._catch_up()
                self._add()
                if due := self._due():
                    due.ledger.flush()
            except OutputError as error:
                self._complain(str(error))
            else:
                self._complain("")
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            self._commit()
            documents = self._context.names.documents
            with_tables = {tp.partition for tp in self._owned if tp.topic == documents}
            self._evictor.step(with_tables, time.monotonic())

    def stop(self) -> None:
        try:
            self._add()
            for owned in self._owned.values():
                while owned.ledger.held:
                    owned.ledger.flush()
        except OutputError as error:  # the next owner reads the rest again
            self._complain(str(error))
        self._commit()
        self._inbox.finish_commits()

    def _gain(self, tps: list[TopicPartition]) -> None:
        for tp in tps:
            topic, number = tp
            kind = self._kinds[topic]
            table = self._database.table(number)
            spool = self._spools / f"{kind}-{number}"
            topic_id = self._topic_ids[topic]
            ledger = Ledger(
                kind,
                topic_id,
                number,
                self._output,
                table,
                spool,
                self._downloads,
                self._context.settings.gone_after,
            )
            self._owned[tp] = _Owned(kind, ledger)
        self._inbox.hold(tp for tp, owned in self._owned.items() if not owned.whole)

    def _lose(self, tps: list[TopicPartition]) -> None:
        for tp in tps:
            self._owned.pop(tp).ledger.close()
        self._unadded = deque(record for record in self._unadded if record.tp not in tps)

    def _catch_up(self) -> None:
        if unknown := [tp for tp, owned in self._owned.items() if owned.committed is None]:
            for tp, offset in (self._inbox.starting_points(unknown) or {}).items():
                self._owned[tp].committed = offset
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        turns = deque(tp for tp, owned in self._owned.items() if not owned.whole)
        while turns and time.monotonic() < deadline:
            tp = turns.popleft()
            owned = self._owned.pop(tp)
            self._owned[tp] = owned  # last, so that the next step begins with another
            if owned.committed is None:
                continue
            owned.whole = owned.ledger.catch_up(owned.committed)
            if owned.whole:
                self._warn_of_earlier_crawl(owned)
            else:
                turns.append(tp)

    def _warn_of_earlier_crawl(self, owned: _Owned) -> None:
        if owned.kind != "urls" or not owned.ledger.follows_another or self._has_warned:
            return
        self._has_warned = True
        if not self._output.exists(recovery_note(self._topic_ids[self._context.names.urls])):
            log.warning(
                "%s holds a crawl that Kafka does not know. Its texts are not stored again. "
                "To go on with that crawl, run `spotcrawl recover` with the same options.",
                self._output.location,
            )

    def _check_offsets(self, read: list[Incoming]) -> None:
        """A Kafka that has lost records uses their offsets again, and a ledger would pass those."""
        for record in read:
            owned = self._owned[record.tp]
            if record.offset < owned.read:
                owned.is_checked = False
            owned.read = max(owned.read, record.offset + 1)
        unchecked = [tp for tp, each in self._owned.items() if each.whole and not each.is_checked]
        try:
            ends = self._context.cluster.ends(unchecked)
        except KafkaException:
            return
        for tp, end in ends.items():
            owned = self._owned[tp]
            reached = max(owned.read, owned.ledger.position)
            if reached > end:
                raise RecordsLostError(f"{tp} ends at offset {end}, and had reached {reached}")
            owned.is_checked = True

    def _add(self) -> None:
        while self._unadded and self._owned[self._unadded[0].tp].whole:
            self._guard.handle(self._unadded[0], self._add_one)
            self._unadded.popleft()

    def _add_one(self, record: Incoming) -> None:
        owned = self._owned[record.tp]
        ledger = owned.ledger
        if record.offset < ledger.position:
            return
        self._added_at = time.monotonic()
        if not ledger.held:
            owned.held_since = self._added_at
        if owned.kind == "documents":
            document = codec.document(record.value)
            is_new = ledger.is_new(document)
            ledger.add(record.offset, document)
            # A page that comes again is no copy, or rank would take its site for a link farm.
            if document.replayed_at is None and (is_new or not document.is_repeat):
                self._signal(document, is_new)
        elif owned.kind == "urls":
            ledger.add(record.offset, codec.settled(record.value))
        elif owned.kind == "seeds":
            ledger.add(record.offset, None, record.value)
        elif not self._context.settings.no_warc:
            page = codec.page(record.headers)
            if page.replayed_at is None:  # or it is in a WARC file already
                ledger.add(record.offset, page, record.value)

    def _signal(self, document: Document, is_new: bool) -> None:
        signal = self._signals.of(domain_of(document.url))
        if is_new:
            signal.new_texts += 1
        elif document.skipped:
            signal.blanks += 1
        else:
            signal.copies += 1

    def _due(self) -> _Owned | None:
        holding = [owned for owned in self._owned.values() if owned.ledger.held]
        if sum(owned.ledger.memory for owned in holding) >= MEMORY_BYTES:
            return max(holding, key=lambda owned: owned.ledger.memory)
        due = (owned for owned in holding if owned.ledger.is_full or self._has_waited(owned))
        return min(due, key=lambda owned: owned.held_since, default=None)

    def _has_waited(self, owned: _Owned) -> bool:
        now = time.monotonic()
        seconds = self._context.settings.flush_seconds
        if seconds is None:
            files = owned.ledger.files * self._context.partitions  # the others have about as many
            seconds = seconds_to_hold(files, quiet_seconds=now - self._added_at)
        if owned.kind == "seeds":
            seconds = min(seconds, _SEED_SECONDS)
        return now - owned.held_since >= seconds

    def _complain(self, problem: str) -> None:
        if problem and not self._problem:
            log.warning("Store waits, and loses nothing: %s", problem)
        elif self._problem and not problem:
            log.warning("Store can write again.")
        self._problem = problem
        self._again_at = time.monotonic() + _AGAIN_SECONDS if problem else 0.0

    def _commit(self) -> None:
        self._signals.send_if_due()
        self._outbox.flush()
        read = self._inbox.positions()
        read.update({record.tp: record.offset for record in reversed(self._unadded)})
        offsets = {}
        notes = {}
        for tp, owned in self._owned.items():
            if owned.committed is None:
                continue
            safe = max(owned.committed, owned.ledger.position)
            note = Note(max(safe, read.get(tp, 0)), owned.ledger.held, self._problem[:500])
            counted = owned.ledger.counted()
            note.texts = counted.texts
            note.skips = counted.skips
            owned.committed = safe if note.held else note.read
            offsets[tp] = owned.committed
            notes[tp] = note.text()
        self._inbox.commit(offsets, notes)
        self._committed_at = time.monotonic()


def seconds_to_hold(files: int, quiet_seconds: float) -> float:
    """A small crawl shows its text soon, and a large one writes large files.

    Without --flush-seconds, given the table's files and the time since store's last record.
    """
    if quiet_seconds >= LEAST_SECONDS:  # the crawl has ended or paused: no file will fill up
        return LEAST_SECONDS
    return min(max(60.0 * files / _FILES_FOR_A_MINUTE, LEAST_SECONDS), MOST_SECONDS)
