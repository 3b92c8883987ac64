"""Files of raw pages, each with a CDXJ index beside it. Held pages wait on disk."""

import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from spotcrawl import __version__
from spotcrawl.services.corpus.outputs.base import OtherFormatError
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.store import warc_records
from spotcrawl.services.store.batch import FILE_BYTES, Companion, Contents, Span, Spool
from spotcrawl.topics.records import Page

VERSION = "1"
SUFFIX = ".warc.gz"
_VERSION_FIELD = "spotcrawl-format"
_END_FIELD = "spotcrawl-end-offset"
_RECORD_BYTES = 1000  # what a held page takes in memory besides its URL
_COPIES_OF_A_URL = 5  # one in its header, and two in its line of the index, which is copied


class _Spooled(NamedTuple):
    offset: int
    span: Span
    header: dict[str, str]
    status: int


class WarcBatch:
    def __init__(self, spool: Path) -> None:
        self._spool = Spool(spool)
        self._held: list[_Spooled] = []
        self._size = 0
        self.memory = 0

    @property
    def is_full(self) -> bool:
        return self._size >= FILE_BYTES

    def add(self, offset: int, record: Page, body: bytes) -> None:
        consent = consent_of(record, body)
        if consent.opt_out or not consent.archive:
            return
        member, header = warc_records.response(record, record.received(body))
        self._held.append(_Spooled(offset, self._spool.append(member), header, record.status))
        self._size += len(member)
        self.memory += _memory_of(header)

    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        filename = PurePosixPath(name).name
        fields = {
            "software": f"spotcrawl/{__version__}",
            "format": "WARC File Format 1.1",
            _VERSION_FIELD: VERSION,
            _END_FIELD: str(end),
        }
        lines = []
        with ExitStack() as on_failure:
            file = on_failure.enter_context(self._spool.nameless_file())
            file.write(warc_records.warcinfo(filename, fields))
            for _, span, header, status in self._held:
                at = file.tell()
                lines.append(warc_records.index_line(header, status, filename, at, span.length))
                file.write(self._spool.read(span))
            file.flush()
            on_failure.pop_all()
        return file, Contents(end, companion=_index(name, lines))

    def read(self, name: str, file: BinaryIO) -> Contents:
        with _records(file) as records:
            info = next(records).content_stream().read().decode()
        fields = dict(line.split(": ", 1) for line in info.splitlines())
        if fields.get(_VERSION_FIELD) != VERSION:
            raise OtherFormatError(fields.get(_VERSION_FIELD))
        end = int(fields[_END_FIELD])
        return Contents(end, companion=_index(name, _index_lines(name, file)))

    def keep_from(self, offset: int) -> None:
        self._held = [held for held in self._held if held.offset >= offset]
        self._size = sum(held.span.length for held in self._held)
        self.memory = sum(_memory_of(held.header) for held in self._held)
        if not self._held:
            self.close()

    def close(self) -> None:
        self._spool.clear()
        self._held = []
        self._size = 0
        self.memory = 0


def _memory_of(header: dict[str, str]) -> int:
    return _RECORD_BYTES + _COPIES_OF_A_URL * len(header["WARC-Target-URI"])


def index_of(name: str) -> str:
    return name.removesuffix(SUFFIX) + ".cdxj"


def _index(name: str, lines: Iterable[bytes]) -> Companion:
    return Companion(index_of(name), lambda: io.BytesIO(b"".join(sorted(lines))))


def _index_lines(name: str, file: BinaryIO) -> Iterator[bytes]:
    filename = PurePosixPath(name).name
    with _records(file) as records:
        for record in records:
            if record.rec_type == "response":
                header = dict(record.rec_headers.headers)
                status = int(record.http_headers.get_statuscode())
                span = records.get_record_offset(), records.get_record_length()
                yield warc_records.index_line(header, status, filename, *span)


@contextmanager
def _records(file: BinaryIO) -> Iterator[Any]:
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    file.seek(0)
    try:
        yield WARCIterator(file)
    except (ArchiveLoadFailed, StopIteration, zlib.error) as error:
        raise ValueError("it is not a WARC file") from error
