"""What is known of each block, as named numbers.

After changing one, fit the weights again: docs/text.md gives the command.
"""

from collections import Counter
from math import log, sqrt
from typing import Final

from spotcrawl.services.extract.html.choose.surroundings import MANY, Features, add_surroundings
from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.choose.wording import is_appeal, may_be_appeal, tells_time
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.regions import Region, is_headline

_STOPS: Final = frozenset('.!?:"”。！？।؟')
_ELLIPSES: Final = ("...", "…", "…]", "...]")
_SHORT: Final = 250
_TINY: Final = 30
_PARAGRAPH: Final = 20  # this much prose in a block ends a run of labels
_OPENING: Final = 100  # labels before this much prose are the byline
_FEW_PARAGRAPHS: Final = 4
_STORY: Final = 1500  # this much prose in one place is surely a text of its own
_STANDFIRST: Final = 500  # the most prose between a story and its title


def features_of(survey: Survey, weights: dict[str, float] | None = None) -> list[Features]:
    """For each block."""
    rows = _own(survey, weights)
    _relate_to_title(survey, rows)
    _relate_to_description(survey, rows)
    add_surroundings(survey, rows, weights)
    return rows


def _own(survey: Survey, weights: dict[str, float] | None) -> list[Features]:
    blocks = survey.outline.blocks
    title = survey.title
    total = survey.total
    density = survey.measure(survey.core)[1]
    shares = _shares_of_content(survey)
    copies = Counter([block.text for block in blocks])
    around = [0.0, *[log(1 + amount) for amount in survey.prose], 0.0]
    lead = survey.lead
    lead_paths = {block.region.path for block in blocks[lead.start : lead.end]}
    strength = min(survey.lead_prose / _STORY, 1.0)
    gap = survey.prose_before[lead.start] - survey.prose_before[title]
    titled = strength if 0 <= title < lead.end and gap < _STANDFIRST else 0.0
    rows = []
    for index, block in enumerate(blocks):
        text = block.text
        size = survey.sizes[index]
        hints = survey.hints[index]
        position = survey.prose_before[index] / total
        row = Features(weights)
        row.add("position", position)
        row.add("neighbours", around[index] + around[index + 2])
        row.add("long", size / 200 if size < 200 else 1.0)
        if position > 0.03 and survey.prose_before[index + 1] < 0.97 * total:
            row.add("midway", 1.0)
        if block.linked:
            row.add("linked", block.linked)
            row.add("linked_beside_prose", block.linked * density)
        if text[-1] in _STOPS:
            row.add("sentence", 1.0)
        if text.endswith(_ELLIPSES):
            row.add("cut_short", 1.0)
        if block.code is not None:
            row.add("listing", 1.0)
        elif size < _SHORT and not hints & h.CLUTTER and block.linked < 1:
            _describe_wording(row, text.lower())
        if size < _TINY:
            row.add("tiny", 1.0)
        if index and is_headline(blocks[index - 1]):
            row.add("after_headline", 1.0)
        if copies[text] > 1:
            row.add("copies", log(min(copies[text], MANY)))
        if index < title:
            row.add("before_title", 1.0)
        elif index == title:
            row.add("is_title", 1.0)
        elif title >= 0:
            distance = survey.size_before[index] - survey.size_before[title]
            row.add("near_title", 1000 / (1000 + distance))
        if block.hints & h.CLUTTER:
            row.add("opens_with_clutter", 1.0)
        if hints & h.CLUTTER:
            row.add("clutter_beside_prose", density)
        if lead.start <= index < lead.end:
            row.add("in_lead", strength)
        elif block.region.path not in lead_paths:
            row.add("unlike_lead", strength)
            if index >= lead.end:
                row.add("after_titled_lead", titled)
        if index in survey.teasers:
            row.add("teaser", 1.0)
            row.add("teaser_beside_prose", density)
        if hints & h.HEADING:
            row.add("heads_prose", around[index + 2])
        for hint, name, share in shares:
            if not hints & hint:
                row.add(name, share)
        rows.append(row)
    return rows


def _describe_wording(row: Features, text: str) -> None:
    if is_appeal(text):
        row.add("appeal", 1.0)
    elif may_be_appeal(text):
        row.add("weak_appeal", 1.0)
    if 2 * len(text) < _SHORT and tells_time(text):
        row.add("dated", 1.0)


def _relate_to_title(survey: Survey, rows: list[Features]) -> None:
    """A story ends with the <article> of its title, or at a long run of labels and links."""
    title = survey.title
    if title < 0:
        return
    before = survey.prose_before
    article: Region | None = survey.outline.blocks[title].region
    while article and article.tag != "article":
        article = article.parent
    if article:
        strength = min((before[article.end] - before[article.start]) / _STANDFIRST, 1.0)
        for row in rows[article.end :]:
            row.add("after_article", strength)
    run = 0
    longest = 0
    for index in range(title + 1, len(rows)):
        if survey.prose[index] >= _PARAGRAPH:
            run = 0
        elif before[index] - before[title] > _OPENING:
            run += 1
        longest = max(longest, min(run, _TINY))
        rows[index].add("gap", log(1.0 + longest))


def _relate_to_description(survey: Survey, rows: list[Features]) -> None:
    """The page's description is often the opening of its story, however short that is."""
    if not survey.described:
        return
    blocks = survey.outline.blocks
    for index in survey.described:
        rows[index].add("described", 1.0)
    opening = max(survey.described, key=lambda at: survey.measure(blocks[at].region.group())[2])
    path = blocks[opening].region.path
    story = blocks[opening].region.group()
    share = sqrt(survey.measure(story)[2])
    strength = min((story.end - story.start) / _FEW_PARAGRAPHS, 1.0)
    for index, row in enumerate(rows):
        is_alike = blocks[index].region.path == path
        if is_alike:
            row.add("like_described", 1.0)
        if story.start <= index < story.end:
            row.add("in_described", 1.0)
        else:
            row.add("outside_described", share)
            if index > opening and not is_alike:
                row.add("after_described", strength)


def _shares_of_content(survey: Survey) -> list[tuple[int, str, float]]:
    """The more prose a page puts inside <main>, say, the more it means to be outside."""
    shares = []
    for hint in (h.MAIN, h.ARTICLE, h.BODY):
        inside = 0.0
        for index, hints in enumerate(survey.hints):
            if hints & hint:
                inside += survey.prose[index]
        if inside:
            shares.append((hint, f"outside_{h.NAMES[hint]}", inside / survey.total))
    return shares
