"""The output's tables in DuckDB, from all of their files or from some."""

import glob
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import duckdb

from spotcrawl.services.corpus.fetches import fetches_in
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.files.inventory import Inventory, verify
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.files import scratch_folder
from spotcrawl.streams.terminal import printable

if TYPE_CHECKING:
    from spotcrawl.services.corpus.outputs.bucket import Bucket

Connection = duckdb.DuckDBPyConnection
Relation = duckdb.DuckDBPyRelation
Row = dict[str, Any]

_LATEST = """
    create or replace view urls as from url_history
    qualify row_number() over (partition by url order by fetched_at desc, attempts desc) = 1
"""
_ROWS_AT_ONCE = 256
_MEMORY_LIMIT = "900MiB"  # DuckDB's own share; what does not fit goes to the temporary folder
_MAX_THREADS = 4  # each needs a part of that


class Tables:
    """A file is named as in the output, such as `documents/0003/….parquet`."""

    def __init__(self, db: Connection, location: str, gone_after: float | None = None) -> None:
        self.db = db
        self.output = open_output(location)
        self.gone_after = gone_after
        self._verified: set[str] = set()
        self._root = glob.escape(self.output.location) + "/"
        if location.startswith("gs://"):
            from spotcrawl.services.corpus.outputs.remote import (
                RemoteFiles,  # Google's client loads slowly
            )

            db.register_filesystem(RemoteFiles(cast("Bucket", self.output)))
            self._root = f"{RemoteFiles.protocol}://"

    def files(self, *tables: str) -> list[str]:
        """Those that exist at this moment, of these tables or else of all. None may be missing."""
        inventory = Inventory(self.output, tables or TABLES)
        inventory.check()
        return inventory.files

    def scan(self, table: str, files: Iterable[str]) -> str:
        """SQL for the rows of those of the files that belong to the table. None is damaged.

        Besides its columns it has `file_index`, among those files, and `file_row_number`.
        """
        columns = TABLES[table]
        files = files_of(table, files)
        for name in sorted(set(files) - self._verified):  # DuckDB would take any damage for data
            verify(self.output, name)
            self._verified.add(name)
        paths = ", ".join(literal(self._root + name) for name in files)
        if not paths:
            nulls = ", ".join(f"null::{kind.value} as {name}" for name, kind in columns.items())
            return f"(select {nulls}, 0 as file_index, 0 as file_row_number limit 0)"
        # Files of different releases differ in their columns. With a schema DuckDB matches them
        # by name, as with `union_by_name`, but need not open every file to learn the names.
        schema = ", ".join(
            f"'{name}': {{name: '{name}', type: '{kind.value}', default_value: null}}"
            for name, kind in columns.items()
        )
        return f"read_parquet([{paths}], hive_partitioning = false, schema = map {{{schema}}})"

    def create_views(self, files: list[str]) -> None:
        """`documents`, `skipped`, `urls`, `url_history` and `fetches`."""
        for table, columns in TABLES.items():
            view = "url_history" if table == "urls" else table
            rows = f"select {', '.join(columns)} from {self.scan(table, files)}"
            self.db.execute(f"create or replace view {view} as {rows}")
        self.db.execute(_LATEST)
        self.db.execute(f"create or replace view fetches as {self.fetches(files)}")

    def fetches(self, files: list[str]) -> str:
        """SQL for a row for each fetch, and each later extraction of it, in these files."""
        return fetches_in(*(self.scan(table, files) for table in ("documents", "skipped", "urls")))

    def bound_memory(self) -> None:
        """For work on a whole corpus, whatever its size."""
        self.db.execute(f"set memory_limit = '{_MEMORY_LIMIT}'")
        self.db.execute(f"set threads = least(current_setting('threads'), {_MAX_THREADS})")
        self.db.execute("set preserve_insertion_order = false")
        # It would turn "the latest row of each URL" into an aggregate that cannot spill to disk.
        self.db.execute("set disabled_optimizers = 'top_n_window_elimination'")


@contextmanager
def open_tables(settings: Settings) -> Iterator[Tables]:
    """Nothing is listed or read yet. DuckDB's errors come out as UserError."""
    folder = scratch_folder(Path(tempfile.gettempdir()), "spotcrawl-spill-")
    with folder as spill, connect(str(spill)) as db, as_user_errors():
        yield Tables(db, settings.output, settings.gone_after)


@contextmanager
def as_user_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise UserError(_message(error)) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # in place of what a signal's handler has raised
            raise KeyboardInterrupt from None
        raise


@contextmanager
def corpus(settings: Settings, *only: str) -> Iterator[Connection]:
    """The views, over the files that exist now. If tables are named, the others seem empty."""
    with open_tables(settings) as tables:
        tables.create_views(tables.files(*only))
        yield tables.db


def files_of(table: str, files: Iterable[str]) -> list[str]:
    return [name for name in files if name.startswith(f"{table}/")]


def rows_of(result: Relation) -> Iterator[tuple[Any, ...]]:
    """Streams. DuckDB's own iterator would first gather the whole result in memory."""
    try:
        for batch in result.to_arrow_reader(_ROWS_AT_ONCE):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    except (OSError, ValueError) as error:  # how Arrow passes on a failure in mid-query
        raise duckdb.Error(str(error)) from error


def records_of(result: Relation) -> Iterator[Row]:
    """Each row by its columns' names, with values that JSON can hold."""
    names = result.columns
    rows = rows_of(result.project(", ".join(_json_values(result))))
    return (dict(zip(names, row, strict=True)) for row in rows)


def json_lines(result: Relation) -> Iterator[str]:
    """Each row as an object, whatever the types of its columns."""
    pairs = zip(map(literal, result.columns), _json_values(result), strict=True)
    fields = ", ".join(chain.from_iterable(pairs))
    return (line for (line,) in rows_of(result.project(f"json_object({fields})")))


def _json_values(result: Relation) -> Iterator[str]:
    """SQL for each column, with times in RFC 3339."""
    for number, kind in enumerate(result.types, 1):
        value = f"#{number}"
        if kind.id == "timestamp with time zone":
            value = f"strftime({value}, '%Y-%m-%dT%H:%M:%S.%fZ')"
        elif kind.id in ("float", "double"):
            value = f"if(isfinite({value}), {value}, null)"  # JSON has no NaN
        yield value


def literal(text: str) -> str:
    """A string in SQL, where a view or a projection can take no parameter."""
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    """A list of strings in SQL."""
    return f"[{', '.join(map(literal, texts))}]::varchar[]"


def _message(error: duckdb.Error) -> str:
    if ours := re.search(f"{OutputError.__name__}: (.*)", str(error)):  # raised below DuckDB
        return printable(ours[1])
    return "\n".join(map(printable, str(error).split("\n")))  # it may quote crawled text


def connect(spill: str) -> Connection:
    """If the folder `spill` does not exist, DuckDB makes it when it must, and removes it."""
    db = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": spill,
        }
    )
    return db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
