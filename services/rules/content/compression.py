"""Undoes content encodings as servers really apply them, never inflating far beyond a limit."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import brotli
import zstandard
from isal import isal_zlib

from spotcrawl.services.rules.content.media import is_binary

MAX_LAYERS = 4
MAX_MEMBERS = 256  # gzip members or zstd frames in a row

_GZIP = b"\x1f\x8b\x08"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_STEP = 256  # its decoder has no output limit, and this much inflates to 8 MiB at most
_BROTLI_STEP = 4096
_INNER_BYTES = 256 * 1024  # an inner layer may need a whole block before it gives anything


class Ending(Enum):
    WHOLE = "whole"
    CUT = "cut short"
    CORRUPT = "corrupt"
    TOO_LARGE = "too large"


class Unpacked(NamedTuple):
    body: bytes  # as much as could be decoded, up to the limit
    ending: Ending


def unpack(data: bytes, content_encoding: str, limit: int, unlabelled: bool = True) -> Unpacked:
    """With `unlabelled`, layers of gzip that the header does not mention come off too."""
    names = (name.strip() for name in content_encoding.lower().split(","))
    decoders = [_DECODERS[name] for name in names if name in _DECODERS]  # not "none" or "utf-8"
    ending = Ending.WHOLE
    for _ in range(MAX_LAYERS):
        if not decoders and not (unlabelled and data.startswith(_GZIP)):
            break
        decoder = decoders.pop() if decoders else _gzip
        layer = decoder(data, max(limit, _INNER_BYTES))
        if layer.ending is not Ending.WHOLE and data.lstrip()[:1] == b"<" and not is_binary(data):
            continue  # labelled, but never packed
        data = layer.body
        ending = layer.ending if ending is Ending.WHOLE else ending
    if len(data) > limit:
        return Unpacked(data[:limit], Ending.TOO_LARGE)
    return Unpacked(data, Ending.CORRUPT if decoders else ending)


def _inflate(data: bytes, limit: int) -> tuple[Unpacked, bytes]:
    """A bare deflate stream, and what follows it. Like browsers, this asks for no checksum."""
    decoder = isal_zlib.decompressobj(-15)
    try:
        body = decoder.decompress(data, limit + 1)
    except isal_zlib.IsalError:  # type: ignore[misc]
        return Unpacked(b"", Ending.CORRUPT), b""
    if len(body) > limit:
        return Unpacked(body, Ending.TOO_LARGE), b""
    return Unpacked(body, Ending.WHOLE if decoder.eof else Ending.CUT), decoder.unused_data


def _has_zlib_header(data: bytes) -> bool:
    return len(data) > 1 and data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0


def _deflate(data: bytes, limit: int) -> Unpacked:
    if not data or data.startswith(_GZIP):
        return _gzip(data, limit)
    return _inflate(data[2:] if _has_zlib_header(data) else data, limit)[0]


def _gzip(data: bytes, limit: int) -> Unpacked:
    if not data.startswith(_GZIP):
        if _has_zlib_header(data):
            return _deflate(data, limit)
        return _unmarked(data, _GZIP)
    members: list[bytes] = []
    while len(members) < MAX_MEMBERS:
        (body, ending), rest = _inflate(data[_gzip_header_length(data) :], limit)
        members.append(body)
        limit = limit - len(body)
        data = rest[8:]
        if ending is not Ending.WHOLE or not data.startswith(_GZIP):
            return Unpacked(b"".join(members), ending)
    return Unpacked(b"".join(members), Ending.TOO_LARGE)


def _gzip_header_length(data: bytes) -> int:
    """RFC 1952, 2.3. The library's reader cannot tell a lost checksum from lost text."""
    flags = int.from_bytes(data[3:4])
    length = 10
    if flags & 4:
        length += 2 + int.from_bytes(data[10:12], "little")
    for text_field in (8, 16):
        if flags & text_field:
            length = data.find(0, length) + 1 or len(data)
    return length + (flags & 2)


def _unmarked(data: bytes, mark: bytes) -> Unpacked:
    """Data that lacks its format's first bytes was never packed, or ends within them."""
    cut = data and mark.startswith(data)
    if cut:
        return Unpacked(b"", Ending.CUT)
    return Unpacked(data, Ending.WHOLE)


def _zstd(data: bytes, limit: int) -> Unpacked:
    if not data.startswith(_ZSTD):
        return _unmarked(data, _ZSTD)
    body = bytearray()
    position = 0
    context = zstandard.ZstdDecompressor()
    for _ in range(MAX_MEMBERS):
        decoder = context.decompressobj()
        while not decoder.eof:
            step = data[position : position + _ZSTD_STEP]
            if not step:
                return Unpacked(bytes(body), Ending.CUT)
            try:
                body += decoder.decompress(step)
            except zstandard.ZstdError:
                return Unpacked(bytes(body), Ending.CORRUPT)
            if len(body) > limit:
                return Unpacked(bytes(body), Ending.TOO_LARGE)
            position += len(step) - len(decoder.unused_data)
        if not data.startswith(_ZSTD, position):
            return Unpacked(bytes(body), Ending.WHOLE)
    return Unpacked(bytes(body), Ending.TOO_LARGE)


def _brotli(data: bytes, limit: int, bytewise_from: int | None = None) -> Unpacked:
    decoder = brotli.Decompressor()
    body = bytearray()
    position = 0
    while position < len(data) and not decoder.is_finished():
        size = _BROTLI_STEP if bytewise_from is None or position < bytewise_from else 1
        step = data[position : position + size]
        try:
            while len(body) <= limit and (part := decoder.process(step, output_buffer_limit=limit)):
                body += part
                step = b""
                if decoder.is_finished():
                    break
        except brotli.error:
            # Junk after the stream is an error too, unless the decoder is stopped just before it.
            if bytewise_from is None:
                return _brotli(data, limit, position)
            return Unpacked(bytes(body), Ending.CORRUPT)
        if len(body) > limit:
            return Unpacked(bytes(body), Ending.TOO_LARGE)
        position += size
    return Unpacked(bytes(body), Ending.WHOLE if decoder.is_finished() or not data else Ending.CUT)


_DECODERS: dict[str, Callable[[bytes, int], Unpacked]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
