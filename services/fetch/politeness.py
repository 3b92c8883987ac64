"""When a request may start: one at a time per host, the delay, the window, the cap per IP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from spotcrawl.services.fetch.addresses import MAX_WAIT, Addresses, TooLong
from spotcrawl.topics.keys import domain_of, hostname_of
from spotcrawl.topics.records import Lease, Result

MAX_SLOW_DOWN = 10.0
_SLOW_FACTOR = 3
_SLOW_MARGIN = 0.5  # seconds, so that the jitter of a fast host does not count
_REMEMBER_SECONDS = 60.0


@dataclass
class Gate:
    """What this process knows of one host name, whatever the scheme and port."""

    epoch: int
    ended_at: float
    quiet_until: float = 0.0
    delay: float = 0.0

    def opens_at(self, delay: float) -> float:
        """Counted from the end of a response, so that a slow server is asked less often."""
        return max(self.ended_at + delay, self.quiet_until)


def rest_after(result: Result, usual_seconds: float | None) -> float:
    """A host that answers far more slowly than usual gets as long again to recover."""
    if usual_seconds is None or result.seconds <= _SLOW_FACTOR * usual_seconds + _SLOW_MARGIN:
        return result.retry_after
    return max(result.retry_after, min(result.seconds, MAX_SLOW_DOWN))


class KeyedSemaphore:
    """A semaphore for each key that is in use."""

    def __init__(self) -> None:
        self._semaphores: dict[Hashable, asyncio.Semaphore] = {}
        self._users: dict[Hashable, int] = {}

    async def acquire(self, key: Hashable, size: int) -> None:
        if key not in self._semaphores:
            self._semaphores[key] = asyncio.Semaphore(size)
            self._users[key] = 0
        self._users[key] += 1
        try:
            await self._semaphores[key].acquire()
        except BaseException:
            self._forget(key)
            raise

    def release(self, key: Hashable) -> None:
        self._semaphores[key].release()
        self._forget(key)

    def _forget(self, key: Hashable) -> None:
        self._users[key] -= 1
        if not self._users[key]:
            del self._users[key], self._semaphores[key]


class Politeness:
    def __init__(self, clock: Callable[[], float], addresses: Addresses | None = None) -> None:
        self._clock = clock
        self.addresses = addresses or Addresses(clock)
        self._gates: dict[str, Gate] = {}
        self._semaphores = KeyedSemaphore()
        self._tidied_at = clock()

    def expect(self, lease: Lease) -> None:
        """Call this when a lease arrives. In another epoch, another process may have asked."""
        now = self._clock()
        if now - self._tidied_at > _REMEMBER_SECONDS:
            self._tidied_at = now
            stale = now - _REMEMBER_SECONDS
            self._gates = {h: g for h, g in self._gates.items() if g.opens_at(g.delay) > stale}
        gate = self._gates.setdefault(hostname_of(lease.origin), Gate(-1, float("-inf")))
        if gate.epoch != lease.epoch:
            gate.epoch = lease.epoch
            gate.ended_at = max(gate.ended_at, now + lease.wait - lease.delay)
        gate.delay = lease.delay

    def rest(self, lease: Lease, seconds: float) -> None:
        gate = self._gate(lease)
        gate.quiet_until = max(gate.quiet_until, self._clock() + seconds)

    def rest_left(self, lease: Lease) -> float:
        return max(0.0, self._gate(lease).quiet_until - self._clock())

    @asynccontextmanager
    async def turn(self, lease: Lease, address: str | None) -> AsyncIterator[Callable[[], None]]:
        """Waits until the host may be asked. Call what it yields just before the request."""
        hostname = hostname_of(lease.origin)
        semaphores = self._semaphores
        asked = False

        def asking() -> None:
            nonlocal asked
            asked = True

        def leave_window(key: Hashable, seconds: float) -> None:
            # The server may have seen the request as late as now, so it counts for a window more.
            if asked:
                asyncio.get_running_loop().call_later(seconds, semaphores.release, key)
            else:
                semaphores.release(key)

        async with AsyncExitStack() as held:
            await semaphores.acquire(hostname, 1)
            held.callback(semaphores.release, hostname)
            while (wait := self._gate(lease).opens_at(lease.delay) - self._clock()) > 0:
                if wait > MAX_WAIT:
                    raise TooLong(wait)
                await asyncio.sleep(wait)
            if lease.rate:
                window = (domain_of(lease.origin), lease.rate)
                await self._enter_in_time(window, lease.rate[0])
                held.callback(leave_window, window, lease.rate[1])
            if address:
                turn = self.addresses.turn(address, domain_of(lease.origin), lease.per_address)
                await held.enter_async_context(turn)
            try:
                yield asking
            finally:
                if asked:
                    self._gate(lease).ended_at = self._clock()

    async def _enter_in_time(self, key: Hashable, size: int) -> None:
        try:
            async with asyncio.timeout(MAX_WAIT):
                await self._semaphores.acquire(key, size)
        except TimeoutError:
            raise TooLong(0.0) from None

    def _gate(self, lease: Lease) -> Gate:
        new = Gate(lease.epoch, float("-inf"), delay=lease.delay)
        return self._gates.setdefault(hostname_of(lease.origin), new)
