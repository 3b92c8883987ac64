"""What kind of page it is. Above all, whether it only lists other pages."""

import re
from collections import defaultdict
from enum import StrEnum
from itertools import compress
from typing import Final

from spotcrawl.services.extract.html.choose.choice import Choice
from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.regions import Block, Region, is_headline

_LISTING_ADDRESS: Final = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|archives?|labels?|series)(?:/[^/]*[^/\d][^/]*)?"
    r"(?:/|\.html?|/index\.\w+)?$"
    r"|/page/\d+/?$|/(?:19|20)\d\d(?:/\d\d)?/?$|[/=]Category:|[?&](?:cat|tag|paged|s)=",
    re.IGNORECASE,
)
_LISTING_TITLE: Final = re.compile(
    r"^(?:tags?|categor(?:y|ies)|archives?|all posts|posts|index|site ?map)(?::|$| for )"
    r"|\b(?:posts?|articles?|docs?|entries) (?:tagged|by|in category)\b|\barchives(?::|$)"
    r"|^index of /|^directory listing for|^search results"
    r"|^(?:标签|分类|归档|タグ|カテゴリー?)[:：]",
    re.IGNORECASE,
)
_LISTING_CLASSES: Final = frozenset(
    "archive category tag list blog search-results taxonomy kind-term kind-taxonomy".split()
)
_LISTING_TYPES: Final = re.compile(r'"@type"\s*:\s*\[?\s*"(?:CollectionPage|SearchResultsPage)')
_READ_ON: Final = re.compile(
    r"(?:read (?:more|on)|continue reading|weiterlesen|阅读全文)\b", re.IGNORECASE
)
_LONGEST_READ_ON: Final = 30
_MOSTLY_LINKS: Final = 0.6  # of a block's text
_MANY: Final = 3
# Characters of a page's own, beside what it lists. A short story is still a story.
_LONGEST_INTRODUCTION: Final = {"story": 100, "thread": 100, "other": 800}
_LONGEST_BESIDE_SIGN: Final = 1000
_MAX_OWN_SHARE: Final = 0.25


class Kind(StrEnum):
    PAGE = "page"
    LISTING = "listing"
    THREAD = "thread"


def kind_of(survey: Survey, choice: Choice, declared: Declared) -> Kind:
    if _is_listing(survey, choice, declared):
        return Kind.LISTING
    return Kind.THREAD if survey.thread else Kind.PAGE


def _is_listing(survey: Survey, choice: Choice, declared: Declared) -> bool:
    """Little of its text is its own. A sign in its address or its markup lowers the bar."""
    blocks = survey.outline.blocks
    teased = set() if survey.thread else _teased(survey, declared.title.lower())
    if not choice.technical and survey.genre == "other":  # signatures look like such teasers
        teased |= survey.teasers
    keep = choice.keep
    own = 0
    listed = 0
    entries = 0
    for index in compress(range(len(keep)), keep):
        block = blocks[index]
        is_link = block.linked > _MOSTLY_LINKS and not block.hints & h.ANCHOR
        entries += is_link
        if index in teased or is_link or _is_label_of_link(survey, index):
            listed += survey.sizes[index]
        elif index != survey.title:
            own += survey.sizes[index]
    is_mostly_listed = listed > 0 and own < _MAX_OWN_SHARE * (own + listed)
    if not survey.thread and _has_sign(survey, declared):
        return is_mostly_listed or own < _LONGEST_BESIDE_SIGN
    if is_mostly_listed and own < _LONGEST_INTRODUCTION[survey.genre]:
        return entries >= _MANY or any(keep[index] for index in teased)
    return False


def _is_label_of_link(survey: Survey, index: int) -> bool:
    """A date or a count, in a line or a row that is largely a link."""
    if survey.prose[index] > 1 or survey.outline.blocks[index].code is not None:
        return False
    return survey.measure(survey.outline.blocks[index].region.group())[0] > _MAX_OWN_SHARE


def _has_sign(survey: Survey, declared: Declared) -> bool:
    names = set((survey.outline.root.attributes.get("class") or "").split())
    if "single" in names:
        return False
    titles = [re.split(r" [-–—|·] ", declared.title)[0]]
    if survey.title >= 0:
        titles.append(survey.outline.blocks[survey.title].text)
    signs = (
        bool(names & _LISTING_CLASSES),
        bool(_LISTING_ADDRESS.search(declared.url)) or any(map(_LISTING_TITLE.search, titles)),
        any(map(_LISTING_TYPES.search, declared.json_ld)),
    )
    if sum(signs) == 1:  # a manual's page on tags has the same address and title
        return _has_entries(survey)
    return any(signs)


def _has_entries(survey: Survey) -> bool:
    """Whether links or articles, outside the menus, make up much of what follows the title."""
    blocks = survey.outline.blocks
    listed = 0
    everything = 0
    for index in range(survey.title + 1, len(blocks)):
        if not survey.hints[index] & (h.NAV | h.FOOTER | h.ASIDE | h.UNSEEN):
            everything += 1
            is_link = blocks[index].linked > _MAX_OWN_SHARE and survey.prose[index] <= 1
            listed += is_link or bool(survey.hints[index] & h.CARD)
    articles = sum(region.tag == "article" for region in survey.outline.regions)
    return articles > 1 or listed > _MAX_OWN_SHARE * everything


def _teased(survey: Survey, title: str) -> set[int]:
    """The blocks that stand under the headline of another page of the site."""
    blocks = survey.outline.blocks
    by_path: dict[int, list[int]] = defaultdict(list)
    for index, block in enumerate(blocks):
        if _leads_elsewhere(block, title) and not survey.hints[index] & (h.NAV | h.UNSEEN):
            by_path[block.region.path].append(index)
    teased: set[int] = set()
    for headlines in by_path.values():
        for before, index, after in zip(
            [-1, *headlines], headlines, [*headlines[1:], len(blocks)], strict=False
        ):
            if len(headlines) == 1:
                box = _article_around(blocks[index].region)
            else:
                box = _widest_between(blocks[index].region, before, after)
            if box is blocks[index].region and len(headlines) >= _MANY:  # they are not in boxes
                teased.update(range(index, min(after, box.group().end)))
            elif not _has_own_title(survey, box, index):
                teased.update(range(box.start, box.end))
    return teased


def _leads_elsewhere(block: Block, title: str) -> bool:
    if is_headline(block):
        return not block.hints & h.NO_TEASER and block.text.lower() not in title
    is_short_link = block.linked > _MOSTLY_LINKS and len(block.text) < _LONGEST_READ_ON
    return is_short_link and bool(_READ_ON.match(block.text))


def _has_own_title(survey: Survey, box: Region, headline: int) -> bool:
    title = survey.title
    if title == headline or not box.start <= title < box.end:
        return False
    return not is_headline(survey.outline.blocks[title])


def _article_around(headline: Region) -> Region:
    """The <article> that it opens, or else itself."""
    region: Region | None = headline
    while region and headline.start - region.start < _MANY:
        if region.tag == "article":
            return region
        region = region.parent
    return headline


def _widest_between(region: Region, before: int, after: int) -> Region:
    while region.parent and before < region.parent.start and region.parent.end <= after:
        region = region.parent
    return region
