"""Rows to a Parquet file, and the footer that makes the file a link in a chain.

pyarrow is imported at first use: it costs 0.4 s and 50 MiB.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import BinaryIO

import msgspec

from spotcrawl.services.store.columns import Columns, ColumnType

VERSION = 1
_FOOTER_KEY = "spotcrawl"
_GROUP_BYTES = 8 << 20
_VALUE_BYTES = 50  # what a value takes in memory besides its characters

Row = Mapping[str, object]


class _Footer(msgspec.Struct):
    v: int
    end: int  # the offset that the next file starts at


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def write(columns: Columns, rows: Iterable[Row], end: int) -> BinaryIO:
    file = io.BytesIO()
    write_to(file, columns, rows, end)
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
            footer = msgspec.json.encode(_Footer(VERSION, end))
            writer.add_key_value_metadata({_FOOTER_KEY: footer})


def end_of(file: BinaryIO) -> int:
    """Raises ValueError if this is not one of our files, or is of a later version."""
    from pyarrow import parquet

    metadata = parquet.ParquetFile(file).metadata.metadata or {}
    footer = msgspec.json.decode(metadata.get(_FOOTER_KEY.encode(), b"{}"), type=_Footer)
    if footer.v != VERSION:
        raise ValueError(f"its format is version {footer.v}, and this program knows {VERSION}")
    return footer.end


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
