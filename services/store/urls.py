"""Files with a row for each time that a URL was settled."""

from typing import BinaryIO

import msgspec
from msgspec.structs import asdict

from spotcrawl.services.store import parquet
from spotcrawl.services.store.batch import FILE_BYTES, Contents
from spotcrawl.services.store.columns import URL_COLUMNS, UrlRow
from spotcrawl.topics.records import Settled

_ROW_BYTES = 120  # what a row takes in memory besides its JSON

_decode = msgspec.json.Decoder(UrlRow).decode


class UrlBatch:
    def __init__(self) -> None:
        self._held: list[tuple[int, bytes]] = []  # as JSON, which takes less memory than objects
        self.memory = 0

    @property
    def is_full(self) -> bool:
        return self.memory >= FILE_BYTES

    def add(self, offset: int, record: Settled, body: bytes = b"") -> None:
        row = msgspec.json.encode(_row(record))
        self._held.append((offset, row))
        self.memory += len(row) + _ROW_BYTES

    def write(self, name: str, end: int) -> tuple[BinaryIO, Contents]:
        rows = (asdict(_decode(row)) for _, row in self._held)
        return parquet.write(URL_COLUMNS, rows, end), Contents(end)

    def read(self, name: str, file: BinaryIO) -> Contents:
        return Contents(parquet.end_of(file))

    def keep_from(self, offset: int) -> None:
        self._held = [held for held in self._held if held[0] >= offset]
        self.memory = sum(len(row) + _ROW_BYTES for _, row in self._held)

    def close(self) -> None:
        self._held = []
        self.memory = 0


def _row(settled: Settled) -> UrlRow:
    return UrlRow(
        url=settled.url,
        domain=settled.domain,
        depth=settled.depth,
        parent=settled.parent or None,
        outcome=settled.outcome,
        detail=settled.detail or None,
        status=settled.status,
        attempts=settled.attempts,
        content_type=settled.content_type or None,
        fetched_at=parquet.moment(settled.at),
    )
