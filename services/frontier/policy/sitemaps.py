"""Which sitemaps a host is asked for, and under which seed their entries count."""

from collections.abc import Iterator

from msgspec.structs import replace

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.tables.rows import Entry, Host
from spotcrawl.services.rules.urls.addresses import barred
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.records import MAX_DEPTH, Found, Seed

SITEMAP_DEPTH = 2  # a sitemap and its entries count as so many links from the host's first page
_USUAL_PATH = "/sitemap.xml"


def send(partition: Partition, host: Host, seed: Seed, first_depth: int) -> None:
    """Those that robots.txt names, or else a guess."""
    depth = min(first_depth + SITEMAP_DEPTH, MAX_DEPTH)
    if partition.settings.no_sitemaps or (seed.max_depth is not None and depth > seed.max_depth):
        return
    source = f"{host.origin}/robots.txt"
    named = partition.robots.rules_of(host).sitemaps
    for url in named:
        if not barred(url, source):
            found = Found([url], seed, depth, source, "sitemap")
            partition.send(partition.names.frontier, domain_of(url), found)
    if not named and not host.guessed_wrong and depth <= partition.settings.max_depth:
        found = Found([host.origin + _USUAL_PATH], seed, depth, source, "sitemap", guessed=True)
        partition.send(partition.names.frontier, host.domain, found)


def may_be_one(url: str) -> bool:
    """For the target of a guess's redirect, which is as often a home page or a login."""
    path = url[len(origin_of(url)) :].partition("?")[0].lower()
    return "sitemap" in path or path.endswith((".xml", ".xml.gz"))


def note_seed(partition: Partition, host: Host | None, found: Found) -> None:
    """A sitemap that has been read already may have entries for a new prefix."""
    if found.role != "page" or partition.options.scope_of(found.seed) != "prefix":
        return
    if partition.prefixes.add(found.seed, partition.now) and host and host.robots_at:
        send(partition, host, found.seed, 0)


def is_older_than_seed(partition: Partition, sitemap: Entry, seed: Seed) -> bool:
    """Whether it may have been read before this prefix seed came."""
    if sitemap.scope != "prefix" or seed == sitemap.seed:
        return False
    return not sitemap.outcome or sitemap.settled_at <= partition.prefixes.added_at(seed)


def by_seed(partition: Partition, found: Found) -> Iterator[Found]:
    """Under `prefix`, each entry of a sitemap goes to a seed whose scope it is in, if any."""
    is_entries = bool(found.listing) and found.role == "page"
    if not is_entries or partition.options.scope_of(found.seed) != "prefix":
        yield found
        return
    own = found.seed
    if own.url == found.parent:  # the seed /blog/feed stands for /blog/
        own = replace(own, url=_folder_around(own.url))
    parts: dict[Seed, Found] = {}
    dates = dict(zip(found.urls, found.modified, strict=False))
    for url in found.urls:
        seed = own if in_scope(url, own.url, "prefix") else _seed_for(partition, url, found.depth)
        if seed is None:
            continue
        if seed not in parts:
            parts[seed] = replace(found, urls=[], seed=seed, modified=[])
        parts[seed].urls.append(url)
        parts[seed].modified.append(dates.get(url, 0.0))
    yield from parts.values()


def _seed_for(partition: Partition, url: str, depth: int) -> Seed | None:
    for seed in partition.prefixes.seeds_above(url):
        if seed.max_depth is None or depth <= seed.max_depth:
            return seed
    return None


def _folder_around(url: str) -> str:
    origin = origin_of(url)
    path = url[len(origin) :].partition("?")[0]
    return origin + path.rstrip("/").rpartition("/")[0] + "/"
