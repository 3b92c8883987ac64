"""The hosts that wait for a turn. Each is in one of three states, told by `Host.schedule_key`:

- due at some time: a key of band, time and host;
- held, while its domain has all the leases out that it may: a key of domain and host;
- paused: only counted.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

from spotcrawl.services.frontier.tables.domains import DomainTable
from spotcrawl.services.frontier.tables.rows import Host, Summary
from spotcrawl.services.frontier.tables.scanning import rows_with_prefix
from spotcrawl.streams.state.table import Table

_DUE = b"t"
_HELD = b"w"
_PAUSED = b"p"
_BAND = slice(1, 3)
_MILLISECONDS = slice(3, 9)
_ROUNDING_SECONDS = 0.002
_TOP_PRIORITY = 100
_UNTRIED = 1024  # added to a band's number


class Band(int):
    """The hosts of one priority that do, or do not, need budget for their next URL.

    Those that have never answered have bands of their own, so that a flood of new or dead hosts
    does not stand in front of the others.
    """

    @classmethod
    def of(cls, priority: int, needs_budget: bool, is_untried: bool = False) -> Self:
        return cls(2 * (_TOP_PRIORITY - priority) + int(needs_budget) + _UNTRIED * is_untried)

    @property
    def priority(self) -> int:
        return _TOP_PRIORITY - self % _UNTRIED // 2

    @property
    def needs_budget(self) -> bool:
        return self % 2 == 1

    @property
    def is_untried(self) -> bool:
        return self >= _UNTRIED

    @property
    def order(self) -> tuple[int, bool, bool]:
        """In which bands are served."""
        return -self.priority, not self.is_untried, self.needs_budget


class Due(NamedTuple):
    key: bytes
    origin: str
    at: float


class Schedule:
    """Keeps `Host.schedule_key`, `Domain.held`, `Summary.bands` and `Summary.hosts_paused`."""

    def __init__(self, table: Table, summary: Summary, domains: DomainTable) -> None:
        self._table = table
        self._summary = summary
        self._domains = domains
        # RocksDB scans slowly over deleted rows, so remember where each band's live rows begin.
        self._floors: dict[int, bytes] = {}

    def make_due(self, host: Host, band: Band, due: float, now: float) -> None:
        """A host that is overdue keeps its turn. One that falls due now goes behind those."""
        if host.schedule_key.startswith(_prefix_of(band)):
            scheduled = _time_in(host.schedule_key)
            if due - _ROUNDING_SECONDS <= scheduled <= max(due, now):
                return
        self.remove(host)
        if due > now:
            milliseconds = int(due * 1000) + 1
        else:
            milliseconds = int(now * 1000)
        key = _prefix_of(band) + milliseconds.to_bytes(6) + host.number.to_bytes(6)
        self._put(host, key)
        counts = self._summary.bands
        if band not in counts or key < self._floors.get(band, b""):
            self._floors[band] = key
        counts[int(band)] = counts.get(band, 0) + 1

    def hold(self, host: Host) -> None:
        self.remove(host)
        self._put(host, _held_prefix_of(host.domain) + host.number.to_bytes(6))
        self._domains.get(host.domain).held += 1

    def pause(self, host: Host) -> None:
        self.remove(host)
        host.schedule_key = _PAUSED
        self._summary.hosts_paused += 1

    def remove(self, host: Host) -> None:
        key = host.schedule_key
        if key == _PAUSED:
            self._summary.hosts_paused -= 1
        elif is_held(host):
            self._table.delete(key)
            self._domains.get(host.domain).held -= 1
        elif is_due(host):
            self._table.delete(key)
            band = int.from_bytes(key[_BAND])
            self._summary.bands[band] -= 1
            if not self._summary.bands[band]:
                del self._summary.bands[band]
        host.schedule_key = b""

    def bands(self) -> dict[Band, int]:
        """Those that have hosts, each with their number."""
        return {Band(band): hosts for band, hosts in self._summary.bands.items()}

    def first_in(self, band: Band, limit: int) -> list[Due]:
        start = self._floors.get(band, _prefix_of(band))
        rows = self._table.scan(start, _prefix_of(band + 1), limit)
        if rows:
            self._floors[band] = rows[0][0]
        return [Due(key, origin.decode(), _time_in(key)) for key, origin in rows]

    def raise_floor(self, band: Band) -> None:
        """Makes `next_due` exact, after hosts have left the band."""
        self.first_in(band, 1)

    def next_due(self, band: Band) -> float:
        """No host of the band is due before this."""
        if band not in self._floors:
            self.raise_floor(band)
        if band not in self._floors:  # its last host has left it
            return math.inf
        return _time_in(self._floors[band])

    def held_origins(self, domain: str) -> Iterator[str]:
        for _, origin in rows_with_prefix(self._table, _held_prefix_of(domain), page=2):
            yield origin.decode()

    def _put(self, host: Host, key: bytes) -> None:
        host.schedule_key = key
        self._table.put(key, host.origin.encode())


def is_due(host: Host) -> bool:
    """Now, or at a later time."""
    return host.schedule_key.startswith(_DUE)


def is_held(host: Host) -> bool:
    return host.schedule_key.startswith(_HELD)


def _prefix_of(band: int) -> bytes:
    return _DUE + band.to_bytes(2)


def _held_prefix_of(domain: str) -> bytes:
    return _HELD + domain.encode() + b"\0"


def _time_in(key: bytes) -> float:
    return int.from_bytes(key[_MILLISECONDS]) / 1000
