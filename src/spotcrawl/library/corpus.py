"""`spotcrawl.open`, and the Corpus that it gives."""

import os
import tempfile
import uuid
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from spotcrawl.ops.cli.sql import tables_in
from spotcrawl.services.corpus.changes import changes
from spotcrawl.services.corpus.export.rows import Choices, Rows
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.corpus.tables import (
    Relation,
    Tables,
    as_user_errors,
    connect,
    open_tables,
    records_of,
)
from spotcrawl.services.extract.public_types import Document, document_in
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError


@dataclass(frozen=True, kw_only=True, slots=True)
class Change:
    """A line of `spotcrawl changes`."""

    change: Literal["added", "changed", "moved", "removed"]
    url: str
    moved_from: str | None = None
    document: Document | None = None  # None for a removal


@dataclass(frozen=True, slots=True)
class Corpus:
    """A crawl's output. It holds nothing open, and each call reads the files that exist then."""

    location: str

    def documents(
        self, *, where: str | None = None, live: bool = False, clean: bool = False
    ) -> Generator[Document, None, None]:
        """Those that `spotcrawl export` writes with the same options, streamed."""
        choices = Choices("live" if live else "latest", where, clean)
        with open_tables(Settings(out=self.location)) as tables:
            yield from map(document_in, Rows(tables, choices))

    def changes(self, cursor: str | os.PathLike[str]) -> Generator[Change, None, None]:
        """What has changed among the live pages since the last call with this cursor, a file.

        The cursor advances once the loop has run to its end. If the loop is left early, the next
        call gives the same changes again.
        """
        with (
            open_tables(Settings(out=self.location)) as tables,
            closing(changes(tables, Path(cursor))) as batches,
        ):
            for batch in batches:
                for row in records_of(batch):
                    yield Change(
                        change=row["change"],
                        url=row["url"],
                        moved_from=row.get("moved_from"),
                        document=None if row["change"] == "removed" else document_in(row),
                    )

    def sql(self, query: str) -> Relation:
        """A query over the views of `spotcrawl sql`, in its own connection."""
        spill = os.path.join(tempfile.gettempdir(), f"spotcrawl-{uuid.uuid4().hex}")
        with as_user_errors():
            tables = Tables(connect(spill), self.location)
            tables.create_views(tables.files(*tables_in(query)))
            return tables.db.sql(query)


def open(location: str | os.PathLike[str] = "crawl") -> Corpus:
    """A crawl's folder, or its `--out`, which can be `gs://bucket/prefix`. It may be running.

    Raises UserError if a folder holds no crawl.
    """
    location = os.fspath(location)
    if "://" in location:
        open_output(location)  # which refuses any other scheme
        return Corpus(location)
    folder = Path(location).expanduser().absolute()
    if not any((folder / name).is_dir() for name in (*TABLES, "state")):
        raise UserError(f"{folder} holds no crawl. Give the crawl's `dir`, or its `out`.")
    return Corpus(last_run.with_its_output(Settings(dir=folder)).output)
