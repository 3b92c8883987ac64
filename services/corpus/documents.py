"""The documents of an export, or any others whose places are known.

They are first chosen without their texts, and then read from a few files at a time. So memory does
not grow with the corpus, and a file that holds none of them is not opened.
"""

import json
from collections.abc import Iterator
from typing import Literal

from spotcrawl.services.corpus import history, state
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS, PAGE_COLUMNS
from spotcrawl.services.corpus.files.steering import steering_in
from spotcrawl.services.corpus.state import FIRST_OF_EQUALS
from spotcrawl.services.corpus.tables import Connection, Relation, Tables, files_of, literal
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.skips import Skip

Selection = Literal["latest", "all", "live"]

_FILES_A_BATCH = 200
_ROWS_A_BATCH = 200_000
_SPARSE = 500  # a file of which less than one row in so many is wanted

_EXPORTED = "state in ('live', 'gone')"

# Each URL's last text. A live URL comes first, so that a page which has moved is not passed over
# for what it left behind. Near copies with different titles are different pages.
_LATEST = f"""
    create temp table distinct_texts as
    from pages where {_EXPORTED}
    qualify 1 = row_number() over (partition by id order by state <> 'live', {FIRST_OF_EQUALS});

    create temp table chosen as
    from distinct_texts
    qualify 1 = row_number() over (
        partition by family, page->>'title' order by state <> 'live', family <> id, time, url
    )
"""

_SIGHTINGS = f"""
    create temp table sightings as
    select
        url, id, canonical_url, reason = '{Skip.DUPLICATE}' as is_copy, {state.PAGE} as page,
        history.time, history.replayed, file, file_row
    from history join texts using (id)
"""
_ALL = f"""
    create temp table chosen as
    from sightings join (select url, state from pages) using (url) where state <> 'refused'
    qualify 1 = row_number() over (
        partition by id order by state <> 'live', {FIRST_OF_EQUALS}, time desc, replayed desc
    )
"""


def documents(tables: Tables, files: list[str], selection: Selection) -> Iterator[Relation]:
    """Batches with the columns of `documents`. Read each before asking for the next."""
    db = tables.db
    tables.bound_memory()
    history.read(tables, files, tables.gone_after)
    if selection == "all":
        history.drop_void(db)
        db.execute(_SIGHTINGS)
    state.decide(db, steering_in(tables.output).blocked)
    if selection == "live":
        state.choose_live(db)
        db.execute("alter table live rename to chosen")
    else:
        db.execute(_LATEST if selection == "latest" else _ALL)
    for batch in with_texts(tables, files, "chosen"):
        if selection == "latest":  # each that is left counts as an original
            yield batch.project("* replace (null::varchar as near_duplicate_of)")
        else:
            yield batch


def with_texts(tables: Tables, files: list[str], chosen: str, *more: str) -> Iterator[Relation]:
    """The documents at the `file` and `file_row` of each row of `chosen`, a table or a query.

    That row gives the columns `more`, which come first, and all that its own page has said.
    """
    db = tables.db
    own = (*more, "url", "canonical_url")
    values = {name: f"d.{name}" for name in DOCUMENT_COLUMNS}
    values |= {name: f"w.{name}" for name in (*own, "domain")}
    values |= {name: f"w.said.{name}" for name in PAGE_COLUMNS}
    columns = [f"{values[name]} as {name}" for name in (*more, *DOCUMENT_COLUMNS)]
    shape = literal(json.dumps({name: kind.value for name, kind in PAGE_COLUMNS.items()}))
    names = {history.file_number(name): name for name in files_of("documents", files)}
    db.execute(f"""
        create or replace temp table wanted as
        select {", ".join(own)}, page, file, file_row from {chosen} order by file, file_row
    """)
    for numbers in _batches(db):
        batch = [names[number] for number in numbers]
        history.number_files(db, batch)
        db.execute(f"""
            create or replace temp table wanted_now as
            select * exclude (page), from_json(page, {shape}) as said
            from wanted join file_numbers using (file)
            where file between {numbers[0]} and {numbers[-1]}
        """)
        _add_domains(db)
        # Or DuckDB may build its hash table from the side that has the texts.
        db.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
        yield db.sql(f"""
            select {", ".join(columns)} from {tables.scan("documents", batch)} d
            join wanted_now w on d.file_index = w.file_index and d.file_row_number = w.file_row
        """)
    tables.bound_memory()


def _add_domains(db: Connection) -> None:
    origins = db.sql(f"select distinct {state.ORIGIN} from wanted_now").fetchall()
    pairs = "\n".join(f"{origin} {domain_of(origin)}" for (origin,) in origins)
    db.execute(f"""
        create or replace temp table wanted_now as
        select wanted_now.*, split_part(pair, ' ', 2) as domain from wanted_now
        join (select unnest(string_split({literal(pairs)}, chr(10))) as pair)
        on split_part(pair, ' ', 1) = {state.ORIGIN}
    """)


def _batches(db: Connection) -> Iterator[list[int]]:
    """The numbers of the files that are wanted, each batch in order."""
    query = "select file, count(*), max(file_row) from wanted group by file order by file"
    numbers: list[int] = []
    rows = 0
    for number, count, last_row in db.sql(query).fetchall():
        if count * _SPARSE < last_row:  # if it is read alone, DuckDB skips its other row groups
            yield [number]
            continue
        numbers.append(number)
        rows += count
        if len(numbers) == _FILES_A_BATCH or rows >= _ROWS_A_BATCH:
            yield numbers
            numbers = []
            rows = 0
    if numbers:
        yield numbers
