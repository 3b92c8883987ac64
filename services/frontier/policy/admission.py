"""New URLs, and new sightings of known ones."""

from msgspec.structs import replace

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import (
    depths,
    freshness,
    refusals,
    rules,
    sampling,
    settling,
    sitemaps,
    twins,
)
from spotcrawl.services.frontier.tables.rows import Domain, Entry, Host
from spotcrawl.services.frontier.tables.urls import key_of
from spotcrawl.services.rules.urls.scope import WIDTH, in_scope
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Found, Replay, Role, Seed

_LIGHT_RULES = 10  # of effort; heavier rules wait for the host's turn, where work is measured out


def admit(partition: Partition, origin: str, found: Found) -> None:
    """The URLs of `found` are all at this origin, and each is there once."""
    urls = found.urls
    domain = partition.domains.get(domain_of(origin))
    host = partition.hosts.get(origin) if domain.hosts else None
    role = _role_of(found)
    is_seed = not found.depth and not found.waiting
    if is_seed:
        _note_priority(domain, found.seed.priority)
        sitemaps.note_seed(partition, host, found)
    keys = [key_of(url, found.waiting) for url in urls]
    dates = dict(zip(found.urls, found.modified, strict=False))
    has_news = False
    entries = partition.urls.at_each(keys)
    depths.note_children(partition, found, keys, entries)
    for url, key, known in zip(urls, keys, entries, strict=True):
        if known is None:
            has_news = True
            entry = Entry(url, found.seed, found.depth, found.parent, role=role, hops=found.hops)
            entry.waiting = found.waiting
            entry.cookies = found.cookies
            entry.guessed = found.guessed
            entry.level = found.level
            if found.listing:
                entry.listings = (found.listing,)
                entry.lastmod = dates.get(url, 0.0)
            if host and is_seed:
                host.down = None
            # Links has applied the scope already, but not to the target of a redirect.
            host = _queue(partition, host, domain, entry, key, scope_too=found.hops > 0)
        elif not found.waiting:
            if found.listing:
                has_news |= freshness.note_listing(partition, known, found, dates.get(url, 0.0))
            depth_before = known.depth
            _sight_again(partition, known, found)
            host = host or partition.hosts.get(origin)
            if found.depth < depth_before:
                _bring_nearer(partition, host, known, found, depth_before)
    if has_news and found.parent and partition.options.revisit:
        freshness.note_news_on(partition, found.parent)


def reopen(partition: Partition, entry: Entry) -> None:
    """Queues a settled or retrying URL anew, unless it is refused."""
    domain = partition.domains.get(domain_of(entry.url))
    host = partition.hosts.get(origin_of(entry.url))
    if host and entry.outcome is Outcome.LOW_YIELD:
        partition.set_aside.remove(host, entry)
    partition.urls.unsettle(entry)
    partition.revisits.cancel(entry)
    _queue(partition, host, domain, entry, b"", scope_too=True)


def reopen_afresh(partition: Partition, entry: Entry) -> None:
    """For a round or a revisit, long after the redirects that may have led to it."""
    entry.cookies = ()
    entry.hops = min(entry.hops, 1)  # still a redirect's target, but at the start of a chain
    reopen(partition, entry)


def reopen_for_links(partition: Partition, entry: Entry) -> None:
    """Its links are needed again, so a "not modified" would not do."""
    entry.etag = ""
    entry.last_modified = ""
    entry.again = False
    reopen(partition, entry)


def may_return(partition: Partition, entry: Entry) -> bool:
    """Whether a URL that was dropped by an option, a command or its form would now pass."""
    origin = origin_of(entry.url)
    domain = partition.domains.get(domain_of(origin))
    if domain.blocked or refusals.of_options(partition, entry):
        return False
    host = partition.hosts.get(origin)
    if host is None:
        return not refusals.of_new_host(partition, domain, entry)
    return entry.outcome is not Outcome.LOW_YIELD or not sampling.stays_aside(
        partition, host, entry
    )


def was_too_narrow(partition: Partition, entry: Entry) -> bool:
    """Whether a page's links were followed under a narrower scope than holds for it now."""
    if entry.role == "sitemap" and entry.outcome is Outcome.UNSUPPORTED_TYPE:
        return entry.again  # it was asked for as a page
    if not entry.outcome or not entry.outcome.leads_on:
        return False
    return (
        entry.again or WIDTH[partition.options.scope_of(entry.seed)] > WIDTH[entry.scope or "web"]
    )


def replay(partition: Partition, record: Replay) -> None:
    entry = partition.urls.get(record.url)
    if entry and entry.outcome:
        if host := partition.hosts.get(origin_of(entry.url)):
            host.down = None
            host.silences = 0
            host.errors = 0
        reopen_for_links(partition, entry)


def _role_of(found: Found) -> Role:
    if found.waiting:
        return "robots"
    if found.role == "robots":  # nothing waits for it, so it is a page like any other
        return "page"
    return found.role


def _note_priority(domain: Domain, priority: int) -> None:
    """The highest among its seeds, of which those without a priority do not count."""
    if priority and (not domain.seed_priority or priority > domain.seed_priority):
        domain.seed_priority = priority


def _queue(
    partition: Partition,
    host: Host | None,
    domain: Domain,
    entry: Entry,
    key: bytes,
    scope_too: bool,
) -> Host | None:
    """Queues or settles the entry. Returns its host, which is added if need be."""
    refusal = None
    if not entry.waiting:
        refusal = refusals.of_options(partition, entry, scope_too)
    if not refusal and not host:
        refusal = refusals.of_new_host(partition, domain, entry)
    if not refusal:
        if not host:
            host = partition.hosts.add(origin_of(entry.url), domain)
            twins.introduce(partition, host, domain)
        rules_too = rules.effort(host) <= _LIGHT_RULES
        refusal = refusals.at_host(partition, host, domain, entry, rules_too)
    if refusal:
        settling.settle(partition, host, entry, *refusal)
    elif host:
        partition.queues.add(host, entry, key)
    return host


def _sight_again(partition: Partition, entry: Entry, found: Found) -> None:
    if entry.guessed and not found.guessed:
        entry.guessed = False
        partition.urls.save(entry)
    if entry.outcome and entry.outcome.is_reversible:
        _sight_refused(partition, entry, found)
    elif found.role == "sitemap" and entry.role == "page":
        if not found.guessed:
            _take_for_sitemap(partition, entry, found)
    elif found.role == "sitemap" and sitemaps.is_older_than_seed(partition, entry, found.seed):
        entry.seed = found.seed
        _read_again(partition, entry)
    elif entry.outcome is None:
        _update_unsettled(partition, entry, found)
    elif _redirects_anew(entry, found):
        entry.cookies = found.cookies
        entry.hops = found.hops
        reopen(partition, entry)
    elif _is_wider(partition, entry, found):
        entry.seed = found.seed
        entry.depth = min(entry.depth, found.depth)
        entry.again = True
        if was_too_narrow(partition, entry):
            reopen_for_links(partition, entry)


def _sight_refused(partition: Partition, entry: Entry, found: Found) -> None:
    sighted = replace(entry, seed=found.seed, depth=min(entry.depth, found.depth))
    if entry.outcome is Outcome.LOW_YIELD:
        sighted.hops = found.hops  # the target of a redirect is not judged by its form
    if may_return(partition, sighted):
        entry.seed = sighted.seed
        entry.depth = sighted.depth
        entry.hops = sighted.hops
        entry.parent = found.parent
        reopen(partition, entry)


def _bring_nearer(
    partition: Partition, host: Host | None, entry: Entry, found: Found, depth_before: int
) -> None:
    entry.depth = found.depth
    entry.parent = found.parent
    entry.came_nearer = True
    if depths.needs_its_links(partition, entry, depth_before):
        entry.again = True
    if was_too_narrow(partition, entry):
        reopen_for_links(partition, entry)
    elif host and entry.slot:
        partition.queues.add(host, entry)
    else:
        partition.urls.save(entry)
    if entry.scope is not None:
        depths.pass_on(partition, entry)


def _update_unsettled(partition: Partition, entry: Entry, found: Found) -> None:
    is_wider = _is_wider(partition, entry, found)
    has_new_cookies = _has_new_cookies(entry, found)
    if has_new_cookies:
        entry.cookies = found.cookies
        entry.hops = found.hops
    if is_wider:
        entry.seed = found.seed
        entry.again = entry.scope is not None  # it may be leased under the old seed just now
    if is_wider or has_new_cookies:
        partition.urls.save(entry)


def _has_new_cookies(entry: Entry, found: Found) -> bool:
    return bool(found.cookies) and found.cookies != entry.cookies


def _redirects_anew(entry: Entry, found: Found) -> bool:
    """A redirect returns with a cookie that was asked for, or leads to a URL of an alias."""
    if entry.outcome is Outcome.REDIRECTED:
        return _has_new_cookies(entry, found)
    return entry.outcome is Outcome.ALIAS and found.hops > 0


def _is_wider(partition: Partition, entry: Entry, found: Found) -> bool:
    """Whether more of the page's links count under this sighting than so far."""
    if found.seed != entry.seed and _reaches_further(partition, found.seed, entry.seed):
        return True
    becomes_seed = found.depth == 0 and entry.depth > 0
    if not becomes_seed or _reaches_further(partition, entry.seed, found.seed):
        return False
    return _gains_as_seed(partition, entry)


def _take_for_sitemap(partition: Partition, entry: Entry, found: Found) -> None:
    """A link or a seed led to it before robots.txt did."""
    if entry.outcome in (None, Outcome.FETCHED, Outcome.UNSUPPORTED_TYPE):
        entry.role = found.role
        entry.level = found.level
        _read_again(partition, entry)


def _read_again(partition: Partition, entry: Entry) -> None:
    if entry.outcome:
        reopen_for_links(partition, entry)
    else:
        entry.again = entry.scope is not None  # it may be leased just now
        partition.urls.save(entry)


def _gains_as_seed(partition: Partition, entry: Entry) -> bool:
    """Whether a known URL that is now given as a seed leads to more than it has so far.

    It does not if it has been requested, within its scope and far from the depth limit. Without
    this test, each page of a long seed list that a link reached first would be fetched twice.
    """
    seed = entry.seed
    return (
        entry.scope is None
        or depths.is_near_limit(partition, entry, entry.depth)
        or not in_scope(entry.url, seed.url, partition.options.scope_of(seed))
    )


def _reaches_further(partition: Partition, new: Seed, old: Seed) -> bool:
    """A strict order, so that two seeds cannot take a URL from each other for ever."""
    new_scope = partition.options.scope_of(new)
    old_scope = partition.options.scope_of(old)
    if new_scope != old_scope:
        return WIDTH[new_scope] > WIDTH[old_scope]
    if new.max_depth != old.max_depth:
        return new.max_depth is None or (
            old.max_depth is not None and new.max_depth > old.max_depth
        )
    return (
        new_scope == "prefix"
        and in_scope(old.url, new.url, "prefix")
        and not in_scope(new.url, old.url, "prefix")
    )
