"""The leases that are out, by origin."""

from collections.abc import Iterator

import msgspec

from spotcrawl.services.frontier.tables.rows import Domain, Host, OpenLease, Summary, encode
from spotcrawl.services.frontier.tables.scanning import rows_with_prefix
from spotcrawl.streams.state.table import Table

_PREFIX = b"l"

_decode = msgspec.msgpack.Decoder(OpenLease).decode


class LeaseTable:
    """Keeps `Host.lease` and `unanswered`, and the counts of leases and of leased URLs."""

    def __init__(self, table: Table, summary: Summary) -> None:
        self._table = table
        self._summary = summary

    def open(self, host: Host, domain: Domain, lease: OpenLease, size: int) -> None:
        self._table.put(_key_of(host), encode(lease))
        host.lease = self._summary.next_serial()
        host.unanswered = size
        self._summary.leased += size
        self._count(domain, lease, 1)

    def note_result(self, host: Host) -> None:
        if host.unanswered:
            host.unanswered -= 1
            self._summary.leased -= 1

    def close(self, host: Host, domain: Domain) -> OpenLease:
        lease = _decode(self._table.get(_key_of(host)) or b"")
        self._table.delete(_key_of(host))
        self._count(domain, lease, -1)
        self._summary.leased -= host.unanswered
        host.unanswered = 0
        host.lease = 0
        return lease

    def origins(self, expected: int = 1000) -> Iterator[str]:
        for key, _ in rows_with_prefix(self._table, _PREFIX, page=expected):
            yield key.removeprefix(_PREFIX).decode()

    def _count(self, domain: Domain, lease: OpenLease, change: int) -> None:
        domain.leases += change
        self._summary.leases += change
        if lease.low:
            self._summary.low_leases += change
        if lease.untried:
            self._summary.untried_leases += change


def _key_of(host: Host) -> bytes:
    return _PREFIX + host.origin.encode()
