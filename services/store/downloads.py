"""Files that are fetched ahead of their use, since a bucket takes long to answer each request."""

import shutil
import tempfile
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import BinaryIO

from spotcrawl.services.corpus.outputs.base import Output

AHEAD = 32  # files, for one ledger
_MAX_FILES = 4 * AHEAD  # for all of them
_PATIENCE_SECONDS = 0.01
_READ_BYTES = 1 << 20


class Downloads:
    """They wait on disk, so their size does not matter."""

    def __init__(self, output: Output, folder: Path) -> None:
        self._output = output
        self._folder = folder
        self._threads = ThreadPoolExecutor(AHEAD)
        self._files: dict[str, Future[BinaryIO]] = {}

    def begin(self, names: Iterable[str]) -> None:
        """As many of them as there is room for."""
        for name in names:
            if name not in self._files and len(self._files) < _MAX_FILES:
                self._files[name] = self._threads.submit(self._download, name)

    def is_on_its_way(self, name: str) -> bool:
        return name in self._files and not wait([self._files[name]], _PATIENCE_SECONDS).done

    def open(self, name: str) -> BinaryIO:
        """Each download can be opened once. Any other file is read from the output."""
        if name in self._files:
            return self._files.pop(name).result()
        return self._output.open(name)

    def abandon(self, names: Iterable[str]) -> None:
        for name in self._files.keys() & names:
            self._files.pop(name).cancel()

    def _download(self, name: str) -> BinaryIO:
        copy = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        with self._output.open(name) as file:
            shutil.copyfileobj(file, copy, _READ_BYTES)
        copy.seek(0)
        return copy
