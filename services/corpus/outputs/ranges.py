"""A file that is fetched in parts, as they are read."""

import io
import os
from collections.abc import Callable
from typing import Any, BinaryIO

_READ_AHEAD = 256 << 10


def ranged_file(read: Callable[[int, int], bytes], size: int) -> BinaryIO:
    """`read` gives the bytes from a start to an end."""
    return io.BufferedReader(_Ranges(read, size), _READ_AHEAD)


class _Ranges(io.RawIOBase):
    """Parquet is read from its end backwards, so the tail is fetched as one piece and kept.

    A small file is all tail, and costs one request.
    """

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read = read
        self._size = size
        self._at = 0
        self._tail_start = max(0, size - _READ_AHEAD)
        self._tail = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readall(self) -> bytes:
        return self._up_to(self._size)

    def readinto(self, buffer: Any) -> int:
        data = self._up_to(min(self._size, self._at + len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def _up_to(self, end: int) -> bytes:
        if end <= self._at:
            return b""
        if self._at < self._tail_start:
            data = self._read(self._at, end)
        else:
            self._tail = self._tail or self._read(self._tail_start, self._size)
            data = self._tail[self._at - self._tail_start : end - self._tail_start]
        self._at += len(data)
        return data
