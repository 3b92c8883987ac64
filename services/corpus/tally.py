"""What a run did to the corpus, in numbers.

The folder keeps a cursor of its own, so a summary costs as much as its run has written. The step
that is begun there marks the start of a run: one that is stopped is reported with the next.
"""

from collections import Counter, deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from spotcrawl.services.corpus.cursor import CursorError, open_cursor
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings

# A page whose text is the same has not changed, though a line of `changes` may update a column.
_CHANGES = "select change, count(*) from difference anti join before using (url, id) group by all"


@dataclass
class RunCounts:
    documents: int  # in the output, earlier texts included
    live: int | None = None  # None if the run wrote nothing, and none has counted them before
    changes: Counter[str] = field(default_factory=Counter)  # by the names that `changes` uses
    skips: Counter[str] = field(default_factory=Counter)  # why pages that are there gave no text
    has_written: bool = False


def begin(settings: Settings) -> None:
    """Raises UserError if the output lacks a file."""
    if last_run.differences(settings, ["out"]):
        _path(settings).unlink(missing_ok=True)
    try:
        _begin(settings)
    except CursorError:  # it is damaged, or the output is another, and it holds only counts
        _path(settings).unlink(missing_ok=True)
        _begin(settings)


def _begin(settings: Settings) -> None:
    with open_cursor(_path(settings)) as cursor:
        _, step = cursor.look(open_output(settings.output), None)
        if not cursor.unfinished():
            cursor.begin(step)


def finish(settings: Settings) -> RunCounts:
    from spotcrawl.services.corpus import changes  # DuckDB loads slowly
    from spotcrawl.services.corpus.tables import files_of, open_tables

    counts: Counter[str] = Counter()
    with (
        open_tables(replace(settings, gone_after=None)) as tables,
        open_cursor(_path(settings)) as cursor,
    ):
        inventory, step = cursor.look(tables.output, None)
        if step.new_files and step == cursor.unfinished():
            files = files_of("documents", inventory.files)
            return RunCounts(sum(inventory.links[name].texts for name in files))
        has_written = bool(step.new_files)
        deque(changes.resume(tables, cursor), maxlen=0)
        for _ in changes.catch_up(tables, cursor):
            counts = Counter(dict(tables.db.sql(_CHANGES).fetchall()))
        documents, live = (sum(cursor.count(table).values()) for table in ("texts", "told"))
        return RunCounts(
            documents, live, counts, Counter(cursor.count("textless", by="reason")), has_written
        )


def _path(settings: Settings) -> Path:
    return settings.state / "summary.sqlite"
