"""Sending dead letters round again. They count as replayed only once Kafka has taken them all."""

from collections.abc import Callable
from contextlib import closing

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dlq.letters import Letters, subject_of
from spotcrawl.streams.dead_letters import MAX_BYTES, DeadLetter
from spotcrawl.streams.kafka.inbox import SMALL_FETCHES, Incoming
from spotcrawl.streams.kafka.outbox import Outbox, TooLargeForKafka
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.streams.process.disk_set import DiskSet
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Replay

_BATCH_BYTES = 8 << 20
_RECORD_BYTES = 400  # what a waiting record takes in memory, besides its value
_FLUSH_SECONDS = 120.0


class _Refused(Exception):
    """Says why a letter cannot be replayed."""


def replay(
    connection: Connection, on_refusal: Callable[[str], None] = lambda why: None
) -> tuple[int, int]:
    """Returns how many were sent, and how many could not be."""
    sender = _Sender(connection)
    sent = 0
    refused = 0
    with closing(Letters(connection)) as letters, closing(DiskSet()) as subjects:
        for letter in letters.new():
            if not subjects.add(subject_of(letter)):
                continue
            try:
                sender.send(letter)
            except (_Refused, TooLargeForKafka) as error:
                refused += 1
                on_refusal(f"{subject_of(letter)} cannot be replayed: {error}.")
            else:
                sent += 1
        sender.flush()
        letters.mark_replayed()
    return sent, refused


class _Sender:
    def __init__(self, connection: Connection) -> None:
        self._cluster = connection.cluster
        self._names = connection.names
        self._outbox = Outbox(connection.cluster)
        self._counts = connection.cluster.partition_counts()
        topics = self._names.topics(self._names.tiers_among(self._counts))
        self._inputs = {topic.name for topic in topics if topic.readers}
        self._unflushed = 0

    def send(self, letter: DeadLetter) -> None:
        if letter.url:
            value = codec.encode(Replay(letter.url))
            self._outbox.send(self._names.frontier, domain_of(letter.url), value)
        elif letter.topic is None or letter.topic not in self._inputs:
            raise _Refused("it is from no topic that this crawl's services read")
        else:
            value = letter.value_base64 or (letter.value or "").encode()
            if letter.cut:
                value = self._whole_value(letter, letter.topic, value)
            headers = list(letter.headers.items())
            self._outbox.send_if_it_fits(letter.topic, letter.key, value, headers)
        self._unflushed += _RECORD_BYTES + len(value)
        if self._unflushed >= _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        self._outbox.flush(_FLUSH_SECONDS)
        self._unflushed = 0

    def _whole_value(self, letter: DeadLetter, topic: str, beginning: bytes) -> bytes:
        """A topic keeps its newest records after they have been read."""
        if letter.offset is not None and letter.partition in range(self._counts[topic]):
            record = self._record_at(TopicPartition(topic, letter.partition or 0), letter.offset)
            if record and record.value.startswith(beginning):
                return record.value
        raise _Refused(
            f"its letter holds only the first {MAX_BYTES >> 10} KiB, and its topic has it no "
            "longer. Send it again from its source, as with `reextract` or `ingest`"
        )

    def _record_at(self, tp: TopicPartition, offset: int) -> Incoming | None:
        start = patiently(lambda: self._cluster.starts([tp]))[tp]
        end = patiently(lambda: self._cluster.ends([tp], stable=True))[tp]
        if not start <= offset < end:
            return None
        group = self._names.group("dlq")
        with closing(Reader(self._cluster, group, {tp: offset}, SMALL_FETCHES)) as reader:
            record = next(reader.until({tp: offset + 1}), None)
        return record if record and record.offset == offset else None
