"""Lets DuckDB read a bucket through our own client, since its extension for that is a download."""

from datetime import UTC, datetime
from typing import Any, BinaryIO

from fsspec import AbstractFileSystem

from spotcrawl.services.corpus.outputs.bucket import Bucket


class RemoteFiles(AbstractFileSystem):  # type: ignore[misc]
    protocol = "output"
    cachable = False

    def __init__(self, bucket: Bucket) -> None:
        super().__init__()
        self._bucket = bucket

    def _open(self, path: str, mode: str = "rb", **options: Any) -> BinaryIO:
        return self._bucket.open(path)

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        name = self._strip_protocol(path)
        return {"name": name, "size": self._bucket.size_of(name), "type": "file"}

    def glob(self, path: str, **options: Any) -> list[str]:
        return [self._strip_protocol(path)]

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)  # files never change
