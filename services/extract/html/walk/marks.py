"""Raised, lowered and struck-out text, which would say something else as plain text."""

import re

from selectolax.lexbor import LexborNode

MARKED = "sup, sub, del, s, strike"

_MAX_SCRIPT_LENGTH = 40  # a longer one is small print
_SIGNS = frozenset("®™©℠°*†‡§¶,.ºª")  # these read the same on the line
_ORDINAL_ENDINGS = frozenset(["st", "nd", "rd", "th", "er", "re", "ère", "ème", "eme", "nde"])
_FRACTION = re.compile(r"(\d?)\^\{?(\d+)\}?[⁄/]_\{?(\d+)\}?")
_PRICE = re.compile(r"[$€£]\s?\d+(?:,\d{3})*[.,]?$")
_EXPONENT = re.compile(r"[-−+]?\d{1,3}")


def scripted(sign: str, text: str, node: LexborNode) -> str:
    """As TeX has it: `10^9`, `x^{n+1}`, `H_{2}O`. The sign is `^` or `_`."""
    script = text.strip()
    if not script or set(script) <= _SIGNS or (script[0] == "[" and script[-1] == "]"):
        return text
    if len(script) > _MAX_SCRIPT_LENGTH:
        return f" {text} "
    if sign == "^" and script.lower() in _ORDINAL_ENDINGS:
        return text
    is_simple = script.isdigit() or len(script) == 1
    if is_simple and not _word_follows(node):
        return text.replace(script, sign + script)
    return text.replace(script, f"{sign}{{{script}}}")


def cents(before: str, node: LexborNode) -> str:
    """`$19<sup>99</sup>` is `$19.99`. Empty if the element holds no cents."""
    digits = node.text()
    if len(digits) != 2 or not digits.isdecimal():
        return ""
    is_named = "cents" in (node.attrs.get("class") or "") and before[-1:].isdecimal()
    if not is_named and not _PRICE.search(before[-30:]):
        return ""
    return f".{digits}" if before[-1].isdecimal() else digits


def is_power(before: str, node: LexborNode) -> bool:
    """For an element that is only moved up a little, as icons and whole sentences also are."""
    if "price" in (node.attrs.get("class") or ""):
        return False
    return before[-1:].isalnum() and bool(_EXPONENT.fullmatch(node.text()))


def overlined(text: str) -> str:
    return "".join(f"{sign}\u0305" if sign.isalnum() else sign for sign in text)


def _word_follows(node: LexborNode) -> bool:
    while node.next is None and node.parent and node.parent.tag in ("span", "a", "b", "i", "em"):
        node = node.parent
    if node.next is None:
        return False
    text = node.next.text_content
    return text is None or text[:1].isalnum()


def footnote_mark(text: str) -> str:
    mark = text.strip()
    if not mark or mark[0] in "[(" or set(mark) <= _SIGNS:
        return mark
    return f"[{mark}]"


def is_footnote_mark(node: LexborNode) -> bool:
    """Raised text that is all of a link to a place in a page."""
    parent = node.parent
    link = parent if parent and parent.tag == "a" else node.css_first("a")
    if link is None or "#" not in (link.attrs.get("href") or ""):
        return False
    return link.text().strip() == node.text().strip()


def struck(text: str) -> str:
    words = text.strip()
    if not words:
        return text
    return text.replace(words, f"~~{words.replace('~~', '')}~~")


def with_fractions(text: str) -> str:
    """`1<sup>1</sup>/<sub>2</sub>` is one and a half."""
    return _FRACTION.sub(lambda found: f"{found[1]} {found[2]}/{found[3]}".lstrip(), text)


def flat_text(node: LexborNode) -> str:
    """All the text of an element, with its marks. Changes the tree."""
    for mark in reversed(node.css(MARKED)):
        if mark.mem_id == node.mem_id:
            continue
        if mark.tag == "sup":
            mark.replace_with(scripted("^", mark.text(), mark))
        elif mark.tag == "sub":
            mark.replace_with(scripted("_", mark.text(), mark))
        else:
            mark.replace_with(struck(mark.text()))
    return node.text()
