"""When a `[[site]]` rule lets the crawl see more than before, its URLs are fetched once more."""

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.tables.rows import Entry, SiteTerms, Summary
from spotcrawl.services.settings.sites import Site
from spotcrawl.topics.keys import origin_of


def notice(partition: Partition) -> bool:
    """Notes this run's rules in the summary. Returns whether they differ from the last run's."""
    before = partition.summary.sites
    now = {}
    for rule in partition.settings.site_rules:
        terms = _terms_of(partition.options.sites.of(rule.match))
        old = before.get(rule.match, SiteTerms())
        terms.widened_at = partition.now if _is_wider(terms, old) else old.widened_at
        now[rule.match] = terms
    partition.summary.sites = now
    return now != before


def is_outdated(partition: Partition, entry: Entry) -> bool:
    """Whether the URL was settled before its rule was widened."""
    if not partition.options.sites.at(origin_of(entry.url)):
        return False
    terms = partition.summary.sites.get(partition.options.sites.of(entry.url).match)
    return terms is not None and entry.settled_at < terms.widened_at


def last_rules(summary: Summary) -> tuple[Site, ...]:
    """As much of the last run's rules as it takes to say why a URL would be dropped."""
    return tuple(
        Site(match, ignore=("robots.txt",))
        for match, terms in summary.sites.items()
        if "robots.txt" in terms.ignore
    )


def _terms_of(site: Site) -> SiteTerms:
    """The kinds of login, and nothing that is secret."""
    logins = [name.lower() for name, _ in site.headers]
    if site.basic_auth:
        logins.append("basic_auth")
    if site.cookies:
        logins.append("cookies")
    return SiteTerms(sorted(logins), sorted(site.ignore), site.render or "", site.delay)


def _is_wider(new: SiteTerms, old: SiteTerms) -> bool:
    if set(new.logins) - set(old.logins) or set(new.ignore) - set(old.ignore):
        return True
    return new.render != old.render and new.render in ("auto", "always")
