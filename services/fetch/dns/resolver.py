"""A bounded cache of names: addresses for their TTL, and missing names too."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from cachetools import LRUCache, TTLCache

from spotcrawl.services.fetch.dns.name_servers import LookUpFailed, Resolved
from spotcrawl.services.rules.urls.addresses import parse_address

MAX_NAMES = 100_000
MAX_ADDRESSES = 8
MIN_TTL = 1.0  # long enough for the request that the look-up was made for
MAX_TTL = 3600.0
MAX_MISSING_TTL = 300.0

# Behind a proxy there is often no name server at all, which must not slow down every request.
_ASK_AGAIN_SECONDS = 300.0


class _Entry(NamedTuple):
    until: float
    addresses: tuple[str, ...]
    failure: tuple[int | None, str] | None = None


class Resolver:
    def __init__(
        self,
        look_up: Callable[[str], Awaitable[Resolved]],
        clock: Callable[[], float] = time.monotonic,
        size: int = MAX_NAMES,
    ) -> None:
        self._look_up = look_up
        self._clock = clock
        self._entries: LRUCache[str, _Entry] = LRUCache(size)
        self._pending: dict[str, asyncio.Task[_Entry]] = {}

    async def addresses_of(self, hostname: str) -> tuple[str, ...]:
        """Empty if there is no such name. Raises LookUpFailed if that is not known."""
        if address := parse_address(hostname):
            return (str(address),)
        if f".{hostname}".endswith(".localhost"):  # RFC 6761, 6.3
            return ("127.0.0.1", "::1")
        entry = self._entries.get(hostname)
        if entry is None or entry.until <= self._clock():
            if hostname not in self._pending:
                self._pending[hostname] = asyncio.create_task(self._refresh(hostname))
            entry = await asyncio.shield(self._pending[hostname])  # others may wait for it too
        if entry.failure:
            raise LookUpFailed(*entry.failure)
        return entry.addresses

    def last_known(self, hostname: str) -> tuple[str, ...]:
        """From the cache, however old."""
        entry = self._entries.get(hostname)
        return entry.addresses if entry else ()

    async def close(self) -> None:
        pending = list(self._pending.values())
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)

    async def _refresh(self, hostname: str) -> _Entry:
        try:
            addresses, ttl = await self._look_up(hostname)
            ttl = min(max(ttl, MIN_TTL), MAX_TTL if addresses else MAX_MISSING_TTL)
            entry = _Entry(self._clock() + ttl, addresses[:MAX_ADDRESSES])
        except LookUpFailed as error:
            entry = _Entry(self._clock() + MIN_TTL, (), (error.errno, error.args[-1]))
        finally:
            del self._pending[hostname]
        self._entries[hostname] = entry
        return entry


class NamesBehindProxy:
    """What this machine can find out about a name that a proxy will resolve for itself."""

    def __init__(self, resolver: Resolver, seconds: float) -> None:
        self._resolver = resolver
        self._seconds = seconds
        self._unanswered: TTLCache[str, None] = TTLCache(MAX_NAMES, _ASK_AGAIN_SECONDS)

    async def addresses_of(self, hostname: str) -> tuple[str, ...]:
        """Empty if they are not known here. An answer that came too late counts the next time."""
        if hostname in self._unanswered:
            return self._resolver.last_known(hostname)
        try:
            async with asyncio.timeout(self._seconds):
                return await self._resolver.addresses_of(hostname)
        except (LookUpFailed, TimeoutError):
            self._unanswered[hostname] = None
            return self._resolver.last_known(hostname)
