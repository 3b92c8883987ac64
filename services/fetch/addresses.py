"""How many requests one IP address gets at once, from the whole fleet.

An address's allowance grows with the domains that are crawled at it, since many domains mean a
large host or a CDN. Each process takes the part that its own domains make up. A part of less than
one request is kept by resting: with a tenth, a request of 1 s is followed by 9 s without any.
"""

import asyncio
import contextlib
import math
import random
from collections import deque
from collections.abc import AsyncIterator, Callable

from spotcrawl.topics.records import ADDRESS_REPORT_SECONDS, AddressTotal

DOMAINS_A_REQUEST = 4
MAX_REQUESTS = 64
_IDLE_SECONDS = 60.0  # after that, a domain no longer counts
_ANSWER_SECONDS = 2.0  # without an answer from the frontier, the process goes by its own count
_FIRST_GUESS_SECONDS = 0.5  # of a request
_SMOOTHING = 0.2
_MAX_PUT_OFF = 60.0

# Tells the frontier the number of domains at an address. False if no other process can have any.
Report = Callable[[str, int], bool]

MAX_WAIT = 10.0  # a longer wait is left to the frontier, so that it takes up no lease


def allowance(domains: int, least: int) -> int:
    return max(least, min(domains // DOMAINS_A_REQUEST, MAX_REQUESTS))


class _Address:
    def __init__(self) -> None:
        self.domains: dict[str, float] = {}  # when each last asked, the oldest first
        self.total: AddressTotal | None = None
        self.answered = asyncio.Event()
        self.reported = 0
        self.reported_at = -math.inf
        self.least = 1
        self.taken = 0
        self.waiting: deque[asyncio.Future[None]] = deque()
        self.seconds = _FIRST_GUESS_SECONDS

    def note(self, domain: str, now: float) -> None:
        self.domains.pop(domain, None)
        self.domains[domain] = now
        while self.domains[oldest := next(iter(self.domains))] < now - _IDLE_SECONDS:
            del self.domains[oldest]

    def share(self) -> float:
        """In requests at once."""
        if self.total is None:
            return allowance(len(self.domains), self.least)
        return allowance(self.total.domains, self.least) * self.total.yours / self.total.domains

    def rest_after(self, seconds: float) -> float:
        share = self.share()
        return seconds * (math.ceil(share) / share - 1)

    def admit(self) -> None:
        while self.waiting and self.taken < math.ceil(self.share()):
            waiter = self.waiting.popleft()
            if not waiter.done():
                self.taken += 1
                waiter.set_result(None)

    def release(self) -> None:
        self.taken -= 1
        self.admit()

    def release_after(self, seconds: float) -> None:
        if seconds > 0:
            asyncio.get_running_loop().call_later(seconds, self.release)
        else:
            self.release()


class Addresses:
    def __init__(self, clock: Callable[[], float], report: Report = lambda *_: False) -> None:
        self._clock = clock
        self._report = report
        self._known: dict[str, _Address] = {}  # the one that was used last comes last

    def learn(self, total: AddressTotal) -> None:
        state = self._known.get(total.address)
        if state is None:
            return
        state.total = total
        if not state.answered.is_set() and state.share() < 1:
            # Or all processes that begin together would send their first request together.
            state.taken += 1
            state.release_after(random.random() * state.seconds / state.share())
        state.answered.set()
        state.admit()

    @contextlib.asynccontextmanager
    async def turn(self, address: str, domain: str, least: int) -> AsyncIterator[None]:
        state = self._state_of(address)
        state.least = least
        state.note(domain, self._clock())
        await self._learn_share(address, state)
        await self._enter(state)
        began = self._clock()
        try:
            yield
        finally:
            seconds = self._clock() - began
            state.seconds += _SMOOTHING * (seconds - state.seconds)
            jitter = random.uniform(0.5, 1.5)  # so that processes do not stay in step
            state.release_after(jitter * state.rest_after(seconds))

    def _state_of(self, address: str) -> _Address:
        state = self._known.pop(address, None) or _Address()
        while self._known:
            oldest, known = next(iter(self._known.items()))
            used_at = next(reversed(known.domains.values()))
            if known.taken or used_at > self._clock() - _IDLE_SECONDS:
                break
            del self._known[oldest]
        self._known[address] = state
        return state

    async def _learn_share(self, address: str, state: _Address) -> None:
        domains = len(state.domains)
        now = self._clock()
        if now - state.reported_at >= ADDRESS_REPORT_SECONDS or domains >= 2 * state.reported:
            state.reported = domains
            state.reported_at = now
            if not self._report(address, domains):
                state.total = None
                state.answered.set()
        with contextlib.suppress(TimeoutError):
            if not state.answered.is_set():
                await asyncio.wait_for(state.answered.wait(), _ANSWER_SECONDS)
        state.answered.set()

    async def _enter(self, state: _Address) -> None:
        """The hosts of a crowded address hand their leases back, which leaves room for others."""
        expected = len(state.waiting) * state.seconds / state.share()
        if expected > MAX_WAIT:
            raise TooLong(min(expected, _MAX_PUT_OFF))
        waiter = asyncio.get_running_loop().create_future()
        state.waiting.append(waiter)
        state.admit()
        try:
            if not waiter.done():
                await asyncio.wait_for(waiter, MAX_WAIT)
        except BaseException as error:
            if waiter.done() and not waiter.cancelled():
                state.release()
            elif waiter in state.waiting:
                state.waiting.remove(waiter)
            if isinstance(error, TimeoutError):
                raise TooLong(0.0) from None
            raise


class TooLong(Exception):
    """The lease is better handed back, for at least `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
