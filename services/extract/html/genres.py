"""A page's genre, which corrects the weights: a thread keeps its replies, a story one text."""

import re
from typing import Final, Literal

from spotcrawl.services.extract.html.metadata import Declared
from spotcrawl.services.extract.html.outline import Outline
from spotcrawl.services.extract.html.threads import is_thread

Genre = Literal["thread", "story", "other"]

_DAY: Final = (
    r"20\d\d\s?[-/.年]\s?\d\d?\s?[-/.月]\s?\d|\d\d?[./]\d\d?[./]20\d\d|\d(?: \w{3,10})?,? 20\d\d"
)
_DATELINE: Final = re.compile(rf"(?:{_DAY}).{{0,20}}\d:\d\d")
_LONGEST_BYLINE: Final = 120
_BEFORE_TITLE: Final = 2  # blocks, among which a byline stands
_AFTER_TITLE: Final = 7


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
