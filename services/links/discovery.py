"""The URLs that a page or a sitemap leads to. Scope and depth are applied later."""

import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote

from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.rules.content.charsets import codec_of
from spotcrawl.services.rules.content.headers import refresh_in
from spotcrawl.services.rules.content.junk import is_bot_check
from spotcrawl.services.rules.content.markup import utf8_of
from spotcrawl.services.rules.content.media import HTML
from spotcrawl.services.rules.content.sitemaps import FEED_TYPES, read_sitemap
from spotcrawl.services.rules.content.tags import Tag, TagScanner
from spotcrawl.services.rules.urls.addresses import barred
from spotcrawl.services.rules.urls.normal import MAX_URL_LENGTH, normalise
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.services.rules.urls.traps import dropping_rule
from spotcrawl.topics.keys import origin_of
from spotcrawl.topics.records import Listing, Page, Scope

MAX_LINKS = 10_000

_DAY = 86_400
_ABSOLUTE = ("https://", "http://")
_FEED_TYPES = (*FEED_TYPES, "application/rdf+xml")
_LINKING_TAGS = TagScanner("a", "area", "frame", "iframe", "link", "base", "meta")

_Judged = tuple[str, str | None]  # a URL, and the rule that drops it


@dataclass(slots=True)
class Links:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)  # the children of a sitemap index
    refresh: str | None = None  # where a meta refresh or a Refresh header redirects to
    listing: Listing = ""
    modified: dict[str, float] = field(default_factory=dict)  # by URL, where a date is given
    dropped: dict[str, str] = field(default_factory=dict)  # by URL, the name of the rule


def links_of(page: Page, value: bytes, now: float, scope: Scope = "web") -> Links:
    """URLs are normalised, unique and in the page's order, without traps and media.

    `scope` only saves work: links that plainly leave it may be left out.
    """
    if page.task.role == "sitemap":
        return _in_sitemap(page.task.url, page.received(value), now)
    base = page.task.url
    hrefs = list[str]()
    refreshes = [(page.header("refresh"), base)]
    if page.media_type == HTML:
        html = utf8_of(page, value)
        if is_bot_check(page, html):
            return Links()
        hrefs, bases, contents = _in_markup(html, page)
        base = (normalise(bases[0], base) if bases else None) or base
        refreshes += [(content, base) for content in contents]
        hrefs = [
            href for href in dict.fromkeys(hrefs) if _may_stay(href, page.task.seed.url, scope)
        ]
        hrefs = _with_encoded_queries(hrefs, page, value)
    refresh = next(filter(None, (refresh_in(*pair) for pair in refreshes)), None)
    if refresh and not refresh.is_redirect:
        hrefs = [*hrefs, refresh.url]
        refresh = None
    links = Links()
    if consent_of(page, value).follow:
        links.pages = _kept(_resolved(hrefs, base, now), page.task.url, links)[:MAX_LINKS]
    leaves = refresh and refresh.url != page.task.url
    if refresh and leaves and _kept([(refresh.url, None)], page.task.url, links):
        links.refresh = refresh.url
    return links


def _kept(judged: Iterable[_Judged], source: str, links: Links) -> list[str]:
    """Notes the others in `links.dropped`."""
    own = f"{origin_of(source)}/"
    kept = []
    for url, rule in dict(judged).items():
        if not rule and not url.startswith(own):
            rule = barred(url, source)
        if rule:
            links.dropped[url] = rule
        else:
            kept.append(url)
    return kept


def _in_sitemap(url: str, body: bytes, now: float) -> Links:
    sitemap = read_sitemap(body)
    links = Links(listing="feed" if sitemap.is_feed else "sitemap")
    listed = []
    for written, modified in sitemap.entries:
        if entry := normalise(written, url):
            listed.append(entry)
            if modified > links.modified.get(entry, 0.0):
                links.modified[entry] = modified
    urls = dict.fromkeys(listed)
    if sitemap.is_index:
        links.sitemaps = _kept(((child, None) for child in urls if child != url), url, links)
    else:
        links.pages = _kept(((page, dropping_rule(page, now)) for page in urls), url, links)
    return links


def _in_markup(html: bytes, page: Page) -> tuple[list[str], list[str], list[str]]:
    """The links, bases and refreshes."""
    feeds_too = not page.task.no_sitemaps
    nofollow_too = "nofollow" in page.ignore
    hrefs = []
    bases = []
    refreshes = []
    for tag in _LINKING_TAGS(html):
        if tag.name in ("a", "area"):
            if nofollow_too or "nofollow" not in tag.get(b"rel").lower():
                hrefs.append(tag.get(b"href"))
        elif tag.name == "link":
            rel = tag.get(b"rel").lower()
            if rel in ("next", "prev") or (feeds_too and _names_a_listing(tag, rel)):
                hrefs.append(tag.get(b"href"))
        elif tag.name == "meta":
            if tag.get(b"http-equiv").lower() == "refresh":
                refreshes.append(tag.get(b"content"))
        elif tag.name != "base":
            hrefs.append(tag.get(b"src"))
        elif tag.has(b"href"):
            bases.append(tag.get(b"href"))
    return hrefs, bases, refreshes


def _names_a_listing(link: Tag, rel: str) -> bool:
    if "alternate" in rel:
        return link.get(b"type").lower().startswith(_FEED_TYPES)
    return rel == "sitemap"


def _may_stay(href: str, seed_url: str, scope: Scope) -> bool:
    if scope == "web" or not href.startswith(_ABSOLUTE):
        return True
    root = _root(origin_of(href)[:MAX_URL_LENGTH])
    return root is None or in_scope(root, seed_url, "host" if scope == "prefix" else scope)


_root = lru_cache(maxsize=1 << 12)(normalise)


def _with_encoded_queries(hrefs: list[str], page: Page, value: bytes) -> list[str]:
    """Browsers write a link's query in the page's charset, though its path is always UTF-8."""
    codec = None
    for n, href in enumerate(hrefs):
        if not href.isascii() and "?" in href:
            codec = codec or codec_of(page.received(value), page.header("content-type"))
            if not codec.startswith("utf"):
                path, _, query = href.strip().partition("?")
                encoded = quote(query, string.punctuation, codec, "replace")
                hrefs[n] = f"{path}?{encoded}"
    return hrefs


def _resolved(hrefs: Iterable[str], base: str, now: float) -> Iterable[_Judged]:
    root = origin_of(base) + "/"
    today = now // _DAY * _DAY
    urls = []
    for href in hrefs:
        if not href or href[0] == "#" or len(href) > 2 * MAX_URL_LENGTH:
            continue
        # Menus repeat on each page of a site. They hit the cache if the base is cut to what counts.
        if href.startswith(_ABSOLUTE):
            urls.append(_page(href, None, today))
        elif href[0] == "/":
            urls.append(_page(href, root, today))
        else:
            urls.append(_page(href, base, today))
    return filter(None, urls)


@lru_cache(maxsize=1 << 15)
def _page(href: str, base: str | None, now: float) -> _Judged | None:
    url = normalise(href, base)
    if url is None:
        return None
    return url, dropping_rule(url, now)
