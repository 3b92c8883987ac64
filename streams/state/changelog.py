"""Bringing local tables up to date from their changelog, a little at a time."""

import logging
import time
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException

from spotcrawl.streams.errors import RecordsLostError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import READER_DEFAULTS, READER_FIXED
from spotcrawl.streams.kafka.partitions import (
    TopicPartition,
    for_client,
    offsets_for_client,
)
from spotcrawl.streams.state.rocks import Checkpoint, RocksTable

_RECORDS_IN_A_STEP = 50_000
_RECONNECT_SECONDS = 15.0  # without a record, after which the client may have lost its broker

log = logging.getLogger(__name__)


def usable(copy: Checkpoint, source: str, end: int, tombstone_seconds: float, now: float) -> bool:
    """Whether replaying the changelog from this copy's offset gives the true table."""
    if copy.source != source or copy.offset > end:
        return False
    nothing_missed = end - copy.offset <= 1  # the commit marker
    return nothing_missed or now - copy.at < tombstone_seconds / 2


class _Restore(NamedTuple):
    table: RocksTable
    end: int
    began: float


class Restorer:
    def __init__(self, cluster: Cluster, topic: str, tombstone_seconds: float) -> None:
        self._cluster = cluster
        self._topic = topic
        self._tombstone_seconds = tombstone_seconds
        self.source = cluster.topic_id(topic)
        self._restoring: dict[int, _Restore] = {}
        self._consumer = self._connect()
        self._heard_at = 0.0

    def begin(self, partition: int, table: RocksTable) -> bool:
        """Call it once the earlier owner's transactions have ended. True if the table is whole."""
        tp = TopicPartition(self._topic, partition)
        # The true end: an open transaction can hide later, committed ones behind the stable end.
        end = self._cluster.ends([tp])[tp]
        copy = table.checkpoint()
        if copy.source == self.source and copy.offset > end:
            raise RecordsLostError(f"{tp} ends at offset {end}, and had reached {copy.offset}")
        if not usable(copy, self.source, end, self._tombstone_seconds, time.time()):
            table.wipe()
        start = table.checkpoint().offset
        if start >= end:
            return True
        self._restoring[partition] = _Restore(table, end, time.monotonic())
        self._consumer.incremental_assign(offsets_for_client({tp: start}))
        self._heard_at = time.monotonic()
        return False

    def abandon(self, partition: int) -> None:
        if self._restoring.pop(partition, None):
            self._consumer.incremental_unassign(
                for_client([TopicPartition(self._topic, partition)])
            )

    def step(self) -> list[int]:
        """Returns the partitions that are now whole."""
        if not self._restoring:
            return []
        if time.monotonic() - self._heard_at > _RECONNECT_SECONDS:
            self._consumer = self._connect()
            self._heard_at = time.monotonic()
        for message in self._consumer.consume(_RECORDS_IN_A_STEP, 0.05):
            if error := message.error():
                if error.fatal() or error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                    raise KafkaException(error)
                continue
            restore = self._restoring.get(message.partition() or 0)
            key = message.key()
            if restore and key:
                restore.table.pending[key] = message.value()
        whole = []
        tps = [TopicPartition(self._topic, partition) for partition in self._restoring]
        for at in self._consumer.position(for_client(tps)):
            table, end, began = self._restoring[at.partition]
            if table.pending:
                table.commit(self.source, at.offset)
                self._heard_at = time.monotonic()
            if at.offset >= end:
                log.info("Restored partition %d in %.1f s", at.partition, time.monotonic() - began)
                self.abandon(at.partition)
                whole.append(at.partition)
        return whole

    def _connect(self) -> Consumer:
        consumer: Consumer = self._cluster.client(
            Consumer,
            {**READER_DEFAULTS, "fetch.wait.max.ms": 100},
            {**READER_FIXED, "group.id": f"{self._topic}-restore"},  # it never joins or commits
        )
        starts = {
            TopicPartition(self._topic, partition): restore.table.checkpoint().offset
            for partition, restore in self._restoring.items()
        }
        consumer.incremental_assign(offsets_for_client(starts))
        return consumer
