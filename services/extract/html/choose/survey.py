"""Where a page's prose lies: its title, its core, and the sums that features are made from."""

from collections import Counter, defaultdict
from itertools import accumulate
from typing import Final

from spotcrawl.services.extract.fields import one_line
from spotcrawl.services.extract.html.choose.genres import genre_of
from spotcrawl.services.extract.html.choose.wording import has_any
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.walk.regions import Block, Region, running_sums

_LABEL: Final = 30  # characters; a block no longer than this holds no prose
_CLUTTER_PROSE: Final = 0.1  # what prose counts for inside clutter
_TEASER_PROSE: Final = 0.2
_LONGEST_TEASER: Final = 700
_WHOLE_TEXT: Final = 1500  # a block this long has <br> between its paragraphs
_CORE_SHARE: Final = 0.55
_DESCRIPTIONS: Final = ("description", "og:description")
_QUOTE_LENGTH: Final = 24
# A region that wraps much of the page is not what these say: "layout-sidebar", a <form>.
_VOID_ON_WRAPPERS: Final = (
    h.CLUTTER
    | h.HEADER
    | h.FORM
    | h.HIDDEN
    | h.CARD
    | h.CELL
    | h.ITEM
    | h.HEADING
    | h.NOSCRIPT
    | h.FOLDED
    | h.NOTE
    | h.LABEL
)
_VOID_AROUND_BODY: Final = h.BYLINE | h.CAPTION | h.HEADER | h.FORM
_MAY_BE_LONG: Final = h.COMMENTS | h.POPUP | h.FOOTER | h.HIDDEN


class Survey:
    """Lists have one entry for each block. Those named `_before` are running sums, one longer.

    Prose is text that is outside links and longer than a label. The core is the smallest region
    of several blocks that holds most of it. The outline must have a block.
    """

    def __init__(self, outline: Outline, title: str, declared: Declared) -> None:
        self.outline = outline
        blocks = outline.blocks
        self.title = _title_block(blocks, title.lower())
        self.genre = genre_of(outline, self.title, declared)
        self.thread = thread = self.genre == "thread"
        self.sizes = sizes = [_size(block.text) for block in blocks]
        self.size_before = [0, *accumulate(sizes)]
        self.linked_before = running_sums(
            [sizes[index] * block.linked for index, block in enumerate(blocks)]
        )
        self.prose = [_prose_in(block, sizes[index]) for index, block in enumerate(blocks)]
        self.hints = self._inherited_hints(running_sums(self.prose))
        for index, hints in enumerate(self.hints):
            if hints & (h.CLUTTER | h.UNSEEN):
                self.prose[index] *= _CLUTTER_PROSE
        self.alike = Counter([region.path for region in outline.regions])
        self.teasers = set() if thread else self._teasers()
        for index in self.teasers:
            self.prose[index] *= _TEASER_PROSE
        self.prose_before = running_sums(self.prose)
        self.total = self.prose_before[-1]
        self.core = self._core()
        self.lead, self.lead_prose = self._lead()
        self.described = self._described(declared)

    def measure(self, region: Region) -> tuple[float, float, float]:
        """How much of the region is links, how much is prose, and its share of the page's prose."""
        start = region.start
        end = region.end
        size = self.size_before[end] - self.size_before[start]
        linked = self.linked_before[end] - self.linked_before[start]
        prose = self.prose_before[end] - self.prose_before[start]
        return linked / size, prose / size, prose / self.total

    def _core(self) -> Region:
        before = self.prose_before
        most = _CORE_SHARE * self.total
        for region in self.outline.regions:
            if region.end - region.start > 1 and before[region.end] - before[region.start] > most:
                return region
        return self.outline.root

    def _described(self, declared: Declared) -> list[int]:
        """The blocks that a description quotes."""
        descriptions = [one_line(declared.meta.get(name, "")) for name in _DESCRIPTIONS]
        quotes = [
            text[start : start + _QUOTE_LENGTH]
            for text in descriptions
            for start in (0, len(text) // 2)
            if len(text) >= start + _QUOTE_LENGTH
        ]
        quotes = list(set(quotes))
        return [
            index
            for index, block in enumerate(self.outline.blocks)
            if self.prose[index] > 1
            and not self.hints[index] & (h.UNSEEN | h.HEADING)
            and has_any(block.text, quotes)
        ]

    def _lead(self) -> tuple[Region, float]:
        """The region with the most prose in paragraphs of its own, and how much that is.

        It finds a short story on a page whose core is a mass of scattered snippets.
        """
        own: dict[Region, float] = defaultdict(float)
        for block, prose in zip(self.outline.blocks, self.prose, strict=True):
            if prose > 1:
                own[block.region.group()] += prose
        return max(own.items(), key=lambda item: item[1], default=(self.outline.root, 0.0))

    def _teasers(self) -> set[int]:
        """The blocks of small regions that recur, each with a linked headline."""
        blocks = self.outline.blocks
        sizes = self.sizes
        before = self.size_before
        found: set[int] = set()
        for region in self.outline.regions:
            start = region.start
            end = region.end
            if (
                end - start > 1
                and self.alike[region.path] > 2
                and before[end] - before[start] < _LONGEST_TEASER
                and any(blocks[i].linked > 0.9 and sizes[i] > 20 for i in range(start, end))
            ):
                found.update(range(start, end))
        return found

    def _inherited_hints(self, prose_before: list[float]) -> list[int]:
        inherited: dict[Region | None, int] = {None: 0}
        allowed = ~h.COMMENTS if self.thread else -1  # in a thread, the comments are the text
        for region in reversed(self.outline.regions):
            hints = region.hints & allowed
            is_wrapper = region.end - region.start > 1 or self.sizes[region.start] > _WHOLE_TEXT
            if hints & _VOID_ON_WRAPPERS and is_wrapper:
                share = (prose_before[region.end] - prose_before[region.start]) / prose_before[-1]
                if (
                    share > 0.9
                    or (share > 0.5 and not hints & _MAY_BE_LONG)
                    or (share > 0.2 and region.start <= self.title < region.end)
                ):
                    hints &= ~_VOID_ON_WRAPPERS
                elif region.start <= self.title < region.end and region.hints & h.CONTENT:
                    hints &= ~h.CLUTTER
            outer = inherited[region.parent]
            if hints & h.BODY:  # the text of a message, in a box that is named for its author
                outer &= ~_VOID_AROUND_BODY
            inherited[region] = outer | hints
        return [inherited[block.region] for block in self.outline.blocks]


def _prose_in(block: Block, size: int) -> float:
    unlinked = 1 - block.linked
    return max(size * (unlinked * unlinked) - _LABEL, 0.01)


def _size(text: str) -> int:
    """A character of three bytes, as in Chinese, says about as much as two letters."""
    if text.isascii():
        return len(text)
    return (len(text) + len(text.encode())) // 2


def _title_block(blocks: list[Block], title: str) -> int:
    """The heading that repeats the page's title, or else the first h1, or else -1."""
    best = -1
    best_rank = 0
    for index, block in enumerate(blocks):
        if block.region.hints & h.HEADING:
            repeats = 3 * len(block.text) > len(title) and block.text[:40].lower() in title
            rank = 2 * repeats + (block.region.tag == "h1")
            if rank > best_rank:
                best = index
                best_rank = rank
    return best
