"""Headings that head nothing, as "Comments" does once the comments are left out."""

from typing import Final

from spotcrawl.services.extract.html.hints import HEADINGS
from spotcrawl.services.extract.html.regions import Block, is_headline

_LONGEST_LABEL: Final = 50  # a longer heading says something by itself
_SHORTEST_LIST: Final = 3  # this many headings in a row are a list
_TEXT: Final = 7  # the level of all that is no heading


def without_empty_headings(blocks: list[Block]) -> list[Block]:
    """The first block stays, since it is often the title."""
    levels = [_level(block) for block in blocks]
    kept: list[Block] = []
    next_level = 0
    for index in reversed(range(len(blocks))):
        level = levels[index]
        is_empty = index > 0 and next_level <= level < _TEXT
        if not is_empty or _stands_alone(blocks[index]) or _is_in_list(levels, index):
            kept.append(blocks[index])
            next_level = level
    return kept[::-1]


def _level(block: Block) -> int:
    tag = block.region.tag
    return int(tag[1]) if tag in HEADINGS else _TEXT


def _stands_alone(heading: Block) -> bool:
    """As a title, a standfirst, a figure, a link or a function's signature does."""
    region = heading.region
    if len(heading.text) > _LONGEST_LABEL or region.tag == "h1" or region.end - region.start > 1:
        return True
    if "code" in (region.attributes.get("class") or "") or is_headline(heading):
        return True
    return any(sign.isdigit() or sign in "(`=.!" for sign in heading.text)


def _is_in_list(levels: list[int], index: int) -> bool:
    run = [levels[index]] * _SHORTEST_LIST
    starts = range(max(index - _SHORTEST_LIST + 1, 0), index + 1)
    return any(levels[start : start + _SHORTEST_LIST] == run for start in starts)
