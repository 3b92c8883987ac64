"""Code listings: their exact lines, without what a highlighter sets around them."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from spotcrawl.services.extract.html.walk.code_languages import language_named, language_of
from spotcrawl.services.extract.html.walk.marks import flat_text

_LINE_NUMBERS = (
    ".lineno, .linenos, .ln, .lnt, .line-number, .linenumber, .linenum, .line-num, .gutter,"
    " .linenr, .LineNr, .line-numbers-rows, .hljs-ln-numbers, .code-line-number,"
    " [style*=user-select]"
)
_NOT_CODE = "button, script, style, .ttc, .sr-only, .copy, .tooltip"
_CHANGED = (
    "ins, del, .ins, .del, .add, .remove, .diff-add, .diff-remove, .added, .removed,"
    " [class*=diff-add-line], [class*=diff-remove-line]"
)
_REMOVED = re.compile(r"\b(?:del|remove|removed)\b")
_LINES = "br, div, li, tr"
_GUTTER_CLASS = re.compile(r"blob-num|gutter|lines?-?n(?:o|um)|ln-numbers")
_ONLY_NUMBERS = re.compile(r"[\d\s.:|]*")
# Stand for the sign of a changed line until the lines are known. No parsed text has them.
_ADDED_MARK = "\ufdd0"
_REMOVED_MARK = "\ufdd1"


class Listing(NamedTuple):
    text: str
    language: str
    caption: str = ""  # such as a file's name


def listing_of(node: LexborNode) -> Listing:
    """Changes the tree."""
    language = language_of(node)
    if node.first_child is not node.last_child or node.css_first("span, div, br, li, tr, sup, del"):
        _remove_extras(node)
        node, label = _without_label(node)
        language = language or label
        _mark_changes(node)
        _end_lines(node)
    text = flat_text(node).replace("\xa0", " ").rstrip().lstrip("\n")
    if _ADDED_MARK in text or _REMOVED_MARK in text:
        return Listing("\n".join(map(_diff_line, text.split("\n"))), "diff")
    return Listing(text, language)


def listing_in_table(table: LexborNode) -> Listing | None:
    """A table that sets line numbers beside code: in one row, or in a row for each line."""
    gutter = table.css_first("td")
    row = gutter.parent if gutter else None
    if gutter is None or row is None:
        return None
    code = _last_cell(row)
    if code is None or code.mem_id == gutter.mem_id:
        return None
    is_named = _GUTTER_CLASS.search(gutter.attrs.get("class") or "")
    if not (is_named or code.css_first("pre, div.line, .crayon-line")):
        return None
    numbers = gutter.text(separator=" ")
    if not _ONLY_NUMBERS.fullmatch(numbers) or not (is_named or numbers.strip()):
        return None
    cells = [cell for line in table.css("tr") if (cell := _last_cell(line))]
    if len(cells) > 1:
        if not is_named:
            return None
        lines = [cell.text().replace("\xa0", " ").strip("\n") for cell in cells]
        return Listing("\n".join(lines).rstrip(), language_of(table))
    listing = listing_of(code.css_first("pre") or code)
    heading = table.css_first("th")
    caption = " ".join(heading.text().split()) if heading else ""
    return Listing(listing.text, listing.language or language_of(table), caption)


def is_gutter(numbers: str, code: str) -> bool:
    """Whether a listing only counts the lines of the next."""
    words = numbers.split()
    if len(words) != code.count("\n") + 1 or not all(w.isdecimal() and len(w) < 7 for w in words):
        return False
    first = int(words[0])
    return list(map(int, words)) == list(range(first, first + len(words)))


def _last_cell(row: LexborNode) -> LexborNode | None:
    cells = [child for child in row.iter() if child.tag == "td"]
    return cells[-1] if cells else None


def _inside(node: LexborNode, selector: str) -> list[LexborNode]:
    """Each once, and the innermost first, so that they can be removed in this order."""
    found = {each.mem_id: each for each in node.css(selector) if each.mem_id != node.mem_id}
    return list(reversed(found.values()))


def _remove_extras(node: LexborNode) -> None:
    for extra in _inside(node, _NOT_CODE):
        extra.decompose()
    for number in _inside(node, _LINE_NUMBERS):
        if _ONLY_NUMBERS.fullmatch(number.text()):  # some give the class to the whole line
            number.decompose()


def _without_label(node: LexborNode) -> tuple[LexborNode, str]:
    """A <pre> may hold a bar that names the language, before its <code>."""
    code = node.css_first("code")
    first = node.first_child
    if code is None or first is None or first.tag not in ("div", "span") or first.css_first("code"):
        return node, ""
    if language := language_named(first.text()):
        return code, language
    return node, ""


def _mark_changes(node: LexborNode) -> None:
    """Where only a colour says that a whole line was added or removed."""
    if not node.css_first(_CHANGED):
        return
    lines = {line.strip() for line in node.text().split("\n")}
    for change in _inside(node, _CHANGED):
        names = f"{change.tag} {change.attrs.get('class')}"
        text = change.text()
        is_line = "line" in names or all(line.strip() in lines for line in text.split("\n"))
        if not is_line or not text.strip() or text.lstrip()[0] in "+-":
            continue
        mark = _REMOVED_MARK if _REMOVED.search(names) else _ADDED_MARK
        marked = "".join(mark + line for line in text.splitlines(keepends=True))
        ends_line = change.tag == "div" or change.css_first("br")
        if ends_line and not text.endswith("\n") and not _newline_follows(change):
            marked += "\n"
        change.replace_with(marked)


def _diff_line(line: str) -> str:
    sign = " "
    if _ADDED_MARK in line:
        sign = "+"
    if _REMOVED_MARK in line:
        sign = "-"
    return (sign + line.replace(_ADDED_MARK, "").replace(_REMOVED_MARK, "")).rstrip()


def _end_lines(node: LexborNode) -> None:
    """Highlighters end a line with a newline, a <br> or an element around it."""
    ends = _inside(node, _LINES)
    if not ends and "\n" not in node.text().strip():
        ends = _inside(node, "span.line, span.code-line, span[data-line]")
    for end in ends:
        if end.tag == "br":
            end.replace_with("\n")
        elif not end.text().endswith("\n") and not _newline_follows(end):
            end.insert_after("\n")


def _newline_follows(node: LexborNode) -> bool:
    return bool(node.next and (node.next.text_content or "").startswith("\n"))
