"""Files of the seeds as they were given, so that `recover` has those that were never fetched."""

from typing import BinaryIO, Literal

import msgspec

from spotcrawl.services.store.batch import FILE_BYTES, Contents
from spotcrawl.services.store.packing import packed, unpacked

FOLDER = "ledger/seeds"
SECONDS_TO_HOLD = 5.0  # nothing else in the output leads to a seed
_RECORD_BYTES = 150  # what a held seed takes in memory besides its value


class _SeedFile(msgspec.Struct):
    v: Literal[1]
    end: int
    values: list[bytes]  # of the records of `crawl.seeds`


class SeedBatch:
    def __init__(self) -> None:
        self._held: list[tuple[int, bytes]] = []
        self.memory = 0

    @property
    def is_full(self) -> bool:
        return self.memory >= FILE_BYTES

    def add(self, offset: int, record: None, body: bytes) -> None:
        self._held.append((offset, body))
        self.memory += len(body) + _RECORD_BYTES

    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        return packed(_SeedFile(1, end, [value for _, value in self._held])), Contents(end)

    def read(self, name: str, file: BinaryIO) -> Contents:
        return Contents(unpacked(file, _SeedFile).end)

    def keep_from(self, offset: int) -> None:
        self._held = [held for held in self._held if held[0] >= offset]
        self.memory = sum(len(value) + _RECORD_BYTES for _, value in self._held)

    def close(self) -> None:
        self._held = []
        self.memory = 0


def values_in(file: BinaryIO) -> list[bytes]:
    """Raises ValueError if the file is damaged."""
    return unpacked(file, _SeedFile).values
