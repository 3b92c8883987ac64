"""The letters that have not been replayed. Memory does not grow with their number."""

from collections.abc import Iterator

import msgspec

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.streams.dead_letters import DeadLetter, letter_for
from spotcrawl.streams.kafka.partitions import TopicPartition, partitions_of
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.streams.process.disk_set import DiskSet
from spotcrawl.streams.retrying import patiently

_FETCH_AHEAD = {"queued.min.messages": 10_000, "fetch.max.bytes": 1 << 20}

_decode = msgspec.json.Decoder(DeadLetter).decode


class Letters:
    def __init__(self, connection: Connection) -> None:
        self._cluster = connection.cluster
        names = connection.names
        self._group = names.group("dlq")
        connection.partitions()
        self._tps = partitions_of(names.dlq, self._cluster.partition_counts()[names.dlq])
        self._starts = self._replayed()
        self._positions = dict(self._starts)
        self._reader = Reader(self._cluster, self._group, {}, _FETCH_AHEAD)
        self._seen = DiskSet()

    def new(self) -> Iterator[DeadLetter]:
        """Since the last call. One that a service sent twice, after a crash, comes once."""
        ends = patiently(lambda: self._cluster.ends(self._tps, stable=True))
        ends = {tp: end for tp, end in ends.items() if self._positions[tp] < end}
        if not ends:
            return
        self._reader.move_to({tp: self._positions[tp] for tp in ends})
        for record in self._reader.until(ends):
            if not self._positions[record.tp] <= record.offset < ends[record.tp]:
                continue
            self._positions[record.tp] = record.offset + 1
            try:
                letter = _decode(record.value)
            except (ValueError, RecursionError) as error:
                letter = letter_for(record, "dlq", f"not a dead letter: {error}")
            if letter.topic is None or self._seen.add(f"{letter.stage} {source_of(letter)}"):
                yield letter
        self._positions.update(ends)
        self._reader.move_to({})

    def mark_replayed(self) -> None:
        """All that `new` has given."""
        offsets = {tp: (offset, "") for tp, offset in self._positions.items()}
        patiently(lambda: self._cluster.commit_for(self._group, offsets, wait=True))

    def are_outdated(self) -> bool:
        """Some that `new` has given may have been replayed since."""
        return self._replayed() != self._starts

    def close(self) -> None:
        self._reader.close()
        self._seen.close()

    def _replayed(self) -> dict[TopicPartition, int]:
        committed = patiently(lambda: self._cluster.committed(self._group, self._tps))
        return {tp: committed.get(tp, (0, ""))[0] for tp in self._tps}


def source_of(letter: DeadLetter) -> str:
    return f"{letter.topic}/{letter.partition} at {letter.offset}"


def subject_of(letter: DeadLetter) -> str:
    return letter.url or source_of(letter)
