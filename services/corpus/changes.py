"""What has changed in the live set since a cursor.

Only new files are read. They touch some URLs, and those touch others by a shared text or by a
redirect. Only for these is the state decided anew, and compared with what the consumer was told.
"""

from collections import deque
from collections.abc import Generator, Iterator
from pathlib import Path

import pyarrow

from spotcrawl.services.corpus import difference, history, state
from spotcrawl.services.corpus.cursor import TABLES, Cursor, Step, open_cursor
from spotcrawl.services.corpus.documents import with_texts
from spotcrawl.services.corpus.files.inventory import Inventory
from spotcrawl.services.corpus.tables import Connection, Relation, Tables, literal, rows_of

_TOUCHED_URLS = """
    select unnest([url, target]) as key from history
    union select unnest([url, target]) from earlier
"""
_TOUCHED_IDS = (
    "select id as key from history union select id from earlier union select id from texts"
)


def changes(tables: Tables, cursor_file: Path) -> Generator[Relation, None, None]:
    """Batches of lines. Asking for the next says that the one before it has been delivered.

    The cursor advances after the last. A consumer that stopped short may have applied any of the
    lines, so the next call gives the very same ones again, and only then what is newer.
    """
    with open_cursor(cursor_file) as cursor:
        for steps in (resume, catch_up):
            for files in steps(tables, cursor):
                yield tables.db.sql("select change, url from difference where change = 'removed'")
                moved = "(from difference where change = 'moved')"
                yield from with_texts(tables, files, moved, "change", "moved_from")
                others = "(from difference where change in ('added', 'changed'))"
                yield from with_texts(tables, files, others, "change")


def resume(tables: Tables, cursor: Cursor) -> Iterator[list[str]]:
    """Like `catch_up`, for the step that was begun and not finished, if there is one."""
    if step := cursor.unfinished():
        inventory, now = cursor.look(tables.output, tables.gone_after)
        lost = cursor.files().union(step.new_files) - inventory.links.keys()
        if now.follows_reextract and any(name.endswith(".parquet") for name in lost):
            step.new_files = now.new_files  # the same lines cannot be made again
        yield from _advance(tables, cursor, step, inventory)


def catch_up(tables: Tables, cursor: Cursor) -> Iterator[list[str]]:
    """Makes the table `difference` and yields the files, if any is new. Then it advances."""
    inventory, step = cursor.look(tables.output, tables.gone_after)
    if cursor.is_changed_by(step):
        cursor.begin(step)
        yield from _advance(tables, cursor, step, inventory)


def _advance(
    tables: Tables, cursor: Cursor, step: Step, inventory: Inventory
) -> Iterator[list[str]]:
    db = tables.db
    step.new_files = [name for name in step.new_files if name in inventory.links]
    files = sorted(cursor.files().union(step.new_files) & inventory.links.keys())
    if cursor.is_changed_by(step):
        tables.bound_memory()
        db.execute(f"create or replace temp table before ({TABLES['told'][0]})")
        if not (cursor.holds_for(step) and _read_what_is_touched(tables, cursor, step)):
            cursor.forget_files()
            step.new_files = files
            history.read(tables, files, step.gone_after)
            _take(db, cursor, "told", "before")
        state.decide(db, step.blocked)
        state.choose_live(db)
        state.find_textless(db)
        difference.compare(db)
        # Before the lines, so that little can go wrong between them and the commit.
        for table, (_, key) in TABLES.items():
            cursor.put(table, rows_of(db.sql(f"from {table} order by {key}")))
        yield files
    cursor.finish(step, inventory)


def _read_what_is_touched(tables: Tables, cursor: Cursor, step: Step) -> bool:
    """Gathers the old and new rows of those URLs. False if that is not enough."""
    db = tables.db
    history.read(tables, step.new_files, step.gone_after)
    db.execute(f"""
        create or replace temp table earlier ({TABLES["history"][0]});
        create or replace temp table urls_taken (key text);
        create or replace temp table ids_taken (key blob)
    """)
    if domains := ", ".join(map(literal, step.blocked ^ cursor.blocked())):
        _take(db, cursor, "history", "earlier", f"domain_of(url) in ({domains})")
    while True:
        if has_urls := _set_new_keys(db, cursor, _TOUCHED_URLS, "urls_taken"):
            _take(db, cursor, "history", "earlier", "url in keys")
            _take(db, cursor, "history", "earlier", "target in keys")
            deque(cursor.take("textless", "url in keys"), maxlen=0)
        if _set_new_keys(db, cursor, _TOUCHED_IDS, "ids_taken"):
            _take(db, cursor, "history", "earlier", "id in keys")
            _take(db, cursor, "texts", "texts", "id in keys")
            _take(db, cursor, "told", "before", "id in keys")
        elif not has_urls:
            break
    if history.needs_all_rows(db):
        return False
    db.execute("insert into history from earlier")
    return True


def _set_new_keys(db: Connection, cursor: Cursor, touched: str, taken: str) -> bool:
    new = f"from ({touched}) anti join {taken} using (key) where key is not null"
    db.execute(f"create or replace temp table new_keys as {new}; insert into {taken} from new_keys")
    cursor.set_keys(rows_of(db.sql("from new_keys order by key")))
    return bool(len(db.table("new_keys")))


def _take(db: Connection, cursor: Cursor, table: str, into: str, where: str = "true") -> None:
    for rows in cursor.take(table, where):
        columns = {f"c{n}": list(column) for n, column in enumerate(zip(*rows, strict=True))}
        db.from_arrow(pyarrow.table(columns)).insert_into(into)
