"""The entries of a sitemap or a feed, whatever it is labelled as.

Sitemaps are often not well-formed (a bare `&`, a warning before the declaration, a lost end), so
they are scanned and not parsed. A scan has no entities to expand, either.
"""

import codecs
import html
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin

from spotcrawl.services.rules.content.charsets import ascii_compatible, decode_text
from spotcrawl.services.rules.content.compression import unpack
from spotcrawl.services.rules.content.headers import parse_date
from spotcrawl.services.rules.content.media import SNIFF_BYTES

MAX_SITEMAP_BYTES = 50 << 20  # both as in the sitemaps.org protocol
MAX_SITEMAP_ENTRIES = 50_000
FEED_TYPES = ("application/rss+xml", "application/atom+xml")

_PREFIX = rb"(?:[\w-]{1,30}:)?"
_COMMENT_OR_CDATA = re.compile(rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ROOT = re.compile(rb"<(%b)(urlset|sitemapindex|rss|rdf|feed|html)[\s>]" % _PREFIX, re.IGNORECASE)
_ENTRY = re.compile(rb"<%b(?:url|sitemap|item|entry)(?=[\s>])" % _PREFIX, re.IGNORECASE)
_TEXT = rb"(?:\s[^<>]*+)?>\s*+([^<]++)</"
_RSS_LINK = re.compile(b"<link" + _TEXT, re.IGNORECASE)
_GUID = re.compile(rb"""<guid(?![^<>]*ispermalink=["']false)""" + _TEXT, re.IGNORECASE)
_QUOTED = rb"""\s*=\s*["']((?<=")[^"<>]+|(?<=')[^'<>]+)"""
_ATOM_LINK = re.compile(rb"<%blink\s[^<>]*?href%b" % (_PREFIX, _QUOTED))
_BASE = re.compile(rb"[^<>]*?\bxml:base" + _QUOTED)
_ABOUT = re.compile(rb"\s[^<>]*?\babout" + _QUOTED)
_DATE = re.compile(
    rb"<%b(?:lastmod|updated|modified|published|pubdate|date)%b" % (_PREFIX, _TEXT), re.I
)
_TEXT_LINE = re.compile(rb"(?:^|\r)(?:\xef\xbb\xbf)?[ \t]*(https?://[^\r\n]+)", re.I | re.MULTILINE)
_LISTING = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s|<\?.*?>|<!--.*?-->|<!doctype[^<>]*>)*+"
    rb"<%b(?:urlset|sitemapindex|rss|feed|rdf(?=\s.*(?:/rss/1\.0|/rdf/simple/0\.9)))[\s>]"
    % _PREFIX,
    re.IGNORECASE | re.DOTALL,
)
_LONG_COMMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?xml\b(?>[^<]|<\?)*+<!--(?!.*-->)", re.DOTALL)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_OWN_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[\w.-]+;")


class Listed(NamedTuple):
    url: str  # as written
    modified: float = 0.0  # 0 if no date is given


class Sitemap(NamedTuple):
    entries: list[Listed]
    is_index: bool = False
    is_feed: bool = False


def is_xml_listing(start: bytes) -> bool:
    """Whether a body that begins so is a sitemap, an index or a feed."""
    return bool(_LISTING.match(ascii_compatible(start, "")))


def hides_its_root(start: bytes) -> bool:
    """Whether an XML file opens with a comment that goes on beyond these bytes."""
    return bool(_LONG_COMMENT.match(start))


def is_list_of_urls(start: bytes) -> bool:
    words = ascii_compatible(start, "").removeprefix(codecs.BOM_UTF8).split()
    if len(start) >= SNIFF_BYTES:
        del words[-1:]  # it may be cut short
    return bool(words) and all(word.startswith((b"http://", b"https://")) for word in words)


def read_sitemap(body: bytes) -> Sitemap:
    """XML, an index, RSS 1.0 or 2.0, Atom or one URL a line; gzipped or not."""
    body = decode_text(unpack(body, "", MAX_SITEMAP_BYTES).body, "application/xml").encode()
    body = _COMMENT_OR_CDATA.sub(_as_plain_text, body)
    root = _ROOT.search(body)
    if root is None:
        lines = (Listed(line[1].decode(errors="replace")) for line in _TEXT_LINE.finditer(body))
        return Sitemap(list(islice(lines, MAX_SITEMAP_ENTRIES)))
    kind = root[2].lower()
    if kind == b"html":  # the site's "not found" page
        return Sitemap([])
    is_feed = kind in (b"rss", b"rdf", b"feed")
    if kind == b"feed":
        link = _ATOM_LINK
    elif is_feed:
        link = _RSS_LINK
    else:  # with the root's prefix, so that <image:loc> is left out
        link = re.compile(b"<" + root[1] + b"loc" + _TEXT, re.IGNORECASE)
    entries = islice(_entries(body, root.end(), link), MAX_SITEMAP_ENTRIES)
    return Sitemap(list(entries), kind == b"sitemapindex", is_feed)


def _as_plain_text(found: re.Match[bytes]) -> bytes:
    """A feed's CDATA holds HTML, whose tags must not be taken for the feed's own."""
    return (found[1] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;")


def _entries(body: bytes, start: int, link: re.Pattern[bytes]) -> Iterator[Listed]:
    feed_base = _base_in(body[start - 1 : start + SNIFF_BYTES])
    for markup in _split(body, start):
        base = _joined(feed_base, _base_in(markup))
        written = link.findall(markup) or _GUID.findall(markup) or _about(markup)
        if written:
            modified = max(map(_time_of, _DATE.findall(markup)), default=0.0)
            for url in filter(None, map(_unescaped, written)):
                yield Listed(_joined(base, url), modified)


def _base_in(tag: bytes) -> str:
    """`tag` begins after its name."""
    found = _BASE.match(tag)
    return _unescaped(found[1]) if found else ""


def _joined(base: str, url: str) -> str:
    try:
        return urljoin(base, url)
    except ValueError:
        return url


def _split(body: bytes, start: int) -> Iterator[bytes]:
    """What comes before the first entry, and then each entry from the end of its tag's name."""
    for tag in _ENTRY.finditer(body, start):
        yield body[start : tag.start()]
        start = tag.end()
    yield body[start:]


def _about(markup: bytes) -> list[bytes]:
    """An item of RSS 1.0 has its URL in `rdf:about` too."""
    found = _ABOUT.match(markup)
    return [found[1]] if found else []


def _unescaped(written: bytes) -> str:
    text = written.decode(errors="replace").strip()
    if _OWN_ENTITY.search(text):
        return ""
    return _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)


def _time_of(written: bytes) -> float:
    """Sitemaps and Atom write ISO 8601, and RSS 2.0 writes dates as HTTP does."""
    text = written.decode(errors="replace").strip()
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return parse_date(text) or 0.0
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
