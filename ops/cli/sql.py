"""`spotcrawl sql`: a query's rows as a table, CSV or JSON Lines. Crawled text stays text."""

import csv
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal

from duckdb import DuckDBPyRelation, token_type, tokenize
from rich.cells import cell_len

from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.tables import corpus, json_lines, rows_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.terminal import csv_cell, printable_json, shortened

_LONGEST_CELL = 200
_WIDEST_COLUMN = 80  # a longer cell shifts its own row only
_ROWS_MEASURED = 1000


def run_sql(settings: Settings, query: str, form: Literal["table", "csv", "json"]) -> None:
    query = _without_ending(query)
    if not query:
        raise UserError('The query is empty. Try "select count(*) from documents".')
    with corpus(settings, *tables_in(query)) as db:
        result = db.sql(query)
        if result is not None:  # a statement such as COPY gives no rows
            {"table": _print_table, "csv": _print_csv, "json": _print_json}[form](result)


def tables_in(query: str) -> list[str]:
    """Those that it may read, so that no others are listed. If it names none, all are listed."""
    words = set(re.findall(r"\w+", query.lower()))
    if "url_history" in words:
        words.add("urls")
    if "fetches" in words:
        words.update(TABLES)
    return [table for table in TABLES if table in words]


def _without_ending(query: str) -> str:
    """The query is wrapped in another, where a last `;` and comments after it cannot stand."""
    raw = query.encode(errors="replace")
    for start, kind in reversed(tokenize(raw.decode())):
        if kind != token_type.comment and raw[start : start + 1] != b";":
            break
        raw = raw[:start]
    return raw.decode().strip()


def _print_table(result: DuckDBPyRelation) -> None:
    rows = ([_table_cell(cell) for cell in row] for row in _as_text(result))
    first = list(islice(rows, _ROWS_MEASURED))
    widths = [min(max(map(cell_len, cells)), _WIDEST_COLUMN) for cells in zip(*first, strict=True)]
    first.insert(1, ["-" * width for width in widths])
    for row in chain(first, rows):
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


def _print_csv(result: DuckDBPyRelation) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(csv_cell, row) for row in _as_text(result))


def _print_json(result: DuckDBPyRelation) -> None:
    for line in json_lines(result):
        print(printable_json(line))


def _as_text(result: DuckDBPyRelation) -> Iterator[tuple[str | None, ...]]:
    """The column names, and then the rows."""
    casts = ", ".join(f"#{n + 1}::varchar" for n in range(len(result.columns)))
    rows = rows_of(result.project(casts))
    first = list(islice(rows, 1))  # so that a query that fails prints nothing
    return chain([tuple(result.columns)], first, rows)


def _table_cell(text: str | None) -> str:
    if text is None:
        return "NULL"
    return shortened(text, _LONGEST_CELL)
