"""Crawled text, made safe to show in a terminal or a spreadsheet."""

import re
from collections import Counter

# C0 and C1 controls, line and paragraph separators, the marks that reorder text, lone surrogates.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# What a right-to-left text needs for its order. Not the two overrides, which disguise a text.
_DIRECTION_MARKS = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")
_NUMBER = re.compile(r"-\d+(\.\d+)?(e[+-]?\d+)?")


def printable(text: str) -> str:
    r"""One line, in which each character that a terminal would obey is spelled out, as `\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, length: int) -> str:
    """Printable, and with an ellipsis if it was cut."""
    if len(text) > length:
        return printable(text[:length]) + "…"
    return printable(text)


def printable_json(line: str) -> str:
    """The same JSON value, with those characters as escapes. The line must have no indentation."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def printable_lines(text: str) -> str:
    """Tabs and line feeds stay."""
    return re.sub(r"[^\t\n]+", lambda run: printable(run[0]), text)


def readable(text: str) -> str:
    """For an element of its own in a web page, where marks of direction reach no further."""
    kept = _DIRECTION_MARKS | {"\t", "\n"}
    return _UNSAFE.sub(lambda found: found[0] if found[0] in kept else printable(found[0]), text)


def csv_cell(text: str | None) -> str:
    """What a spreadsheet would run as a formula gets a leading apostrophe."""
    text = printable_lines(text or "")
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def counted(count: int, thing: str) -> str:
    """`1 page`, `1,200 pages`."""
    if count == 1:
        return f"1 {thing}"
    return f"{count:,} {thing}s"


def listed(counts: Counter[str]) -> str:
    """`1,200 fetched, 3 failed`, the most frequent first."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
