"""Each host's robots.txt and tdmrep.json, by origin: kept as text, and parsed on demand."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from spotcrawl.services.frontier.tables.rows import Host
from spotcrawl.services.rules.robots.robots_txt import Robots
from spotcrawl.services.rules.robots.site_files import TDMREP_PATH, Reservations, SiteFiles
from spotcrawl.streams.state.table import Table

_CACHED_CHARACTERS = 4 << 20  # parsed rules grow with the length of their text
_OVERHEAD_CHARACTERS = 200


_Rules = TypeVar("_Rules", Robots, Reservations)


class _Parsed(NamedTuple):
    rules: Any
    size: int


# By the text's digest and the user agent. It is one for all partitions, to bound it as a whole.
_cache: LRUCache[tuple[bytes, str], _Parsed] = LRUCache(_CACHED_CHARACTERS, lambda each: each.size)


def key_of(origin: str) -> bytes:
    return b"r" + origin.encode()


class RobotsTable:
    """Keeps a host's `crawl_delay`, and the digest and size of each file."""

    def __init__(self, table: Table, user_agent: str) -> None:
        self._table = table
        self._user_agent = user_agent

    def rules_of(self, host: Host) -> Robots:
        cache_key = (host.robots_digest, self._user_agent)
        return self._parsed(host.origin, cache_key, lambda text: Robots(text, self._user_agent))

    def files_of(self, host: Host) -> SiteFiles:
        cache_key = (host.tdmrep_digest, "")
        reservations = self._parsed(host.origin + TDMREP_PATH, cache_key, Reservations)
        return SiteFiles(self.rules_of(host), reservations)

    def keep(self, host: Host, text: str) -> None:
        host.robots_digest = self._store(host.origin, text, host.robots_digest)
        host.robots_size = len(text)
        host.crawl_delay = self.rules_of(host).crawl_delay

    def keep_reservations(self, host: Host, text: str) -> None:
        host.tdmrep_digest = self._store(host.origin + TDMREP_PATH, text, host.tdmrep_digest)
        host.tdmrep_size = len(text)

    def _parsed(
        self, name: str, cache_key: tuple[bytes, str], parse: Callable[[str], _Rules]
    ) -> _Rules:
        parsed = _cache.get(cache_key)
        if parsed is None:
            text = (self._table.get(key_of(name)) or b"").decode()
            size = min(len(text) + _OVERHEAD_CHARACTERS, _CACHED_CHARACTERS)
            parsed = _Parsed(parse(text), size)
            _cache[cache_key] = parsed
        rules: _Rules = parsed.rules
        return rules

    def _store(self, name: str, text: str, digest_before: bytes) -> bytes:
        encoded = text.encode()
        digest = blake2b(encoded, digest_size=16).digest() if text else b""
        if digest != digest_before:
            if text:
                self._table.put(key_of(name), encoded)
            else:
                self._table.delete(key_of(name))
        return digest
