"""The exactly-once loop, for a service with one input and a table for each partition.

The order of a step, which the code below follows:

1. Read records, and let the processor change its tables (in memory) and queue its output.
2. Commit the output, the changelog records and the input offsets in one Kafka transaction.
   The offsets are what fences an owner that has been replaced.
3. Write the changes to RocksDB, with the changelog offset that they reach.

If step 2 fails, the changes are forgotten and the same records are processed again. If it
is not known whether it failed, the partitions are given up and taken again, as after a crash.
"""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from confluent_kafka import KafkaError, KafkaException

from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import Inbox, Incoming
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition, offsets_for_client
from spotcrawl.streams.process.identity import Identity
from spotcrawl.streams.retrying import call_within
from spotcrawl.streams.state.changelog import Restorer
from spotcrawl.streams.state.rocks import Database, Evictor, RocksTable
from spotcrawl.streams.state.table import Table

Outgoing = tuple[str, str | None, bytes, int]  # topic, key, value, partition

TRANSACTION_SECONDS = 10
_STEP_SECONDS = 2.0  # of processing; the rest of a batch waits for the next step
_RESTORE_START_SECONDS = 60.0  # after that, a new process with new clients has a better chance
# A quiet service answers at once, and a busy one waits in order to make few, large transactions.
# The wait grows with the square of the input rate, and would be a second at _BUSY_RATE.
_MIN_LINGER = 0.005
_SHORT_LINGER = 0.1  # the longest while other services wait for this one
_LONG_LINGER = 0.7
_BUSY_RATE = 150  # records a second
_RATE_SMOOTHING = 0.3  # the weight of the latest step in the moving average
_RESTORING_READ_SECONDS = 0.01
_FAILING_SECONDS = 60.0  # without a commit, after which the process ends

log = logging.getLogger(__name__)


class Processor(Protocol):
    def open(self, partition: int, table: Table) -> None:
        """Also called after a failed commit, to forget all that is not in the table."""

    def close(self, partition: int) -> None: ...

    def process(self, record: Incoming) -> None: ...

    def finish(self) -> list[Outgoing]:
        """Ends a step: does what is due, writes to the tables, and hands over the output."""

    def idle_seconds(self) -> float:
        """How long nothing is due, if no record comes."""

    def is_waited_for(self) -> bool:
        """Whether others stand idle while it gathers a larger batch."""


class TransactionalLoop:
    def __init__(
        self,
        cluster: Cluster,
        identity: Identity,
        group: str,
        topic: str,
        changelog: str,
        tombstone_seconds: float,
        processor: Processor,
    ) -> None:
        self._topic = topic
        self._changelog = changelog
        self._processor = processor
        self._database = Database(identity.folder)
        self._evictor = Evictor(self._database)
        self._restorer = Restorer(cluster, changelog, tombstone_seconds)
        self._cluster = cluster
        self._transactional_id = f"{group}-{identity.name}"
        self._outbox = self._new_outbox()
        self._tables: dict[int, RocksTable] = {}
        self._new: set[TopicPartition] = (
            set()
        )  # assigned; the earlier owner's commits may be pending
        self._committed: dict[TopicPartition, int] = {}
        self._open: set[TopicPartition] = set()
        self._records: list[Incoming] = []
        self._rate = 0.0
        self._gained_at = 0.0
        self._failing_since: float | None = None
        self.inbox = Inbox(cluster, group, identity.name, [topic], self._gain, self._lose)

    def run(self, running: Callable[[], bool]) -> None:
        while running():
            self.step()

    def step(self) -> None:
        began = time.monotonic()
        self._restore()
        self._evictor.step({tp.partition for tp in self.inbox.owned}, began)
        read = self._read()
        self._records += read
        left = []
        deadline = time.monotonic() + _STEP_SECONDS
        for record in self._records:
            if record.tp in self._open and time.monotonic() < deadline:
                self._processor.process(record)
            else:
                left.append(record)
        if self._commit(self._processor.finish(), left):
            self._records = left
        else:
            for _, partition in self._open:
                self._tables[partition].rollback()
                self._processor.open(partition, self._tables[partition])
        rate = len(read) / (time.monotonic() - began)
        self._rate += _RATE_SMOOTHING * (rate - self._rate)

    def _new_outbox(self) -> Outbox:
        """Fences the one before it, and aborts the transaction that it has left open."""
        settings = {
            "transactional.id": self._transactional_id,
            "transaction.timeout.ms": TRANSACTION_SECONDS * 1000,
            "message.timeout.ms": TRANSACTION_SECONDS * 1000,
        }
        deadline = time.monotonic() + _FAILING_SECONDS
        while True:  # a new one each time, since one that starts during an outage can stay lost
            outbox = Outbox(self._cluster, settings)
            try:
                outbox.producer.init_transactions(TRANSACTION_SECONDS)
            except KafkaException as failure:
                if not failure.args[0].retriable() or time.monotonic() > deadline:
                    raise
            else:
                return outbox

    def _read(self) -> list[Incoming]:
        if any(record.tp in self._open for record in self._records):
            return self.inbox.read(0.0, max_records=1)  # only to stay in the group
        wait = self._processor.idle_seconds()
        if self.inbox.owned != self._open:
            wait = min(wait, _RESTORING_READ_SECONDS)
        longest = _SHORT_LINGER if self._processor.is_waited_for() else _LONG_LINGER
        linger = min(longest, _MIN_LINGER + (self._rate / _BUSY_RATE) ** 2)
        return self.inbox.read(wait, linger)

    def _gain(self, tps: list[TopicPartition]) -> None:
        self._cluster.forget_leaders()  # partitions often move because a broker has failed
        self._new.update(tps)
        self._gained_at = time.monotonic()
        self.inbox.hold(self.inbox.owned - self._open)

    def _lose(self, tps: list[TopicPartition]) -> None:
        for tp in tps:
            if tp in self._open:
                self._processor.close(tp.partition)
            self._restorer.abandon(tp.partition)
            self._tables.pop(tp.partition, None)
        self._new.difference_update(tps)
        self._open.difference_update(tps)
        self._records = [record for record in self._records if record.tp not in tps]

    def _restore(self) -> None:
        whole = self._restorer.step()
        if self._new and time.monotonic() - self._gained_at > _RESTORE_START_SECONDS:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "a restore cannot begin"))
        settled = self.inbox.starting_points(self._new) if self._new else None
        if settled:
            self._committed.update(settled)
            for tp in settled:
                table = self._database.table(tp.partition)
                self._tables[tp.partition] = table
                try:
                    if self._restorer.begin(tp.partition, table):
                        whole.append(tp.partition)
                except KafkaException as error:
                    log.info("Cannot restore yet: %s", error.args[0].str())
                    time.sleep(0.1)
                    break
                self._new.remove(tp)
        for partition in whole:
            self._processor.open(partition, self._tables[partition])
            self._open.add(TopicPartition(self._topic, partition))
        self.inbox.hold(self.inbox.owned - self._open)

    def _commit(self, output: list[Outgoing], left: list[Incoming]) -> bool:
        positions = self.inbox.positions() | {each.tp: each.offset for each in reversed(left)}
        offsets = {tp: max(positions.get(tp, 0), self._committed[tp]) for tp in self._open}
        changed = {p: self._tables[p] for _, p in self._open if self._tables[p].pending}
        if not output and not changed and offsets.items() <= self._committed.items():
            return True
        producer = self._outbox.producer
        reached: dict[int, int] = {}
        try:
            producer.begin_transaction()
            for topic, key, value, partition in output:
                self._outbox.send(topic, key, value, partition)
            for partition, table in changed.items():
                self._log_changes(partition, table, reached)
            self._send_offsets(offsets)
            producer.commit_transaction(TRANSACTION_SECONDS)
        except TimeoutError:
            self._note_failure("the group's coordinator does not answer")
            self._outbox = self._new_outbox()
            return False
        except KafkaException as failure:
            self._note_failure(self._cluster.describe(failure.args[0]))
            if not self._abort(failure.args[0]):
                self._outbox = self._new_outbox()  # which decides the transaction, either way
                self.inbox.rejoin()
            return False
        self._failing_since = None
        self._committed.update(offsets)
        for partition, table in changed.items():
            table.commit(self._restorer.source, reached[partition])
        return True

    def _note_failure(self, cause: str) -> None:
        self._failing_since = self._failing_since or time.monotonic()
        if time.monotonic() - self._failing_since > _FAILING_SECONDS:
            raise UserError(f"No transaction has succeeded for {_FAILING_SECONDS:.0f} s: {cause}")
        log.info("A transaction has failed, and is tried again: %s", cause)

    def _abort(self, error: KafkaError) -> bool:
        """False if the producer is of no more use, and the transaction may have been committed."""
        if not error.txn_requires_abort() and error.code() != KafkaError._STATE:
            return False
        try:
            self._outbox.producer.abort_transaction(TRANSACTION_SECONDS)
        except KafkaException:
            return False
        time.sleep(0.1)
        return True

    def _send_offsets(self, offsets: dict[TopicPartition, int]) -> None:
        """Raises TimeoutError once Kafka would abort the transaction anyway.

        The client can wait for a lost coordinator for ever, whatever its timeout (librdkafka 5511).
        """
        request = offsets_for_client(offsets)
        group = self.inbox.consumer.consumer_group_metadata()
        send = self._outbox.producer.send_offsets_to_transaction
        call_within(TRANSACTION_SECONDS, partial(send, request, group, 2 * TRANSACTION_SECONDS))

    def _log_changes(self, partition: int, table: RocksTable, reached: dict[int, int]) -> None:
        def note(error: KafkaError | None, message: Any) -> None:
            if not error:
                reached[partition] = message.offset() + 1

        *rows, last = table.pending.items()
        produce = self._outbox.producer.produce
        topic = self._changelog
        for key, value in rows:  # no callbacks: a failed delivery fails the commit
            try:
                produce(topic, value, key, partition)
            except BufferError:
                self._outbox.send(topic, key, value, partition)
        self._outbox.send(topic, *last, partition, then=note)
