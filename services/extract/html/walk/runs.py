"""A run of inline text while it is gathered, piece by piece.

Links and images must not change which blocks are chosen. So what only the Markdown has, and what
only the plain text has, stands between marks. These are lone surrogates, which parsed text
never holds.
"""

import re
from typing import Final

from spotcrawl.services.extract.html.walk.marks import with_fractions

BREAK: Final = "\0"  # the parser lets no NUL into text

_MARKDOWN: Final = chr(0xD800)
_PLAIN: Final = chr(0xD801)
_END: Final = chr(0xD802)
_ONLY_MARKDOWN: Final = re.compile(f"{_MARKDOWN}[^{_END}]*{_END}|[{_PLAIN}{_END}]")
_ONLY_PLAIN: Final = re.compile(f"{_PLAIN}[^{_END}]*{_END}|[{_MARKDOWN}{_END}]")
_BRACKET_OR_MARKUP: Final = re.compile(
    rf"{_MARKDOWN}[^{_END}]*{_END}|{_PLAIN}[^{_END}]*{_END}|`[^`]*`|[\[\]]"
)


def only_markdown(text: str) -> str:
    return f"{_MARKDOWN}{text}{_END}"


def only_plain(text: str) -> str:
    return f"{_PLAIN}{text}{_END}"


def linked(text: str, target: str) -> str:
    label = text.strip(" \t\r\n\xa0" + BREAK)
    if not label:
        return text
    escaped = _BRACKET_OR_MARKUP.sub(_escaped, label)
    return text.replace(label, only_markdown("[") + escaped + only_markdown(f"]({target})"), 1)


def _escaped(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return only_markdown("\\") + found[0]
    return found[0]


def plain_and_markdown(pieces: list[str]) -> tuple[str, str]:
    """The second is empty where it would be the same."""
    text = "".join(pieces)
    if _END not in text:
        return _tidy(text), ""
    return _tidy(_ONLY_MARKDOWN.sub("", text)), _tidy(_ONLY_PLAIN.sub("", text))


def _tidy(text: str) -> str:
    text = text.strip()
    if not text.isprintable() or "  " in text:  # of all white space, only " " is printable
        text = " ".join(text.replace("\u200b", "").split())
    if "_" in text and "^" in text and "$" not in text:
        text = with_fractions(text)
    if BREAK in text:
        return "\n".join(filter(None, map(str.strip, text.split(BREAK))))
    return text
