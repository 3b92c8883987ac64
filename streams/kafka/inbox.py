"""A member of a consumer group."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import confluent_kafka
from confluent_kafka import Consumer, KafkaError, KafkaException

from spotcrawl.streams.kafka.cluster import PATIENT, Cluster
from spotcrawl.streams.kafka.outbox import LARGE
from spotcrawl.streams.kafka.partitions import (
    TopicPartition,
    for_client,
    from_client,
    notes_for_client,
)
from spotcrawl.streams.kafka.watchdog import Stall
from spotcrawl.streams.process import http

log = logging.getLogger(__name__)

SESSION_SECONDS = 10
READER_DEFAULTS = {
    "fetch.queue.backoff.ms": 10,
    "queued.max.messages.kbytes": 16 << 10,
    "fetch.error.backoff.ms": 100,
}
# For topics of large records. The client unpacks all that one fetch brings, and pages can shrink a
# thousandfold, so a fetch brings little more than its first batch, which comes whatever its size.
SMALL_FETCHES = dict.fromkeys(
    ("fetch.max.bytes", "max.partition.fetch.bytes", "message.max.bytes"), 32 << 10
) | {"receive.message.max.bytes": 1_000_000_000, "queued.max.messages.kbytes": 4 << 10}
READER_FIXED = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
}


class Incoming:
    """One record as read."""

    __slots__ = ("at", "headers", "key", "offset", "tp", "value")

    def __init__(self, message: Any) -> None:
        self.tp = TopicPartition(message.topic(), message.partition())
        self.offset: int = message.offset()
        self.at: float = message.timestamp()[1] / 1000
        self.key: bytes | None = message.key()
        self.value: bytes = message.value() or b""
        self.headers: list[tuple[str, bytes | None]] | None = message.headers()

    def name(self) -> str:
        return f"{self.tp}/{self.offset}"


class _Commit(NamedTuple):
    """One that has no answer yet."""

    values: dict[TopicPartition, tuple[int, str]]
    then: Callable[[list[TopicPartition]], None]


class _Standing(NamedTuple):
    """Where an inbox stood when it found nothing to read."""

    stalls: list[Stall]
    positions: dict[TopicPartition, int | None]  # of the partitions that are not paused


def _nothing(tps: list[TopicPartition]) -> None:
    pass


class Inbox:
    """`gained` and `lost` are called from within `read`, only for partitions that move."""

    def __init__(
        self,
        cluster: Cluster,
        group: str,
        member: str,
        topics: list[str],
        gained: Callable[[list[TopicPartition]], None] = _nothing,
        lost: Callable[[list[TopicPartition]], None] = _nothing,
        tuning: Mapping[str, Any] | None = None,
    ) -> None:
        self.group = group
        self._cluster = cluster
        self._topics = topics
        self.owned: set[TopicPartition] = set()
        self._paused: set[TopicPartition] = set()
        self._gained = gained
        self._lost = lost
        self._batch: list[Incoming] = []
        self._committed: dict[TopicPartition, tuple[int, str]] = {}
        self._wanted: dict[TopicPartition, tuple[int, str]] = {}
        self._unanswered: _Commit | None = None
        self._is_commit_due = False
        self._accepted_commits = 0
        self._large_records = 0
        self._is_member = False
        # These three are shared with the watchdog's thread.
        self._standing: _Standing | None = None
        self._is_patient = False
        self._must_rejoin = False
        self._defaults = {
            **READER_DEFAULTS,
            "session.timeout.ms": SESSION_SECONDS * 1000,
            "heartbeat.interval.ms": 1000,
            "topic.metadata.refresh.interval.ms": 30_000,
            **(tuning or {}),
        }
        self._fixed = {
            **READER_FIXED,
            "group.id": group,
            "group.instance.id": member,
            # With the newer protocol a quick restart is fatal, and a member that is cut off from
            # the broker is not told that its session has run out.
            "group.protocol": "classic",
            "partition.assignment.strategy": "cooperative-sticky",
            "on_commit": self._note_answer,
        }
        self.consumer = self._join()
        cluster.watchdog.watch(self)

    def read(
        self, wait: float, linger: float = 0.0, max_records: int = 2000, max_bytes: int = 4 << 20
    ) -> list[Incoming]:
        """Waits up to `wait` for a record, and then `linger` for more."""
        if self._must_rejoin:
            self.rejoin()
        size = 0
        timeout = wait
        until = None
        while len(self._batch) < max_records and size < max_bytes:
            message = self.consumer.poll(timeout)
            if message is None:
                self._standing = self._standing or self._stand()
                if until is None or until <= time.monotonic():
                    break
                time.sleep(max(until - time.monotonic(), 0))
                continue
            if error := message.error():
                self._check(error)
                self._standing = self._standing or self._stand()
                break
            record = Incoming(message)
            self._batch.append(record)
            size += len(record.value)
            if len(record.value) > LARGE:
                self._large_records += 1
            if until is None:
                timeout = 0
                until = time.monotonic() + linger
        batch = self._batch
        self._batch = []
        http.RECORDS_READ.inc(len(batch))
        return batch

    def hold(self, tps: Iterable[TopicPartition]) -> None:
        """Pauses these partitions, and resumes all others."""
        wanted = self.owned.intersection(tps)
        if pause := wanted - self._paused:
            self.consumer.pause(for_client(pause))
        if resume := self._paused - wanted:
            self.consumer.resume(for_client(resume))
        self._paused = wanted

    def positions(self) -> dict[TopicPartition, int]:
        """Past the last record read, and past any commit markers that follow it."""
        found = self.consumer.position(for_client(self.owned))
        return {from_client(each): each.offset for each in found if each.offset >= 0}

    def starting_points(self, tps: Iterable[TopicPartition]) -> dict[TopicPartition, int] | None:
        """The committed offsets, or None while an earlier owner's transaction may change them."""
        try:
            found = self.consumer.committed(for_client(tps), 0.5)
        except KafkaException as error:
            self._check(error.args[0])
            return None
        if any(each.error for each in found):
            return None
        return {from_client(each): max(each.offset, 0) for each in found}

    def commit(
        self,
        offsets: Mapping[TopicPartition, int],
        notes: Mapping[TopicPartition, str] | None = None,
        then: Callable[[list[TopicPartition]], None] | None = None,
    ) -> None:
        """Commits what has changed, unless the last commit has no answer yet.

        It does not wait, since a rebalance holds answers back until a dead member's session ends.
        With `then` it commits all, and a later `read` calls that if the group has accepted them.
        """
        notes = notes or {}
        self._wanted = {tp: (at, notes.get(tp, "")) for tp, at in offsets.items()}
        values = self._uncommitted(everything=then is not None)
        self._is_commit_due = bool(values)
        if self._unanswered is None:
            self._send(values, then or _nothing)

    def finish_commits(self) -> None:
        """Before the process ends: waits until the offsets of the last `commit` are answered."""
        if values := self._uncommitted():
            try:
                self.consumer.commit(offsets=notes_for_client(values), asynchronous=False)
            except KafkaException as error:  # the next owner reads those records again
                self._check(error.args[0])

    def rejoin(self) -> None:
        """Gives up its partitions, and joins with a new client. Its name brings them back."""
        self._must_rejoin = False
        self._drop(self.consumer, for_client(self.owned))
        self._unanswered = None
        self._is_commit_due = False
        self._standing = None
        del self.consumer  # not closed, which would wait for the coordinator
        self.consumer = self._join()

    def stalls(self) -> list[Stall]:
        """For the watchdog. An inbox that is busy, or is not being read, has none."""
        standing = self._standing
        self._standing = None
        if standing is None:
            return []
        ends = self._cluster.ends(standing.positions, stable=True)
        unread = [tp for tp, at in standing.positions.items() if at is None and ends[tp]]
        committed = self._cluster.committed(self.group, unread) if unread else {}
        stalls = list(standing.stalls)
        for tp, position in standing.positions.items():
            if position is None:
                position, _ = committed.get(tp, (0, ""))
            if position < ends[tp]:
                what = f"gets no records of {tp}"
                # On a slow link, a partition waits for the large records of all others.
                progress = position + self._large_records
                stalls.append(Stall(what, progress, self._is_patient, may_be_slow=True))
        return stalls

    def cure(self, stall: Stall) -> bool:
        self._is_patient |= stall.may_be_slow
        self._must_rejoin = True
        return True

    def _join(self) -> Consumer:
        defaults = self._defaults | PATIENT if self._is_patient else self._defaults
        consumer: Consumer = self._cluster.client(Consumer, defaults, self._fixed)
        consumer.subscribe(
            self._topics, on_assign=self._assign, on_revoke=self._revoke, on_lost=self._drop
        )
        return consumer

    def _stand(self) -> _Standing:
        stalls = []
        if not self._is_member:
            stalls.append(Stall(f"is out of the group {self.group}"))
        elif self._is_commit_due:
            stalls.append(Stall(f"cannot commit to {self.group}", self._accepted_commits))
        positions = self.positions()
        return _Standing(stalls, {tp: positions.get(tp) for tp in self.owned - self._paused})

    def _uncommitted(self, everything: bool = False) -> dict[TopicPartition, tuple[int, str]]:
        return {
            tp: value
            for tp, value in self._wanted.items()
            if tp in self.owned and (everything or self._committed.get(tp) != value)
        }

    def _send(
        self,
        values: dict[TopicPartition, tuple[int, str]],
        then: Callable[[list[TopicPartition]], None],
    ) -> None:
        if values:
            self._unanswered = _Commit(values, then)
            self.consumer.commit(offsets=notes_for_client(values), asynchronous=True)

    def _note_answer(
        self, error: KafkaError | None, answers: list[confluent_kafka.TopicPartition]
    ) -> None:
        commit = self._unanswered
        self._unanswered = None
        if error:  # common during a rebalance; the next commit covers it
            self._check(error)
        elif commit and not any(each.error for each in answers):
            self._accepted_commits += 1
            self._committed.update(commit.values)
            commit.then(list(commit.values))

    def _assign(self, consumer: Consumer, partitions: list[confluent_kafka.TopicPartition]) -> None:
        consumer.incremental_assign(partitions)
        self._is_member = True
        if tps := [from_client(each) for each in partitions]:
            log.info("%s gains %s", self.group, _listed(tps))
            self.owned.update(tps)
            http.PARTITIONS.labels(self.group).set(len(self.owned))
            self._gained(tps)

    def _drop(self, consumer: Consumer, partitions: list[confluent_kafka.TopicPartition]) -> None:
        self._is_member = False
        self._revoke(consumer, partitions)

    def _revoke(self, consumer: Consumer, partitions: list[confluent_kafka.TopicPartition]) -> None:
        if tps := [tp for tp in map(from_client, partitions) if tp in self.owned]:
            log.info("%s loses %s", self.group, _listed(tps))
            self.hold(self._paused.difference(tps))  # a pause would outlast the assignment
            self.owned.difference_update(tps)
            self._batch[:] = [record for record in self._batch if record.tp in self.owned]
            for tp in tps:
                self._committed.pop(tp, None)
                self._wanted.pop(tp, None)
                if self._unanswered:
                    self._unanswered.values.pop(tp, None)
            http.PARTITIONS.labels(self.group).set(len(self.owned))
            self._lost(tps)

    def _check(self, error: KafkaError) -> None:
        if error.fatal() or error.code() == KafkaError._FATAL or "AUTHORIZATION" in error.name():
            raise KafkaException(error)
        log.debug("%s: %s", self.group, error.str())


def _listed(tps: list[TopicPartition]) -> str:
    return ", ".join(map(str, sorted(tps)))
