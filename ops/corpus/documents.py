"""The documents of an export, or any others whose places are known.

They are first chosen without their texts, and then read from a few files at a time. So memory does
not grow with the corpus, and a file that holds none of them is not opened.
"""

from collections.abc import Iterator
from typing import Literal

from spotcrawl.ops.corpus import answers, live
from spotcrawl.ops.corpus.blocks import blocked_in
from spotcrawl.ops.corpus.tables import Connection, Relation, Tables, files_of, literal
from spotcrawl.services.store.columns import DOCUMENT_COLUMNS
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.skips import Skip

Selection = Literal["latest", "all", "live"]

_FILES_A_BATCH = 200
_ROWS_A_BATCH = 200_000
_SPARSE = 500  # a file of which less than one row in so many is wanted

# Each URL's last text, or with `everything` all its texts, unless it has opted out since.
_SIGHTINGS = f"""
    create temp table sightings as
    select url, id, canonical_url, reason, time from answers
    where (id is not null or reason = '{Skip.OPTED_OUT}') and {{allowed}}
    window newest_first as (partition by url order by {answers.NEWEST_FIRST})
    qualify first_value(id) over newest_first is not null
        and ({{everything}} or row_number() over newest_first = 1)
"""
# One sighting for each text, or for each family of an original and its near copies. A live URL
# comes first, so that a page which has moved is not passed over for what it left behind.
_CHOOSE = f"""
    create temp table chosen as
    select url, canonical_url, file, file_row
    from sightings s
    join texts using (id)
    left join (select url, true as is_live from ({live.LIVE_PAGES})) using (url)
    qualify 1 = row_number() over (
        partition by if({{everything}}, id, family)
        order by is_live nulls last, family <> id, reason nulls first, s.time, url
    )
"""


def documents(tables: Tables, files: list[str], selection: Selection) -> Iterator[Relation]:
    """Batches with the columns of `documents`. Read each before asking for the next."""
    db = tables.db
    blocked = blocked_in(tables.output)
    tables.bound_memory()
    answers.start(db)
    answers.read(tables, files)
    if selection == "live":
        answers.keep_latest(db)
        live.choose(db, "chosen", blocked)
    else:
        _choose_last_texts(db, blocked, everything=selection == "all")
    for batch in with_texts(tables, files, "chosen"):
        if selection == "latest":  # one of each family is left, and counts as its original
            yield batch.project("* replace (null::varchar as near_duplicate_of)")
        else:
            yield batch


def with_texts(tables: Tables, files: list[str], chosen: str, *more: str) -> Iterator[Relation]:
    """The documents at the `file` and `file_row` of each row of `chosen`, a table or a query.

    `url`, `canonical_url` and the columns `more`, which come first, are taken from that row,
    and `domain` follows `url`.
    """
    db = tables.db
    own = (*more, "url", "canonical_url")
    sides = dict.fromkeys((*own, "domain"), "w")
    columns = [f"{sides.get(name, 'd')}.{name}" for name in (*more, *DOCUMENT_COLUMNS)]
    names = {answers.file_number(name): name for name in files_of("documents", files)}
    db.execute(f"""
        create or replace temp table wanted as
        select {", ".join(own)}, file, file_row from {chosen} order by file, file_row
    """)
    for numbers in _batches(db):
        batch = [names[number] for number in numbers]
        answers.number_files(db, batch)
        db.execute(f"""
            create or replace temp table wanted_now as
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
    origins = db.sql(f"select distinct {live.ORIGIN} from wanted_now").fetchall()
    pairs = "\n".join(f"{origin} {domain_of(origin)}" for (origin,) in origins)
    db.execute(f"""
        create or replace temp table wanted_now as
        select wanted_now.*, split_part(pair, ' ', 2) as domain from wanted_now
        join (select unnest(string_split({literal(pairs)}, chr(10))) as pair)
        on split_part(pair, ' ', 1) = {live.ORIGIN}
    """)


def _choose_last_texts(db: Connection, blocked: set[str], everything: bool) -> None:
    answers.drop_void(db)
    db.execute(_SIGHTINGS.format(allowed=live.not_blocked(db, blocked), everything=everything))
    answers.keep_latest(db)
    db.execute(_CHOOSE.format(everything=everything))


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
