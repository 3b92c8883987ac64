"""Under --revisit, how often a URL changes, and so when it is asked for again.

A change is another text, another answer (a 404, a redirect), or a link to a URL that is new. News
of it comes from fetch, extract and links in any order, so each of them plans the next visit anew.
"""

import math

from xxhash import xxh3_64_intdigest

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import rules
from spotcrawl.services.frontier.tables.rows import Entry
from spotcrawl.topics.outcomes import Outcome, Verdict
from spotcrawl.topics.records import Found, Result, TextReport
from spotcrawl.topics.skips import verdict_of_skip

# The interval grows more slowly than the time between changes. In proportion to it, the busiest
# pages would take most requests and be stale all the same.
_GROWTH = 0.8
# Each change multiplies the weight of all that came before by this, so a page can alter its ways.
_MEMORY = 0.7
_MAX_FALSE_ALARMS = 3  # some sitemaps give the present time as every page's lastmod


def interval_of(entry: Entry, least: float, most: float) -> float:
    """It grows with each visit that finds no change, and shrinks with each that finds one."""
    if entry.hinted:
        return least
    if entry.outcome is Outcome.ROBOTS_DISALLOWED:  # only a new robots.txt can change that
        return max(most, rules.FRESH_SECONDS)
    if entry.role == "sitemap" and entry.outcome and entry.outcome.is_page:
        most = math.sqrt(least * most)  # one request for it watches many pages
    # About half the mean time between its changes; if it has had none, all the time it was watched.
    calm = entry.watched / (2 * entry.changes + 1)
    interval = least * math.pow(calm / least, _GROWTH)
    return min(max(interval, least), most)


def plan(partition: Partition, entry: Entry) -> None:
    """The caller saves the entry."""
    bounds = partition.options.revisit
    if bounds and entry.outcome and entry.outcome.may_change:
        partition.revisits.plan(entry, entry.settled_at + interval_of(entry, *bounds))


def note_lease(partition: Partition, entry: Entry) -> None:
    if partition.options.revisit:
        entry.awaits_change = entry.settled_at > 0 and entry.requested
        if entry.hinted:
            entry.hinted = False
            entry.false_alarms += 1  # until a change shows otherwise


def note_result(partition: Partition, entry: Entry, result: Result) -> None:
    """Called before the entry is settled with this result."""
    bounds = partition.options.revisit
    if not bounds:
        return
    if entry.settled_at:
        _, most = bounds
        entry.watched += min(partition.now - entry.settled_at, most)
    if not result.outcome.is_page and not result.outcome.is_dead:
        _note_content(entry, _digest_of(f"{result.outcome} {result.status} {result.location}"))


def note_text(partition: Partition, entry: Entry, report: TextReport) -> None:
    """The caller saves the entry."""
    says_nothing = not report.digest and verdict_of_skip(report.skipped) is Verdict.UNKNOWN
    if partition.options.revisit and not says_nothing:
        _note_content(entry, report.digest or _digest_of(report.skipped))
        plan(partition, entry)


def note_news_on(partition: Partition, url: str) -> None:
    """This page has a link to a new URL, or this sitemap a new entry or date."""
    entry = partition.urls.get(url)
    if entry and entry.awaits_change:
        _note_change(entry)
        plan(partition, entry)
        partition.urls.save(entry)


def note_listing(partition: Partition, entry: Entry, found: Found, modified: float) -> bool:
    """A sitemap or feed lists a known URL. Returns whether that is news, and saves the entry."""
    is_new_entry = found.listing not in entry.listings
    if not is_new_entry and modified <= entry.lastmod:
        return False
    is_newer = modified > (entry.lastmod or entry.settled_at)
    is_news = is_newer or (is_new_entry and found.read_before)
    is_news = is_news and entry.requested and entry.false_alarms < _MAX_FALSE_ALARMS
    entry.lastmod = max(entry.lastmod, modified)
    if is_new_entry:
        entry.listings += (found.listing,)
    if is_news and partition.options.revisit:
        entry.hinted = True
        plan(partition, entry)
    partition.urls.save(entry)
    return is_news


def _note_content(entry: Entry, digest: int) -> None:
    if entry.content and entry.content != digest:
        _note_change(entry)
    entry.content = digest


def _note_change(entry: Entry) -> None:
    """A visit counts once, however much it found."""
    if entry.awaits_change:
        entry.awaits_change = False
        entry.watched *= _MEMORY
        entry.changes = _MEMORY * entry.changes + 1
        entry.false_alarms = 0


def _digest_of(text: str) -> int:
    return xxh3_64_intdigest(text.encode())
