"""What the frontier would say of a URL that has no outcome in the output."""

import json
import time

from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import refusals, site_changes
from spotcrawl.services.frontier.tables import domains, hosts, robots, summary, urls
from spotcrawl.services.frontier.tables.rows import Entry
from spotcrawl.services.rules.urls.addresses import barred
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.services.rules.urls.traps import dropping_rule
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.records import Seed


class Excerpt:
    """The few rows of a partition's table that bear on one URL."""

    def __init__(self, url: str) -> None:
        origin = origin_of(url)
        keys = [summary.KEY, domains.key_of(domain_of(url)), urls.key_of(url)]
        keys += [hosts.key_of(origin), robots.key_of(origin)]
        self.rows: dict[bytes, bytes | None] = dict.fromkeys(keys)

    def get(self, key: bytes) -> bytes | None:
        return self.rows.get(key) or None  # a tombstone is read as empty

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return [self.get(key) for key in keys]

    def put(self, key: bytes, value: bytes) -> None:
        if key in self.rows:
            self.rows[key] = value

    def delete(self, key: bytes) -> None:
        if key in self.rows:
            self.rows[key] = None

    def scan(self, start: bytes, end: bytes, limit: int) -> list[tuple[bytes, bytes]]:
        return []


def explain(url: str, rows: Excerpt, partitions: int, names: Names, seeds: list[str]) -> list[str]:
    """By the options under which the frontier last ran."""
    last_run = summary.SummaryTable(rows, partitions, names).row
    options = json.loads(last_run.filters or "{}") | json.loads(last_run.limits or "{}")
    settings = Settings(**options, site_rules=site_changes.last_rules(last_run))
    partition = Partition(0, partitions, rows, CrawlOptions(settings, 1), names)
    partition.now = time.time()
    entry = partition.urls.get(url)
    if entry is None:
        return ["The frontier has not seen it.", *_would_drop(partition, url, seeds)]
    lines = [f"Found on {entry.parent}, at depth {entry.depth}." if entry.parent else "A seed."]
    lines += [f"Attempt {n} failed: {why}" for n, why in enumerate(entry.failures, 1)]
    if entry.outcome:
        return [*lines, f"Its outcome is {entry.outcome}, which store has not written yet."]
    return [*lines, _waits_for(partition, entry)]


def _waits_for(partition: Partition, entry: Entry) -> str:
    settings = partition.settings
    domain = partition.domains.get(domain_of(entry.url))
    if not entry.slot:
        return "It waits for a retry."
    if entry.depth > settings.max_depth:
        return f"It is queued, but beyond --max-depth {settings.max_depth}."
    if partition.summary.paused or domain.paused:
        return f"It is queued, and {domain.name if domain.paused else 'the crawl'} is paused."
    if not entry.charged and partition.budget.left_for(domain) <= 0:
        limit = settings.max_pages_per_domain
        return f"It is queued, but {domain.name} has used up --max-pages-per-domain {limit}."
    if not entry.charged and settings.max_pages is not None:
        return f"It is queued, and is fetched only if --max-pages {settings.max_pages} leaves room."
    if entry.put_last:
        return "It is queued last, since others of its form have yielded nothing."
    return "It is queued."


def _would_drop(partition: Partition, url: str, seeds: list[str]) -> list[str]:
    scope = partition.settings.scope
    reasons = []
    if seeds and not any(in_scope(url, seed, scope) for seed in seeds):
        reasons.append(f"it is outside --scope {scope} of the seeds")
    rule = dropping_rule(url, partition.now)
    if rule == "media":
        reasons.append("its extension is that of a file without text")
    elif rule:
        reasons.append(f"it looks like a trap ({rule})")
    if rule := barred(url, ""):
        reasons.append(f"a browser would refuse it ({rule})")
    entry = Entry(url, Seed(url), 1, "")
    host = partition.hosts.get(origin_of(url))
    if host and (line := refusals.ruling_on(partition, host, url).refusal):
        reasons.append(f"it is forbidden by {line}")
    domain = partition.domains.get(domain_of(url))
    found = [refusals.of_options(partition, entry, scope_too=False)]
    if host:
        found.append(refusals.of_host(partition, host, domain))
    else:
        found.append(refusals.of_new_host(partition, domain, entry))
    reasons += [refusal.detail for refusal in found if refusal]
    dropped = [f"A link to it would be dropped: {reason}." for reason in reasons]
    return dropped or ["No rule would drop it, but no link that was followed leads to it."]
