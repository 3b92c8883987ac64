"""`spotcrawl export` and `spotcrawl changes`."""

import sys
from contextlib import closing
from pathlib import Path

from spotcrawl.services.corpus.changes import changes
from spotcrawl.services.corpus.documents import Selection
from spotcrawl.services.corpus.export.files import form_of, write_file, write_json
from spotcrawl.services.corpus.export.folder import write_folder
from spotcrawl.services.corpus.export.rows import Choices, Counts, Rows
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.tables import Tables, open_tables, records_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError, UserError
from spotcrawl.streams.process.files import wait_until_delivered, whole_lines_only
from spotcrawl.streams.terminal import counted, listed, printable

_OF_A_CRAWL = (*TABLES, "warc", "ledger", "blocks", "lost", "state")


def export(
    settings: Settings,
    file: str,
    where: str | None = None,
    selection: Selection = "latest",
    clean: bool = False,
    chunks: int | None = None,
) -> None:
    choices = Choices(selection, where, clean, chunks)
    form = form_of(file)
    _refuse_inside_a_crawl(file)
    with open_tables(settings) as tables:
        rows = Rows(tables, choices)
        if not rows.files and file != "-" and _holds_something(Path(file)):
            raise UserError(f"{_no_output(tables)} {file} is left as it is.")
        if not rows.files:
            _warn_of_no_output(tables)
        try:
            if form.rows == "folder":
                write_folder(Path(file), rows, settings)
            else:
                write_file(file, form, choices.columns, rows)
        except OSError as error:
            if file == "-":
                raise
            raise UserError(f"Cannot write {file}: {error.strerror or error}.") from error
    if file != "-":
        _report(file, choices, rows.counts)
    if count := rows.counts.near_copies:
        copies = f"{count:,} near {'copy' if count == 1 else 'copies'} of texts with the same title"
        told = sys.stderr if file == "-" else sys.stdout
        print(f"Left out {copies}. --live and --all keep them.", file=told)


def _refuse_inside_a_crawl(file: str) -> None:
    target = Path(file).resolve()
    for folder in (target, *target.parents) if file != "-" else ():
        marks = (folder.parent / "urls", folder.parent / "ledger", folder.parent / "state/logs")
        if folder.name in _OF_A_CRAWL and any(map(Path.is_dir, marks)):
            raise UsageError(f"{folder} holds a crawl's own files. Export to another place.")


def _holds_something(target: Path) -> bool:
    if target.is_dir():
        return any(target.iterdir())
    return target.is_file() and target.stat().st_size > 0


def _report(file: str, choices: Choices, counts: Counts) -> None:
    written = counted(counts.documents, "document")
    if choices.chunks:
        written = f"{counted(counts.rows, 'chunk')} of {written}"
    print(f"Wrote {written} to {file}.")
    if choices.clean:
        flagged = counted(counts.flagged, "flagged text")
        if counts.flags:
            flagged += f" ({printable(listed(counts.flags))})"
        print(f"Left out {counted(counts.listings, 'listing')} and {flagged}.")
        if counts.masks:
            print(f"Masked: {listed(counts.masks)}")


def print_changes(settings: Settings, cursor: Path) -> None:
    with (
        open_tables(settings) as tables,
        closing(changes(tables, cursor)) as batches,
        whole_lines_only(sys.stdout.buffer, b'{"change":'),
    ):
        for batch in batches:
            if write_json(sys.stdout.buffer, records_of(batch)):
                wait_until_delivered(sys.stdout.buffer)
        if "://" not in settings.output and not Path(tables.output.location).exists():
            _warn_of_no_output(tables)


def _warn_of_no_output(tables: Tables) -> None:
    """It is no error, since a crawl may be about to write its first files."""
    print(printable(_no_output(tables)), file=sys.stderr)


def _no_output(tables: Tables) -> str:
    return f"{tables.output.location} has no output yet. Check --dir and --out."
