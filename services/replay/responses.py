"""The HTTP response in a WARC record, as crawlers really write it."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader
from warcio.statusandheaders import StatusAndHeadersParser

from spotcrawl.services.replay.records import DamagedError, Record, records_in
from spotcrawl.services.replay.sources import Position, Source
from spotcrawl.services.rules.content.compression import Ending, Unpacked, unpack
from spotcrawl.services.rules.content.media import is_binary
from spotcrawl.services.rules.responses.status import read_status
from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Result

# Fetch takes 256 KiB of names and values. Store adds separators, and UTF-8 can double their size.
MAX_HEAD_BYTES = 1 << 20

_KINDS = ("response", "revisit", "resource")
_LATEST_TIME = 1e10  # that a record can carry
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})\b")
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n|\Z")
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]{1,8} *(?:;[^\r\n]*)?\r\n")


@dataclass
class Response:
    record: Record
    url: str  # normalised
    at: float
    status: int
    headers: list[tuple[str, str]]
    payload: bytes  # as it came over the wire, unless the crawler has decoded it

    @property
    def is_revisit(self) -> bool:
        return self.record.field("WARC-Type") == "revisit"

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def header(self, name: str) -> str:
        return ", ".join(value for key, value in self.headers if key.lower() == name)

    def result(self) -> Result:
        """As fetch would have it before it reads the body."""
        result = Result(self.url, 0, Outcome.FAILED, self.at)
        read_status(result, self.status, self.header, self.at)
        return result

    def body(self, limit: int) -> Unpacked:
        """Without its transfer and content encodings."""
        if self.record.is_over_limit or self.record.field("WARC-Truncated") == "length":
            return Unpacked(b"", Ending.TOO_LARGE)
        if self.record.field("WARC-Truncated") or self.record.field("WARC-Segment-Number"):
            return Unpacked(b"", Ending.CUT)
        payload = self.payload
        transfer = self.header("transfer-encoding").lower()
        encoding = self.header("content-encoding")
        length = self.header("content-length")
        # Browsers hand a crawler the decoded body, under the headers of the encoded one.
        if "chunked" in transfer and _CHUNK_SIZE.match(payload):
            try:
                payload = ChunkedDataReader(io.BytesIO(payload), raise_exceptions=True).read()
            except ChunkedDataException:
                return Unpacked(b"", Ending.CUT)
        elif not (transfer or encoding) and _is_more_than(length, len(payload)):
            return Unpacked(b"", Ending.CUT)
        unpacked = unpack(payload, f"{encoding},{transfer}", limit)
        if unpacked.ending in (Ending.CUT, Ending.CORRUPT) and _is_decoded(payload):
            return unpack(payload, "", limit)
        return unpacked


def responses_in(source: Source, limit: int, start: Position) -> Iterator[Response]:
    """It passes over damage."""
    for record in records_in(source, limit, start):
        with suppress(DamagedError):
            if isinstance(record, Record) and (response := response_in(record)):
                yield response


def response_in(record: Record) -> Response | None:
    """None for requests, metadata, screenshots and the like. Raises DamagedError."""
    kind = record.field("WARC-Type")
    if kind not in _KINDS:
        return None
    url = normalise(record.field("WARC-Target-URI"))
    if url is None:
        return None
    at = _time_of(record)
    if kind == "resource":
        return Response(
            record, url, at, 200, [("Content-Type", record.field("Content-Type"))], record.block
        )
    if kind == "revisit" and not record.block.strip():
        status = 304 if record.field("WARC-Profile").endswith("server-not-modified") else 200
        return Response(record, url, at, status, [], b"")
    status = 100
    payload = record.block
    while status < 200:  # the final response can follow interim ones
        status, headers, payload = _split(payload)
    return Response(record, url, at, status, headers, payload)


def _split(message: bytes) -> tuple[int, list[tuple[str, str]], bytes]:
    status = _STATUS_LINE.match(message)
    end = _END_OF_HEAD.search(message)
    if not status or not end or end.start() > MAX_HEAD_BYTES:
        raise DamagedError("it holds no HTTP response")
    head = StatusAndHeadersParser([], verify=False).parse(io.BytesIO(message[: end.end()]))
    return int(status[1]), head.headers, message[end.end() :]


def _time_of(record: Record) -> float:
    try:
        moment = datetime.fromisoformat(record.field("WARC-Date"))
    except ValueError:
        raise DamagedError("its WARC-Date is not a date") from None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not 0 <= seconds <= _LATEST_TIME:
        raise DamagedError("its WARC-Date is out of range")
    return seconds


def _is_more_than(content_length: str, length: int) -> bool:
    return bool(re.fullmatch("[0-9]{1,18}", content_length)) and int(content_length) > length


def _is_decoded(payload: bytes) -> bool:
    return payload.startswith(b"%PDF-") or not is_binary(payload)
