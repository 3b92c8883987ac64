"""The fetches of each URL without their texts, in the tables `history` and `texts`.

Only its times decide which fetch counts, so files may be read in any order. A *miss* is a fetch
that gave neither the page nor a refusal nor its end: an error, a bot check or a redirect.
"""

from xxhash import xxh3_64_intdigest

from spotcrawl.services.corpus.files.columns import PAGE_COLUMNS
from spotcrawl.services.corpus.tables import Connection, Tables, files_of, literals
from spotcrawl.topics.outcomes import Verdict
from spotcrawl.topics.skips import NOT_THE_PAGE

GONE_AFTER = 30 * 86_400.0

IS_PRESENT = f"verdict in ('{Verdict.TEXT}', '{Verdict.SAME}')"
IS_MISS = f"(verdict = '{Verdict.UNKNOWN}' or target is not null)"
# Of two extractions of one fetch the later counts. The rest only makes the order total.
NEWEST_FIRST = "time desc, replayed desc, id nulls first, reason, canonical_url, target, page"

_TIMES = "epoch_us(fetched_at) as time, coalesce(epoch_us(replayed_at), 0) as replayed"
# Without its nulls, so that a column which is added later changes no page.
_PAIRS = ", ".join(f"'{name}', {name}" for name in PAGE_COLUMNS)
_PAGE = f"json_merge_patch('{{}}', json_object({_PAIRS}))::text"

# A later extraction found that what was fetched at that time is not the page.
_IS_RETRACTION = f"replayed > 0 and reason in {literals(NOT_THE_PAGE)}"
_RETRACTED = f"""
    r.url = h.url and r.time = h.time and r.replayed > h.replayed
    and h.is_extracted = 1 and h.verdict <> '{Verdict.UNKNOWN}'
"""

# A new crawl with another number of partitions can store a text a second time.
_KEEP_FIRST_TEXTS = """
    delete from texts where rowid in (
        select rowid from texts
        where id in (select id from texts group by id having count(*) > 1)
        qualify row_number() over (partition by id order by time, file, file_row) > 1
    )
"""

# The misses since each URL was last there.
_MISSES = f"""
    create or replace temp table misses as
    with all_misses as (select rowid as number, * from history where {IS_MISS}),
    present as (
        select url, max(time) as present_at from history semi join all_misses using (url)
        where {IS_PRESENT} group by url
    )
    select number, url, time, gone_after, min(time) over (partition by url) as first_time
    from all_misses left join present using (url)
    where time > coalesce(present_at, -1)
"""

_KEEP_DECISIVE = f"""
    create or replace temp table history as
    with decisive_misses as (
        select number from misses
        qualify time = first_time or 1 = row_number() over (
            partition by url order by time = first_time, time - gone_after desc, time
        )
    ),
    withdrawals as (
        select rowid from history semi join (from history where id is not null) using (url, time)
        where replayed > 0 and verdict = '{Verdict.GONE}'
    )
    from history
    qualify rowid in (from decisive_misses union from withdrawals) or 1 = row_number() over (
        partition by url, verdict, is_extracted, target is null, if({_IS_RETRACTION}, time, 0)
        order by {NEWEST_FIRST}
    )
"""

# What `keep_decisive` has dropped from `earlier` counts after all: a text is retracted, or a fetch
# comes late that ends a run of misses.
_NEEDS_ALL = f"""
    select 1 from earlier h join (from history where {_IS_RETRACTION}) r on {_RETRACTED}
    union all
    select 1 from history join (
        select url, min(time) as first_time, max(time) as last_time from earlier
        where {IS_MISS} group by url
    ) using (url)
    where {IS_PRESENT} and time >= first_time and time < last_time
    limit 1
"""


def file_number(name: str) -> int:
    """Stands for a file's name in `texts`, in eight bytes."""
    return xxh3_64_intdigest(name.encode()) >> 1  # SQLite's integers are signed


def read(
    tables: Tables, files: list[str], gone_after: float | None = None, where: str = "true"
) -> None:
    """Makes the tables from the rows of these files. `where` can name `url` and `id`.

    `gone_after` takes the place of the one that each fetch has recorded. A cursor keeps these rows,
    so times are microseconds and `page` is JSON. `family` is the id of a text's original.
    """
    number_files(tables.db, files_of("documents", files))
    given = "null" if gone_after is None else gone_after
    tables.db.execute(f"""
        create or replace temp table history as
        select
            url, {_TIMES}, verdict, reason, is_extracted::integer as is_extracted, target,
            (1e6 * coalesce({given}, gone_after, {GONE_AFTER}))::bigint as gone_after,
            unhex(id) as id, canonical_url,
            if(has_page_columns and id is not null, {_PAGE}, null) as page
        from ({tables.fetches(files)}) where {where};

        create or replace temp table texts as
        select
            unhex(id) as id, unhex(coalesce(near_duplicate_of, id)) as family, {_TIMES},
            file, file_row_number as file_row, {_PAGE} as page
        from {tables.scan("documents", files)} join file_numbers using (file_index) where {where}
    """)


def number_files(db: Connection, files: list[str]) -> None:
    """Makes `file_numbers`, from the `file_index` of a scan of these files to their `file`."""
    numbers = ",".join(str(file_number(name)) for name in files)
    db.execute(f"""
        create or replace temp table file_numbers as
        select unnest(range({len(files)})) as file_index, unnest([{numbers}]::bigint[]) as file
    """)


def drop_void(db: Connection) -> None:
    """Drops the extractions that were retracted, and second copies of texts."""
    retractions = f"(from history where {_IS_RETRACTION})"
    db.execute(f"delete from history h using {retractions} r where {_RETRACTED}")
    db.execute(_KEEP_FIRST_TEXTS)


def keep_decisive(db: Connection) -> None:
    """Leaves each URL the few rows on which its state depends, and makes the table `misses`.

    They are the latest of each kind, the first miss, the miss that is nearest to --gone-after, and
    the extractions that took a text back.
    """
    drop_void(db)
    db.execute(_MISSES)
    db.execute(_KEEP_DECISIVE)


def needs_all_rows(db: Connection) -> bool:
    """Whether `history` cannot be added to the decisive rows in the table `earlier`."""
    return bool(db.sql(_NEEDS_ALL).fetchall())
