"""Taking back what the output knows, after Kafka has lost it."""

from msgspec.structs import replace

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import admission, freshness, robots, twins
from spotcrawl.services.frontier.tables.rows import Domain, Entry, Host
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Found, Known, KnownUrl, Recovery

_WITHOUT_A_HOST = (Outcome.EXCLUDED, Outcome.OUT_OF_SCOPE, Outcome.TOO_MANY_HOSTS)


def begin(partition: Partition, record: Recovery) -> None:
    partition.budget.restore_total(record.charged)
    for terms in partition.summary.sites.values():
        terms.widened_at = 0.0  # they are new only to these tables


def restore(partition: Partition, record: Known) -> None:
    for known in record.urls:
        if partition.urls.get(known.url) is None:
            _restore(partition, known)


def in_reach(partition: Partition, found: Found) -> Found:
    """What links would have sent of these."""
    scope = partition.options.scope_of(found.seed)
    if scope == "prefix" and found.listing:
        scope = "host"  # `sitemaps.by_seed` picks a seed for each entry
    kept = [n for n, url in enumerate(found.urls) if in_scope(url, found.seed.url, scope)]
    dates = [found.modified[n] for n in kept if n < len(found.modified)]
    return replace(found, urls=[found.urls[n] for n in kept], modified=dates)


def _restore(partition: Partition, known: KnownUrl) -> None:
    domain = partition.domains.get(domain_of(known.url))
    entry = Entry(known.url, known.seed, known.depth, known.parent, role=known.role)
    entry.watched = known.watched
    entry.changes = known.changes
    if known.charged:
        partition.budget.restore(domain, entry)
        entry.requested = True
        domain.requested += 1
    if known.outcome is None:
        admission.reopen(partition, entry)
    else:
        _settle(partition, domain, entry, known, known.outcome)


def _settle(
    partition: Partition, domain: Domain, entry: Entry, known: KnownUrl, outcome: Outcome
) -> None:
    entry.etag = known.etag
    entry.last_modified = known.last_modified
    if outcome.leads_on:
        entry.scope = partition.options.scope_of(entry.seed)
    partition.urls.settle(entry, outcome, known.at)
    freshness.plan(partition, entry)
    partition.urls.save(entry)
    if outcome in _WITHOUT_A_HOST:
        return
    host = _host_of(partition, domain, entry)
    host.alias_of = host.alias_of or known.alias_of
    # Its robots.txt may name sitemaps that were still queued.
    if outcome.leads_on and entry.role == "page" and not host.first_page:
        host.first_page = entry.url
        if not partition.settings.no_sitemaps:
            robots.ask(partition, host, entry)


def _host_of(partition: Partition, domain: Domain, entry: Entry) -> Host:
    origin = origin_of(entry.url)
    host = partition.hosts.get(origin)
    if host is None:
        host = partition.hosts.add(origin, domain)
        twins.introduce(partition, host, domain)
    return host
