"""Hosts, by domain and origin. A row is changed in place, and `flush` writes it if it differs."""

import msgspec

from spotcrawl.services.frontier.tables.rows import LANES, Domain, Host, Summary, encode
from spotcrawl.services.frontier.tables.scanning import rows_with_prefix, slice_of
from spotcrawl.streams.state.table import Table
from spotcrawl.topics.keys import domain_of

FIRST_KEY = b"h"

_decoder = msgspec.msgpack.Decoder(Host)


def key_of(origin: str) -> bytes:
    return _prefix_of(domain_of(origin)) + origin.encode()


class HostTable:
    """Keeps `Domain.hosts`."""

    def __init__(self, table: Table, summary: Summary) -> None:
        self._table = table
        self._summary = summary
        self._open: dict[str, Host] = {}
        self._stored: dict[str, bytes] = {}
        self._added: dict[str, list[str]] = {}  # by domain, the origins that are not stored yet
        self.touched: dict[str, Host] = {}  # handed out since the last rescheduling

    def get(self, origin: str) -> Host | None:
        if origin not in self._open:
            stored = self._table.get(key_of(origin))
            if stored is None:
                return None
            self._stored[origin] = stored
            self._open[origin] = _decode(stored)
        self.touched[origin] = self._open[origin]
        return self._open[origin]

    def as_flushed(self, origin: str) -> Host | None:
        """A copy to read. Changes to it are not kept."""
        stored = self._table.get(key_of(origin))
        return _decode(stored) if stored else None

    def add(self, origin: str, domain: Domain) -> Host:
        host = Host(origin, domain.name, self._summary.next_serial())
        domain.hosts += 1
        self._added.setdefault(domain.name, []).append(origin)
        self._open[origin] = host
        self.touched[origin] = host
        return host

    def of_domain(self, name: str) -> list[Host]:
        """Those that have been flushed."""
        keys = [key for key, _ in rows_with_prefix(self._table, _prefix_of(name))]
        return list(filter(None, (self.get(_origin_in(key)) for key in keys)))

    def touch_domain(self, name: str) -> None:
        """So that each of the domain's hosts is rescheduled."""
        self.of_domain(name)
        for origin in self._added.get(name, ()):
            self.get(origin)

    def touch_slice(self, cursor: bytes, size: int) -> bytes:
        """The same for a slice of all hosts. Returns the next slice's cursor."""
        rows, cursor = slice_of(self._table, FIRST_KEY, cursor, size)
        for key, _ in rows:
            self.get(_origin_in(key))
        return cursor

    def flush(self) -> None:
        assert not self.touched, "a host that may have changed must be rescheduled first"
        for origin, host in self._open.items():
            encoded = encode(host)
            if encoded != self._stored.get(origin):
                self._table.put(key_of(origin), encoded)
        self._open.clear()
        self._stored.clear()
        self._added.clear()


def _decode(stored: bytes) -> Host:
    host = _decoder.decode(stored)
    while len(host.queued) < len(LANES):  # a stored row may have fewer
        host.queued.append(0)
        host.floors.append(b"")
    return host


def _prefix_of(domain: str) -> bytes:
    return FIRST_KEY + domain.encode() + b"\0"


def _origin_in(key: bytes) -> str:
    return key.partition(b"\0")[2].decode()
