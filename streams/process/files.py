"""Locks, atomic writes, drafts and log files on this machine, and the room for them."""

import contextlib
import fcntl
import glob
import io
import mmap
import os
import resource
import select
import shutil
import stat
import sys
import tempfile
import termios
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from spotcrawl.streams.errors import UserError

_MAX_LOG_BYTES = 10 << 20
_ENOUGH_OPEN_FILES = 65_536
_PIPE_POLL_MS = 5

MIN_FREE = 32 << 20


def try_lock(path: Path) -> int | None:
    """A descriptor that holds the lock until it is closed or this process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def replace_text(path: Path, text: str) -> None:
    """A reader sees the old text or the new, never a part."""
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(text)
    draft.replace(path)


@contextlib.contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A temporary folder. Those of this prefix that a killed process has left are removed."""
    for other in parent.glob(f"{glob.escape(prefix)}*"):
        with contextlib.suppress(OSError), _locked(other):
            shutil.rmtree(other)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name, _locked(Path(name)):
        yield Path(name)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def whole_lines_only(file: BinaryIO, opening: bytes) -> Iterator[None]:
    """For a file that lines are appended to, each of which has this opening.

    Part of such a line, as a full disk or a kill leaves it, is cut off before and after a failure.
    """
    _cut_broken_line(file, opening)
    try:
        yield
    except BaseException:
        if _cut_broken_line(file, opening):  # and the buffer must not add the rest of it
            os.dup2(os.open(os.devnull, os.O_WRONLY), file.fileno())
        raise


def _cut_broken_line(file: BinaryIO, opening: bytes) -> bool:
    """False unless it is a regular file. It is open only for writing, so it is read by its name."""
    import psutil

    with contextlib.suppress(OSError, ValueError, psutil.Error):
        descriptor = file.fileno()
        [path] = [each.path for each in psutil.Process().open_files() if each.fd == descriptor]
        if os.fstat(descriptor).st_size:
            with open(path, "rb") as same, mmap.mmap(same.fileno(), 0, prot=mmap.PROT_READ) as data:
                start = data.rfind(b"\n") + 1
                rest = data[start : start + len(opening)]
            if rest and opening.startswith(rest):
                os.ftruncate(descriptor, start)
                os.lseek(descriptor, 0, os.SEEK_END)
        return True
    return False


def wait_until_delivered(file: BinaryIO) -> None:
    """Until what was written is on disk, or has been read from the pipe.

    Raises BrokenPipeError if the reader leaves some of it unread. A write alone would not notice,
    since it only fills the pipe's buffer.
    """
    file.flush()
    try:
        descriptor = file.fileno()
    except io.UnsupportedOperation:  # it is in memory
        return
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode):
        os.fsync(descriptor)
    elif stat.S_ISFIFO(mode):
        reader_left = select.poll()
        reader_left.register(descriptor, select.POLLERR)
        while _unread_bytes(descriptor):
            if reader_left.poll(_PIPE_POLL_MS) and _unread_bytes(descriptor):
                raise BrokenPipeError


def _unread_bytes(pipe: int) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def open_log(path: Path) -> BinaryIO:
    """For appending. A long log is first moved aside, over the one before it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size > _MAX_LOG_BYTES:
        path.replace(path.with_suffix(".old"))
    return path.open("ab", buffering=0)


def allow_open_files(wanted: int = _ENOUGH_OPEN_FILES) -> None:
    """Raises this process's limit as far towards `wanted` as the system lets it."""
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard_limit != resource.RLIM_INFINITY:
        wanted = min(wanted, hard_limit)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard_limit))


def require_room(folder: Path) -> None:
    """Stops before a disk is full, while there is still room to stop in."""
    free = shutil.disk_usage(folder).free
    if free < MIN_FREE:
        raise UserError(
            f"The disk of {folder} is full: no space left but {free >> 20} MiB. "
            "Nothing is lost. Free some space, and run the same command again."
        )
