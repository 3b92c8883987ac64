"""Tags and text, read from HTML as a browser's tokenizer does, but with no tree.

A parser's time and memory can grow with the square of a page's size, so only extract's workers,
which can be killed, build trees. Here no pattern reads a byte twice: each ends at the end of the
input at the latest. See the HTML standard, 13.2.5. tests/test_patterns.py tells why a repeated
group is written `(?>...)*+`.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from html.entities import html5

MAX_TAGS = 50_000  # that one scan yields

_NAME_END = rb"(?=[\t\n\f\r />])"
_ATTRIBUTES = rb"""[^>=]*+(?>=[\t\n\f\r ]*+(?:"[^"]*+"?|'[^']*+'?|[^\t\n\f\r >]*+)[^>=]*+)*+"""
_TAG = rb"/?[a-z][^\t\n\f\r />]*+" + _ATTRIBUTES + rb">?"
_COMMENT = rb"!--(?:-?>|[^-]*+(?>-(?!-!?>)[^-]*+)*+(?:--!?>)?)|[!?][^>]*+>?|/(?![a-z])[^>]*+>?"

_NOT_SCRIPT_END = rb"<(?!/script%b)" % _NAME_END
# After `<!--`, a script can hold a whole <script> element, as old pages write one.
_INNER_SCRIPT = rb"<script%b(?>[^<-]++|-(?!->)|%b)*+(?:</script)?" % (_NAME_END, _NOT_SCRIPT_END)
_ESCAPED = rb"<!(?=--)(?>[^<-]++|-(?!->)|%b|%b)*+" % (_INNER_SCRIPT, _NOT_SCRIPT_END)
_SCRIPT = rb"script%b%b(?<!/)>[^<]*+(?>(?:%b|%b)[^<]*+)*+" % (
    _NAME_END,
    _ATTRIBUTES,
    _ESCAPED,
    _NOT_SCRIPT_END,
)
# Their content is no markup. One that closes itself, as it can within SVG, has none.
_RAW_NAMES = (b"style", b"title", b"textarea", b"xmp", b"noembed", b"noframes", b"iframe")


def _raw_element(name: bytes) -> bytes:
    content = rb"[^<]*+(?><(?!/%b%b)[^<]*+)*+" % (name, _NAME_END)
    return rb"%b%b%b(?<!/)>%b" % (name, _NAME_END, _ATTRIBUTES, content)


_RAW = b"(?=[stxni])(?:%b)" % b"|".join([_SCRIPT, *map(_raw_element, _RAW_NAMES)])
_NOT_TEXT = b"%b|%b|%b" % (_RAW, _TAG, _COMMENT)
# The first `<` stands outside the repeat, so that a search skips straight to it.
_MARKUP = re.compile(b"<(?:%b)(?><(?:%b))*+" % (_NOT_TEXT, _NOT_TEXT), re.IGNORECASE)
# Most of a page's tags, in their usual form, which is passed over in two thirds of the time.
_COMMON_ENDS = ("/a", "/div", "/li", "/span", "/p", "/ul")
_COMMON_STARTS = ("div", "span", "li", "p", "ul", "img")
_QUOTED_ATTRIBUTES = rb"""(?:>| (?>[a-z -]++="[^"]*+")*+[ /]*+>)"""
_VALUE = rb"""(?>[\t\n\f\r ]*+=[\t\n\f\r ]*+("[^"]*+"|'[^']*+'|[^\t\n\f\r ]*+))?+"""
_MAX_ATTRIBUTE_BYTES = 1 << 20  # of one tag
# In an attribute, `&copy=1` is a query's parameter, and no sign of copyright.
_REFERENCE = re.compile(r"&(?:(#\d{1,8};?|#[xX][0-9a-fA-F]{1,8};?)|(\w++(?:;|(?!=))))", re.ASCII)


class Tag:
    def __init__(self, found: re.Match[bytes]) -> None:
        name: bytes = found[1]
        written: bytes = found[2]
        self.name = name.lower().decode()  # an end tag's begins with a slash
        self._found = found
        self._written = written[:_MAX_ATTRIBUTE_BYTES]
        self._lowered = self._written.lower()

    @property
    def start(self) -> int:
        return self._found.start(1) - 1

    @property
    def end(self) -> int:
        return self._found.end()

    def has(self, attribute: bytes) -> bool:
        return attribute in self._lowered and bool(_pattern_for(attribute).match(self._written))

    def get(self, attribute: bytes) -> str:
        """Empty if it is missing. The first of a name counts."""
        if attribute not in self._lowered:
            return ""
        found = _pattern_for(attribute).match(self._written)
        if found is None:
            return ""
        written: bytes = found[1] or b""
        if len(written) > 1 and written[0] in b"\"'" and written[-1] == written[0]:
            written = written[1:-1]
        value = written.decode("utf-8", "replace")
        return _REFERENCE.sub(_referred, value) if "&" in value else value


@cache
def _pattern_for(attribute: bytes) -> re.Pattern[bytes]:
    name = rb"%b(?![^\t\n\f\r /=])" % attribute
    other = rb"(?!%b)[^\t\n\f\r /=]++%b" % (name, _VALUE.replace(b'("', b'(?:"'))
    gap = rb"[\t\n\f\r /=]*+"
    return re.compile(rb"%b(?>%b%b)*+%b%b" % (gap, other, gap, name, _VALUE), re.IGNORECASE)


def _referred(reference: re.Match[str]) -> str:
    if reference[1]:
        return html.unescape(reference[0])
    return html5.get(reference[2], reference[0])


class TagScanner:
    """Finds the tags of some names, such as `a` and `/a`, but for those within a <template>."""

    def __init__(self, *names: str) -> None:
        wanted = b"(?:%b)%b" % ("|".join((*names, "/?template")).encode(), _NAME_END)
        is_wanted = re.compile("|".join(names)).fullmatch
        ends = "|".join([name for name in _COMMON_ENDS if not is_wanted(name)]).encode()
        starts = "|".join([name for name in _COMMON_STARTS if not is_wanted(name)]).encode()
        common = b"(?-i:(?:%b)>|(?:%b)%b)" % (ends, starts, _QUOTED_ATTRIBUTES)
        passed = rb"[^<]*+(?><(?:%b|(?!%b)(?:%b|))[^<]*+)*+" % (common, wanted, _NOT_TEXT)
        tag = rb"<(?=(%b)(%b)>)(?:%b|%b)" % (wanted, _ATTRIBUTES, _RAW, _TAG)
        self._next = re.compile(passed + tag, re.IGNORECASE).match

    def __call__(self, markup: bytes) -> Iterator[Tag]:
        templates = 0
        position = 0
        for _ in range(MAX_TAGS):
            found = self._next(markup, position)
            if found is None:
                return
            tag = Tag(found)
            position = tag.end
            if tag.name == "template":
                templates += 1
            elif tag.name == "/template":
                templates = max(0, templates - 1)
            elif not templates:
                yield tag


class TextScanner:
    """Gives a page's text without its scripts and styles, and without the elements named here."""

    def __init__(self, *left_out: str) -> None:
        self._tags = TagScanner(*(f"/?{name}" for name in left_out))

    def __call__(self, markup: bytes) -> str:
        parts = []
        opened: Counter[str] = Counter()
        position = 0
        for tag in self._tags(markup):
            if not opened.total():
                parts.append(markup[position : tag.start])
            position = tag.end
            if not tag.name.startswith("/"):
                opened[tag.name] += 1
            elif opened[tag.name[1:]]:
                opened[tag.name[1:]] -= 1
        if not opened.total():
            parts.append(markup[position:])
        return text_of(b" ".join(parts))


def text_of(markup: bytes) -> str:
    text = _MARKUP.sub(b" ", markup).decode(errors="replace")
    return " ".join(_REFERENCE.sub(_referred, text).split())
