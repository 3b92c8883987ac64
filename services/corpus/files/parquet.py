"""Rows to a Parquet file, and the footer that makes the file a link in a chain.

pyarrow is imported at first use: it costs 0.4 s and 50 MiB.
"""

import io
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, BinaryIO

import msgspec
from xxhash import xxh3_128, xxh3_128_hexdigest

from spotcrawl.services.corpus.files.columns import Columns, ColumnType
from spotcrawl.services.corpus.outputs.base import OtherFormatError

VERSION = 1
_FOOTER_KEY = "spotcrawl"
_NO_CHECKSUM = "0" * 32
_GROUP_BYTES = 8 << 20
_ROWS_AT_ONCE = 256
_VALUE_BYTES = 50  # what a value takes in memory besides its characters

Row = Mapping[str, object]


class _Footer(msgspec.Struct):
    v: int
    end: int  # the offset that the next file starts at
    checksum: str = ""  # of the whole file, with zeros in place of these digits


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def write(columns: Columns, rows: Iterable[Row], end: int) -> BinaryIO:
    file = io.BytesIO()
    write_to(file, columns, rows, end)
    at = file.getvalue().rindex(_NO_CHECKSUM.encode())
    checksum = xxh3_128_hexdigest(file.getvalue())
    file.seek(at)
    file.write(checksum.encode())
    return file


def write_to(file: BinaryIO, columns: Columns, rows: Iterable[Row], end: int | None = None) -> None:
    """Without `end`, the file is of no chain."""
    import pyarrow as pa
    from pyarrow import parquet

    types = {
        ColumnType.TEXT: pa.string(),
        ColumnType.TEXTS: pa.list_(pa.string()),
        ColumnType.INTEGER: pa.int32(),
        ColumnType.REAL: pa.float64(),
        ColumnType.TIME: pa.timestamp("us", "UTC"),
    }
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
    plain = [name for name in columns if name != "text"]  # texts are long, and all differ
    with parquet.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=plain,
        write_statistics=plain,
        write_page_checksum=True,
    ) as writer:
        for group in _row_groups(rows):
            writer.write_table(pa.Table.from_pylist(group, schema))
        if end is not None:
            footer = msgspec.json.encode(_Footer(VERSION, end, _NO_CHECKSUM))
            writer.add_key_value_metadata({_FOOTER_KEY: footer})


def end_of(file: BinaryIO) -> int:
    return end_and_rows(file)[0]


def end_and_rows(file: BinaryIO) -> tuple[int, int]:
    """Raises ValueError if this is not one of our files."""
    with _opened(file) as opened:
        footer = _footer_of(opened)
        if footer is None:
            raise ValueError("its footer does not say where it ends")
        if footer.v != VERSION:
            raise OtherFormatError(footer.v)
        return footer.end, opened.metadata.num_rows


def verify(file: BinaryIO) -> None:
    """Raises ValueError if it has changed. Parquet's own checksums cover only the pages."""
    with _opened(file) as opened:
        footer = _footer_of(opened)
        if not footer or not footer.checksum:
            deque(opened.iter_batches(_ROWS_AT_ONCE, use_threads=False), maxlen=0)
            return
    file.seek(0)
    data = file.read()
    at = data.rindex(footer.checksum.encode())
    checksum = xxh3_128(memoryview(data)[:at])
    checksum.update(_NO_CHECKSUM.encode() + data[at + len(_NO_CHECKSUM) :])
    if checksum.hexdigest() != footer.checksum:
        raise ValueError("it does not match its checksum")


def rows_in(
    file: BinaryIO, columns: list[str], at_once: int = _ROWS_AT_ONCE
) -> Iterator[dict[str, Any]]:
    with _opened(file) as opened:
        for batch in opened.iter_batches(at_once, columns=columns, use_threads=False):
            yield from batch.to_pylist()


@contextmanager
def _opened(file: BinaryIO) -> Iterator[Any]:
    from pyarrow import ArrowException, parquet

    try:
        yield parquet.ParquetFile(file, page_checksum_verification=True)
    except ArrowException as error:
        raise ValueError(error) from None


def _footer_of(opened: Any) -> _Footer | None:
    written = (opened.metadata.metadata or {}).get(_FOOTER_KEY.encode())
    return msgspec.json.decode(written, type=_Footer) if written else None


def _row_groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += _VALUE_BYTES * len(row)
        size += sum(len(value) for value in row.values() if isinstance(value, str))
        if size >= _GROUP_BYTES:
            yield group
            group = []
            size = 0
    if group:
        yield group
