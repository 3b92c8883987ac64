"""A set that takes the same memory whatever its size."""

import sqlite3
from hashlib import blake2b

from spotcrawl.streams.errors import UserError


class DiskSet:
    """Hashes of texts, in a temporary file that has no name and so cannot be left behind."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("pragma journal_mode = off")
        self._db.execute("create table known (hash blob primary key) without rowid")

    def add(self, text: str) -> bool:
        """False if it was there already."""
        try:
            added = self._db.execute("insert or ignore into known values (?)", [_hash_of(text)])
        except sqlite3.Error as error:
            raise UserError(f"Cannot write a temporary file: {error}. Check TMPDIR.") from None
        return added.rowcount == 1

    def __contains__(self, text: str) -> bool:
        return bool(
            self._db.execute("select 1 from known where hash = ?", [_hash_of(text)]).fetchall()
        )

    def close(self) -> None:
        self._db.close()


def _hash_of(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()
