"""The records that a ledger holds until their file is written, in memory or on disk."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol

from msgspec.structs import asdict

from spotcrawl.services.corpus.files import packing, parquet
from spotcrawl.services.corpus.files.columns import URL_COLUMNS
from spotcrawl.services.corpus.files.packing import Marks, SeedFile
from spotcrawl.services.rules.urls.traps import logs_in
from spotcrawl.topics import codec
from spotcrawl.topics.outcomes import Verdict, verdict_of_outcome
from spotcrawl.topics.records import Document, Settled

FILE_BYTES = 64 << 20  # small enough to upload during a preemption
_RECORD_BYTES = 150  # what a held record takes in memory besides its value


@dataclass
class Companion:
    """A file that follows from one of the ledger's, so that any later owner can make it."""

    name: str
    make: Callable[[], BinaryIO]


@dataclass
class Contents:
    """What is known of one file of a ledger."""

    end: int
    marks: list[Marks] = field(default_factory=list)
    companion: Companion | None = None


class Batch(Protocol):
    @property
    def is_full(self) -> bool:
        """It holds enough for a file of about FILE_BYTES."""
        ...

    @property
    def memory(self) -> int:
        """About how many bytes of memory the held records take."""
        ...

    def add(self, offset: int, record: Any, body: bytes) -> None: ...

    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        """The next file of the ledger, for everything held, which stays held."""
        ...

    def read(self, name: str, file: BinaryIO) -> Contents:
        """Raises ValueError if the file is damaged."""
        ...

    def keep_from(self, offset: int) -> None: ...

    def close(self) -> None: ...


def verdict_on(record: Document | Settled, usual: Verdict | None) -> Verdict | None:
    """No page has moved to a login, whatever the kind of its redirect."""
    if record.target and logs_in(record.target):
        return record.verdict or Verdict.UNKNOWN
    return record.verdict or usual


class _InMemory:
    """Small records, held as bytes, which take less memory than objects."""

    def __init__(self) -> None:
        self._held: list[tuple[int, bytes]] = []
        self.memory = 0

    @property
    def is_full(self) -> bool:
        return self.memory >= FILE_BYTES

    def add(self, offset: int, record: Settled | None, body: bytes) -> None:
        value = codec.encode(record) if record else body
        self._held.append((offset, value))
        self.memory += len(value) + _RECORD_BYTES

    def keep_from(self, offset: int) -> None:
        self._held = [held for held in self._held if held[0] >= offset]
        self.memory = sum(len(value) + _RECORD_BYTES for _, value in self._held)

    def close(self) -> None:
        self._held = []
        self.memory = 0


class SeedBatch(_InMemory):
    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        values = [value for _, value in self._held]
        return packing.packed(SeedFile(packing.VERSION, end, values)), Contents(end)

    def read(self, name: str, file: BinaryIO) -> Contents:
        return Contents(packing.unpacked(file, SeedFile).end)


class UrlBatch(_InMemory):
    """A row for each time that a URL was settled."""

    def __init__(self, gone_after: float | None) -> None:
        super().__init__()
        self._gone_after = gone_after

    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        rows = (self._row(codec.settled(value)) for _, value in self._held)
        return parquet.write(URL_COLUMNS, rows, end), Contents(end)

    def read(self, name: str, file: BinaryIO) -> Contents:
        return Contents(parquet.end_of(file))

    def _row(self, settled: Settled) -> parquet.Row:
        row = {name: None if value == "" else value for name, value in asdict(settled).items()}
        row["fetched_at"] = parquet.moment(settled.at)
        row["verdict"] = verdict_on(settled, verdict_of_outcome(settled.outcome, settled.status))
        row["gone_after"] = self._gone_after
        return row


class Span(NamedTuple):
    at: int
    length: int


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: BinaryIO | None = None
        self._end = 0  # of the last whole record, since a full disk may have left part of another

    def append(self, data: bytes) -> Span:
        self._file = self._file or self.nameless_file()
        span = Span(self._end, len(data))
        written = 0
        while written < len(data):
            written += os.pwrite(self._file.fileno(), data[written:], span.at + written)
        self._end += len(data)
        return span

    def read(self, span: Span) -> bytes:
        assert self._file
        return os.pread(self._file.fileno(), span.length, span.at)

    def clear(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
        self._end = 0

    def nameless_file(self) -> BinaryIO:
        """Its space is freed however the process ends."""
        self._folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=self._folder)
