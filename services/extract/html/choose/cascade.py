"""The main text of an HTML page: the fast pass's, or trafilatura's for the pages in doubt."""

import warnings

from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.html.choose.fast import Draft
from spotcrawl.services.extract.html.choose.kinds import Kind
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.links import Linking

# Above this confidence the fast pass was the better of the two on the tuning pages.
_DOUBT = 0.4
# A page this large that shows so little may have its text in JSON-LD, or in an unclosed <nav>.
_LARGE_PAGE = 10_000
_LITTLE_TEXT = 200
# Beyond this many characters of text, trafilatura can take minutes.
_TOO_MUCH_TEXT = 200_000
_PARAGRAPH = 100  # characters; the lines of a menu are shorter
# What trafilatura drops, or runs together with the text around it.
_EXACT = "sup, sub, del, s, strike, math, pre, rt, script[type^='math/']"


def main_text(
    html: bytes, tree: LexborHTMLParser, draft: Draft, extractor: str, linking: Linking
) -> str:
    """As Markdown."""
    if extractor == "trafilatura":
        return _trafilatura(html, linking)
    if extractor == "auto" and (_shows_too_little(html, draft) or _is_in_doubt(tree, draft)):
        text = _trafilatura(html, linking)
        if _is_mostly_prose(text):
            return text
    return draft.text


def _shows_too_little(html: bytes, draft: Draft) -> bool:
    if not draft.blocks:
        return not draft.has_consent_notice
    if len(html) < _LARGE_PAGE or sum(len(block.text) for block in draft.blocks) > _LITTLE_TEXT:
        return False
    if b'"articleBody":' in html:
        return True
    # A title and something under it make a page, however short.
    is_heading = [bool(block.region.hints & h.HEADING) for block in draft.blocks]
    return not draft.has_consent_notice and (all(is_heading) or not any(is_heading))


def _is_in_doubt(tree: LexborHTMLParser, draft: Draft) -> bool:
    # On manuals, trafilatura loses the tables and signatures that lower the confidence.
    if draft.confidence >= _DOUBT or draft.technical or draft.kind is not Kind.PAGE:
        return False
    size = sum(len(block.text) for block in draft.blocks)
    if draft.has_consent_notice or not _LITTLE_TEXT < size < _TOO_MUCH_TEXT:
        return False
    return tree.css_first(_EXACT) is None


def _is_mostly_prose(text: str) -> bool:
    """Where trafilatura finds no text, it gives all that the page shows."""
    prose = sum(len(line) for line in text.split("\n") if len(line) > _PARAGRAPH)
    return prose > max(_LITTLE_TEXT, len(text) / 2)


def _trafilatura(html: bytes, linking: Linking) -> str:
    # Its downloader, which is not used, warns that it has no SOCKS.
    with warnings.catch_warnings(action="ignore"):
        import trafilatura  # here, since it is slow to load and most pages do without it

    text = trafilatura.extract(
        html.decode(errors="replace"),
        url=linking.base,
        output_format="markdown",
        include_links=linking.keep_links,
        include_images=linking.keep_images,
    )
    return text or ""
