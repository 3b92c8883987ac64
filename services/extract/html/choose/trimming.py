"""What is taken from the chosen blocks or added: cookie notices, empty headings, and images."""

import re
from itertools import accumulate, compress
from typing import Final

from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.choose.wording import has_any
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.hints import HEADINGS
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.walk.regions import Block, Region, is_headline
from spotcrawl.services.rules.content.junk_phrases import ASKS_CONSENT, COOKIE_NOTICE

_MENTIONS: Final = ["ookie", "artners", "artner ", "artenaires", "куки", "쿠키"]
_TOPIC: Final = re.compile(
    rf"cookie|priva|partner|personali[sz]|\bdat(?:a|en)\b|{ASKS_CONSENT.pattern}"
)
_POLICY: Final = re.compile(r"cookie|priva|datenschutz|confidentialité|gdpr|terms")
_MIN_SHARE_ON_TOPIC: Final = 0.5

_LONGEST_LABEL: Final = 50  # a longer heading says something by itself
_SHORTEST_LIST: Final = 3  # this many headings in a row are a list
_TEXT: Final = 7  # the level of all that is no heading

_ELSEWHERE = (h.CLUTTER | h.UNSEEN | h.NOSCRIPT | h.BUTTON) & ~h.CAPTION


def mark_consent_notices(outline: Outline, title: str) -> None:
    """Gives their regions the hint CONSENT. A page about cookies keeps all but its dialogs."""
    is_policy = bool(_POLICY.search(title.lower()))
    seen_until = 0
    for index, block in enumerate(outline.blocks):
        if index < seen_until or not has_any(block.text, _MENTIONS):
            continue
        if not COOKIE_NOTICE.search(block.text.lower()):
            continue
        if notice := _notice_around(block.region, outline.blocks, is_policy):
            notice.hints |= h.CONSENT
            seen_until = notice.end


def _notice_around(region: Region, blocks: list[Block], is_policy: bool) -> Region | None:
    """The outermost pop-up around the words that is mostly about the same."""
    popups = []
    holder: Region | None = region
    while holder:
        if holder.hints & h.POPUP and (not is_policy or _is_dialog(holder)):
            popups.append(holder)
        holder = holder.parent
    return next((popup for popup in reversed(popups) if _is_on_topic(popup, blocks)), None)


def _is_dialog(region: Region) -> bool:
    return region.tag == "dialog" or "dialog" in (region.attributes.get("role") or "")


def _is_on_topic(region: Region, blocks: list[Block]) -> bool:
    texts = [block.text.lower() for block in blocks[region.start : region.end]]
    on_topic = sum(len(text) for text in texts if _TOPIC.search(text))
    return on_topic >= _MIN_SHARE_ON_TOPIC * sum(map(len, texts))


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


def with_images(survey: Survey, keep: list[bool]) -> list[Block]:
    """The kept blocks, and among them the images whose nearest text is kept."""
    outline = survey.outline
    kept_before = [0, *accumulate(keep)]
    is_text = [
        not (hints & h.CAPTION or block.region.tag == "figure")
        for hints, block in zip(survey.hints, outline.blocks, strict=True)
    ]
    texts_before = [0, *accumulate(is_text)]

    def belongs(index: int, region: Region) -> bool:
        while region.parent and kept_before[region.end] == kept_before[region.start]:
            if region.hints & _ELSEWHERE or texts_before[region.end] > texts_before[region.start]:
                return False
            region = region.parent
        if region.parent is None and not all(keep):  # a logo above the text, or a badge below it
            return 0 < kept_before[index] < kept_before[-1]
        return True

    placed = [
        (index, image)
        for index, image in outline.images
        if belongs(min(index, len(keep)), image.region)
    ]
    placed += compress(enumerate(outline.blocks), keep)
    return [block for _, block in sorted(placed, key=lambda each: each[0])]
