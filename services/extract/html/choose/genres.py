"""A page's genre, which corrects the weights: a thread keeps its replies, a story one text."""

import re
from typing import Final, Literal

from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.walk.regions import Block, Region, is_headline, running_sums

Genre = Literal["thread", "story", "other"]

_DAY: Final = (
    r"20\d\d\s?[-/.年]\s?\d\d?\s?[-/.月]\s?\d|\d\d?[./]\d\d?[./]20\d\d|\d(?: \w{3,10})?,? 20\d\d"
)
_DATELINE: Final = re.compile(rf"(?:{_DAY}).{{0,20}}\d:\d\d")
_LONGEST_BYLINE: Final = 120
_BEFORE_TITLE: Final = 2  # blocks, among which a byline stands
_AFTER_TITLE: Final = 7

_THREAD_TYPES: Final = ("DiscussionForumPosting", "QAPage")  # of schema.org
_THREAD_NAME: Final = re.compile(
    r"forum|thread|(?<![a-z])(?:view|page-)?topics?(?![a-z])(?!-[a-z])|question|discussion|bbs"
)
_THREAD_ADDRESS: Final = re.compile(
    r"//(?:forums?|bbs|discuss\w*|foro)\."
    r"|/(?:threads?|questions?|discussions?|t|topics?)[/-](?:[^?%]*[/.-])?\d{2,}(?![a-z])"
    r"|/forums?(?:/.|-\d)"
    r"|(?:view|show)(?:topic|thread)|/comments/|/status/\d",
    re.IGNORECASE,
)
_FORUM_WORD: Final = re.compile(
    r"\bfor(?:ums?|o)\b|\bbbs\b|форум|论坛|論壇|社区|掲示板", re.IGNORECASE
)
_ARTICLE_TYPES: Final = ("NewsArticle", "BlogPosting", '"Product"')
_ENOUGH: Final = 2  # signs
_LABEL: Final = 20  # characters of a block that are no prose
_MOST: Final = 0.45  # of the prose
_NEARLY_ALL: Final = 0.8
_MAX_OPENING_POST: Final = 800  # characters; a longer text above the messages is an article


def genre_of(outline: Outline, title: int, declared: Declared) -> Genre:
    """`title` is the index of the title's block, or -1."""
    if is_thread(outline, declared):
        return "thread"
    # Blog software calls every page an article, but gives a time only to its posts.
    if declared.meta.get("og:type") == "article" and "article:published_time" in declared.meta:
        return "story"
    if any("NewsArticle" in script for script in declared.json_ld):
        return "story"
    if title >= 0:
        near = outline.blocks[max(title - _BEFORE_TITLE, 0) : title + _AFTER_TITLE]
        if any(len(each.text) < _LONGEST_BYLINE and _DATELINE.search(each.text) for each in near):
            return "story"
    return "other"


def is_thread(outline: Outline, declared: Declared) -> bool:
    """A declaration decides. Weaker signs must agree."""
    types = [region.attributes.get("itemtype") for region in outline.regions]
    types += (declared.root.get("itemtype"), *declared.json_ld)
    kinds = " ".join(filter(None, types))
    if any(name in kinds for name in _THREAD_TYPES):
        return True
    names = f"{outline.root.attributes.get('class')} {outline.root.attributes.get('id')}"
    signs = (
        2 * bool(_THREAD_NAME.search(names))
        + 2 * bool(_THREAD_ADDRESS.search(f"{declared.url} {declared.meta.get('og:url')}"))
        + bool(_FORUM_WORD.search(f"{declared.title} {declared.meta.get('og:site_name')}"))
        + _signs_in_layout(outline)
        - any(name in kinds for name in _ARTICLE_TYPES)
    )
    return signs >= _ENOUGH


def _signs_in_layout(outline: Outline) -> int:
    """Most of the prose lies in messages that look alike, and no article stands above them."""
    blocks = outline.blocks
    prose = [max(len(block.text) * (1 - block.linked) - _LABEL, 0.01) for block in blocks]
    before = running_sums(prose)
    total = before[-1]
    alike: dict[int, list[Region]] = {}
    in_thread = 0.0
    for region in outline.regions:
        if region.hints & h.THREAD:
            in_thread = max(in_thread, before[region.end] - before[region.start])
        if region.hints & (h.POST | h.COMMENTS) and region.end - region.start > 1:
            alike.setdefault(region.path, []).append(region)
    signs = 0
    for messages in alike.values():
        share = sum(before[each.end] - before[each.start] for each in messages) / total
        if len(messages) < 2 or share < _MOST or before[messages[0].start] > _MAX_OPENING_POST:
            continue
        if max(before[each.end] - before[each.start] for each in messages) > _NEARLY_ALL * total:
            continue
        if not any(_has_headline(each, blocks) for each in messages):
            signs = max(signs, 2 if share > _NEARLY_ALL and len(messages) > 2 else 1)
    return signs + (in_thread > _MOST * total)


def _has_headline(region: Region, blocks: list[Block]) -> bool:
    """As the posts on a blog's front page have."""
    return any(map(is_headline, blocks[region.start : region.end][:3]))
