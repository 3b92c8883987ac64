"""Writes rows in the form that a file's name says."""

import csv
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal, NamedTuple

import msgspec
import zstandard
from isal import igzip

from spotcrawl.services.corpus.files import parquet
from spotcrawl.services.corpus.files.columns import Columns, ColumnType
from spotcrawl.services.corpus.tables import Row
from spotcrawl.streams.errors import UsageError, UserError
from spotcrawl.streams.process.files import scratch_folder
from spotcrawl.streams.terminal import csv_cell, printable_json

# Any other name gets JSON Lines. These would promise something else.
_OTHER_FORMS = frozenset(
    ".7z .arrow .avro .br .bz2 .db .duckdb .feather .html .lz4 .orc .sqlite .tar .tgz .tsv .warc "
    ".xls .xlsx .xml .xz .zip".split()
)
_PACKINGS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}


class Form(NamedTuple):
    rows: Literal["json", "csv", "parquet", "folder"]
    packing: str = ""


def form_of(file: str) -> Form:
    if "://" in file:
        raise UserError(f'export writes a local file, not {file}. Give "-" to pipe it elsewhere.')
    if file != "-" and (file.endswith("/") or os.path.isdir(file)):
        return Form("folder")
    stem, suffix = os.path.splitext(file.lower())
    packing = _PACKINGS.get(suffix, "")
    if packing:
        suffix = os.path.splitext(stem)[1]
    if suffix in _OTHER_FORMS or (suffix == ".parquet" and packing):
        raise UsageError(
            f"export cannot write what the name {file} says. End it in .jsonl or .csv, "
            "with .gz or .zst if wanted; in .parquet; or in / for a folder."
        )
    if suffix == ".parquet":
        return Form("parquet")
    return Form("csv" if suffix == ".csv" else "json", packing)


def write_file(file: str, form: Form, columns: Columns, rows: Iterable[Row]) -> None:
    if file == "-":
        write_json(sys.stdout.buffer, rows)
        sys.stdout.buffer.flush()
        return
    with _whole_or_not_at_all(Path(file)) as plain, _packed(plain, form.packing) as out:
        if form.rows == "parquet":
            write_parquet(out, columns, rows)
        elif form.rows == "csv":
            _write_csv(out, columns, rows)
        else:
            write_json(out, rows)


def write_parquet(out: BinaryIO, columns: Columns, rows: Iterable[Row]) -> None:
    times = [name for name, kind in columns.items() if kind is ColumnType.TIME]

    def with_datetimes(row: Row) -> Row:
        return row | {name: datetime.fromisoformat(row[name]) for name in times if row[name]}

    parquet.write_to(out, columns, map(with_datetimes, rows))


def write_json(out: IO[bytes], rows: Iterable[Row]) -> int:
    """Returns the number of lines."""
    count = 0
    for row in rows:
        out.write(_json(row).encode() + b"\n")
        count += 1
    return count


def _json(value: object) -> str:
    return printable_json(msgspec.json.encode(value).decode())


def _write_csv(out: BinaryIO, columns: Columns, rows: Iterable[Row]) -> None:
    text = io.TextIOWrapper(out, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[name]) for name in columns] for row in rows)
    text.detach()


def _cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return csv_cell(value)
    return _json(value)


def _packed(out: BinaryIO, packing: str) -> Any:
    if packing == "gzip":
        return igzip.IGzipFile("", "wb", fileobj=out)  # type: ignore[no-untyped-call]
    if packing == "zstd":
        return zstandard.ZstdCompressor(write_checksum=True).stream_writer(out, closefd=False)
    return nullcontext(out)


@contextmanager
def _whole_or_not_at_all(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as out:
            yield out
        return
    path = path.resolve()
    with scratch_folder(path.parent, f".{path.name}.draft-") as folder:
        draft = folder / path.name
        with draft.open("wb") as out:
            if path.exists():
                shutil.copymode(path, draft)
            yield out
        draft.replace(path)
