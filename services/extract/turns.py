"""Which waiting page gets a worker next, so that costly pages hold up only their own domain.

A page that has run for SLOW_SECONDS is slow. It keeps its worker, and a spare one takes its place
for the pages of other domains.

A worker takes 40 MiB or more, so a crawl can begin with few, and add one whenever pages pile up.
"""

from collections import Counter, deque
from dataclasses import dataclass
from typing import Generic, TypeVar

SLOW_SECONDS = 2.0
SPARE_WORKERS = 3
PILE = 8  # pages that wait, for each worker

T = TypeVar("T")


@dataclass(eq=False)
class Turn(Generic[T]):
    domain: str
    work: T
    began: float | None = None  # once its worker is ready


class Turns(Generic[T]):
    def __init__(self, workers: int, at_first: int | None = None) -> None:
        self._workers = at_first or workers
        self._most_workers = workers
        self._waiting: dict[str, deque[Turn[T]]] = {}  # the domain that waited longest first
        self._running: list[Turn[T]] = []

    def add(self, domain: str, work: T) -> None:
        self._waiting.setdefault(domain, deque()).append(Turn(domain, work))
        if sum(map(len, self._waiting.values())) > PILE * self._workers:
            self._workers = min(self._workers + 1, self._most_workers)

    def start_next(self, now: float) -> Turn[T] | None:
        slow = self._slow_pages(now)
        if len(self._running) >= self._workers + min(slow.total(), SPARE_WORKERS):
            return None
        domain = next((domain for domain in self._waiting if domain not in slow), None)
        if domain is None and len(self._running) < self._workers:
            domain = next(iter(self._waiting), None)
        if domain is None:
            return None
        queue = self._waiting.pop(domain)
        turn = queue.popleft()
        if queue:
            self._waiting[domain] = queue
        self._running.append(turn)
        return turn

    def finish(self, turn: Turn[T]) -> None:
        self._running.remove(turn)

    def ready(self, now: float) -> int:
        """The pages that wait for nothing but a worker."""
        slow = self._slow_pages(now)
        return sum(len(queue) for domain, queue in self._waiting.items() if domain not in slow)

    def _slow_pages(self, now: float) -> Counter[str]:
        return Counter(
            turn.domain
            for turn in self._running
            if turn.began is not None and now - turn.began >= SLOW_SECONDS
        )
