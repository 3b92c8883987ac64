"""From the HTML of a whole document to its Markdown. Unlike a web page, all of it is kept."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.fields import date_in, one_line
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.links import Linking
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.walk.regions import Block, Region
from spotcrawl.services.extract.html.write import markdown_of
from spotcrawl.services.rules.content.markup import too_deep
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip, SkippedError

# Noncharacters, between which a paragraph carries its number through HTML.
_NUMBERED = re.compile("\ufdd2([^\ufdd3]*)\ufdd3 ?")
_PLACEHOLDER_TITLES = frozenset(["powerpoint presentation", "word document", "untitled"])


class Properties(NamedTuple):
    title: str = ""
    created: str = ""
    modified: str = ""
    language: str = ""


def numbered(label: str) -> str:
    """Goes at the start of a paragraph, for a number that HTML's lists could not show: `2.1 b)`."""
    return f"\ufdd2{label}\ufdd3"


def document_from(
    parts: list[str], properties: Properties, page: Page, settings: Settings
) -> Document:
    """Images are inside the file, and have no address to keep."""
    blocks: list[Block] = []
    for html in parts:
        if too_deep(html.encode()):
            raise SkippedError(Skip.TOO_DEEP, "its elements are nested too deeply to parse")
        if body := LexborHTMLParser(html).body:
            outline = Outline(body, Linking(keep_links=settings.keep_links))
            blocks += (block for block in outline.blocks if not _is_hidden(block.region))
    blocks = [block for block in map(_with_number, blocks) if block.text]
    title = one_line(properties.title)
    if not title or title.lower() in _PLACEHOLDER_TITLES:
        headings = (block.text for block in blocks if block.region.hints & h.HEADING)
        title = one_line(next(headings, ""))
    return Document.of(
        page,
        text=markdown_of(blocks),
        title=title,
        published=date_in(properties.created),
        modified=date_in(properties.modified),
        language=properties.language,
    )


def _is_hidden(region: Region | None) -> bool:
    while region and not region.hints & h.HIDDEN:
        region = region.parent
    return region is not None


def _with_number(block: Block) -> Block:
    region = block.region
    item = region.parent if region.tag == "p" and region.parent else region
    found = _NUMBERED.match(block.text)
    shown = r"\1 "
    if found and item.tag == "li":
        item.marker = found[1] + " "
        shown = ""
    block.text = _NUMBERED.sub(shown, block.text).strip()
    block.markdown = _NUMBERED.sub(shown, block.markdown).strip()
    return block
