"""Counts words and tokens without making an object of each, which would cost ten times as much.

A text is reduced to its *shape*: one byte for each character, which tells its class.
"""

import re
import string
from typing import NamedTuple

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def _classes() -> bytes:
    """By a character's first byte in UTF-8. `a` is a letter, and `!` any other sign."""
    table = bytearray(b"!" * 0xC3 + b"a" * 0x3D)
    members = {
        b"a": string.ascii_letters.encode(),
        b"0": string.digits.encode(),
        b" ": string.whitespace.encode(),
        b"!": b"\xe2\xef\xf0",  # general punctuation and symbols, wide forms, emoji
        b"u": b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9",  # may be of a script without spaces
        b".": b".",
        b",": b",:",
        b"'": b"'_",
    }
    for name, first_bytes in members.items():
        for byte in first_bytes:
            table[byte] = name[0]
    return bytes(table)


_CLASSES = _classes()
_AS_LETTERS = bytes.maketrans(b"0u", b"aa")
_SIGNS_AS_SPACES = bytes.maketrans(b"!,'u", b"   a")


class Tokens(NamedTuple):
    """About as spaCy's English tokenizer counts them, for which datatrove's limits were set."""

    words: int
    numbers: int
    signs: int
    letters: int  # and digits

    @property
    def total(self) -> int:
        return self.words + self.numbers + self.signs


def count_words(text: str) -> int:
    """In a script without spaces each character is a word. Signs alone, as `##`, are none."""
    shape = _shape_of(text)
    characters = 0
    if b"u" in shape:
        spaced, runs = _UNSPACED.subn(" ", text.replace("。", " ").replace("、", " "))
        characters = len(text) - len(spaced) + runs
        shape = _shape_of(spaced)
    return characters + shape.translate(_AS_LETTERS, b"!.,'").count(b" a")


def count_tokens(text: str) -> Tokens:
    shape = _shape_of(text.replace("’", "'").replace("...", "…"))
    runs = shape.translate(_SIGNS_AS_SPACES, b".")
    inside_numbers = shape.count(b"0,0")
    inside_words = shape.count(b".a") + shape.count(b".0")
    clitics = shape.count(b"a'a")  # as in "it's", which is two words
    units = runs.count(b"0a")  # as in "21st", which is a word
    spaces = shape.count(b" ")
    letters = len(runs) - runs.count(b" ")
    return Tokens(
        words=runs.count(b" a") + units,
        numbers=runs.count(b" 0") - inside_numbers - units,
        signs=len(shape) - spaces - letters - inside_numbers - inside_words - clitics,
        letters=letters,
    )


def _shape_of(text: str) -> bytes:
    return b" " + text.encode(errors="replace").translate(_CLASSES, _CONTINUATION_BYTES)
