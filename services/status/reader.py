"""The latest records of `crawl.status`."""

import contextlib
from collections.abc import Iterable

import msgspec

from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.kafka.partitions import partitions_of
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.topics import codec
from spotcrawl.topics.names import Names
from spotcrawl.topics.records import Details, Totals

_LEAST_WAIT_MS = 200
_WAIT_MS_A_PARTITION = 5
_MAX_WAIT_MS = 2000


class StatusReader:
    def __init__(self, cluster: Cluster, names: Names, partitions: int) -> None:
        self._cluster = cluster
        self._tps = partitions_of(names.status, partitions)
        # Each request names every partition. The broker answers as soon as one has a record.
        wait_ms = min(_LEAST_WAIT_MS + _WAIT_MS_A_PARTITION * partitions, _MAX_WAIT_MS)
        starts = dict.fromkeys(self._tps, 0)
        self._reader = Reader(
            cluster, names.group("status"), starts, {"fetch.wait.max.ms": wait_ms}
        )
        self.totals: dict[int, Totals] = {}
        self.details: dict[int, Details] = {}

    def refresh(self) -> bool:
        """False if an open transaction may still change what was read."""
        ends = self._cluster.ends(self._tps)
        if all(self._reader.positions[tp] >= end for tp, end in ends.items()):
            return True
        stable = self._cluster.ends(self._tps, stable=True)
        self._take(self._reader.until(stable))
        return all(stable[tp] >= end for tp, end in ends.items())

    def has_news(self) -> bool:
        """Whether a record has come since the last call of this or `refresh`. It costs nothing."""
        records = self._reader.arrived()
        self._take(records)
        return bool(records)

    def close(self) -> None:
        self._reader.close()

    def _take(self, records: Iterable[Incoming]) -> None:
        for record in records:
            with contextlib.suppress(msgspec.DecodeError):
                value = codec.status(record.value)
                if isinstance(value, Totals):
                    self.totals[record.tp.partition] = value
                else:
                    self.details[record.tp.partition] = value
