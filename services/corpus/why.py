"""`spotcrawl why`: what the output knows of one URL."""

from collections.abc import Iterator

from spotcrawl.services.corpus import history, state
from spotcrawl.services.corpus.files.chain import partition_in
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.files.steering import steering_in
from spotcrawl.services.corpus.tables import (
    Connection,
    Tables,
    corpus,
    files_of,
    literal,
    literals,
    open_tables,
)
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.terminal import counted, printable
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import MAX_HOPS
from spotcrawl.topics.skips import Skip, meaning_of

Event = tuple[str, str]  # when, and what

_WHEN = "strftime(fetched_at, '%Y-%m-%d %H:%M:%S.%f')"
_AGAIN = (
    "if(replayed_at is null, '', strftime(replayed_at, ' (read from a WARC file on %Y-%m-%d)'))"
)


_STATES = {
    "live": "It is live now.",
    "gone": "It is gone now, so only a plain export has its last text.",
    "dropped": "Its last text was dropped by a later extraction, so export leaves it out.",
    "refused": "Its site refuses it now, so export leaves it out.",
}


def story_of(settings: Settings, url: str) -> list[str]:
    """Printable lines, or none if the output knows nothing of this normalised URL."""
    domain = domain_of(url)
    with open_tables(settings) as tables:
        db = tables.db
        files = tables.files()
        for table in TABLES:
            _find(tables, table, files, url)
        events = [*_settlings(db), *_documents(tables, files), *_skips(tables, files)]
        if not events:
            return []
        lines = list(_sources(db))
        blocked = steering_in(tables.output).blocked
        present = _present_state(tables, files, url, blocked)
    # A page's document and its settling have the same time, but for a few milliseconds.
    events.sort(key=lambda event: event[0][:19])
    lines += [f"{when[:19]} UTC  {what}" for when, what in events]
    if domain in blocked:
        lines.append(f"{domain} is blocked, so export leaves it out.")
    elif present:
        lines.append(_STATES[present])
    return [printable(line) for line in lines]


def _present_state(tables: Tables, files: list[str], url: str, blocked: set[str]) -> str | None:
    """It depends on where the page's redirects lead, and on the texts there."""
    urls = {url}
    ids: set[str] = set()
    for _ in range(MAX_HOPS + 2):
        where = f"url in {literals(urls)} or id in {literals(ids)}"
        history.read(tables, files, tables.gone_after, where)
        query = f"select target, lower(hex(id)) from history where url in {literals(urls)}"
        found = tables.db.sql(query).fetchall()
        known = len(urls) + len(ids)
        urls |= {target for target, _ in found if target}
        stored = {each for (each,) in tables.db.sql("select lower(hex(id)) from texts").fetchall()}
        ids |= {each for _, each in found if each and each not in stored}
        if len(urls) + len(ids) == known:
            break
    state.decide(tables.db, blocked)
    rows = tables.db.sql(f"select state from pages where url = {literal(url)}").fetchall()
    return rows[0][0] if rows else None


def seed_urls(settings: Settings, limit: int) -> list[str]:
    """URLs at depth 0: first the seeds, then those that they led to without a link."""
    with corpus(settings, "urls") as db:
        query = f"""
            select url from url_history where depth = 0
            group by url order by bool_and(parent is not null), url limit {limit:d}
        """
        return [url for (url,) in db.execute(query).fetchall()]


def _find(tables: Tables, table: str, files: list[str], url: str) -> None:
    """Leaves the URL's rows in a table of the same name, in one pass over the files."""
    columns = [name for name in TABLES[table] if name != "text"]
    tables.db.execute(f"""
        create or replace temp table {table} as
        select {", ".join(columns)}, file_index from {tables.scan(table, files)}
        where url = {literal(url)}
    """)


def _sources(db: Connection) -> Iterator[str]:
    query = "select parent, depth from urls group by all order by min(fetched_at)"
    for parent, depth in db.execute(query).fetchall():
        if parent and not parent.startswith(("http://", "https://")):
            yield f"Ingested from {parent}."
        elif parent:
            yield f"Found on {parent}, at depth {depth}."
        else:
            yield f"Found at depth {depth}." if depth else "A seed."


def _settlings(db: Connection) -> Iterator[Event]:
    query = f"""
        select {_WHEN}, outcome, status, content_type, attempts, detail
        from urls order by fetched_at
    """
    for when, outcome, status, content_type, attempts, detail in db.execute(query).fetchall():
        tries = attempts and counted(attempts, "attempt")
        facts = ", ".join(filter(None, [status and f"HTTP {status}", content_type, tries]))
        what = outcome
        if facts:
            what += f" ({facts})"
        if detail:
            what += f": {detail}"
        yield when, what


def _documents(tables: Tables, files: list[str]) -> Iterator[Event]:
    query = f"""
        select {_WHEN}, {_AGAIN}, id, title, language, near_duplicate_of, file_index
        from documents order by fetched_at, replayed_at nulls first
    """
    sources = files_of("documents", files)
    for row in tables.db.execute(query).fetchall():
        when, again, text_id, title, language, original, file = row
        facts = [
            f"stored as document {text_id}",
            title and f'"{title}"',
            language and f"language {language}",
            original and f"a near copy of {_named(tables, files, original, sources[file])}",
        ]
        yield when, ", ".join(filter(None, facts)) + again


def _skips(tables: Tables, files: list[str]) -> Iterator[Event]:
    query = f"""
        select {_WHEN}, {_AGAIN}, reason, detail, duplicate_of, file_index
        from skipped order by fetched_at, replayed_at nulls first
    """
    sources = files_of("skipped", files)
    names: dict[str, str] = {}  # each round repeats a duplicate's row
    for when, again, reason, detail, original, file in tables.db.execute(query).fetchall():
        if reason == Skip.UNCHANGED:
            what = f"no new document: the same text as its document {original}"
        elif original:
            names[original] = names.get(original) or _named(tables, files, original, sources[file])
            what = f"no document: a duplicate of {names[original]}"
        else:
            what = f"no document: {meaning_of(reason)}" + (f" ({detail})" if detail else "")
        yield when, what + again


def _named(tables: Tables, files: list[str], text_id: str, named_in: str) -> str:
    """A text is in the same partition as any row that names it."""
    beside = [name for name in files if partition_in(name) == partition_in(named_in)]
    query = f"select url from {tables.scan('documents', beside)} where id = {literal(text_id)}"
    found = tables.db.execute(query).fetchone()
    return f"document {text_id}" + (f" from {found[0]}" if found else "")
