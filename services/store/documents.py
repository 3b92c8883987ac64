"""Files of documents, and of the pages that gave none.

A batch may have no document, and Hugging Face `datasets` fails on a file without rows. So the
ledger's own chain is in `ledger/`, and a batch is written in this order:
1. `documents/`, a chain of its own: the documents beyond its end, if there are any.
2. `ledger/`: the batch's marks and skipped rows.
3. `skipped/`, that file's companion.

After a crash between 1 and 2, the next owner reads the same records in the same order. So it
comes to the same verdicts, and finds that their documents have been written. If Kafka has lost
those records meanwhile, the marks are taken from the documents themselves.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec.structs import asdict

from spotcrawl.services.corpus.files import packing, parquet
from spotcrawl.services.corpus.files.chain import Chain
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS, SKIPPED_COLUMNS
from spotcrawl.services.corpus.files.packing import LedgerFile, Marks, packed, unpacked
from spotcrawl.services.corpus.outputs.base import Output, reading
from spotcrawl.services.rules.content.fingerprint import ID_BYTES
from spotcrawl.services.store import seen
from spotcrawl.services.store.batch import FILE_BYTES, Companion, Contents, Span, Spool, verdict_on
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.state.table import Table
from spotcrawl.topics import codec
from spotcrawl.topics.records import Document
from spotcrawl.topics.skips import verdict_of_skip

_RECORD_BYTES = 2000  # what a held record takes in memory, with its pending writes to the table
_ROWS_AT_ONCE = 8  # a text can have megabytes
_TEXT_BYTES = 3 * FILE_BYTES  # zstd packs text to about a third


class _Held(NamedTuple):
    offset: int
    span: Span  # of its Document
    novelty: seen.Novelty
    row_bytes: int  # of its skipped row, which is in memory while the file is written


class DocumentBatch:
    """The records that it holds wait on disk, and their marks in the table as pending writes."""

    def __init__(
        self, table: Table, output: Output, documents: Chain, spool: Path, gone_after: float | None
    ) -> None:
        self._gone_after = gone_after
        self._table = table
        self._output = output
        self._documents = documents
        self._documents_end: int | None = None
        self._spool = Spool(spool)
        self._held: list[_Held] = []
        self._judged: tuple[Document, seen.Novelty | None] | None = None
        self._size = 0
        self.memory = 0

    @property
    def is_full(self) -> bool:
        return self._size >= _TEXT_BYTES

    def judge(self, document: Document) -> seen.Novelty | None:
        """Keeps the answer, so that asking before `add` costs nothing."""
        if self._judged is None or self._judged[0] is not document:
            self._judged = document, seen.judge(self._table, document)
        return self._judged[1]

    def add(self, offset: int, record: Document, body: bytes = b"") -> None:
        novelty = self.judge(record)
        self._judged = None
        if novelty:
            span = self._spool.append(codec.encode(record))
            values = (record.url, record.detail, record.canonical_url, record.title, record.extra)
            row_bytes = sum(map(len, filter(None, values)))
            self._hold(_Held(offset, span, novelty, row_bytes))

    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        self._write_documents()
        marks = [held.novelty.marks for held in self._held]
        skipped = [
            _skipped(self._document(held), held.novelty, self._gone_after)
            for held in self._held
            if held.novelty.skipped
        ]
        ledger_file = LedgerFile(packing.VERSION, end, marks, skipped)
        return packed(ledger_file), _contents(name, ledger_file)

    def read(self, name: str, file: BinaryIO) -> Contents:
        return _contents(name, unpacked(file, LedgerFile))

    def keep_from(self, offset: int) -> None:
        """Judges the rest again, for the table has changed."""
        rest = [held for held in self._held if held.offset >= offset]
        self._forget()
        try:
            for held in rest:
                if novelty := seen.judge(self._table, self._document(held)):
                    self._hold(held._replace(novelty=novelty))
        except OSError as error:  # a retry would lack the rest, which a restart reads from Kafka
            raise UserError(f"Cannot read back what store holds: {error}") from error
        if not self._held:
            self._spool.clear()

    def close(self) -> None:
        self._forget()
        self._spool.clear()

    def _forget(self) -> None:
        self._held = []
        self._judged = None
        self._size = 0
        self.memory = 0

    def _hold(self, held: _Held) -> None:
        seen.remember(self._table, held.novelty.marks)
        self._held.append(held)
        self._size += held.span.length
        self.memory += _RECORD_BYTES + held.row_bytes

    def _document(self, held: _Held) -> Document:
        return codec.document(self._spool.read(held.span))

    def _write_documents(self) -> None:
        if self._documents_end is None:
            files = self._documents.files(self._output)
            self._documents_end = self._end_of(files[-1]) if files else 0
        documents = [held for held in self._held if not held.novelty.skipped]
        while unwritten := [held for held in documents if held.offset >= self._documents_end]:
            name = self._documents.name(self._documents_end)
            end = unwritten[-1].offset + 1
            rows = (_row(self._document(held), held.novelty) for held in unwritten)
            created = self._output.create(name, parquet.write(DOCUMENT_COLUMNS, rows, end))
            self._documents_end = end if created else self._end_of(name)

    def _end_of(self, name: str) -> int:
        with reading(self._output, name) as file:
            return parquet.end_of(file)


def marks_in(file: BinaryIO) -> Iterator[Marks]:
    """Of a file of `documents/`."""
    for row in parquet.rows_in(
        file, ["url", "text", "near_duplicate_of", "language"], _ROWS_AT_ONCE
    ):
        is_original = not row["near_duplicate_of"]
        yield seen.marks_of_stored(row["url"], row["text"], is_original, row["language"] or "")


def _contents(name: str, ledger_file: LedgerFile) -> Contents:
    skipped = Companion(packing.companion_of(name), ledger_file.companion)
    return Contents(ledger_file.end, ledger_file.marks, skipped if ledger_file.skipped else None)


def _row(document: Document, novelty: seen.Novelty) -> dict[str, object]:
    row = _fields_of(document)
    row["id"] = novelty.marks.id.hex()
    row["content_hash"] = novelty.content_hash.hex()
    row["near_duplicate_of"] = novelty.near_duplicate_of and novelty.near_duplicate_of.hex()
    return {name: row[name] for name in DOCUMENT_COLUMNS}


def _skipped(
    document: Document, novelty: seen.Novelty, gone_after: float | None
) -> dict[str, object]:
    row = _fields_of(document)
    row["reason"] = novelty.skipped
    row["detail"] = document.detail or None
    row["duplicate_of"] = novelty.content_hash[:ID_BYTES].hex() or None
    row["verdict"] = verdict_on(document, verdict_of_skip(novelty.skipped))
    row["gone_after"] = gone_after
    return {name: row[name] for name in SKIPPED_COLUMNS if row[name] is not None}


def _fields_of(document: Document) -> dict[str, object]:
    row = asdict(document)
    row["fetched_at"] = parquet.moment(document.fetched_at)
    if document.replayed_at is not None:
        row["replayed_at"] = parquet.moment(document.replayed_at)
    return row
