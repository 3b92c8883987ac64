"""Writes the chosen blocks of an outline as GitHub's Markdown."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Final

from spotcrawl.services.extract.html.walk.hints import HEADINGS, NOTE
from spotcrawl.services.extract.html.walk.regions import Block, Region

_STRUCTURES: Final = HEADINGS | {"ul", "ol", "li", "blockquote", "table", "tr", "td", "th"}
_NOTE_TAGS: Final = frozenset(["div", "aside", "section", "details", "p"])
_WIDEST: Final = 40  # spans stop adding empty cells at this column
_LONGEST_CELL: Final = 1500  # a table with a longer cell is a page's layout
_MAX_LEVELS: Final = 24  # of structures inside structures
_FALSE_MARKUP: Final = re.compile(r"^(?=#{1,6} |```|~~~)", re.MULTILINE)
_BACKTICKS: Final = re.compile("`{3,}")

# A block, after the structures that hold it, outermost first.
Placed = tuple[tuple[Region, ...], Block]


def markdown_of(blocks: list[Block]) -> str:
    known: dict[Region, tuple[Region, ...]] = {}
    return _flow([(_structures(block.region, known), block) for block in blocks], 0)


def _structures(
    region: Region | None, known: dict[Region, tuple[Region, ...]]
) -> tuple[Region, ...]:
    if region is None:
        return ()
    if region not in known:
        outer = _structures(region.parent, known)
        is_structure = region.tag in _STRUCTURES or _is_note(region, outer)
        counts = is_structure and len(outer) < _MAX_LEVELS
        known[region] = (*outer, region) if counts else outer
    return known[region]


def _is_note(region: Region, outer: tuple[Region, ...] = ()) -> bool:
    """Its parts may have the same names as the box."""
    if not region.hints & NOTE or region.tag not in _NOTE_TAGS:
        return False
    return not any(each.hints & NOTE for each in outer)


def _parts(placed: list[Placed], level: int) -> Iterator[tuple[Region | None, list[Placed]]]:
    """Splits by the structure at this level; None stands for blocks that are in none."""
    for region, part in groupby(placed, lambda p: p[0][level] if level < len(p[0]) else None):
        yield region, list(part)


def _flow(placed: list[Placed], level: int, tight: bool = False) -> str:
    pieces: list[str] = []
    for region, part in _parts(placed, level):
        if region is None:
            for _, block in part:
                pieces += "\n\n", _block(block)
        else:
            gap = "\n" if tight and region.tag in ("ul", "ol") else "\n\n"
            pieces += gap, _structure(region, part, level + 1)
    return "".join(pieces[1:])


def _block(block: Block) -> str:
    if block.code is None:
        text = block.markdown or block.text
        if text[0] in "#`~" or "\n" in text:
            return _FALSE_MARKUP.sub(r"\\", text)
        return text
    fence = "`" + max(_BACKTICKS.findall(block.text), default="``")
    return f"{fence}{block.code}\n{block.text}\n{fence}"


def _structure(region: Region, placed: list[Placed], level: int) -> str:
    tag = region.tag
    if tag in HEADINGS and len(placed) <= 3:  # with more, it was left unclosed
        return f"{'#' * int(tag[1])} {_one_line(placed)}"
    if tag in ("ul", "ol"):
        return _list(placed, level)
    if _is_note(region):  # some lay out their label and their text as a table
        placed = [(_without_tables(holders, level), block) for holders, block in placed]
    if tag == "blockquote" or _is_note(region):
        return "\n".join(f"> {line}".rstrip() for line in _flow(placed, level).split("\n"))
    if tag == "table" and _holds_data(placed, level):
        return _table(placed, level)
    return _flow(placed, level)


def _without_tables(holders: tuple[Region, ...], level: int) -> tuple[Region, ...]:
    layout = holders[level : level + 3]
    if len(layout) == 3 and layout[2].attributes.get("class") in ("icon", "content"):
        return holders[:level] + holders[level + 3 :]
    return holders


def _list(placed: list[Placed], level: int) -> str:
    lines: list[str] = []
    indent = ""
    for inner, part in _parts(placed, level):
        if inner and inner.tag == "li":
            marker = inner.marker or "- "
            indent = " " * len(marker)
            first, *rest = _flow(part, level + 1, True).split("\n")
            lines.append(marker + first)
        else:  # what stands between items belongs to the one before it
            rest = _flow(part, level, True).split("\n")
        lines += [line and indent + line for line in rest]
    return "\n".join(lines)


def _holds_data(placed: list[Placed], level: int) -> bool:
    columns = 0
    for row, cells in _parts(placed, level):
        if row is None:
            continue
        columns = max(columns, len(row.cells or ()))
        for _, part in _parts(cells, level + 1):
            if sum(len(block.text) for _, block in part) > _LONGEST_CELL:
                return False
            for holders, block in part:
                if block.code is not None and "\n" in block.text:
                    return False
                if any(inner.tag in ("table", "h1", "h2") for inner in holders[level:]):
                    return False
    return columns > 1


def _table(placed: list[Placed], level: int) -> str:
    captions: list[str] = []
    rows: list[list[str]] = []
    spanned: dict[int, int] = {}  # a column, and the last row that a cell above reaches
    for row, part in sorted(_parts(placed, level), key=lambda each: _place_of(each[0])):
        if row is None:
            captions.append(_one_line(part))
            continue
        texts = {cell: _one_line(inside) for cell, inside in _parts(part, level + 1)}
        line: list[str] = []
        for cell in row.cells or ():
            while spanned.get(len(line), -1) >= len(rows):
                line.append("")
            start = len(line)
            line.append(texts.get(cell, "").replace("|", "\\|"))
            line += [""] * (min(start + _number(cell, "colspan"), _WIDEST) - len(line))
            height = _number(cell, "rowspan")
            if height > 1:
                columns = range(start, min(len(line), _WIDEST))
                spanned.update(dict.fromkeys(columns, len(rows) + height - 1))
        rows.append(line)
    width = max(map(len, rows))
    rows[0] += [""] * (width - len(rows[0]))  # readers fill up the other rows
    rows.insert(1, ["---"] * width)
    return "\n\n".join([*captions, "\n".join(f"| {' | '.join(line)} |" for line in rows)])


def _place_of(row: Region | None) -> int:
    """A browser shows the head first and the foot last, wherever they are written."""
    if row is None or row.parent is None:
        return 0
    return {"thead": -1, "tfoot": 1}.get(row.parent.tag, 0)


def _one_line(placed: list[Placed]) -> str:
    return " ".join(_in_line(block) for _, block in placed).replace("\n", " ")


def _in_line(block: Block) -> str:
    if block.code is not None and "`" not in block.text:
        return f"`{block.text}`"
    return block.markdown or block.text


def _number(region: Region, attribute: str) -> int:
    text = region.attributes.get(attribute)
    if text and text.isdecimal() and len(text) < 7:
        return int(text)
    return 1
