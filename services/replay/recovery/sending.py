"""The records from which the frontier rebuilds its tables, in the order in which it needs them:

1. For each partition, what it has spent of --max-pages; and the operator's commands.
2. Every known URL, with its outcome if its record is whole. This is the seen-set.
3. Where those URLs led. What is new among that is the queue.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

import msgspec
from cachetools import LRUCache

from spotcrawl.services.corpus.files.steering import steering_in
from spotcrawl.services.corpus.tables import Tables
from spotcrawl.services.links import following
from spotcrawl.services.links.discovery import Links
from spotcrawl.services.replay.pages import replayed
from spotcrawl.services.replay.recovery import known_urls
from spotcrawl.services.replay.recovery.archive import pages_in
from spotcrawl.services.replay.recovery.known_urls import Row
from spotcrawl.services.replay.recovery.seeds import with_seeds
from spotcrawl.services.rules.urls.traps import has_sitemap_name
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.dead_letters import DeadLetter
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, origin_of, partition_of
from spotcrawl.topics.names import LARGEST_RECORD, Names
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import (
    EVERY_DOMAIN,
    MAX_DEPTH,
    PAGE_HEADER,
    Found,
    Known,
    KnownUrl,
    Record,
    Recovery,
    Refound,
    Role,
    Seed,
    Task,
)

_URLS_IN_A_RECORD = 200
_REMEMBERED_LINKS = 500_000
_UNFLUSHED_BYTES = 16 << 20
_FLUSH_SECONDS = 120.0


@dataclass
class Recovered:
    whole: int = 0
    again: int = 0  # URLs that were requested, and have no whole record
    unextracted: int = 0  # whole records without a row in `documents` or `skipped`
    is_paused: bool = False


class Sender:
    def __init__(self, cluster: Cluster, names: Names, partitions: int, tables: Tables) -> None:
        self._names = names
        self._partitions = partitions
        self._outbox = Outbox(cluster)
        self._tables = tables
        self._unflushed = 0
        self._depths: LRUCache[int, int] = LRUCache(_REMEMBERED_LINKS)  # of links that were sent
        self.tally = Recovered()

    def send_all(self) -> None:
        db = self._tables.db
        self._send_charges(known_urls.rows(db))
        for command in steering_in(self._tables.output).commands():
            if command.domain == EVERY_DOMAIN:
                self.tally.is_paused = True
                for number in range(self._partitions):
                    self._outbox.send(self._names.frontier, None, codec.encode(command), number)
            else:
                self._send(command.domain, command)
        for domain, urls in groupby(self._known_urls(known_urls.rows(db)), key=_domain_of_known):
            while some := list(islice(urls, _URLS_IN_A_RECORD)):
                self._send(domain, Known(some))
        for row, seed in with_seeds(known_urls.rows_with_links(db)):
            for found in _targets_of(row, seed):
                self._send(domain_of(found.urls[0]), found)
            if row.links:
                # Not `type=Links`: once compiled, its fields have lost their annotations.
                self._send_links(row, seed, Links(**msgspec.msgpack.decode(row.links)))
        self._outbox.flush(_FLUSH_SECONDS)

    def send_unextracted(self, settings: Settings) -> None:
        """Pages that were archived and not yet extracted go to extract from their WARC files."""
        settings = replace(settings, max_body=LARGEST_RECORD)
        began = time.time()
        for file, ids in known_urls.unextracted(self._tables.db):
            for response in pages_in(file):
                if response.record.field("WARC-Record-ID") not in ids:
                    continue
                _, page, body = replayed(response, response, settings)
                if page:
                    page.replayed_at = began
                    headers = [(PAGE_HEADER, codec.encode(page))]
                    self._outbox.send(self._names.pages, response.url, body, headers=headers)
                    self.tally.unextracted += 1
            self._outbox.flush(_FLUSH_SECONDS)

    def _send_charges(self, rows: Iterable[Row]) -> None:
        charged = Counter(
            partition_of(domain_of(row.url), self._partitions) for row in rows if _is_charged(row)
        )
        for number in range(self._partitions):
            record = codec.encode(Recovery(charged[number]))
            self._outbox.send(self._names.frontier, None, record, number)

    def _known_urls(self, rows: Iterable[Row]) -> Iterator[KnownUrl]:
        for row, seed in with_seeds(rows):
            known = KnownUrl(row.url, seed, MAX_DEPTH if row.depth is None else row.depth)
            known.parent = row.parent
            known.role = _role_of(row)
            known.charged = _is_charged(row)
            known.at = row.time
            known.watched = row.watched
            known.changes = row.changes
            if row.is_whole and row.outcome:
                self.tally.whole += 1
                self._settle(known, row, Outcome(row.outcome))
            else:
                self.tally.again += 1
            yield known

    def _settle(self, known: KnownUrl, row: Row, outcome: Outcome) -> None:
        known.outcome = outcome
        if outcome.is_page:
            known.etag = row.etag
            known.last_modified = row.last_modified
        if outcome is Outcome.ALIAS and row.target:
            known.alias_of = origin_of(row.target)
        if outcome.is_dead:
            letter = DeadLetter("fetch", row.detail, row.time, row.url)
            self._outbox.send(self._names.dlq, row.domain, codec.encode(letter))

    def _send_links(self, row: Row, seed: Seed, links: Links) -> None:
        """Without the crawl's --scope, which the frontier applies."""
        role: Role = "sitemap" if links.listing else "page"
        task = Task(row.url, seed, row.depth or 0, role, scope=seed.scope or "web")
        depth = following.depth_of_links(task)
        for domain, urls in following.within_reach(task, links).items():
            unsent = [url for url in urls if self._is_news((url, seed, links.listing), depth)]
            for found in following.records_for(task, unsent, links):
                self._send(domain, Refound(found))
        for hop in following.hops_of(task, links):
            self._send(domain_of(hop.urls[0]), hop)

    def _is_news(self, link: object, depth: int) -> bool:
        key = hash(link)
        if self._depths.get(key, MAX_DEPTH + 1) <= depth:
            return False
        self._depths[key] = depth
        return True

    def _send(self, domain: str, record: Record) -> None:
        value = codec.encode(record)
        self._outbox.send(self._names.frontier, domain, value)
        self._unflushed += len(value)
        if self._unflushed >= _UNFLUSHED_BYTES:
            self._outbox.flush(_FLUSH_SECONDS)
            self._unflushed = 0


def _domain_of_known(known: KnownUrl) -> str:
    return domain_of(known.url)


def _role_of(row: Row) -> Role:
    """One that was not archived is told by where it was found."""
    if row.is_sitemap or row.parent.endswith("/robots.txt"):
        return "sitemap"
    if has_sitemap_name(row.url) and (row.depth == 0 or has_sitemap_name(row.parent)):
        return "sitemap"
    return "page"


def _is_charged(row: Row) -> bool:
    return row.requested and _role_of(row) == "page"


def _targets_of(row: Row, seed: Seed) -> Iterator[Found]:
    """Where a redirect or an alias led."""
    if not row.target or row.depth is None:
        return
    if row.outcome == Outcome.ALIAS:
        yield Found([row.target], seed, row.depth, row.parent, _role_of(row))
    elif row.outcome == Outcome.REDIRECTED:
        if row.depth == 0:
            seed = msgspec.structs.replace(seed, url=row.target)
        yield Found([row.target], seed, row.depth, row.url, _role_of(row), hops=1)
