"""Reading topics without joining a group: for commands, and for following a compacted topic."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException

from spotcrawl.streams.kafka.cluster import PATIENT, Cluster
from spotcrawl.streams.kafka.inbox import READER_DEFAULTS, READER_FIXED, Incoming
from spotcrawl.streams.kafka.partitions import (
    TopicPartition,
    for_client,
    from_client,
    offsets_for_client,
)

_RECONNECT_SECONDS = 5.0
_PATIENCE = 30.0


class Reader:
    def __init__(
        self,
        cluster: Cluster,
        group: str,
        starts: Mapping[TopicPartition, int],
        tuning: Mapping[str, Any] | None = None,
    ) -> None:
        self._cluster = cluster
        self._tuning = tuning or {}
        self._group = group
        self.positions = dict(starts)
        self._consumer = self._connect()

    def until(self, ends: Mapping[TopicPartition, int]) -> Iterator[Incoming]:
        """Every record below these offsets, and perhaps some after them."""
        heard_at = time.monotonic()
        is_new = False
        while behind := [tp for tp, end in ends.items() if self.positions[tp] < end]:
            reached = set(behind)
            for message in self._consumer.consume(10_000, 0.02):
                if not message.error():
                    record = Incoming(message)
                    reached.add(record.tp)
                    yield record
                    heard_at = time.monotonic()
                    is_new = False
            for at in self._consumer.position(for_client(reached)):
                tp = from_client(at)
                self.positions[tp] = max(self.positions[tp], at.offset)
            silence = time.monotonic() - heard_at
            if silence > _PATIENCE:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "no records arrive"))
            if silence > _RECONNECT_SECONDS and not is_new:
                # A client can be left with a wrong idea of a partition's leader, and never fetch.
                # Or a large record takes longer than it waits.
                self._tuning = {**self._tuning, **PATIENT}
                self.close()
                self._consumer = self._connect()
                is_new = True

    def arrived(self) -> list[Incoming]:
        """What the client has fetched meanwhile. Kafka is not asked."""
        messages = self._consumer.consume(10_000, 0)
        return [Incoming(message) for message in messages if not message.error()]

    def move_to(self, starts: Mapping[TopicPartition, int]) -> None:
        """From now on it reads these partitions alone."""
        self.positions = dict(starts)
        self._consumer.assign(offsets_for_client(self.positions))

    def close(self) -> None:
        self._consumer.close()

    def _connect(self) -> Consumer:
        consumer: Consumer = self._cluster.client(
            Consumer,
            {**READER_DEFAULTS, "fetch.wait.max.ms": 200, **self._tuning},
            {**READER_FIXED, "group.id": self._group},
        )
        consumer.assign(offsets_for_client(self.positions))
        return consumer
