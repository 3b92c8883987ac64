"""Menus and teasers that no name gives away. Beside a short text, their mass makes them likely."""

from itertools import compress
from typing import Final

from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.regions import Region

_ONLY_A_LINK: Final = 0.9
_FEWEST_LINKS: Final = 3
_LONGEST_ENTRY: Final = 50  # a longer link is a headline
_LEAST_CHANCE: Final = 0.1
_SHORT_TEXT: Final = 500  # characters of prose
# The prose under a title that is a text of its own, and not the introduction to a list.
_OWN_TEXT: Final = {"story": 100, "other": 1000}


def drop_menus(survey: Survey, keep: list[bool], chances: list[float]) -> None:
    """Drops the links that stand before all the prose, or outside the element that holds it."""
    blocks = survey.outline.blocks
    links = [
        index
        for index, block in enumerate(blocks)
        if keep[index] and block.linked > _ONLY_A_LINK and not survey.hints[index] & h.HEADING
        if survey.sizes[index] < _LONGEST_ENTRY
    ]
    if len(links) < _FEWEST_LINKS or sum(compress(survey.prose, keep)) > _SHORT_TEXT:
        return
    candidates = [index for index in range(len(blocks)) if _is_text(survey, index)]
    texts = [index for index in candidates if keep[index]]
    texts = texts or [index for index in candidates if chances[index] > _LEAST_CHANCE]
    if not texts:
        return
    first = min(texts[0], survey.title) if survey.title >= 0 else texts[0]
    home = _home_of(survey, first, texts[-1])
    menu = [index for index in links if not first <= index < home.end]
    if len(menu) >= _FEWEST_LINKS:
        for index in menu:
            keep[index] = False
        for index in texts:
            keep[index] = True


def drop_teasers(survey: Survey, keep: list[bool]) -> None:
    """Drops those after the box that holds the title and a text."""
    if survey.title < 0 or not survey.teasers:
        return
    box: Region | None = survey.outline.blocks[survey.title].region
    while box and survey.teasers.isdisjoint(range(box.start, box.end)):
        prose = sum(compress(survey.prose[box.start : box.end], keep[box.start : box.end]))
        if prose > _OWN_TEXT[survey.genre]:
            for index in survey.teasers:
                keep[index] &= index < box.end
            return
        box = box.parent


def _is_text(survey: Survey, index: int) -> bool:
    block = survey.outline.blocks[index]
    if survey.hints[index] & (h.CLUTTER | h.UNSEEN | h.HEADING | h.HEADER) or block.linked > 0.5:
        return False
    return survey.prose[index] > 1 or block.text.endswith((".", "。", "!"))


def _home_of(survey: Survey, first: int, last: int) -> Region:
    """The page's <main> or <article> around these blocks, or else the smallest box around them."""
    holders = [r for r in survey.outline.regions if r.start <= first and last < r.end]
    boxes = [region for region in holders if region.tag in ("div", "td", "section", "body")]
    return next((region for region in holders if region.hints & h.CONTENT), boxes[0])
