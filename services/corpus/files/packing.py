"""The files of `ledger/` and `lost/`: MessagePack, compressed by zstd."""

import io
from typing import Any, BinaryIO, TypeVar

import msgspec
import zstandard
from msgspec import Struct

from spotcrawl.services.corpus.files import parquet
from spotcrawl.services.corpus.files.columns import SKIPPED_COLUMNS
from spotcrawl.services.corpus.outputs.base import OtherFormatError, Output, reading

SUFFIX = ".msgpack.zst"

VERSION = 1
SEEDS = "ledger/seeds"
LOST = "lost"


class Marks(Struct, array_like=True, omit_defaults=True, gc=False):
    """What one record adds to store's seen-set, so that a rebuild reads no text."""

    record: bytes
    id: bytes = b""  # only if it gave a document
    url: bytes = b""
    sketch: bytes = b""  # only if that is an original
    label: str = ""  # for the counts: the document's language, or why there is no document


class LedgerFile(Struct):
    """One batch of `crawl.documents`."""

    v: int
    end: int
    marks: list[Marks]
    skipped: list[dict[str, Any]]  # the rows of its companion in `skipped/`

    def companion(self) -> BinaryIO:
        return parquet.write(SKIPPED_COLUMNS, self.skipped, self.end)


class SeedFile(Struct):
    """The seeds as they were given, so that `recover` has those that were never fetched."""

    v: int
    end: int
    values: list[bytes]  # of the records of `crawl.seeds`


class WriteOff(Struct):
    """Takes the place of a lost file in its chain."""

    v: int
    name: str
    end: int
    ids: list[bytes]  # of its texts, which store no longer counts as seen


T = TypeVar("T", LedgerFile, SeedFile, WriteOff)


def companion_of(name: str) -> str:
    return f"skipped/{name.partition('/')[2].removesuffix(SUFFIX)}.parquet"


def packed(content: Struct) -> BinaryIO:
    packer = zstandard.ZstdCompressor(write_checksum=True)
    return io.BytesIO(packer.compress(msgspec.msgpack.encode(content)))


def unpacked(file: BinaryIO, kind: type[T]) -> T:
    """Raises ValueError if the file is damaged."""
    try:
        content = msgspec.msgpack.decode(zstandard.decompress(file.read()), type=kind)
    except zstandard.ZstdError as error:
        raise ValueError(error) from None
    if content.v != VERSION:
        raise OtherFormatError(content.v)
    return content


def read(output: Output, name: str, kind: type[T]) -> T:
    with reading(output, name) as file:
        return unpacked(file, kind)
