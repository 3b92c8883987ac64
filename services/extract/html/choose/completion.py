"""Rules that make the chosen text whole.

The chances treat blocks one by one. But a table without its short cells, a manual without its
signatures or a story without its last line misleads its reader.
"""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate, compress
from typing import Final

from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.choose.wording import is_appeal
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.regions import Block, Region, is_headline

_STRUCTURES: Final = frozenset(["tr", "table", "ul", "ol", "dl", "blockquote", "pre", "details"])
_WRITTEN: Final = _STRUCTURES | h.HEADINGS | {"p", "li", "dt", "dd", "td", "th", "tbody", "section"}
_NEVER_ADDED: Final = (h.CLUTTER | h.UNSEEN | h.NOSCRIPT | h.BUTTON | h.FORM) & ~(
    h.BYLINE | h.CAPTION
)
_ENOUGH: Final = 0.4  # of a structure's text, for the rest to be kept with it
_NEARLY_ALL: Final = 0.95
_MOST_OF_CONTENT: Final = 0.5
_MAIN_BOX: Final = 0.15  # of the prose that is kept
_PARAGRAPH: Final = 20  # characters of prose
_LONGEST_CELL: Final = 500
_MOSTLY_LINKS: Final = 0.6


def complete_flow(survey: Survey, keep: list[bool]) -> None:
    """What stands in a row with kept paragraphs is text too, however short or last it is."""
    blocks = survey.outline.blocks
    flows = {
        blocks[index].region.group()
        for index in compress(range(len(keep)), keep)
        if blocks[index].region.tag == "p" and survey.prose[index] > _PARAGRAPH
    }
    opened = set()
    for index, block in enumerate(blocks):
        group = block.region.group()
        if keep[index]:
            opened.add(group)
        elif group.parent is None:  # the page's own small print may stand in its body too
            if group in flows and index > 0 and keep[index - 1]:
                keep[index] = _is_in_flow(block, survey.hints[index])
        elif group in flows and (group in opened or survey.thread):
            keep[index] = _is_in_flow(block, survey.hints[index])


def _is_in_flow(block: Block, hints: int) -> bool:
    if (hints | block.hints) & (_NEVER_ADDED | h.CLUTTER):
        return False
    if block.code is not None or block.hints & h.FORMULA:
        return True
    region = block.region
    if region.tag != "p" or region.parent is not region.group() or block.linked > _MOSTLY_LINKS:
        return False
    return not is_appeal(block.text.lower())


def complete_structures(survey: Survey, keep: list[bool]) -> None:
    kept = _kept_before(survey, keep)
    sizes = survey.size_before
    for region in survey.outline.regions:
        is_structure = region.tag in _STRUCTURES or region.hints & (h.NOTE | h.PANEL)
        if not is_structure and not _is_captioned_data(survey, region):
            continue
        start = region.start
        end = region.end
        size = sizes[end] - sizes[start]
        if survey.thread and _holds_messages(survey, region):
            continue
        if region.tag in ("tr", "table") and _lays_out_page(survey, start, end):
            continue
        if kept[end] - kept[start] > _ENOUGH * size or _continues_text(survey, keep, region):
            _add(survey, keep, start, end)


def _is_captioned_data(survey: Survey, region: Region) -> bool:
    """Unlike a picture's caption, that of a table or a listing belongs to the text."""
    if region.tag != "figure":
        return False
    blocks = survey.outline.blocks[region.start : region.end]
    return any(block.code is not None or block.region.hints & h.CELL for block in blocks)


def _continues_text(survey: Survey, keep: list[bool], region: Region) -> bool:
    """Whether it is more than links, and follows kept text as its sibling or lies amid it."""
    before = region.start - 1
    if before > 0 and survey.hints[before] & h.HEADING and not keep[before]:
        before -= 1
    if before < 0 or not keep[before] or survey.measure(region)[0] > 0.5:
        return False
    parent = survey.outline.blocks[before].region.parent
    siblings = region.parent in (parent, parent and parent.parent)
    return siblings or (region.end < len(keep) and keep[region.end])


def _holds_messages(survey: Survey, region: Region) -> bool:
    """Unlike a list or a table that somebody wrote, it has authors, times and buttons."""
    if region.tag in ("pre", "blockquote"):
        return False
    blocks = survey.outline.blocks[region.start : region.end]
    return any(block.region.tag not in ("li", "td", "th", "p", "pre") for block in blocks)


def _lays_out_page(survey: Survey, start: int, end: int) -> bool:
    return start <= survey.title < end or max(survey.sizes[start:end]) > _LONGEST_CELL


def complete_container(survey: Survey, keep: list[bool]) -> None:
    """Keeps the smallest region that holds nearly all that was chosen."""
    kept = _kept_before(survey, keep)
    for region in survey.outline.regions:
        if kept[region.end] - kept[region.start] > _NEARLY_ALL * kept[-1]:
            start = region.start
            end = region.end
            if not region.hints & h.CONTENT:  # its edges may be the page's own
                start = max(start, keep.index(True))
                end = min(end, bisect_left(kept, kept[-1]))
            _add(survey, keep, start, end)
            for index in range(start, end):  # notes and footnotes, unlike tables of contents
                if survey.hints[index] & _NEVER_ADDED == h.ASIDE:
                    keep[index] |= survey.outline.blocks[index].linked < 0.5
            return


def add_replies(survey: Survey, keep: list[bool]) -> None:
    """A reply is in a box like those that are kept, however short or deeply nested it is."""
    blocks = survey.outline.blocks
    boxes = list(map(_box_name, blocks))
    kept: Counter[str] = Counter()
    for index in compress(range(len(keep)), keep):
        kept[boxes[index]] += int(survey.prose[index])
    del kept[""]
    names = {name for name, prose in kept.items() if prose > _MAIN_BOX * kept.total()}
    for index, block in enumerate(blocks):
        if boxes[index] in names and block.linked < _MOSTLY_LINKS:
            _add(survey, keep, index, index + 1)


def _box_name(block: Block) -> str:
    region = block.region
    if region.tag == "p" and region.parent:
        region = region.parent
    return region.attributes.get("class") or ""


def complete_content(survey: Survey, keep: list[bool], technical: bool) -> None:
    """Keeps the rest of the element that is named as the content, where an author wrote it.

    What a template adds there comes in a <div>, which Markdown and wiki text hardly ever give.
    """
    if survey.thread or survey.title < 0 or not any(keep):
        return
    if technical:  # a reference page may name its subject nowhere else
        _add(survey, keep, survey.title, survey.title + 1)
    kept = _kept_before(survey, keep)
    for region in survey.outline.regions:
        size = kept[region.end] - kept[region.start]
        if region.hints & h.CONTENT and size > _MOST_OF_CONTENT * kept[-1]:
            first = keep.index(True, region.start)
            for index in range(first, region.end):
                if not keep[index] and _is_written(survey, index, region, technical):
                    keep[index] = True
            return


def _is_written(survey: Survey, index: int, content: Region, technical: bool) -> bool:
    block = survey.outline.blocks[index]
    if (survey.hints[index] | block.hints) & (h.CLUTTER | _NEVER_ADDED) & ~h.ASIDE:
        return False
    is_link = block.linked > _MOSTLY_LINKS
    if is_link and (survey.hints[index] & h.ITEM or not technical):
        return False
    if not technical and is_appeal(block.text.lower()):
        return False
    region: Region | None = block.region
    while region and region is not content:
        if region.tag not in _WRITTEN and not _is_note(region):
            return False
        region = region.parent
    return True


def _is_note(region: Region) -> bool:
    names = region.attributes.get("class") or ""
    return "footnote" in names or "admonition" in names


def add_headings(survey: Survey, keep: list[bool]) -> None:
    """A heading stays with the text under it."""
    hints = survey.hints
    blocks = survey.outline.blocks
    for index in reversed(range(len(keep) - 1)):
        if survey.genre == "story" and index > survey.title and is_headline(blocks[index]):
            continue  # of another story, set between the paragraphs of this one
        if (hints[index] | blocks[index].hints) & (h.HEADING | h.LABEL) and keep[index + 1]:
            _add(survey, keep, index, index + 1)


def _kept_before(survey: Survey, keep: list[bool]) -> list[int]:
    return [0, *accumulate([size * kept for size, kept in zip(survey.sizes, keep, strict=True)])]


def _add(survey: Survey, keep: list[bool], start: int, end: int) -> None:
    for index in range(start, end):
        if not survey.hints[index] & _NEVER_ADDED:
            keep[index] = True
