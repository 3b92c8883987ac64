"""An output in a folder: a file is written aside, synced, and then linked into its place."""

import errno
import io
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from spotcrawl.services.corpus.outputs.base import OutputError

_ABANDONED_SECONDS = 3600
_ADVICE = {
    errno.ENOSPC: "The disk is full; free some space.",
    errno.EDQUOT: "The disk quota is full; free some space.",
    errno.EACCES: "Check the folder's permissions.",
    errno.EPERM: "Check the folder's permissions, and that its file system has hard links.",
    errno.EOPNOTSUPP: "The folder needs a file system with hard links.",
    errno.EXDEV: "The whole folder must be on one file system.",
}


@contextmanager
def disk_errors(action: str, path: Path) -> Iterator[None]:
    """Turns an OSError into an OutputError that names its cause."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "")
        message = f"Cannot {action} {path}: {error.strerror or error}. {advice}"
        raise OutputError(message.strip()) from error


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.expanduser().absolute()
        self._incoming = self._root / ".incoming"
        self.location = str(self._root)

    def create(self, name: str, content: BinaryIO) -> bool:
        path = self._root / name
        with disk_errors("write to", self._root), self._draft(content) as draft:
            _make_folder(path.parent)
            try:
                os.link(draft, path)  # unlike a rename, it fails if the name is taken
            except FileExistsError:
                return False
            finally:
                _sync(path.parent)  # another's link too: its maker may have died before this step
        return True

    def open(self, name: str) -> BinaryIO:
        with disk_errors("read", self._root / name):
            return (self._root / name).open("rb")

    def exists(self, name: str) -> bool:
        with disk_errors("read", self._root / name):
            return (self._root / name).exists()

    def names(self, folder: str) -> list[str]:
        def unless_missing(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                raise error

        names = []
        with disk_errors("read", self._root / folder):
            for parent, _, files in os.walk(self._root / folder, onerror=unless_missing):
                inside = Path(parent).relative_to(self._root).as_posix()
                names += [f"{inside}/{file}" for file in files if not file.startswith(".")]
        return sorted(names)

    def set_aside(self, name: str) -> None:
        aside = self._root / "lost" / f"{name}.damaged"
        with disk_errors("write to", self._root):
            _make_folder(aside.parent)
            (self._root / name).replace(aside)

    def check_writable(self) -> None:
        with disk_errors("write to", self._root):
            _make_folder(self._incoming)
            self._remove_abandoned_drafts()
            with self._draft(io.BytesIO(b"check")) as draft:
                link = draft.with_suffix(".link")
                os.link(draft, link)
                link.unlink()

    @contextmanager
    def _draft(self, content: BinaryIO) -> Iterator[Path]:
        _make_folder(self._incoming)
        draft = self._incoming / uuid.uuid4().hex
        try:
            with draft.open("xb") as file:
                content.seek(0)
                shutil.copyfileobj(content, file, 1 << 20)
                file.flush()
                os.fsync(file.fileno())
            yield draft
        finally:
            with suppress(OSError):
                draft.unlink()

    def _remove_abandoned_drafts(self) -> None:
        for draft in self._incoming.iterdir():
            with suppress(OSError):  # its writer, or another machine, may remove it first
                if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    draft.unlink()


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
