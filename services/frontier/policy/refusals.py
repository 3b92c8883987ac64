"""Why a URL is settled without a request."""

from typing import NamedTuple

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import rules
from spotcrawl.services.frontier.tables.rows import Domain, Entry, Host
from spotcrawl.services.rules.robots.site_files import Ruling
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.services.rules.urls.traps import changes_the_site, logs_out
from spotcrawl.topics.outcomes import Outcome

DOWN_SECONDS = 3600.0  # for so long, new URLs of a host that was given up fail at once


class Refusal(NamedTuple):
    outcome: Outcome
    detail: str


def is_down(partition: Partition, host: Host) -> bool:
    return host.down is not None and host.down_at > rules.oldest_valid(partition, DOWN_SECONDS)


def of_host(partition: Partition, host: Host, domain: Domain) -> Refusal | None:
    """What holds for all of a host's URLs."""
    if domain.blocked:
        return Refusal(Outcome.BLOCKED, f"{domain.name} is blocked")
    if host.down and is_down(partition, host):
        return Refusal(host.down, host.down_detail)
    return None


def of_options(partition: Partition, entry: Entry, scope_too: bool = True) -> Refusal | None:
    options = partition.options
    for pattern in options.exclude:
        if pattern.search(entry.url):
            return Refusal(Outcome.EXCLUDED, f"it matches --exclude {pattern.pattern}")
    if entry.depth == 0:
        return None
    site = options.sites.of(entry.url)
    if site.has_session and logs_out(entry.url):
        return Refusal(Outcome.EXCLUDED, "it would log the crawl out of its [[site]]")
    if site.has_login and changes_the_site(entry.url):
        return Refusal(
            Outcome.EXCLUDED, "it would change something, with the login of its [[site]]"
        )
    if entry.role == "sitemap":
        if partition.settings.no_sitemaps:
            return Refusal(Outcome.EXCLUDED, "--no-sitemaps")
        return None
    if options.include and not any(pattern.search(entry.url) for pattern in options.include):
        return Refusal(Outcome.EXCLUDED, "it matches no --include")
    if scope_too:
        scope = options.scope_of(entry.seed)
        if not in_scope(entry.url, entry.seed.url, scope):
            detail = f"it is outside the {scope} scope of {entry.seed.url}"
            return Refusal(Outcome.OUT_OF_SCOPE, detail)
    return None


def of_new_host(partition: Partition, domain: Domain, entry: Entry) -> Refusal | None:
    limit = partition.settings.max_hosts_per_domain
    if entry.depth and not entry.waiting and domain.hosts >= limit:
        detail = f"{domain.name} has {limit} hosts (--max-hosts-per-domain)"
        return Refusal(Outcome.TOO_MANY_HOSTS, detail)
    return None


def at_host(
    partition: Partition, host: Host, domain: Domain, entry: Entry, rules_too: bool = True
) -> Refusal | None:
    if refusal := of_host(partition, host, domain):
        return refusal
    if entry.waiting:
        return None
    # The target of a redirect is fetched as it is: its twin may be what pointed to it.
    if host.alias_of and not entry.hops:
        return Refusal(Outcome.ALIAS, host.alias_of + entry.url.removeprefix(host.origin))
    has_rules = rules_too and host.robots_digest and rules.are_fresh(partition, host)
    if has_rules and (line := ruling_on(partition, host, entry.url).refusal):
        return Refusal(Outcome.ROBOTS_DISALLOWED, line)
    return None


def ruling_on(partition: Partition, host: Host, url: str) -> Ruling:
    if not host.robots_digest and not host.tdmrep_digest:
        return Ruling()
    return partition.robots.files_of(host).ruling_on(url, partition.options.sites.of(url).ignore)
