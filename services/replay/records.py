"""The records of a WARC file (ISO 28500), and the damage between them.

warcio's iterator ends at the first damage, and hides a wrong gzip checksum. This one checks each
record to its end, and after damage looks for the next record or gzip member.
"""

import base64
import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from warcio.statusandheaders import StatusAndHeadersParser

from spotcrawl.services.replay.sources import BadPackageError, Position, Source, opened

_GZIP = b"\x1f\x8b\x08"
_GZIP_WINDOW = 31  # zlib's window bits for a gzip wrapper
_VERSION_LINE = re.compile(rb"WARC/\d\.\d+\r?\n\Z")
_CHUNK = 1 << 16
_MAX_HEADER_BYTES = 1 << 20
_START = Position()
_DIGESTS = ("sha1", "sha256", "md5")


class Record(NamedTuple):
    position: Position
    fields: dict[str, str]  # its header, with names in lower case
    block: bytes  # up to the limit
    is_over_limit: bool

    def field(self, name: str) -> str:
        """Without the angle brackets that IDs have, and that wget puts around URLs too."""
        return self.fields.get(name.lower(), "").removeprefix("<").removesuffix(">")


class Damage(NamedTuple):
    position: Position
    problem: str


class DamagedError(Exception):
    pass


def records_in(source: Source, limit: int, start: Position = _START) -> Iterator[Record | Damage]:
    """From `start` on. Of each block the first `limit` bytes are kept."""
    try:
        with opened(source) as file:
            for each in records_of(file, limit, start):
                start = each.position
                yield each
    except BadPackageError as error:
        yield Damage(start, f"its package cannot be read from here on ({error})")


def records_of(file: BinaryIO, limit: int, start: Position) -> Iterator[Record | Damage]:
    file.seek(0)
    head = file.read(_CHUNK)
    is_plain = head.lstrip().startswith(b"WARC/") or (b"\nWARC/" in head and _GZIP not in head)
    file.seek(start.offset)
    found = _records_in(file, limit, None) if is_plain else _records_in_members(file, limit)
    return (each for each in found if each.position >= start)


def _records_in_members(file: BinaryIO, limit: int) -> Iterator[Record | Damage]:
    offset = file.tell()
    unused = b""
    while unused := unused or file.read(_CHUNK):
        member = _Member(file, unused)
        number = 0
        try:
            for each in _records_in(io.BufferedReader(member, _CHUNK), limit, offset):
                number = each.position.number + 1
                yield each
        except _BadMemberError as error:
            yield Damage(Position(offset, number), str(error))
            file.seek(_next_member(file, offset + 1))
            unused = b""
        else:
            unused = member.unused()
        offset = file.tell() - len(unused)


def _records_in(stream: Any, limit: int, member: int | None) -> Iterator[Record | Damage]:
    """Of a plain file, or of the gzip member at an offset."""
    is_lost = False  # damage has been reported, and the next record is being looked for
    number = 0

    def position(line: bytes) -> Position:
        return Position(stream.tell() - len(line)) if member is None else Position(member, number)

    while line := stream.readline(_CHUNK):
        version = _VERSION_LINE.search(line)
        if not version:
            if line.strip() and not is_lost:
                is_lost = True
                yield Damage(position(line), "it is not a WARC record")
            continue
        at = position(version[0])
        number += 1
        try:
            record = _read_record(stream, limit, at)
        except DamagedError as error:
            is_lost = True
            yield Damage(at, str(error))
            if member is None:  # a wrong length may have swallowed the records after it
                stream.seek(at.offset + len(version[0]))
        else:
            is_lost = False
            yield record


def _read_record(stream: Any, limit: int, position: Position) -> Record:
    fields = _read_header(stream)
    if not re.fullmatch("[0-9]{1,18}", fields.get("content-length", "")):
        raise DamagedError("its header has no Content-Length")
    length = int(fields["content-length"])
    block = stream.read(min(length, limit))
    left = length - len(block)
    while left and (passed := stream.read(min(left, _CHUNK))):
        left -= len(passed)
    if left:
        raise DamagedError("it is cut short")
    # Reading on to the end of a gzip member also checks that member.
    ending = b""
    while stream.peek(1)[:1] in (b"\r", b"\n"):
        ending = stream.read(1)
    if not ending and stream.peek(1):
        raise DamagedError("its Content-Length is wrong")
    record = Record(position, fields, block, length > limit)
    if not _matches_digest(record):
        raise DamagedError("it does not match its WARC-Block-Digest")
    return record


def _read_header(stream: Any) -> dict[str, str]:
    header = bytearray(b"WARC\r\n")
    while (line := stream.readline(_CHUNK)).strip():
        header += line
        if len(header) > _MAX_HEADER_BYTES or _VERSION_LINE.search(line):
            raise DamagedError("its header has no end")
    if not line:
        raise DamagedError("it is cut short")
    parsed = StatusAndHeadersParser([], verify=False).parse(io.BytesIO(header))
    return {name.lower(): value for name, value in parsed.headers}


def _matches_digest(record: Record) -> bool:
    """Only a whole response is checked: wget gives a revisit the digest of a block that it cut."""
    name, _, written = record.field("WARC-Block-Digest").partition(":")
    name = name.lower().replace("-", "")
    if name not in _DIGESTS or record.is_over_limit or record.field("WARC-Type") != "response":
        return True
    digest = hashlib.new(name, record.block, usedforsecurity=False).digest()
    encoders = (base64.b32encode, base64.b16encode, base64.b64encode, base64.urlsafe_b64encode)
    spellings = [encode(digest).decode().rstrip("=").lower() for encode in encoders]
    return written.rstrip("=").lower() in spellings


class _BadMemberError(Exception):
    pass


class _Member(io.RawIOBase):
    """One gzip member, unpacked. `start` is what has already been read of it from the file."""

    def __init__(self, file: BinaryIO, start: bytes) -> None:
        self._file = file
        self._start = start
        self._unpacker = zlib.decompressobj(_GZIP_WINDOW)
        self._is_gzip = _GZIP.startswith(start[: len(_GZIP)])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._is_gzip:
            raise _BadMemberError("it is not a WARC record")
        while not self._unpacker.eof:
            packed = self._start or self._unpacker.unconsumed_tail or self._file.read(_CHUNK)
            self._start = b""
            try:
                data = self._unpacker.decompress(packed, len(buffer))
            except zlib.error:
                raise _BadMemberError("its gzip data is corrupt") from None
            if data:
                buffer[: len(data)] = data
                return len(data)
            if not packed and not self._unpacker.eof:
                raise _BadMemberError("it is cut short")
        return 0

    def unused(self) -> bytes:
        """What was read from the file beyond the member's end."""
        return self._unpacker.unused_data


def _next_member(file: BinaryIO, offset: int) -> int:
    """The offset of the next gzip member that begins with a record, or else of the file's end."""
    while True:
        file.seek(offset)
        data = file.read(2 * _CHUNK)  # the second half is there for a member that starts late
        for found in re.finditer(re.escape(_GZIP), data[: _CHUNK + len(_GZIP)]):
            if _begins_a_record(data[found.start() :]):
                return offset + found.start()
        if len(data) <= _CHUNK:
            return offset + len(data)
        offset += _CHUNK


def _begins_a_record(member: bytes) -> bool:
    try:
        return zlib.decompressobj(_GZIP_WINDOW).decompress(member, len(b"WARC/")) == b"WARC/"
    except zlib.error:
        return False
