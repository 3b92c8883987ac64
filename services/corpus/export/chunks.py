"""Cuts a Markdown text into pieces for a search index.

Each heading begins a piece. Within a section, blocks are packed whole. One that is too long by
itself is cut: prose between lines, sentences or words; a listing or a table between its lines,
with the fence or the header repeated.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from spotcrawl.services.rules.quality.prose import without_addresses

_BLOCKS_ONLY = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_STARTS = ("heading_open", "paragraph_open", "fence", "code_block", "table_open")
_AFTER_LINES = re.compile(r"(?<=\n)")
_AFTER_SENTENCES = re.compile(r"(?<=[.!?] )|(?<=[。！？])")
_AFTER_WORDS = re.compile(r"(?<=\s)(?=\S)")
_CODE_SPAN = re.compile(r"(?<![`\\])(`++)(?>[^`]++|(?!\1(?!`))`++)*+\1")
_BLOCK_MARKER = re.compile(r"(?:#{1,6}|[-+*]|\d{1,9}[.)])\s|>|```|~~~")
_TABLE_HEAD = 2  # lines

_Splitter = Callable[[str], list[str]]


class Chunk(NamedTuple):
    text: str
    headings: list[str]  # from the outermost


class _Block(NamedTuple):
    kind: str  # one of _STARTS
    text: str  # with the blank lines after it
    level: int = 0  # of a heading that is in no list or quotation
    title: str = ""


def chunks_of(text: str, limit: int) -> Iterator[Chunk]:
    """No piece is longer than `limit` characters, and no word is lost."""
    for headings, blocks in _sections(_blocks(text)):
        for piece in _packed(_parts(blocks, limit), limit):
            if piece := piece.lstrip("\n").rstrip():
                yield Chunk(piece, headings)


def _blocks(text: str) -> Iterator[_Block]:
    lines = _AFTER_LINES.split(text)
    tokens = _BLOCKS_ONLY.parse(text.replace("\r", " "))
    starts = {0: _Block("paragraph_open", "")}
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            title = " ".join(without_addresses(tokens[index + 1].content).split())
            starts[token.map[0]] = _Block(token.type, "", int(token.tag[1]), title)
        elif token.type in _STARTS and token.map:
            starts[token.map[0]] = _Block(token.type, "")
    ends = [*list(starts)[1:], len(lines)]
    for (start, block), end in zip(starts.items(), ends, strict=True):
        yield block._replace(text="".join(lines[start:end]))


def _sections(blocks: Iterator[_Block]) -> Iterator[tuple[list[str], list[_Block]]]:
    """A heading with nothing but a deeper one under it joins that one's section."""
    path: list[_Block] = []
    section: list[_Block] = []
    for block in blocks:
        if block.level:
            if section and not 0 < section[-1].level < block.level:
                yield [heading.title for heading in path], section
                section = []
            path = [*(heading for heading in path if heading.level < block.level), block]
        section.append(block)
    yield [heading.title for heading in path], section


def _parts(blocks: list[_Block], limit: int) -> Iterator[str]:
    """Strings that fit, and inside which no cut is wanted."""
    heading_length = 0
    for block in blocks:
        length = len(block.text.rstrip())
        is_prose = block.kind == "paragraph_open"
        if length + is_prose * heading_length <= limit:  # prose is cut to stay with its heading
            yield block.text
        elif block.kind in ("fence", "table_open"):
            yield from _framed(block, limit, heading_length)
        else:
            yield from _cut(block.text, limit, *_IN_PROSE)
        heading_length = heading_length + len(block.text) if block.level else 0


def _split_prose(places: re.Pattern[str], text: str) -> list[str]:
    """Not within a code span, nor before what would become markup at the start of a piece."""
    edges = [edge for span in _CODE_SPAN.finditer(text) for edge in (span.start() + 1, span.end())]
    cuts = [
        place.start()
        for place in places.finditer(text)
        if bisect_right(edges, place.start()) % 2 == 0
        and not _BLOCK_MARKER.match(text, place.start())
    ]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


_IN_PROSE = (
    _AFTER_LINES.split,
    partial(_split_prose, _AFTER_SENTENCES),
    partial(_split_prose, _AFTER_WORDS),
    _AFTER_WORDS.split,
)


def _framed(block: _Block, limit: int, heading_length: int) -> Iterator[str]:
    lines = _AFTER_LINES.split(block.text.rstrip() + "\n")[:-1]
    opening = 0
    foot = ""
    if block.kind == "table_open":
        opening = _TABLE_HEAD
    elif lines[-1].endswith(("```\n", "~~~\n")):  # a fence may never be closed
        opening = 1
        foot = lines.pop()
    head = "".join(lines[:opening])
    body = lines[opening:]
    room = limit - len(head) - len(foot) - 1
    if room < limit // 2 or not body:
        yield from _cut(block.text, limit, _AFTER_LINES.split, _AFTER_WORDS.split)
        return
    parts = (part for line in body for part in _fitting(line, room, _AFTER_WORDS.split))
    for piece in _packed(parts, room, taken=heading_length):
        piece = piece.removesuffix("\n")
        yield f"{head}{piece}\n{foot}\n"


def _fitting(text: str, limit: int, *places: _Splitter) -> Iterator[str]:
    if len(text.rstrip()) <= limit:
        yield text
    else:
        yield from _cut(text, limit, *places)


def _cut(text: str, limit: int, *places: _Splitter) -> Iterator[str]:
    """At the first kind of place, and at the next where that is not enough."""
    if not places:
        yield from (text[at : at + limit] for at in range(0, len(text), limit))
        return
    parts = places[0](text)
    if not "".join(parts[1:]).strip():
        yield from _cut(text, limit, *places[1:])
        return
    for part in parts:
        yield from _fitting(part, limit, *places[1:])


def _packed(parts: Iterator[str], limit: int, taken: int = 0) -> Iterator[str]:
    """`taken` characters of the first piece are spoken for."""
    piece = ""
    for part in parts:
        if piece and part.strip() and taken + len(piece) + len(part.rstrip()) > limit:
            yield piece
            piece = ""
            taken = 0
        piece += part
    yield piece
