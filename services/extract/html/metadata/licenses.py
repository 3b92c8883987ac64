"""The licence of a page's own text, which a picture's or a quoted work's must not be taken for."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from spotcrawl.services.extract.html.metadata.declared import Declared, holders_of
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.rules.urls.normal import normalise

_TAGS = ("license", "dcterms.license", "dc.rights.uri", "dcterms.rights", "dc.rights")
_LINKS = 'a:is([href*="creativecommons.org/"], [rel~=license])'  # quicker than two selectors
_DEED = re.compile(
    r"https?://(?:www\.)?creativecommons\.org/"
    r"((?:licenses|publicdomain)/[a-z+-]+/\d\.\d(?:/(?!deed|legalcode)[a-z]{2,8}(?![\w.]))?)"
)
_MEDIA_TYPES = re.compile("Image|Video|Audio|Media|Photo|Dataset|Software|Comment|Organization")
_MEDIA_NAMES = re.compile(
    r"caption|photo|image|figure|thumb|gallery|licensetpl|(?<![a-z])(?:img|credit)", re.IGNORECASE
)
_MEDIA_WORDS = re.compile(
    r"\b(?:(?:ph|f)oto\w*|images?|imagen|immagine|pictures?|illustrations?|bild\w*|icons?|logos?"
    r"|fonts?|videos?|music|maps?|theme|template|flickr|wikimedia|unsplash)\b|©.{0,60}/|фото|图片|写真|画像",
    re.IGNORECASE,
)
_OWN_WORDS = re.compile(
    r"\b(?:(?:this|our|the|all) (?:work|page|site|website|blog|post|article|story|book|wiki|text"
    r"|documentation|content)s?|contents?|texts?|contributions|otherwise \w+"
    r"|inhalte?|texte|dieses werk|contenus?|contenidos?|esta obra|cette œuvre)\b|本文|本作品|本站",
    re.IGNORECASE,
)
_GRANT = re.compile(
    r"\b(?:is|are|as) (?:\w+ ){0,2}(?:licen[sc]ed|available|released|published|distributed)"
    r"|licen[sc]ed under|lizenziert|steht unter|sous licence|bajo una licencia|许可|协议",
    re.IGNORECASE,
)
_INLINE = frozenset("span small em i b strong u font a".split())
_MAX_LINKS = 20
_NEAR = 4  # elements around a link, whose names say what it is about
_MAX_NOTICE = 600  # characters


def license_of(page: Declared, base: str) -> str | None:
    """What the markup declares, or else what a notice about the page's own text links to."""
    for href in _declared(page):
        if url := license_url(href, base):
            return url
    links = islice(page.tree.css(_LINKS), _MAX_LINKS)
    urls = [license_url(link.attrs.get("href") or "", base) for link in links if _is_own(link)]
    return next(filter(None, urls), None)  # a later one is that of the code, or of a reply


def license_url(href: str, base: str) -> str | None:
    """Creative Commons has many addresses for one licence: by scheme, language and form."""
    url = normalise(href, base) if href.strip() else None
    if url and (deed := _DEED.match(url.lower())):
        return f"https://creativecommons.org/{deed[1]}/"
    return url


def _declared(page: Declared) -> Iterator[str]:
    yield page.license
    named = [page.meta[name] for name in _TAGS if name in page.meta]
    if any('"license"' in script for script in page.json_ld):
        for thing in page.things:
            if not _MEDIA_TYPES.search(str(thing.get("@type"))):
                named.append(_address_in(thing.get("license")))
    # These may also hold words, such as "All rights reserved".
    yield from (value for value in named if value.startswith(("http://", "https://")))


def _address_in(value: object) -> str:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("url") or value.get("@id")
    return value if isinstance(value, str) else ""


def _is_own(link: LexborNode) -> bool:
    is_marked = "license" in (link.attrs.get("rel") or "").lower().split()
    if not is_marked and not _DEED.search(f"https:{(link.attrs.get('href') or '').lower()}"):
        return False
    holders = [holder for holder in holders_of(link) if holder.tag not in ("body", "html")]
    if any(map(_is_another_work, [link, *holders])):
        return False
    line = next((holder for holder in holders if holder.tag not in _INLINE), link)
    notice = " ".join(line.text().split())[:_MAX_NOTICE]
    own = _OWN_WORDS.search(notice)
    media = _MEDIA_WORDS.search(notice)
    if media and not (own and own.start() < media.start()):
        return False
    if own and _GRANT.search(notice):
        return True
    if any(_MEDIA_NAMES.search(each.attrs.get("class") or "") for each in holders[:_NEAR]):
        return False
    if any(_hints_of(holder) & h.FOOTER or holder.tag == "footer" for holder in holders):
        return True
    # Credits are made with rel=license too, and name the work and its author.
    return is_marked and not re.search(r"\bby (?!-)", notice.replace(link.text(), ""))


def _is_another_work(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag in ("figure", "figcaption", "blockquote", "pre"):
        return True
    if _MEDIA_TYPES.search(attributes.get("itemtype") or ""):
        return True
    return bool(re.search(r"\.(?:jpe?g|png|gif|svg|webp)$", attributes.get("about") or ""))


def _hints_of(node: LexborNode) -> int:
    return h.hints_of(node.tag or "", node.attributes)
