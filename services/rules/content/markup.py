"""A page's HTML, and whether a parser can be trusted with it."""

import re
from collections import Counter

from spotcrawl.services.rules.content.charsets import codec_of
from spotcrawl.topics.records import Page

MAX_NESTING = 5000  # a parser's time grows with the square of the depth
_TRUSTED_TAGS = 30_000  # up to here, end tags are taken to close something

_TAG_OR_INERT = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(script|style|textarea)[\s>].*?(?:</\1|\Z)"
    r"|(/?)([a-z][^\s/<>]*+)([^<>]*+))",
    re.IGNORECASE | re.DOTALL,
)
# Elements that have no content, or that the next of their kind closes.
_NEVER_NESTED = frozenset(
    {
        *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param"),
        *("source", "track", "wbr", "frame", "html", "head", "body", "form", "a", "p", "li"),
        *("dd", "dt", "option", "optgroup", "tr", "td", "th", "tbody", "thead", "tfoot"),
    }
)
_SHAPES = frozenset({"path", "circle", "rect", "line", "polygon", "polyline", "ellipse", "use"})
# Their end tags close whatever was left open inside them.
_BLOCKS = frozenset({"div", "table", "ul", "ol", "dl", "section", "article", "pre", "svg", "math"})


def utf8_of(page: Page, value: bytes) -> bytes:
    """The browser's DOM if the page was rendered, or else the body, as the parser takes it.

    Nearly every page is UTF-8 already, and the parser replaces stray bytes itself.
    """
    if page.rendered:
        return value[-page.rendered :]
    codec = codec_of(value, page.header("content-type") or page.media_type)
    if codec == "utf-8":
        return value
    return value.decode(codec, "replace").encode(errors="replace")


def html_of(page: Page, value: bytes) -> str:
    return utf8_of(page, value).decode(errors="replace")


def too_deep(html: bytes) -> bool:
    """An estimate. Counting tags is enough for nearly every page."""
    tags = len(html) - len(html.replace(b"<", b""))  # quicker than count(), which has no memchr
    if tags <= MAX_NESTING:
        return False
    if tags <= _TRUSTED_TAGS and tags - 2 * html.count(b"</") <= MAX_NESTING:
        return False
    stack: list[str] = []
    opened: Counter[str] = Counter()
    for tag in _TAG_OR_INERT.finditer(html.decode("latin-1")):
        _, closing, name, attributes = tag.groups("")
        name = name.lower()
        if not name or name in _NEVER_NESTED:
            continue
        if not closing:
            if not (name in _SHAPES and attributes.endswith("/")):
                stack.append(name)
                opened[name] += 1
            if len(stack) > MAX_NESTING:
                return True
        elif opened[name] and (name in _BLOCKS or stack[-1] == name):
            while (inner := stack.pop()) != name:
                opened[inner] -= 1
            opened[name] -= 1
    return False
