"""A topic's partition as a plain value, which can be a key and be compared."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import confluent_kafka


class TopicPartition(NamedTuple):
    topic: str
    partition: int

    def __str__(self) -> str:
        return f"{self.topic}/{self.partition}"


def partitions_of(topic: str, count: int) -> list[TopicPartition]:
    return [TopicPartition(topic, number) for number in range(count)]


def from_client(found: confluent_kafka.TopicPartition) -> TopicPartition:
    return TopicPartition(found.topic, found.partition)


def for_client(tps: Iterable[TopicPartition]) -> list[confluent_kafka.TopicPartition]:
    return [confluent_kafka.TopicPartition(*tp) for tp in tps]


def offsets_for_client(
    offsets: Mapping[TopicPartition, int],
) -> list[confluent_kafka.TopicPartition]:
    return [confluent_kafka.TopicPartition(*tp, offset) for tp, offset in offsets.items()]


def notes_for_client(
    values: Mapping[TopicPartition, tuple[int, str]],
) -> list[confluent_kafka.TopicPartition]:
    """Offsets to commit, each with its note."""
    return [confluent_kafka.TopicPartition(*tp, *value) for tp, value in values.items()]
