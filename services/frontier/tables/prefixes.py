"""The seeds of scope `prefix`, by their site and folder."""

import msgspec

from spotcrawl.services.frontier.tables.rows import PrefixSeed, encode
from spotcrawl.services.rules.urls.scope import prefix_of, prefixes_above
from spotcrawl.streams.state.table import Table
from spotcrawl.topics.records import Seed

_decode = msgspec.msgpack.Decoder(PrefixSeed).decode


class PrefixTable:
    def __init__(self, table: Table) -> None:
        self._table = table

    def add(self, seed: Seed, now: float) -> bool:
        """Returns whether its prefix is new."""
        key = _key_of(prefix_of(seed.url))
        if self._table.get(key):
            return False
        self._table.put(key, encode(PrefixSeed(seed, now)))
        return True

    def added_at(self, seed: Seed) -> float:
        stored = self._table.get(_key_of(prefix_of(seed.url)))
        return _decode(stored).added_at if stored else 0.0

    def seeds_above(self, url: str) -> list[Seed]:
        """The widest first."""
        rows = self._table.get_many([_key_of(prefix) for prefix in prefixes_above(url)])
        return [_decode(stored).seed for stored in rows if stored]


def _key_of(prefix: str) -> bytes:
    return b"f" + prefix.encode()
