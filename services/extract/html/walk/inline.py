"""The half of the walk that gathers a run of inline text, until a block ends it."""

from abc import ABC, abstractmethod
from typing import Final

from selectolax.lexbor import LexborNode

from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk import marks, pictures, runs
from spotcrawl.services.extract.html.walk.formulas import (
    formula_in,
    formula_in_image,
    formula_in_script,
)
from spotcrawl.services.extract.html.walk.links import Attributes, Linking
from spotcrawl.services.extract.html.walk.regions import Block, Region

_SKIPPED: Final = frozenset(
    {"style", "template", "svg", "canvas", "iframe", "object", "embed", "audio", "video", "select"}
    | {"textarea", "source", "link", "meta", "title", "map", "noframes", "datalist", "rt", "rp"}
    | {"rtc", "-comment", ""}
)
_COMMON_BLOCKS: Final = frozenset(["div", "li", "p", "ul", "td", "h2", "h3"])  # decided first
_INLINE: Final = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em"}
    | {"font", "i", "ins", "kbd", "label", "mark", "nobr", "q", "ruby", "s", "samp", "small"}
    | {"span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr", "rb", "rbc"}
    | {"picture", "output", "slot"}
)
_FORMULAS: Final = frozenset(["math", "mjx-container", "math-renderer", "m:math", "mml:math"])
_MARKS: Final = h.STRUCK | h.RAISED | h.LOWERED | h.NUDGED | h.OVERLINED | h.FOOTNOTE
_UNUSUAL: Final = h.SILENT | h.HIDDEN | h.FORMULA | _MARKS
_BY_TAG: Final = {
    "time": h.BYLINE,
    "sup": h.RAISED,
    "sub": h.LOWERED,
    **dict.fromkeys(("del", "s", "strike"), h.STRUCK),
}
_PERMALINKS: Final = frozenset(["#", "¶", "§", "🔗", "↩", "↩︎", "↑"])
_SPOKEN_OPERATORS: Final = {"+": " ", "/": "/"}  # they join the parts of a stacked fraction
_SYMBOL: Final = 2  # letters; a longer word with nothing before it is no power or index
_DEEPEST: Final = 150  # what is deeper is read as flat text, which bounds the recursion


class InlineWalk(ABC):
    """A base class, since a callback would make a cycle and leave each page to the collector."""

    def __init__(self, region: Region, linking: Linking) -> None:
        self.region = region  # the one that is being walked
        self.blocks: list[Block] = []
        self.images: list[tuple[int, Block]] = []  # that stand alone, with the next block's index
        self.pieces: list[str] = []
        self._linking = linking
        self._linked = 0
        self._hints = 0

    @abstractmethod
    def _enter(self, node: LexborNode, tag: str, in_link: bool, depth: int) -> None:
        """Called for each element that is not inline. It may walk on inside it."""

    def walk(self, parent: LexborNode, in_link: bool, depth: int) -> None:
        pieces = self.pieces
        if depth > _DEEPEST:
            parent.strip_tags(["script", "style"])
            pieces.append(parent.text(separator=" "))
            return
        node = parent.first_child
        while node is not None:  # a third quicker than iter()
            text: str | None = node.text_content
            if text is not None:
                if pieces or not text.isspace():
                    pieces.append(text)
                    if in_link:
                        self._linked += len(text.strip()) + 1
            elif (tag := _tag_of(node)) in _COMMON_BLOCKS:
                self._enter(node, tag, in_link, depth + 1)
            elif tag in _INLINE:
                self._inline(node, tag, in_link, depth + 1)
            elif tag in _SKIPPED:
                pass
            elif tag == "br":
                if pieces:
                    pieces.append(runs.BREAK)
            elif tag == "img":
                self._image(node)
            elif tag == "script":
                self.add_formula(formula_in_script(node))
            elif tag == "input":
                self._input(node)
            elif tag in _FORMULAS:
                self.add_formula(formula_in(node) or "")
            elif tag == "footer":
                self._footer(node, in_link, depth + 1)
            elif pieces and _is_in_sentence(node, tag):
                self._inline(node, tag, in_link, depth + 1)
            else:
                self._enter(node, tag, in_link, depth + 1)
            node = node.next

    def end_block(self) -> None:
        text, markdown = runs.plain_and_markdown(self.pieces)
        if text:
            linked = min(self._linked / len(text), 1.0)
            self.blocks.append(Block(text, self.region, linked, self._hints, None, markdown))
        elif markdown:
            self.images.append((len(self.blocks), Block(markdown, self.region)))
        self.pieces.clear()
        self._linked = 0
        self._hints = 0

    def add_formula(self, formula: str) -> None:
        if not formula:
            return
        if formula.startswith("$$"):
            formula = f"{runs.BREAK}{formula}{runs.BREAK}"
        elif self.pieces and self.pieces[-1].endswith("$"):
            self.pieces.append(" ")
        self.pieces.append(formula)
        self._hints |= h.FORMULA

    def _inline(self, node: LexborNode, tag: str, in_link: bool, depth: int) -> None:
        first = node.first_child
        attributes: Attributes = node.attributes
        hints = _BY_TAG.get(tag, 0)
        if attributes and (len(attributes) > 1 or "href" not in attributes):
            hints |= h.hints_of(tag, attributes) & ~h.BLOCKS_ONLY
        if hints & _UNUSUAL and self._unusual(node, hints, in_link, depth):
            return
        if first is None or (tag == "a" and first.text_content in _PERMALINKS and not first.next):
            return
        if tag == "code" and self._code(node, in_link):
            return
        if tag == "a" and self.region.hints & h.HEADING:
            self._note_target(attributes.get("href") or "")
        opens = hints and not self.pieces
        if tag == "a" and self._linking.keep_links and "href" in attributes:
            self._link(node, attributes["href"], depth)
        else:
            self.walk(node, in_link or "href" in attributes, depth)
        if opens and self.pieces:
            self._hints |= hints & ~h.FORMULA

    def _note_target(self, href: str) -> None:
        page, fragment, _ = href.partition("#")
        if not self._linking.is_other_page_of_site(page):
            self._hints |= h.ANCHOR if fragment else h.NO_TEASER

    def _unusual(self, node: LexborNode, hints: int, in_link: bool, depth: int) -> bool:
        """Whether the element has been dealt with."""
        before = "".join(self.pieces[-2:])
        if hints & h.FORMULA and (formula := formula_in(node)) is not None:
            self.add_formula(formula)
        elif hints & h.SILENT or (hints & h.HIDDEN and not hints & h.FOLDED):
            self._unseen(node)
        elif hints & h.FOOTNOTE or (hints & h.RAISED and marks.is_footnote_mark(node)):
            self.pieces.append(marks.footnote_mark(node.text()))
        elif hints & h.STRUCK and node.css_first("p, div, li, tr, h2, h3"):
            self._enter(node, "del", in_link, depth)
        elif hints & h.STRUCK:
            lines = self._text_in(node, in_link, depth).split(runs.BREAK)
            self.pieces.append(runs.BREAK.join(map(marks.struck, lines)))
        elif hints & h.OVERLINED:
            self.pieces.append(marks.overlined(node.text()))
        elif hints & (h.RAISED | h.NUDGED) and (cents := marks.cents(before, node)):
            self.pieces.append(cents)
        elif hints & h.RAISED or (hints & h.NUDGED and marks.is_power(before, node)):
            self._script("^", node, in_link, depth)
        elif hints & h.LOWERED:
            self._script("_", node, in_link, depth)
        else:
            return False
        return True

    def _script(self, sign: str, node: LexborNode, in_link: bool, depth: int) -> None:
        text = self._text_in(node, in_link, depth)
        pieces = self.pieces
        if not pieces and text.strip().isalpha() and len(text) > _SYMBOL:  # small print
            pieces.append(text)
            return
        if pieces and pieces[-1].startswith(sign + "{") and pieces[-1].endswith("}"):
            text = pieces.pop()[2:-1] + text  # editors split one power into several elements
        pieces.append(marks.scripted(sign, text, node))

    def _footer(self, node: LexborNode, in_link: bool, depth: int) -> None:
        """Only a quotation's source and a text's footnotes are read."""
        if self.region.tag == "blockquote":
            self.end_block()
            self.walk(node, in_link, depth)
        elif "footnotes" in (node.attrs.get("class") or "").split():
            self._enter(node, "section", in_link, depth)

    def _unseen(self, node: LexborNode) -> None:
        """MathML is often hidden beside a picture of it, which only repeats it."""
        first = node.first_child
        if first is None:
            return
        if self.pieces and first.text_content in _SPOKEN_OPERATORS:
            self.pieces.append(_SPOKEN_OPERATORS[first.text_content])
        elif math := node.css_first("math"):
            self.add_formula(formula_in(math) or "")
            picture = node.next
            if picture and picture.tag in ("img", "svg", "span") and "aria-hidden" in picture.attrs:
                picture.decompose()

    def _text_in(self, node: LexborNode, in_link: bool, depth: int) -> str:
        """Walks an element, and takes back what it added to the run."""
        start = len(self.pieces)
        ended = len(self.blocks)
        self.walk(node, in_link, depth)
        if len(self.blocks) > ended:
            start = 0
        text = "".join(self.pieces[start:])
        del self.pieces[start:]
        return text

    def _link(self, node: LexborNode, href: str | None, depth: int) -> None:
        target = self._linking.target_of(href)
        first = len(self.blocks) + bool(self.pieces)
        text = self._text_in(node, True, depth)
        if text:
            self.pieces.append(runs.linked(text, target) if target else text)
        if target and first < len(self.blocks):  # a link around blocks goes on the first of them
            block = self.blocks[first]
            if block.code is None and not block.markdown:
                _, block.markdown = runs.plain_and_markdown([runs.linked(block.text, target)])

    def _image(self, node: LexborNode) -> None:
        attributes: Attributes = node.attributes
        if formula := formula_in_image(attributes, self.region.hints & h.FORMULA > 0):
            self.add_formula(formula)
            return
        words = ""
        if attributes.get("alt") and (self.pieces or node.next):
            words = pictures.words_in_sentence(node, attributes, bool(self.pieces))
        if words and h.hints_of("img", attributes) & (h.HIDDEN | h.SILENT):
            return
        if image := self._linking.image(attributes):
            space = " " if words.endswith(" ") else ""
            self.pieces.append(runs.only_markdown(image + space) + runs.only_plain(words))
        elif words:
            self.pieces.append(words)

    def _input(self, node: LexborNode) -> None:
        """The box of a task list."""
        region = self.region
        in_item = region.tag == "li" or (region.parent and region.parent.tag == "li")
        if in_item and not self.pieces:
            attributes = node.attributes
            if attributes.get("type") == "checkbox" and "disabled" in attributes:
                self.pieces.append(pictures.checkbox(attributes))

    def _code(self, node: LexborNode, in_link: bool) -> bool:
        """Adds a code span, unless the element holds what a span cannot."""
        text = node.text()
        if node.css_first(f"pre, br, div, {marks.MARKED}"):
            if node.css_first("pre, br, div"):
                return False
            text = marks.flat_text(node)
        code = text.strip()
        if not code or "``" in code or "\n" in code:
            return False
        pieces = self.pieces
        span = text.replace(code, f"`` {code} ``" if "`" in code else f"`{code}`")
        touches = bool(pieces) and pieces[-1].endswith("`") and span.startswith("`")
        if touches and "``" not in pieces[-1] + " " + span:
            pieces[-1] = pieces[-1][:-1]
            span = span[1:]
        pieces.append(span)
        if in_link:
            self._linked += len(span)
        return True


def _tag_of(node: LexborNode) -> str:
    return node.tag or ""


def _is_in_sentence(node: LexborNode, tag: str) -> bool:
    """A custom element after some text, or a button with text on both sides."""
    if tag == "button":
        return bool(node.next and (node.next.text_content or "").strip())
    return "-" in tag or ":" in tag
