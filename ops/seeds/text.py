"""The lines of a seed file, however it was compressed and encoded."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from xopen import xopen

from spotcrawl.services.web.charsets import codec_of
from spotcrawl.services.web.media import is_binary
from spotcrawl.streams.errors import UserError

MAX_LINE_LENGTH = 64 * 1024

_SAMPLE_BYTES = 64 * 1024  # the start of the file, which decides its encoding
_MIN_BINARY_BYTES = 100  # in fewer, a stray control character would look like binary data
_ZIP_SIGNATURE = b"PK\x03\x04"  # spreadsheets are zip archives too
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]").search  # what "surrogateescape" makes of other bytes


class Line(NamedTuple):
    number: int
    text: str
    guessed_codec: str = ""  # if it is not UTF-8, and lies beyond what decided the encoding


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
            yield from _decoded_lines(stream)
    except Exception as error:  # each decompressor has error types of its own
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise UserError(f"Cannot read seeds from {name_of(source)}: {reason}.") from error


def _decoded_lines(stream: io.BufferedReader) -> Iterator[Line]:
    start = stream.peek()
    codec = _unicode_codec(start)
    if codec != "utf-8":
        yield from _split(io.TextIOWrapper(stream, codec, "replace"))
        return
    if start.startswith(_ZIP_SIGNATURE) or (len(start) > _MIN_BINARY_BYTES and is_binary(start)):
        raise ValueError("it is not a text file. Unpack it, or save it as CSV, and try again")

    legacy_codec = codec_of(start, "text/plain")
    if legacy_codec.startswith("utf"):
        legacy_codec = "cp1252"
    last_sampled_line = len(start.splitlines())
    # Lists get pasted together, so each line may be UTF-8 or not.
    for line in _split(io.TextIOWrapper(stream, "utf-8", "surrogateescape")):
        if _NOT_UTF8(line.text):
            raw = line.text.encode(errors="surrogateescape")
            line = Line(line.number, raw.decode(legacy_codec, "replace"))
            if line.number > last_sampled_line:
                line = line._replace(guessed_codec=legacy_codec)
        yield line


def _unicode_codec(start: bytes) -> str:
    """Tells UTF-16 and UTF-32 from the encodings that extend ASCII, which all give UTF-8."""
    marked = json.detect_encoding(start)
    if marked in ("utf-16", "utf-32"):  # these two names mean that it found a byte-order mark
        return marked
    # Without a mark, UTF-16 shows in the zero byte beside each ASCII character.
    for codec, high_bytes in (("utf-16-be", start[::2]), ("utf-16-le", start[1::2])):
        if high_bytes.count(0) > len(start) / 4:
            return codec
    return "utf-8"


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
