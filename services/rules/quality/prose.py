"""The part of a Markdown text that rules for prose can judge."""

import re
from typing import NamedTuple

_ADDRESS = re.compile(r"\]\((?:https?|mailto):[^\s)]*\)")
_IMAGE = re.compile(r"!\[(?:[^\[\]\\]|\\.)*\]\(https?:[^\s)]*\)")
_FENCE = re.compile(r"[ >]*(?:(?:[-*]|\w+\.) +)?(`{3,}|~{3,})[^`]*$")
_SPAN = re.compile(r"`[^`\n]+`|\$(?=[^$\n]*[\\^_=])[^$\s][^$\n]*(?<! )\$(?!\d)")
_MAX_CODE_SHARE = 0.01  # with formulas, in a text that is plain prose
_MAX_TABLE_SHARE = 0.1


class Prose(NamedTuple):
    lines: list[str]  # none is empty
    is_technical: bool  # its lines explain code, formulas or tables, and need not be sentences


def without_addresses(text: str) -> str:
    """So that --keep-links and --keep-images change no verdict."""
    if "](" not in text:
        return text
    parts = _ADDRESS.split(_IMAGE.sub("", text))
    labelled = ["".join(part.rsplit("[", 1)) for part in parts[:-1]]
    return "".join([*labelled, parts[-1]])


def prose_of(text: str) -> Prose:
    lines = list(filter(None, text.split("\n")))
    size = sum(map(len, lines))
    if "`" in text or "~" in text:
        lines = _outside_fences(lines)
    code = size - sum(map(len, lines))
    if "|" in text:
        lines = [line for line in lines if not line.lstrip("> ").startswith("|")]
    tables = size - code - sum(map(len, lines))
    if "`" in text or "\\" in text or "^" in text:
        code += sum(map(len, _SPAN.findall("\n".join(lines))))
    lines = [line for line in lines if line != ">"]  # between the paragraphs of a quotation
    is_technical = code > _MAX_CODE_SHARE * size or tables > _MAX_TABLE_SHARE * size
    return Prose(lines, is_technical)


def _outside_fences(lines: list[str]) -> list[str]:
    outside = []
    fence = ""
    for line in lines:
        if fence:
            if line.endswith(fence):
                fence = ""
        elif ("```" in line or "~~~" in line) and (opening := _FENCE.match(line)):
            fence = opening[1]
        else:
            outside.append(line)
    return outside
