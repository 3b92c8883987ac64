"""What one request gave, and the bound on the bytes of the bodies that a process holds at once.

The start of each body is free, so an ordinary page never waits. Larger ones share a budget, which
the oldest of them may exceed: otherwise all could wait for each other.
"""

import asyncio
from dataclasses import dataclass

from spotcrawl.topics.records import Page, Result

FREE_BYTES = 1 << 20
SHARED_BYTES = 128 << 20


class BodyBudget:
    def __init__(self, shared_bytes: int = SHARED_BYTES) -> None:
        self._shared_bytes = shared_bytes
        self._held: dict[Claim, int] = {}  # the oldest first
        self._freed = asyncio.Event()

    def try_to_hold(self, claim: "Claim", size: int) -> bool:
        before = self._held.setdefault(claim, 0)
        fits = sum(self._held.values()) - before + size <= self._shared_bytes
        if not (fits or size <= before or claim is next(iter(self._held))):
            return False
        self._held[claim] = size
        if size < before:
            self._wake()
        return True

    def release(self, claim: "Claim") -> None:
        if self._held.pop(claim, None) is not None:
            self._wake()

    async def freed(self) -> None:
        await self._freed.wait()

    def _wake(self) -> None:
        self._freed.set()
        self._freed = asyncio.Event()


class Claim:
    """One body's part of the budget."""

    def __init__(self, budget: BodyBudget) -> None:
        self._budget = budget
        self.deadline: asyncio.Timeout | None = None  # of its request

    async def resize(self, size: int) -> None:
        """The request's clock stands still during a wait, which is not the server's fault."""
        if size <= FREE_BYTES:
            self.release()
            return
        if self._budget.try_to_hold(self, size - FREE_BYTES):
            return
        now = asyncio.get_running_loop().time
        seconds_left = None
        if self.deadline and (when := self.deadline.when()) is not None:
            seconds_left = when - now()
            self.deadline.reschedule(None)
        while not self._budget.try_to_hold(self, size - FREE_BYTES):
            await self._budget.freed()
        if self.deadline and seconds_left is not None:
            self.deadline.reschedule(now() + seconds_left)

    def release(self) -> None:
        self._budget.release(self)


@dataclass(slots=True)
class Attempt:
    result: Result
    page: Page | None = None
    body: bytes = b""  # the page's, without its content encoding
    silent: bool = False  # nothing came back: a DNS timeout, no connection, or no answer in time
    no_route: bool = False  # this machine has no network to send the request on
    claim: Claim | None = None  # on the memory that the body takes

    def drop_body(self) -> None:
        self.body = b""
        if self.claim:
            self.claim.release()
