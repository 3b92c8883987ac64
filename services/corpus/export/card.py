"""The data card of an exported folder: what it holds, how it was made, and what was left out."""

import glob
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from spotcrawl import __version__
from spotcrawl.services.corpus.export.masking import EMAIL, IP
from spotcrawl.services.corpus.export.rows import Choices, Rows
from spotcrawl.services.corpus.tables import Connection, literals
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings, Trait, flag_of, options_with
from spotcrawl.streams.terminal import counted, shortened
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.skips import Skip, meaning_of

MARK = "<!-- spotcrawl export writes this file, and replaces it at the next export. -->"

_MAX_ROWS = 30  # of one table
_LONGEST_CELL = 200
_NOT_CHOSEN = {
    "latest": "an earlier text of its page, or of a page that has since refused or been blocked",
    "all": "of a page that has since refused or been blocked",
    "live": "no page has it now (`--live`)",
}
_SKIPPED = f"""
    select reason, count(distinct url) from skipped where reason <> '{Skip.UNCHANGED}'
    group by all order by 2 desc, 1
"""
_NOT_FETCHED = f"""
    select outcome, count(*) from urls
    where outcome not in {literals(each for each in Outcome if each.leads_on)}
    group by all order by 2 desc, 1
"""


def card_of(rows: Rows, shards: list[Path], settings: Settings) -> str:
    """Call it once `rows` has been written to the shards."""
    db = rows.tables.db
    paths = literals(glob.escape(str(shard.absolute())) for shard in shards)
    is_first = "chunk = 0" if rows.choices.chunks else "true"
    db.execute(f"create temp view written as from read_parquet({paths}, hive_partitioning = false)")
    db.execute(f"create temp view exported as from written where {is_first}")
    parts = (
        _front_matter(db),
        MARK,
        "# Crawled text",
        *_overview(db, rows),
        "## Sources",
        _shares(db, "domain", "Domain"),
        "## Dates",
        _dates(db),
        "## Languages",
        _shares(db, "language", "Language"),
        "## Licences",
        "As each page declares its own. A page that declares none is not thereby free to use.",
        _shares(db, "license", "Licence"),
        "## Options",
        *_options(rows.choices, settings),
        "## What was left out",
        *_left_out(db, rows),
    )
    return "\n\n".join(parts) + "\n"


def _front_matter(db: Connection) -> str:
    found = db.sql("select distinct language from exported where language ~ '[a-z]{2}' order by 1")
    languages = [code for (code,) in found.fetchall()]
    # Quoted, or YAML reads Norwegian as false. With a `configs` block, `datasets` would go by the
    # folder's name alone, and load an earlier export from its cache.
    return f"---\nlanguage: {json.dumps(languages)}\n---"


def _overview(db: Connection, rows: Rows) -> Iterator[str]:
    [(words,)] = db.sql("select sum(words) from written").fetchall()
    size = counted(rows.counts.documents, "document")
    if rows.choices.chunks:
        size += f" in {counted(rows.counts.rows, 'chunk')}"
    if not db.sql("select 1 from written where words is null limit 1").fetchall():
        size += f", with {counted(words or 0, 'word')},"
    today = datetime.now(UTC).date()
    yield f"{size} exported by spotcrawl {__version__} on {today}. `text` is Markdown."
    yield '```python\ndatasets.load_dataset("THIS_FOLDER", split="train")\n```'
    yield f"Columns: {', '.join(map(_code, rows.choices.columns))}."


def _shares(db: Connection, column: str, title: str) -> str:
    groups = db.sql(f"select {column}, count(*) from exported group by all order by 2 desc, 1")
    first = groups.limit(_MAX_ROWS).fetchall()
    lines = [(_code(value) if value else "Not known", count) for value, count in first]
    if others := len(groups) - len(first):
        rest = len(db.table("exported")) - sum(count for _, count in first)
        lines.append((f"{others:,} more", rest))
    return _table((title, "Documents"), lines)


def _dates(db: Connection) -> str:
    lines = []
    for column in ("fetched_at", "published", "modified"):
        day = f"try_cast({column} as date)::varchar"
        query = f"select min({day}), max({day}), count({day}) from exported"
        [(first, last, count)] = db.sql(query).fetchall()
        lines.append((_code(column), first or "", last or "", count))
    return _table(("Column", "From", "To", "Documents that have it"), lines)


def _options(choices: Choices, settings: Settings) -> Iterator[str]:
    words = ["spotcrawl", "export", "THIS_FOLDER/"]
    if choices.selection != "latest":
        words.append(f"--{choices.selection}")
    if choices.where:
        words += ["--where", choices.where]
    if choices.clean:
        words.append("--clean")
    if choices.chunks:
        words += ["--chunks", str(choices.chunks)]
    yield "    " + shlex.join(words).replace("\n", "\n    ")
    given = last_run.given_for_output(settings)
    if given is None:
        yield "The crawl's options are not known: they are kept in the folder that it ran in."
        return
    given["step"] = tuple(map(os.path.basename, given.get("step", ())))
    lines = [
        (_code(flag_of(name)), _code(last_run.shown(name, given[name])))
        for name in options_with(Trait.SELECTS)
        if given.get(name) not in (None, ())
    ]
    if lines:
        yield "What the crawl's last run took, and how it made text, differed from the defaults in:"
        yield _table(("Option", "Value"), lines)
    else:
        yield "The crawl's last run had the default options for what it took and for the text."
    if given.get("site_file"):
        yield "It also had `[[site]]` rules. They may hold secrets, and are not shown."


def _left_out(db: Connection, rows: Rows) -> Iterator[str]:
    counts = rows.counts
    [(stored,)] = db.sql("select count(distinct id) from documents").fetchall()
    flags = ", ".join(f"{count:,} {_code(flag)}" for flag, count in counts.flags.most_common())
    lines = [("URLs", _code(name), count) for name, count in db.sql(_NOT_FETCHED).fetchall()]
    for reason, count in db.sql(_SKIPPED).fetchall():
        lines.append(("Pages", f"{_code(reason)}: {meaning_of(reason)}", count))
    lines += [
        ("Texts", _NOT_CHOSEN[rows.choices.selection], stored - counts.chosen - counts.near_copies),
        ("Texts", "a near copy of a text with the same title", counts.near_copies),
        ("Texts", "`--where`", counts.chosen - counts.matching),
        ("Texts", "`--clean`: a listing of other pages", counts.listings),
        ("Texts", f"`--clean`: flagged ({flags})", counts.flagged),
    ]
    lines = [line for line in lines if line[-1]]
    yield _table(("What", "Why", "Count"), lines) if lines else "Nothing that the crawl fetched."
    if rows.choices.clean:
        yield (
            f"In `text` and `title`, e-mail addresses ({counts.masks[EMAIL]:,}) became `{EMAIL}`, "
            f"and public IP addresses ({counts.masks[IP]:,}) became `{IP}`. "
            "Names and other personal data are still there."
        )
    else:
        yield "No personal data was masked."


def _table(head: tuple[str, ...], lines: Iterable[tuple[object, ...]]) -> str:
    rows = [head, ["---"] * len(head)]
    for line in lines:
        rows.append([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in line])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _code(text: str) -> str:
    """A code span that crawled text cannot end, in a cell that it cannot end either."""
    text = shortened(text, _LONGEST_CELL).replace("|", r"\|")
    if ticks := max(re.findall("`+", text), key=len, default=""):
        return f"`{ticks} {text} {ticks}`"
    return f"`{text}`"
