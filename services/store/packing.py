"""The format of the files of `ledger/`: MessagePack, compressed by zstd."""

import io
from typing import BinaryIO, TypeVar

import msgspec
import zstandard

SUFFIX = ".msgpack.zst"

T = TypeVar("T")


def packed(content: msgspec.Struct) -> BinaryIO:
    packer = zstandard.ZstdCompressor(write_checksum=True)
    return io.BytesIO(packer.compress(msgspec.msgpack.encode(content)))


def unpacked(file: BinaryIO, kind: type[T]) -> T:
    """Raises ValueError if the file is damaged."""
    try:
        return msgspec.msgpack.decode(zstandard.decompress(file.read()), type=kind)
    except zstandard.ZstdError as error:
        raise ValueError(error) from None
