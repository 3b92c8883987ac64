"""Which of a page's links go to the frontier, and in which records."""

from collections.abc import Iterator

from msgspec.structs import replace

from spotcrawl.services.links.discovery import Links
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.records import MAX_DEPTH, MAX_HOPS, SHALLOW_DEPTH, Found, Task

MAX_INDEX_LEVELS = 5
_MAX_IN_A_RECORD = 1000


class Recent:
    """Links that were sent lately. One that may reach further, or has a new date, is no repeat.

    A link is noted before Kafka has acknowledged it. That is safe: if the delivery fails, this
    process ends without committing the page, and the next one starts with an empty cache.
    """

    def __init__(self, size: int = 200_000) -> None:
        self._size = size
        self._new: dict[int, int] = {}
        self._old: dict[int, int] = {}

    def unsent(self, urls: list[str], depth: int, task: Task, links: Links) -> list[str]:
        seed = task.seed
        reach = (seed.scope, seed.max_depth, seed.url if task.scope == "prefix" else "")
        fresh = []
        for url in urls:
            key = hash((url, reach, links.listing, links.modified.get(url)))
            known = self._new.get(key) or self._old.get(key)
            if known is None or depth < known:
                fresh.append(url)
                known = depth
            elif task.near_limit and known > SHALLOW_DEPTH:
                fresh.append(url)
            self._new[key] = known
        if len(self._new) > self._size:
            self._new, self._old = {}, self._new
        return fresh


def within_reach(task: Task, links: Links) -> dict[str, list[str]]:
    """The links in scope, by domain. The crawl's own depth limit is the frontier's to apply."""
    limit = task.seed.max_depth
    if depth_of_links(task) > (MAX_DEPTH if limit is None else limit):
        return {}
    by_domain: dict[str, list[str]] = {}
    verdicts: dict[str, bool] = {}
    scope = task.scope
    if scope == "prefix" and task.role == "sitemap":
        scope = "host"  # the frontier knows the host's other seeds, and picks one for each entry
    for url in links.pages:
        deciding = url if scope == "prefix" else origin_of(url)
        if deciding not in verdicts:
            verdicts[deciding] = in_scope(url, task.seed.url, scope)
        if verdicts[deciding]:
            by_domain.setdefault(domain_of(url), []).append(url)
    return by_domain


def depth_of_links(task: Task) -> int:
    if task.role == "sitemap":
        return max(task.depth, 1)
    return task.depth + 1


def records_for(task: Task, urls: list[str], links: Links) -> Iterator[Found]:
    for at in range(0, len(urls), _MAX_IN_A_RECORD):
        found = Found(urls[at : at + _MAX_IN_A_RECORD], task.seed, depth_of_links(task), task.url)
        yield _with_listing(found, task, links)


def hops_of(task: Task, links: Links) -> Iterator[Found]:
    """A refresh is a redirect, and a sitemap index leads on like one: neither adds depth."""
    if links.refresh and task.hops < MAX_HOPS:
        seed = task.seed if task.depth else replace(task.seed, url=links.refresh)
        yield Found([links.refresh], seed, task.depth, task.url, hops=task.hops + 1)
    if task.level < MAX_INDEX_LEVELS:
        for url in links.sitemaps:
            found = Found([url], task.seed, task.depth, task.url, "sitemap", hops=1)
            found.level = task.level + 1
            yield _with_listing(found, task, links)


def _with_listing(found: Found, task: Task, links: Links) -> Found:
    found.listing = links.listing
    found.read_before = task.read_before
    if links.modified:
        found.modified = [links.modified.get(url, 0.0) for url in found.urls]
    return found
