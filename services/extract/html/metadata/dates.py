"""A page's own dates, which a comment's or a teaser's must not be taken for."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from spotcrawl.services.extract.fields import date_in
from spotcrawl.services.extract.html.metadata.declared import Declared, holders_of
from spotcrawl.services.extract.html.walk import hints as h

_DATE_TAGS = (  # the most trusted first
    "article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "og:published_time",
    "og:article:published_time",
    "dcterms.issued",
    "dc.date.issued",
    "parsely-pub-date",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "publication_date",
    "article.published",
    "dcterms.created",
    "dcterms.date",
    "dc.date",
    "date",
)
_MODIFIED_TAGS = (
    "article:modified_time",
    "og:updated_time",
    "og:article:modified_time",
    "dcterms.modified",
    "dc.date.modified",
    "last-modified",
    "last_modified",
    "lastmod",
    "revised",
)
_MODIFIED_NAMES = re.compile(r"modified|updated|lastmod", re.IGNORECASE)
_URL_DATE = re.compile(r"/(\d{4}[/-]\d\d[/-]\d\d)(?!\d)")
_OTHER_THINGS = re.compile("Comment|Review|Answer|ItemList|ListItem|ImageObject|WebSite|Event")
_OF_OTHERS = h.COMMENTS | h.RELATED | h.ASIDE | h.CARD | h.NAV | h.PROMO | h.SILENT
_NOT_PUBLICATION = re.compile("modif|updat|edited|startdate|enddate", re.IGNORECASE)
_MAX_TIMES = 30  # that are looked at
_MAX_HEADINGS = 3
_MAX_BYLINE_LENGTH = 40
_MAX_NAME_LENGTH = 20  # a longer link beside a date is a headline, not an author
_MAX_TEASER_LENGTH = 1000
_MAX_UNMARKED_TIMES = 2


def published_of(page: Declared) -> str | None:
    return next(filter(None, map(date_in, _declared_dates(page))), None)


def modified_of(page: Declared) -> str | None:
    """Not from the header Last-Modified, which tells when a page was built or deployed."""
    return next(filter(None, map(date_in, _dates_of_changes(page))), None)


def _declared_dates(page: Declared) -> Iterator[str]:
    yield from (page.meta[name] for name in _DATE_TAGS if name in page.meta)
    yield from _dates_in_json(page, "datePublished")
    own = _own_among(page.times, page)
    yield from (_date_of(node) for node in own if _is_marked(node))
    yield from _URL_DATE.findall(page.url)
    # Many times on a page date other things, such as the entries of a log.
    own = [node for node in own if node.attrs.get("itemprop") != "dateModified"]
    if len(own) <= _MAX_UNMARKED_TIMES:
        yield from map(_date_of, filter(_stands_apart, own))


def _dates_of_changes(page: Declared) -> Iterator[str]:
    yield from (page.meta[name] for name in _MODIFIED_TAGS if name in page.meta)
    yield from _dates_in_json(page, "dateModified")
    marked = [node for node in page.times[:_MAX_TIMES] if _MODIFIED_NAMES.search(_names_of(node))]
    yield from map(_date_of, _own_among(marked, page))


def _dates_in_json(page: Declared, name: str) -> Iterator[str]:
    if not any(name in script for script in page.json_ld):
        return
    for thing in page.things:
        kind = str(thing.get("@type"))
        if "Article" in kind or not _OTHER_THINGS.search(kind):
            yield str(thing.get(name, ""))
    for script in page.broken_json_ld:
        if not _OTHER_THINGS.search(script.partition(name)[0]):
            yield from re.findall(rf'"{name}"\s*:\s*"([^"]{{8,40}})"', script)[:1]


def _own_among(times: list[LexborNode], page: Declared) -> list[LexborNode]:
    headings = page.headings[:_MAX_HEADINGS] if times else []
    around_heading = {holder.mem_id for node in headings for holder in holders_of(node)}
    return [node for node in times[:_MAX_TIMES] if _is_the_pages_own(node, around_heading)]


def _names_of(node: LexborNode) -> str:
    return f"{node.attrs.get('class')} {node.attrs.get('itemprop')}"


def _date_of(node: LexborNode) -> str:
    return node.attrs.get("datetime") or node.attrs.get("content") or node.text()


def _is_marked(node: LexborNode) -> bool:
    attributes = node.attributes
    if attributes.get("itemprop") == "datePublished" or "pubdate" in attributes:
        return True
    return "published" in (attributes.get("class") or "").split()


def _stands_apart(node: LexborNode) -> bool:
    """Unlike a time that a sentence speaks of, or that is called a change."""
    names = _names_of(node)
    line = node.parent.text(deep=False).strip() if node.parent else ""
    return len(line) < _MAX_BYLINE_LENGTH and not _NOT_PUBLICATION.search(f"{names} {line}")


def _is_the_pages_own(node: LexborNode, around_heading: set[int]) -> bool:
    """Looks outwards as far as the element that also holds the page's heading."""
    for holder in holders_of(node):
        if holder.mem_id in around_heading or holder.tag == "body":
            break
        tag = holder.tag or ""
        attributes = holder.attributes
        if (h.BY_TAG.get(tag, 0) | h.hints_of(tag, attributes)) & _OF_OTHERS:
            return False
        if _OTHER_THINGS.search(attributes.get("itemtype") or "") or _is_teaser(holder):
            return False
        if tag == "footer" and not any(each.tag == "article" for each in holders_of(holder)):
            return False
    return True


def _is_teaser(node: LexborNode) -> bool:
    if node.tag == "li":
        return _longest_link(node) > _MAX_NAME_LENGTH
    if node.tag in ("article", "div", "a") and len(node.text()) < _MAX_TEASER_LENGTH:
        return bool(node.css_first("h2 > a, h3 > a, h4 > a, a h2, a h3, a h4"))
    return False


def _longest_link(node: LexborNode) -> int:
    return max((len(link.text()) for link in node.css("a") if not link.css("time")), default=0)
