"""The latest records of `crawl.status`."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Iterable

import msgspec

from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.kafka.partitions import partitions_of
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.topics import codec
from spotcrawl.topics.names import Names
from spotcrawl.topics.records import Details, Totals

RATE_SECONDS = 10.0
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
        # By partition, the time and `page_responses` of its recent totals, and of one before them.
        self._history: defaultdict[int, deque[tuple[float, int]]] = defaultdict(deque)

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

    def pages_per_second(self, now: float) -> float:
        """Over the last RATE_SECONDS, by the topic's own history, so that one look tells it."""
        pages = 0
        first_at = now
        for history in self._history.values():
            _forget_before(now - RATE_SECONDS, history)
            pages += history[-1][1] - history[0][1]
            first_at = min(first_at, history[0][0])
        return pages / min(max(now - first_at, 1.0), RATE_SECONDS)

    def close(self) -> None:
        self._reader.close()

    def _take(self, records: Iterable[Incoming]) -> None:
        for record in records:
            with contextlib.suppress(msgspec.DecodeError):
                value = codec.status(record.value)
                if isinstance(value, Totals):
                    self.totals[record.tp.partition] = value
                    history = self._history[record.tp.partition]
                    history.append((record.at, value.page_responses))
                    _forget_before(record.at - RATE_SECONDS, history)
                else:
                    self.details[record.tp.partition] = value


def _forget_before(moment: float, history: deque[tuple[float, int]]) -> None:
    while len(history) > 1 and history[1][0] <= moment:
        history.popleft()
