"""What this machine can find out about a name that a proxy will resolve for itself."""

import asyncio

from cachetools import TTLCache

from spotcrawl.services.fetch.dns.name_servers import LookUpFailed
from spotcrawl.services.fetch.dns.resolver import MAX_NAMES, Resolver

# Behind a proxy there is often no name server at all, which must not slow down every request.
_ASK_AGAIN_SECONDS = 300.0


class NamesBehindProxy:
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
