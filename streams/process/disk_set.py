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
        digest = blake2b(text.encode(errors="replace"), digest_size=16).digest()
        try:
            added = self._db.execute("insert or ignore into known values (?)", [digest])
        except sqlite3.Error as error:
            raise UserError(f"Cannot write a temporary file: {error}. Check TMPDIR.") from None
        return added.rowcount == 1

    def close(self) -> None:
        self._db.close()
