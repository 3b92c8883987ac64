"""The commands that use a folder's broker. It runs for as long as there is one.

Each holds a shared lock on two files, which the kernel gives up however the command ends:
- `users`. Whoever can lock it alone on leaving is the last, and stops the broker. A newcomer waits
  for that.
- `users-alive`. When nobody holds it, the broker's process group is killed. That is for a last
  user that was killed itself.
"""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from spotcrawl.streams.process.files import try_lock


class Users:
    def __init__(self, folder: Path) -> None:
        self.alive = folder / "users-alive"
        self._users = folder / "users"
        self._locks: list[int] = []

    def join(self) -> None:
        if not self._locks:
            self._locks = [_lock_shared(self.alive), _lock_shared(self._users)]

    def is_deleted(self) -> bool:
        return bool(self._locks) and not os.fstat(self._locks[0]).st_nlink

    @contextlib.contextmanager
    def leaving(self) -> Iterator[bool]:
        """True for the last user. Then nobody can join until the block ends."""
        try:
            alone = None
            if self._locks and not self.is_deleted():
                os.close(self._locks.pop())
                alone = try_lock(self._users)
            if alone is not None:
                self._locks.append(alone)
            yield alone is not None
        finally:
            while self._locks:
                os.close(self._locks.pop())


def _lock_shared(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor
