"""The lines of a seed file, however it was compressed and encoded."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from xopen import xopen

from spotcrawl.services.rules.content.charsets import ascii_compatible, codec_of
from spotcrawl.services.rules.content.media import is_binary
from spotcrawl.streams.errors import UserError

MAX_LINE_LENGTH = 64 * 1024

_SAMPLE_BYTES = 64 * 1024  # the start of the file, which decides its encoding
_ZIP_SIGNATURE = b"PK\x03\x04"  # spreadsheets are zip archives too
_MIN_BINARY_BYTES = 100  # in fewer, a stray control character would look like binary data


class Line(NamedTuple):
    number: int
    text: str


def name_of(source: str) -> str:
    return "standard input" if source == "-" else source


def lines_of(source: str) -> Iterator[Line]:
    """Lines without their ends. An overlong one is cut to one character over MAX_LINE_LENGTH."""
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer
            if source != "-":
                # Opened without its name, since xopen would trust a ".gz" over the content.
                file = stack.enter_context(open(os.open(source, os.O_RDONLY), "rb"))
            # A second buffer makes peek() wait for enough bytes, however a pipe delivers them.
            unpacked: Any = xopen(io.BufferedReader(file), "rb", threads=0)
            stream = io.BufferedReader(unpacked, _SAMPLE_BYTES)
            yield from _split(_as_text(stream))
    except Exception as error:  # each decompressor has error types of its own
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise UserError(f"Cannot read seeds from {name_of(source)}: {reason}.") from error


def _as_text(stream: io.BufferedReader) -> io.TextIOWrapper:
    start = stream.peek()
    is_packed = is_binary(ascii_compatible(start, "").ljust(_MIN_BINARY_BYTES))
    if is_packed or start.startswith(_ZIP_SIGNATURE):
        raise ValueError("it is not a text file. Unpack it, or save it as CSV in UTF-8")
    return io.TextIOWrapper(stream, codec_of(start, "text/plain"), "replace")


def _split(file: io.TextIOWrapper) -> Iterator[Line]:
    number = 0
    most = MAX_LINE_LENGTH + 1  # with its end
    while text := file.readline(most):
        number += 1
        rest = text
        while len(rest) == most and not rest.endswith("\n"):
            rest = file.readline(most)
        # Files that were joined have byte-order marks in the middle.
        yield Line(number, text.removesuffix("\n").replace("\ufeff", ""))
