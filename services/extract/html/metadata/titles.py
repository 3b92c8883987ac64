"""A page's own title, without the name of its site."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from spotcrawl.services.extract.fields import one_line
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.marks import MARKED, flat_text

_SEPARATOR = re.compile(r"\s+(?:[-–—·•»«/>|]|::|--)\s+|\s*[|｜]\s*|(?<=[^\0-\x7f])\s*[_-]+\s*")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HOME = re.compile(r"(?:https?://[^/]+)?/?(?:index\.\w+)?")
_LOGO = re.compile(r"logo|brand|site[-_]?(?:title|name)|masthead", re.IGNORECASE)
_MAX_HEADINGS = 5
_MAX_SITE_NAME_LENGTH = 40


def title_of(page: Declared) -> str | None:
    """A heading that a declared title repeats; or else a declared title, less the site's name."""
    site_names = {_key(page.meta.get(name, "")) for name in ("og:site_name", "application-name")}
    site_names.update(map(_key, _names_of_host(page.url)))
    headings = []
    for node in page.headings[:_MAX_HEADINGS]:
        text = _text_of(node)
        if _is_logo(node):
            site_names.add(_key(text))
        elif _key(text):
            headings.append(text)
    titles = [one_line(page.meta.get("og:title", "")), page.title]
    parts = _SEPARATOR.split(page.title)
    if len(parts) > 1 and _key(titles[0]) == _key(parts[-1]) and titles[0] not in headings:
        site_names.add(_key(titles[0]))
    if len(parts) > 1 and _key(parts[-1]) in map(_key, headings) and _has_h2(page, parts[0]):
        site_names.add(_key(parts[-1]))
    own_headings = [text for text in headings if _key(text) not in site_names]
    repeated = [text for text in own_headings if any(_repeats(each, text) for each in titles)]
    if repeated:
        return max(repeated, key=len)
    if len(parts) > 1 and any(text.startswith(parts[0]) for text in own_headings):
        site_names.add(_key(parts[-1]))  # a badge or a subtitle follows in the heading
    for title in titles:
        if own := _without(site_names, title):
            is_site_wide = own == title and own_headings and len(title) < _MAX_SITE_NAME_LENGTH
            if not (is_site_wide and _names_the_site(title, own_headings)):
                return own
    return next(filter(None, (*own_headings, *titles, *headings)), None)


def _has_h2(page: Declared, text: str) -> bool:
    """Some themes keep <h1> for the site's name. Then the page's is the first heading after it."""
    first = page.tree.css_first("main h2, article h2") or page.tree.css_first("h2")
    in_content = page.tree.css_first("main h1, article h1")
    return first is not None and not in_content and _key(first.text()) == _key(text)


def _names_the_site(title: str, headings: list[str]) -> bool:
    """A short title that shares no word with the page's one heading names the site."""
    if len(headings) > 1 or _SEPARATOR.search(title):
        return False
    words = set(_NOT_A_LETTER.split(title.lower()))
    return len(headings[0]) > len(title) and words.isdisjoint(
        _NOT_A_LETTER.split(headings[0].lower())
    )


def _key(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.lower())


def _names_of_host(url: str) -> Iterator[str]:
    host = url.partition("://")[2].partition("/")[0].partition(":")[0].removeprefix("www.")
    yield host
    yield host.rpartition(".")[0]


def _text_of(heading: LexborNode) -> str:
    if heading.css_first(f"span[class], a[class], br, script, style, button, {MARKED}"):
        heading = heading.clone()
        for part in reversed(heading.css("span, a, br, script, style, button")):
            tag = part.tag or ""
            if tag == "br":
                part.replace_with(" ")
            elif tag not in ("span", "a") or h.hints_of(tag, part.attributes) & h.SILENT:
                part.decompose()
        return one_line(flat_text(heading)).rstrip("¶\u200b ")
    return one_line(heading.text()).rstrip("¶\u200b ").removesuffix(" #")


def _is_logo(heading: LexborNode) -> bool:
    parent = heading.parent
    link = parent if parent and parent.tag == "a" else heading.css_first("a[href]")
    if link and _HOME.fullmatch(link.attrs.get("href") or "#"):
        return True
    return bool(_LOGO.search(f"{heading.attrs.get('class')} {heading.attrs.get('id')}"))


def _repeats(title: str, heading: str) -> bool:
    """Whether the heading is the title, or what the title has before or after its site's name."""
    key = _key(heading)
    if key == _key(title):
        return True
    for separator in _SEPARATOR.finditer(title):
        before = _key(title[: separator.start()])
        after = _key(title[separator.end() :])
        if key == before or (key == after and len(after) >= len(before)):
            return True
    return title.startswith(heading) and 3 * len(heading) > 2 * len(title)


def _without(site_names: set[str], title: str) -> str:
    """Empty if the title is only the site's name."""
    if _key(title) in site_names:
        return ""
    for separator in _SEPARATOR.finditer(title):
        before = title[: separator.start()]
        after = title[separator.end() :]
        if before and after and _key(after) in site_names:
            return before
        if before and after and _key(before) in site_names:
            return after
    return title
