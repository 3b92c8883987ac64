"""One walk over the lexbor tree, which leaves its text as blocks inside nested regions."""

from typing import Final

from selectolax.lexbor import LexborNode

from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.code_blocks import (
    Listing,
    is_gutter,
    listing_in_table,
    listing_of,
)
from spotcrawl.services.extract.html.walk.code_languages import is_label, language_named
from spotcrawl.services.extract.html.walk.formulas import formula_in
from spotcrawl.services.extract.html.walk.inline import InlineWalk
from spotcrawl.services.extract.html.walk.links import Attributes, Linking
from spotcrawl.services.extract.html.walk.marks import struck
from spotcrawl.services.extract.html.walk.numbering import Numbering
from spotcrawl.services.extract.html.walk.pictures import words_for_cell
from spotcrawl.services.extract.html.walk.regions import Block, Region
from spotcrawl.services.extract.html.walk.tabs import labels_of_panels

_UNUSUAL_TAGS: Final = frozenset(["pre", "table", "ol", "ul"])
_UNUSUAL_HINTS: Final = h.FORMULA | h.LISTING | h.STRUCK | h.CELL
_NO_CODE_LABELS: Final = h.HEADINGS | {"p", "li", "dt", "dd", "td", "th", "summary", "body", "pre"}
_MAX_CODE_LABELS: Final = 3
_PATH_BITS: Final = (1 << 60) - 1  # a larger number would be an object in compiled code too


class Outline(InlineWalk):
    """`regions` holds those that have text, each after all that are inside it."""

    def __init__(self, body: LexborNode, linking: Linking = Linking()) -> None:  # noqa: B008
        root = Region("body", 0, None, 0, 0, 0, body.attributes)
        super().__init__(root, linking)
        self.root = root
        self.regions: list[Region] = []
        self._numbering: Numbering | None = None
        self._tab_labels: dict[int, str] = {}  # by the `mem_id` of panels that are still to come
        self._controlled: set[str | None] = set()  # the ids of what a button opens
        self.walk(body, False, 0)
        self.end_block()
        self.root.end = len(self.blocks)
        self.regions.append(self.root)

    def _enter(self, node: LexborNode, tag: str, in_link: bool, depth: int) -> None:
        outer = self.region
        if self.pieces:
            if tag == "button" and outer.hints & h.HEADING:  # "Copy link"
                return
            self.end_block()
        if node.first_child is None and outer.tag != "tr" and tag != "li":
            return
        blocks = self.blocks
        attributes: Attributes = node.attributes
        hints = h.BY_TAG.get(tag, 0)
        names = ""
        if attributes:
            hints = self._hints_of(node, tag, attributes, hints)
            names = attributes.get("class") or ""
        if hints & h.SILENT or (tag == "ul" and hints & h.NAV):
            return
        path = _path_of(outer.path, tag, names)
        region = self.region = Region(tag, hints, outer, path, len(blocks), 0, attributes)
        if tag == "li" and self._numbering and not hints & h.HIDDEN:
            region.marker = self._numbering.count(attributes)
        if self._tab_labels and node.mem_id in self._tab_labels:
            self._open_panel(region, self._tab_labels.pop(node.mem_id))
        if tag in _UNUSUAL_TAGS or hints & _UNUSUAL_HINTS:
            self._read_unusual(node, region, in_link, depth)
        else:
            self.walk(node, in_link, depth)
            if self.pieces:
                self.end_block()
        self.region = outer
        region.end = len(blocks)
        if region.end > region.start:
            self.regions.append(region)
        if outer.tag == "tr" and not hints & h.HIDDEN:
            outer.cells = outer.cells or []
            outer.cells.append(region)

    def _hints_of(self, node: LexborNode, tag: str, attributes: Attributes, hints: int) -> int:
        """Those of the element's attributes, corrected by its place."""
        hints |= h.hints_of(tag, attributes)
        outer = self.region
        if hints & h.TABS and (labels := labels_of_panels(node)):
            self._tab_labels |= labels
            return h.SILENT
        if "aria-controls" in attributes:
            self._controlled.add(attributes["aria-controls"])
        if tag == "button" and (outer.hints & h.HEADING or (hints | outer.hints) & h.FOLDED):
            return h.LABEL  # of an accordion
        is_folded = (hints | outer.hints) & h.FOLDED
        if hints & h.HIDDEN and (is_folded or self._can_be_opened(node, attributes)):
            return hints & ~h.HIDDEN | h.FOLDED
        if hints & h.NOTE:
            return hints & ~h.ASIDE
        return hints

    def _can_be_opened(self, node: LexborNode, attributes: Attributes) -> bool:
        """Whether a tab or a button shows a hidden element, or a script as the page loads."""
        name = attributes.get("id") or ""
        if name in self._controlled or name.startswith("S:") or node.mem_id in self._tab_labels:
            return True
        if len(self.blocks) == self.region.start:
            return False
        before = self.blocks[-1].region
        return bool((before.hints | (before.parent or before).hints) & (h.BUTTON | h.LABEL))

    def _open_panel(self, panel: Region, label: str) -> None:
        panel.hints |= h.PANEL
        if label:
            self._add_label(f"**{label}**")

    def _add_label(self, label: str) -> None:
        outer = self.region
        start = len(self.blocks)
        region = Region(
            "label", h.LABEL, outer, _path_of(outer.path, "-label", ""), start, start + 1, {}
        )
        self.blocks.append(Block(label, region))
        self.regions.append(region)

    def _read_unusual(self, node: LexborNode, region: Region, in_link: bool, depth: int) -> None:
        tag = region.tag
        if region.hints & h.FORMULA and (formula := formula_in(node)) is not None:
            self.add_formula(formula)
            self.end_block()
        elif tag == "pre" or (region.hints & h.LISTING and node.css_first("div.line")):
            self._add_listing(listing_of(node), region)
        elif tag == "table" and (listing := listing_in_table(node)):
            region.tag = "pre"
            self._add_listing(listing, region)
        else:
            outer_numbering = self._numbering
            if tag in ("ol", "ul"):
                self._numbering = Numbering(node, region.attributes) if tag == "ol" else None
            self.walk(node, in_link, depth)
            self.end_block()
            self._numbering = outer_numbering
            if region.hints & h.CELL and len(self.blocks) == region.start and node.first_child:
                self._add_pictured(node, region)
        if region.hints & h.STRUCK:
            for block in self.blocks[region.start :]:
                if block.code is None:
                    block.text = struck(block.text)
                    block.markdown = struck(block.markdown)

    def _add_pictured(self, cell: LexborNode, region: Region) -> None:
        if words := words_for_cell(cell):
            images: list[str] = []
            while self.images and self.images[-1][1].region is region:
                images.insert(0, self.images.pop()[1].text)
            linked = float(cell.css_first("a[href]") is not None)
            self.blocks.append(Block(words, region, linked, h.PICTURE, None, " ".join(images)))

    def _add_listing(self, listing: Listing, region: Region) -> None:
        if not listing.text:
            return
        language = listing.language
        if listing.caption and not is_label(listing.caption, language):
            self._add_label(listing.caption)
        for _ in range(_MAX_CODE_LABELS):
            if not self._is_beside(listing, region):
                break
            language = language or language_named(self.blocks[-1].text)
            self._remove_last_block(region)
        self.blocks.append(Block(listing.text, region, code=language))

    def _is_beside(self, listing: Listing, region: Region) -> bool:
        """Whether the last block is a language's name or a gutter, in the listing's own box."""
        last = len(self.blocks) - 1
        box: Region | None = region
        while box and box.start > last:
            box = box.parent
        if not box or box.start <= last - _MAX_CODE_LABELS or box.tag not in ("div", "figure"):
            return False
        block = self.blocks[last]
        if block.code is not None:
            return is_gutter(block.text, listing.text)
        if block.region.tag in _NO_CODE_LABELS or block.region.hints & h.LABEL:
            return False
        return not block.hints & h.LABEL and is_label(block.text, listing.language)

    def _remove_last_block(self, region: Region) -> None:
        self.blocks.pop()
        count = len(self.blocks)
        while self.regions and self.regions[-1].start >= count:
            self.regions.pop()
        for closed in reversed(self.regions):
            if closed.end <= count:
                break
            closed.end = count
        unclosed: Region | None = region
        while unclosed and unclosed.start > count:
            unclosed.start = count
            unclosed = unclosed.parent


def _path_of(outer: int, tag: str, names: str) -> int:
    """From the tag and the first class, less its number. Paragraphs are all alike."""
    name = ""
    if names and tag != "p":
        space = names.find(" ")
        name = (names if space < 0 else names[:space]).rstrip("0123456789")
    return hash((outer, tag, name)) & _PATH_BITS
