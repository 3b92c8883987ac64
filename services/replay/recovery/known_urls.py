"""What the output knows of each URL, gathered in DuckDB's table `known`.

A page has a *whole record* if its latest fetch left a row in `urls` and a WARC record, unless it
was rendered. Any other outcome is whole as it is.
"""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spotcrawl.services.corpus.fetches import TARGET
from spotcrawl.services.corpus.files.chain import partition_in
from spotcrawl.services.corpus.files.inventory import Inventory
from spotcrawl.services.corpus.history import IS_MISS
from spotcrawl.services.corpus.tables import Connection, Tables, literals, rows_of
from spotcrawl.services.rules.content.fingerprint import content_key
from spotcrawl.topics.keys import partition_of
from spotcrawl.topics.outcomes import Outcome

_MAX_DOUBLINGS = 20  # reach further than the longest path; only a cycle needs the bound
_PAGE_OUTCOMES = literals(outcome for outcome in Outcome if outcome.is_page)

# `ingest` gives its rows a file as parent. They were never the frontier's.
_SETTLED = f"""
    create temp view settlings as
    select * replace ({TARGET} as target), epoch_us(fetched_at) / 1e6 as time from url_history
    where parent is null or regexp_matches(parent, '^https?://');

    create temp table settled as
    select
        row_number() over () as number,
        url, domain, depth, parent, outcome, detail, target, time, requested,
        time - first_time as watched
    from (
        select
            *,
            bool_or(attempts > 0 and outcome <> '{Outcome.PRIVATE_ADDRESS}') over each as requested,
            min(time) over each as first_time
        from settlings
        window each as (partition by url)
        qualify row_number() over (partition by url order by time desc, attempts desc) = 1
    );

    -- The page of a URL's latest fetch is later than the row of the fetch before.
    create temp table fetch_before as
    select url, time from settlings where outcome = '{Outcome.FETCHED}'
    qualify row_number() over (partition by url order by time desc) = 2;
"""
_PAGES = f"""
    create temp view extracted as
    select
        url, warc_record_id as id, epoch_us(fetched_at) / 1e6 as time, replayed_at,
        {IS_MISS} as is_miss
    from fetches where is_extracted;

    create temp table last_pages as
    select
        coalesce(a.url, e.url) as url,
        coalesce(a.time, e.time) as time,
        coalesce(a.is_sitemap, false) as is_sitemap,
        a.id is not null and not a.is_rendered as is_whole,
        e.id is not null as is_extracted,
        a.id,
        a.file,
        if(e.is_miss, '', a.etag) as etag,
        if(e.is_miss, '', a.last_modified) as last_modified
    from (select * exclude (links) from archived) a full join extracted e on a.id = e.id
    where a.id is not null or e.replayed_at is null
    qualify 1 = row_number() over (
        partition by coalesce(a.url, e.url) order by coalesce(a.time, e.time) desc
    );
"""
# `origins` leads from a URL to its first ancestor of depth 0, and `tops` from that to the seed as
# it was given, which may have redirected.
_POINTERS = """
    create temp table {table} as
    select child.number, coalesce(parent.number, child.number) as target
    from settled child left join settled parent on child.parent = parent.url and {goes_on}
    where {among}
"""
_KNOWN = f"""
    create temp table known as
    select
        url,
        coalesce(s.domain, '') as domain,
        s.depth,
        coalesce(s.parent, '') as parent,
        s.outcome,
        coalesce(s.detail, '') as detail,
        s.target,
        coalesce(s.time, 0) as time,
        coalesce(s.requested, true) as requested,
        s.outcome is not null and (
            s.outcome not in {_PAGE_OUTCOMES}
            or coalesce(p.is_whole and p.time > coalesce(b.time, 0), false)
        ) as is_whole,
        coalesce(p.is_sitemap, false) as is_sitemap,
        coalesce(if(p.is_whole, p.etag, ''), '') as etag,
        coalesce(if(p.is_whole, p.last_modified, ''), '') as last_modified,
        coalesce(s.watched, 0) as watched,
        coalesce(t.texts - 1, 0) as changes,
        s.seed_url,
        s.seed
    from (
        select settled.*, root.url as seed_url, given.seed
        from settled
        join origins using (number)
        left join settled root on root.number = origins.target and root.depth = 0
        left join tops on tops.number = root.number
        left join settled top on top.number = tops.target
        left join (select url, last(seed order by turn) as seed from given group by url) given
            on given.url = top.url
    ) s
    full join last_pages p using (url)
    left join fetch_before b using (url)
    left join (select url, count(*) as texts from documents group by url) t using (url)
"""

_MAX_PARTITIONS = 10_000
_FILES = 64
_TEXTS_OF_A_FILE = 16
_ANY_HASH = 1 << 31


class Row(NamedTuple):
    url: str
    domain: str  # empty, like `depth` and `outcome`, if the URL has a page but no row in `urls`
    depth: int | None
    parent: str
    outcome: str | None
    detail: str
    target: str | None
    time: float
    requested: bool
    is_whole: bool
    is_sitemap: bool
    etag: str
    last_modified: str
    watched: float  # seconds from its first row to its last
    changes: int
    seed_url: str | None  # None if its parents do not lead to a seed
    seed: bytes | None  # as it was given, in JSON, if the output has that
    links: bytes | None = None


def gather(tables: Tables, archive: list[Path]) -> None:
    """The table `given` must hold the seeds."""
    db = tables.db
    tables.create_views(Inventory(tables.output).files)  # a repair may be unfinished
    files = literals(glob.escape(str(path)) for path in archive)
    db.execute(f"create view archived as from read_parquet({files}, hive_partitioning = false)")
    db.execute(_SETTLED)
    db.execute(_PAGES)
    _follow_parents(db, "origins", among="true", goes_on="child.depth > 0")
    _follow_parents(db, "tops", among="child.depth = 0", goes_on="parent.depth = 0")
    db.execute(_KNOWN)


def rows(db: Connection) -> Iterator[Row]:
    """Each domain's together, and of those first the ones that lead to a seed, shallowest first."""
    query = "from known order by domain, seed_url is null, depth, url"
    return (Row(*values) for values in rows_of(db.sql(query)))


def rows_with_links(db: Connection) -> Iterator[Row]:
    """In the same order, with a row for each time that a page was archived."""
    query = """
        select known.*, links from known left join archived using (url)
        where outcome is not null
        order by domain, seed_url is null, depth, url
    """
    return (Row(*values) for values in rows_of(db.sql(query)))


def unextracted(db: Connection) -> Iterator[tuple[str, set[str]]]:
    """For each WARC file, the IDs of its whole records that have not reached store as text."""
    query = """
        select file, list(id) from last_pages join known using (url)
        where known.is_whole and last_pages.is_whole and not known.is_sitemap and not is_extracted
        group by file order by file
    """
    return ((file, set(ids)) for file, ids in rows_of(db.sql(query)))


def _follow_parents(db: Connection, table: str, among: str, goes_on: str) -> None:
    """Each round doubles how far the pointers reach, since a path can have thousands of links."""
    db.execute(_POINTERS.format(table=table, among=among, goes_on=goes_on))
    for _ in range(_MAX_DOUBLINGS):
        [(moved,)] = db.execute(f"""
            update {table} set target = next.target from {table} next
            where next.number = {table}.target and next.target <> {table}.target
        """).fetchall()
        if not moved:
            return


def partitions_of_output(tables: Tables, preferred: int) -> int:
    """How many partitions the lost crawl had. With another number, texts would be stored again.

    The number that puts a sample of the texts where they are.

    If there are so few texts that several numbers do, any of those keeps them stored once.
    """
    files = Inventory(tables.output, ["documents"]).files
    files = files[:: max(1, len(files) // _FILES)]
    sample = tables.db.sql(f"""
        select text, file_index from {tables.scan("documents", files)}
        where file_row_number < {_TEXTS_OF_A_FILE}
    """)
    places = [
        (partition_of(content_key(text), _ANY_HASH), partition_in(files[index]))
        for text, index in rows_of(sample)
    ]
    best = preferred
    fewest_misses = len(places) + 1
    for count in (preferred, *range(1, _MAX_PARTITIONS + 1)):
        misses = sum(hashed % count != partition for hashed, partition in places)
        if misses < fewest_misses:
            best = count
            fewest_misses = misses
        if not misses:
            break
    return best
