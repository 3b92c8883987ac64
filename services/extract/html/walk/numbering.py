"""The numbers of a list's items, as a browser counts and shows them."""

import re

from selectolax.lexbor import LexborNode

_NUMBER = re.compile(r"\s*([-+]?\d{1,9})")
_STYLE = re.compile(r"list-style(?:-type)?:\s*(lower|upper)-(alpha|latin|roman)")
_NO_MARKER = re.compile(r"list-style(?:-type)?:\s*none")
_TYPE_OF_CLASS = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_MAX_ROMAN = 3999
_LETTERS = 26


class Numbering:
    """Of one <ol>."""

    def __init__(self, node: LexborNode, attributes: dict[str, str | None]) -> None:
        self._step = 1
        start = 1
        if "reversed" in attributes:
            self._step = -1
            start = sum(child.tag == "li" for child in node.iter())
        self._next = _number(attributes.get("start"), start)
        self._type = _type_of(attributes)
        self._is_shown = not _NO_MARKER.search(attributes.get("style") or "")

    def count(self, item: dict[str, str | None]) -> str:
        """The marker of the next item, whether or not its text is kept."""
        number = _number(item.get("value"), self._next)
        self._next = number + self._step
        if not self._is_shown:
            return ""
        return f"{shown_as(_type_of(item) or self._type, number)}. "


def shown_as(kind: str, number: int) -> str:
    """`kind` is a list's `type`: a, A, i, I, or anything else for digits."""
    shown = str(number)
    if kind in ("a", "A") and number > 0:
        shown = _letters(number)
    elif kind in ("i", "I") and 0 < number <= _MAX_ROMAN:
        shown = _roman(number)
    return shown.upper() if kind.isupper() else shown


def _number(text: str | None, default: int) -> int:
    found = _NUMBER.match(text or "")
    return int(found[1]) if found else default


def _type_of(attributes: dict[str, str | None]) -> str:
    if found := _STYLE.search(attributes.get("style") or ""):
        kind = "i" if found[2] == "roman" else "a"
        return kind.upper() if found[1] == "upper" else kind
    first_class = (attributes.get("class") or "").partition(" ")[0]
    return attributes.get("type") or _TYPE_OF_CLASS.get(first_class, "")


def _letters(number: int) -> str:
    letters = ""
    while number:
        number, rest = divmod(number - 1, _LETTERS)
        letters = chr(ord("a") + rest) + letters
    return letters


def _roman(number: int) -> str:
    letters = ""
    for value, sign in _ROMAN:
        times, number = divmod(number, value)
        letters += sign * times
    return letters
