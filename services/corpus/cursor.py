"""The cursor of `changes`: an SQLite file with what a consumer has been told, and on what grounds.

It names the files that have been read, and is no point in time, since files arrive late. It has
each URL's decisive fetches under an index, so that old files need not be read again. Rows are
taken out into DuckDB, worked on there, and put back, all in one transaction.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from spotcrawl.services.corpus.files.inventory import REEXTRACTED, Inventory, Link
from spotcrawl.services.corpus.files.steering import steering_in
from spotcrawl.services.corpus.outputs.base import Output
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.keys import domain_of

VERSION = 2
_APPLICATION_ID = int.from_bytes(b"spot")
_CACHE_KIB = 128 << 10
_ROWS_AT_ONCE = 50_000

# Each table's columns, in types that DuckDB shares, and its key.
TABLES = {
    "history": (
        "url text, time bigint, replayed bigint, verdict text, reason text, is_extracted integer, "
        "target text, gone_after bigint, id blob, canonical_url text, page text",
        "url, time, replayed, verdict, reason",
    ),
    "texts": (
        "id blob, family blob, time bigint, replayed bigint, file bigint, file_row bigint, "
        "page text",
        "id",
    ),
    "told": ("id blob, url text, canonical_url text, family blob, digest bigint", "id"),
    "textless": ("url text, reason text", "url"),
}
_INDEXED = ("id", "target")  # of `history`
_SCHEMA = [
    f"pragma application_id = {_APPLICATION_ID}",
    f"pragma user_version = {VERSION}",
    "create table if not exists files (name text primary key) without rowid",
    "create table if not exists blocked (domain text primary key) without rowid",
    "create table if not exists unfinished (step blob)",
    "create table terms (gone_after real)",
    "create table links (name text primary key, link blob) without rowid",
    *(
        f"create table {name} ({columns}, primary key ({key})) without rowid"
        for name, (columns, key) in TABLES.items()
    ),
]
# Version 1 told each text with the columns of its own row in `documents`, for which a null digest
# stands. It has no `terms`, so all files are read anew.
_FROM_VERSION_1 = [
    "drop table answers",
    "drop table texts",
    *_SCHEMA,
    # After an unfinished step it is not known what the consumer has, so each page is told again.
    "insert into told select id, url, canonical_url, family, (select 0 from unfinished) from live",
    "drop table live",
]


class CursorError(UserError):
    """The cursor cannot be used with this output."""


class Step(msgspec.Struct):
    """From where a cursor stands to a later state of the output."""

    new_files: list[str]
    blocked: set[str]
    gone_after: float | None = None

    @property
    def follows_reextract(self) -> bool:
        return any(name.startswith(REEXTRACTED) for name in self.new_files)


class Cursor:
    def __init__(self, file: sqlite3.Connection, path: Path) -> None:
        self._file = file
        self._path = path

    def files(self) -> set[str]:
        return {name for (name,) in self._file.execute("select name from files")}

    def look(self, output: Output, gone_after: float | None) -> tuple[Inventory, Step]:
        """The output as it is now, and the step there. Raises UserError if it lacks a file."""
        links = self._file.execute("select name, link from links")
        known = {name: msgspec.msgpack.decode(link, type=Link) for name, link in links}
        inventory = Inventory(output, known=known)
        read = {name for name in self.files() if name.endswith(".parquet")}
        if read and read.isdisjoint(inventory.links) and not inventory.gaps:
            raise CursorError(  # or a mistyped --dir would remove every page
                f"The cursor {self._path} is of another output: {output.location} has "
                "none of the files that it has read. Check --dir and --out."
            )
        new_files = sorted(inventory.links.keys() - self.files())
        step = Step(new_files, steering_in(output).blocked, gone_after)
        inventory.check(() if step.follows_reextract else read)
        return inventory, step

    def holds_for(self, step: Step) -> bool:
        """Whether what it has read from the files is still good."""
        terms = self._file.execute("select gone_after from terms").fetchall()
        return terms == [(step.gone_after,)] and not step.follows_reextract

    def is_changed_by(self, step: Step) -> bool:
        is_stale = not self.holds_for(step) and not self.is_empty("files")
        return bool(step.new_files) or step.blocked != self.blocked() or is_stale

    def blocked(self) -> set[str]:
        return {domain for (domain,) in self._file.execute("select domain from blocked")}

    def unfinished(self) -> Step | None:
        for (step,) in self._file.execute("select step from unfinished").fetchall():
            return msgspec.json.decode(step, type=Step)
        return None

    def begin(self, step: Step) -> None:
        """Notes the step durably. Nothing else that is changed counts until `finish`."""
        self._file.execute("delete from unfinished")
        self._file.execute("insert into unfinished values (?)", [msgspec.json.encode(step)])
        self._file.commit()

    def finish(self, step: Step, inventory: Inventory) -> None:
        file = self._file
        links = [(name, msgspec.msgpack.encode(inventory.links[name])) for name in step.new_files]
        file.executemany("insert into files values (?)", zip(step.new_files))
        file.executemany("insert into links values (?, ?)", links)
        for table in ("blocked", "terms", "unfinished"):
            file.execute(f"delete from {table}")
        file.executemany("insert into blocked values (?)", zip(step.blocked))
        file.execute("insert into terms values (?)", [step.gone_after])
        for column in _INDEXED:  # made after the first rows, which is far quicker than with each
            index = f"history_by_{column} on history ({column}) where {column} is not null"
            file.execute(f"create index if not exists {index}")
        file.commit()

    def forget_files(self) -> None:
        """And all that was read from them. What the consumer has been told stays."""
        for table in ("files", "links", "history", "texts", "textless"):
            self._file.execute(f"delete from {table}")
        for column in _INDEXED:
            self._file.execute(f"drop index if exists history_by_{column}")

    def is_empty(self, table: str) -> bool:
        return not self._file.execute(f"select 1 from {table} limit 1").fetchall()

    def count(self, table: str, by: str = "null") -> dict[Any, int]:
        return dict(self._file.execute(f"select {by}, count(*) from {table} group by {by}"))

    def set_keys(self, keys: Iterable[tuple[Any, ...]]) -> None:
        self._file.execute("delete from keys")
        self._file.executemany("insert into keys values (?)", keys)

    def take(self, table: str, where: str = "true") -> Iterator[list[tuple[Any, ...]]]:
        """Batches of rows, which it then no longer has. `where` can name `keys`."""
        found = self._file.execute(f"select * from {table} where {where}")
        yield from iter(lambda: found.fetchmany(_ROWS_AT_ONCE), [])
        self._file.execute(f"delete from {table} where {where}")

    def put(self, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
        places = ", ".join("?" for _ in TABLES[table][0].split(","))
        self._file.executemany(f"insert or ignore into {table} values ({places})", rows)


@contextmanager
def open_cursor(path: Path) -> Iterator[Cursor]:
    """A file that is missing or empty stands at the beginning. One process can use it at a time."""
    try:
        with closing(sqlite3.connect(path.expanduser().absolute(), timeout=0)) as file:
            file.execute("pragma locking_mode = exclusive")  # the lock outlasts each commit
            file.execute(f"pragma cache_size = -{_CACHE_KIB}")
            file.execute("begin exclusive")
            _check_or_create(file, path)
            file.commit()
            file.execute("create temp table keys (key)")
            file.create_function("domain_of", 1, domain_of, deterministic=True)
            yield Cursor(file, path)
    except sqlite3.Error as error:
        raise CursorError(_message(path, error)) from error


def _check_or_create(file: sqlite3.Connection, path: Path) -> None:
    if not file.execute("select 1 from sqlite_master").fetchall():
        for statement in _SCHEMA:
            file.execute(statement)
    [(application,)] = file.execute("pragma application_id")
    [(version,)] = file.execute("pragma user_version")
    if application != _APPLICATION_ID:
        raise CursorError(_not_a_cursor(path))
    if version == 1:
        for statement in _FROM_VERSION_1:
            file.execute(statement)
    elif version != VERSION:
        raise CursorError(f"{path} is a cursor of version {version}; this program knows {VERSION}.")


def _message(path: Path, error: sqlite3.Error) -> str:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_BUSY:
        return f"The cursor {path} is in use. Give each consumer a cursor of its own."
    if code == sqlite3.SQLITE_NOTADB:
        return _not_a_cursor(path)
    if code == sqlite3.SQLITE_CORRUPT:
        return f"The cursor {path} is damaged. Restore it, or start a new one with an empty copy."
    if code == sqlite3.SQLITE_CANTOPEN:
        return (
            f"Cannot open the cursor {path}. It must be a file in a folder that you can write to."
        )
    return f"Cannot use the cursor {path}: {error}. It has not advanced."


def _not_a_cursor(path: Path) -> str:
    return f"{path} is not a cursor, and was left alone. Name a new file to start from nothing."
