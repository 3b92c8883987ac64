"""Under --max-pages, how far unproven domains may run ahead of rank's verdicts.

A verdict follows its page by a second or two, in which a farm of many domains could spend a small
budget whole. So the pages that await one may hold only a share of the budget.

This is advice, kept in memory. It delays a lease by a bounded time and never drops one: when rank
is silent for that long, there are no trials until it speaks again.
"""

import math
from dataclasses import dataclass

from spotcrawl.services.frontier.tables.rows import Domain
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import PROVEN, TRIAL_PAGES, Lease, Priority, Result

VERDICT_SECONDS = 10.0
FIRST_VERDICT_SECONDS = 20.0  # rank may still be starting
_SHARE = 0.1  # of the budget
_MIN_PAGES = 8
_PAGES_IN_A_LEASE = 2
_PROMISING_COST = 0.25  # of a page, for a domain that is half way to PROVEN
_LATELY_SECONDS = 3.0


@dataclass
class _Trial:
    began: float
    cost: float = 0.0
    failed: bool = False


class Trials:
    def __init__(self, settings: Settings) -> None:
        self._room = max(_MIN_PAGES, (settings.max_pages or 0) * _SHARE)
        self._wanted = settings.max_pages is not None and not settings.no_rank
        self._on = self._wanted
        self._trials: dict[str, _Trial] = {}  # the oldest first
        self._awaited = 0.0
        self._wasted = 0.0
        self._heard_at = -math.inf
        self._good_lease_at = -math.inf
        self._rivals: set[str] = set()  # with one domain there is nothing to choose

    def pages_for(self, priority: int, now: float) -> float:
        """The most pages that a domain of this priority may lease now."""
        if not self._on or len(self._rivals) < 2 or not 0 <= priority < PROVEN:
            return math.inf
        used = self._awaited
        # While better domains have work, failed trials still count, so that fewer new ones begin.
        if priority == 0 and now - self._good_lease_at < _LATELY_SECONDS:
            used += self._wasted
        if used < self._room:
            return _PAGES_IN_A_LEASE
        return 0

    def on_lease(self, domain: Domain, lease: Lease, now: float) -> None:
        if not self._on:
            return
        if len(self._rivals) < 2:
            self._rivals.add(domain.name)
        if domain.priority > 0:
            self._good_lease_at = now
        # Seeds cost nothing: each was asked for by name.
        pages = sum(task.role == "page" and task.url != task.seed.url for task in lease.tasks)
        if pages and 0 <= domain.priority < PROVEN and domain.charged <= TRIAL_PAGES:
            trial = self._trials.setdefault(domain.name, _Trial(now))
            page_cost = _PROMISING_COST if domain.priority >= PROVEN / 2 else 1
            self._change(trial, pages * page_cost)

    def on_result(self, domain: str, result: Result) -> None:
        """Only a page that was fetched gets a verdict."""
        trial = self._trials.get(domain)
        if trial and result.outcome is not Outcome.FETCHED and not result.waiting:
            self._change(trial, -min(1.0, trial.cost))

    def on_priority(self, verdict: Priority, now: float) -> None:
        self._on = self._wanted
        self._heard_at = now
        trial = self._trials.get(verdict.domain)
        if trial is None:
            return
        cost = trial.cost
        self._change(trial, -cost)
        if verdict.priority < 0:
            trial.failed = True
            self._change(trial, cost)
        else:
            del self._trials[verdict.domain]

    def expire(self, now: float) -> None:
        patience = VERDICT_SECONDS if self._heard_at > -math.inf else FIRST_VERDICT_SECONDS
        while self._trials:
            domain, trial = next(iter(self._trials.items()))
            if now - trial.began < patience:
                return
            if trial.cost and self._heard_at < trial.began:
                self._on = False
            self._change(trial, -trial.cost)
            del self._trials[domain]

    def _change(self, trial: _Trial, cost: float) -> None:
        trial.cost += cost
        if trial.failed:
            self._wasted += cost
        else:
            self._awaited += cost
