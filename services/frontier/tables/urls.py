"""The seen-set: an entry for each known URL, by a digest of the URL."""

from hashlib import blake2b

import msgspec

from spotcrawl.services.frontier.tables.domains import DomainTable
from spotcrawl.services.frontier.tables.rows import Entry, Summary, encode
from spotcrawl.services.frontier.tables.scanning import slice_of
from spotcrawl.streams.state.table import Table
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Outcome

FIRST_KEY = b"u"

_decode = msgspec.msgpack.Decoder(Entry).decode


def key_of(url: str, waiting: str = "") -> bytes:
    """A robots.txt, and each of its hops, has an entry for each host that waits for it."""
    text = f"{url} {waiting}" if waiting else url
    return FIRST_KEY + blake2b(text.encode(), digest_size=16).digest()


class UrlTable:
    """Keeps `Summary.outcomes`, `Summary.retrying`, `Domain.fetched` and `Domain.errors`.

    An entry is a copy until it is saved.
    """

    def __init__(self, table: Table, summary: Summary, domains: DomainTable) -> None:
        self._domains = domains
        self._table = table
        self._summary = summary

    def get(self, url: str, waiting: str = "") -> Entry | None:
        return self.at(key_of(url, waiting))

    def at(self, key: bytes) -> Entry | None:
        stored = self._table.get(key)
        return _decode(stored) if stored else None

    def at_each(self, keys: list[bytes]) -> list[Entry | None]:
        return [_decode(stored) if stored else None for stored in self._table.get_many(keys)]

    def slice(self, cursor: bytes, size: int) -> tuple[list[Entry], bytes]:
        """Some of all entries, and the next slice's cursor."""
        rows, cursor = slice_of(self._table, FIRST_KEY, cursor, size)
        return [_decode(stored) for _, stored in rows], cursor

    def save(self, entry: Entry, key: bytes = b"") -> None:
        """A caller that has the entry's key saves its hashing."""
        self._table.put(key or key_of(entry.url, entry.waiting), encode(entry))

    def forget(self, entry: Entry) -> None:
        self._uncount_page(entry)
        self._table.delete(key_of(entry.url, entry.waiting))

    def settle(self, entry: Entry, outcome: Outcome, now: float) -> None:
        """The caller saves the entry."""
        entry.outcome = outcome
        entry.settled_at = now
        entry.failures = ()
        self._uncount_page(entry)
        self._count(entry, outcome, 1)

    def unsettle(self, entry: Entry) -> None:
        """So that each URL counts once. A page goes on counting until it has a new outcome.

        The caller saves the entry.
        """
        if entry.outcome and entry.outcome.is_page:
            entry.counted_as = entry.outcome
        elif entry.outcome:
            self._count(entry, entry.outcome, -1)
        entry.outcome = None

    def begin_retry(self, entry: Entry) -> None:
        self._summary.retrying += 1
        self.save(entry)

    def end_retry(self) -> None:
        """The caller queues or settles the entry."""
        self._summary.retrying -= 1

    def _uncount_page(self, entry: Entry) -> None:
        if entry.counted_as:
            self._count(entry, entry.counted_as, -1)
            entry.counted_as = None

    def _count(self, entry: Entry, outcome: Outcome, change: int) -> None:
        counts = self._summary.outcomes
        counts[outcome.value] = counts.get(outcome.value, 0) + change
        if not counts[outcome.value]:
            del counts[outcome.value]
        if outcome.is_page:
            domain = self._domains.get(domain_of(entry.url))
            domain.fetched = max(0, domain.fetched + change)
        elif outcome.is_error:
            domain = self._domains.get(domain_of(entry.url))
            domain.errors = max(0, domain.errors + change)  # older tables left some uncounted
