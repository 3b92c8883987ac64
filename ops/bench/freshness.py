"""How fresh --revisit keeps a simulated site, beside fixed rounds that make as many requests.

Usage: python -m spotcrawl.ops.bench.freshness PAGES [DAYS [MIN..MAX]]

The real frontier runs on RocksDB under a simulated clock. Each page changes at random moments, at
a rate of its own. A page is stale from its first unseen change until it is next fetched.
"""

import sys
import tempfile
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from spotcrawl.services.frontier.frontier import Frontier
from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.parsers import SECONDS_RANGE
from spotcrawl.streams.state.rocks import Database
from spotcrawl.topics import records
from spotcrawl.topics.names import Names
from spotcrawl.topics.outcomes import Outcome

_HOUR = 3600.0
_DAY = 24 * _HOUR
_START = 1e9
_ORIGIN = "https://site.test"
_SITEMAP = f"{_ORIGIN}/sitemap.xml"
_SEED = records.Seed(f"{_ORIGIN}/0")
_NAMES = Names("crawl")
# The mean time between a page's changes, and the share of pages that have it.
_SITES = {
    "mostly still": {_DAY: 0.05, 7 * _DAY: 0.10, 30 * _DAY: 0.15, 1000 * _DAY: 0.70},
    "lively": {_DAY / 2: 0.10, 3 * _DAY: 0.15, 15 * _DAY: 0.20, 90 * _DAY: 0.25, 1000 * _DAY: 0.30},
    "all alike": {7 * _DAY: 1.0},
}


class Freshness(NamedTuple):
    requests: int
    stale: float  # the share of pages, averaged over time
    hours: float  # the median time until a change is seen


@dataclass
class _Site:
    changes: dict[str, list[float]]  # by URL
    end: float

    def version(self, url: str, now: float) -> int:
        return bisect_right(self.changes[url], now)


def measure(pages: int, days: float, revisit: str, folder: Path) -> dict[str, Freshness]:
    results = {}
    for name, rates in _SITES.items():
        site = _site_of(pages, rates, _START + days * _DAY)
        for label, has_sitemap in (("--revisit", False), ("--revisit, with lastmod", True)):
            crawl = _Crawl(site, Settings(revisit=revisit), has_sitemap)
            adaptive = crawl.run(folder / f"{name} {label}", rounds=1)
            results[f"{name}: {label}"] = adaptive
            rounds = max(1, round(adaptive.requests / pages))
            crawl = _Crawl(site, Settings(), has_sitemap=False)
            fixed = crawl.run(folder / f"{name} {label} rounds", rounds)
            results[f"{name}: {rounds} rounds, beside {label}"] = fixed
    return results


def _site_of(pages: int, rates: dict[float, float], end: float) -> _Site:
    random = Random(0)
    changes = {}
    for n, mean in enumerate(random.choices(list(rates), list(rates.values()), k=pages)):
        times = [_START]
        while times[-1] < end:
            times.append(times[-1] + random.expovariate(1 / mean))
        changes[f"{_ORIGIN}/{n}"] = times[1:-1]
    return _Site(changes, end)


class _Crawl:
    """Plays fetch, extract and links for one frontier."""

    def __init__(self, site: _Site, settings: Settings, has_sitemap: bool) -> None:
        self._site = site
        self._has_sitemap = has_sitemap
        self._frontier = Frontier(CrawlOptions(settings, 1), _NAMES, 1)
        self._now = _START
        self._visits: dict[str, list[float]] = {url: [] for url in site.changes}
        self._requests = 0  # of pages and sitemaps

    def run(self, folder: Path, rounds: int) -> Freshness:
        database = Database(folder)
        table = database.table(0)
        self._frontier.open(0, table, self._now)
        self._apply(records.TakeOver())
        self._apply(records.Found(list(self._site.changes), _SEED))
        for number in range(1, rounds + 1):
            until = _START + (self._site.end - _START) * number / rounds
            while self._now < until:
                self._step(until)
                table.commit("")
            self._apply(records.Round(self._now))
        database.close()
        return self._freshness()

    def _apply(self, record: records.FrontierInput) -> None:
        self._frontier.apply(0, 0, record, self._now)

    def _step(self, until: float) -> None:
        is_idle = True
        for _, _, record, _ in self._frontier.finish(self._now):
            if isinstance(record, records.Lease):
                self._serve(record)
                is_idle = False
            elif isinstance(record, records.Found | records.RobotsRead):
                self._apply(record)
                is_idle = False
        if is_idle:
            self._now += self._frontier.idle_seconds(self._now, until - self._now) + 0.01

    def _serve(self, lease: records.Lease) -> None:
        for task in lease.tasks:
            self._now += lease.delay
            result = records.Result(task.url, lease.id, Outcome.FETCHED, self._now, task.waiting)
            result.status = 200
            if task.url in self._visits:
                self._requests += 1
                self._visits[task.url].append(self._now)
                version = self._site.version(task.url, self._now)
                self._apply(records.TextReport(task.url, hash((task.url, version)) % 2**62 + 1))
            elif task.url == _SITEMAP and self._has_sitemap:
                self._requests += 1
                self._apply(self._entries_of_sitemap(task))
            elif task.url.endswith("/robots.txt"):
                result.robots = f"Sitemap: {_SITEMAP}" if self._has_sitemap else ""
            else:
                result.outcome = Outcome.HTTP_ERROR
                result.status = 404
            self._apply(result)
        self._apply(records.LeaseEnded(lease.origin, lease.id))

    def _entries_of_sitemap(self, task: records.Task) -> records.Found:
        found = records.Found(list(self._visits), _SEED, task.depth, task.url, listing="sitemap")
        found.read_before = task.read_before
        for url, changes in self._site.changes.items():
            version = self._site.version(url, self._now)
            found.modified.append(changes[version - 1] if version else _START)
        return found

    def _freshness(self) -> Freshness:
        stale_seconds = 0.0
        waits = []
        for url, changes in self._site.changes.items():
            for visit, following in pairwise([*self._visits[url], self._site.end]):
                unseen = changes[bisect_right(changes, visit) : bisect_right(changes, following)]
                waits += [following - change for change in unseen]
                if unseen:
                    stale_seconds += following - unseen[0]
        page_seconds = len(self._visits) * (self._site.end - _START)
        return Freshness(self._requests, stale_seconds / page_seconds, median(waits) / _HOUR)


def main(pages: str, days: str = "180", revisit: str = "6h..30d") -> None:
    with tempfile.TemporaryDirectory(prefix="spotcrawl-bench-") as scratch:
        bounds = SECONDS_RANGE.parse(revisit, "MIN..MAX")
        results = measure(int(pages), float(days), bounds, Path(scratch))
    print(f"{'':<58}{'requests':>9}{'stale':>8}{'hours':>8}")
    for label, (requests, stale, hours) in results.items():
        print(f"{label:<58}{requests:>9,}{stale:>8.1%}{hours:>8.1f}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
