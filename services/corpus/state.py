"""The present state of each page that has ever given a text: the table `pages`.

It has the page's last text with what the page said beside it, and one of these states:

| `state`   | Since that text                                                                 |
|-----------|---------------------------------------------------------------------------------|
| `live`    | Nothing, or only misses, and those for less than --gone-after                    |
| `gone`    | The page was deleted, has moved, or has given misses for longer than that        |
| `dropped` | The same fetch was extracted again, and gave no text                             |
| `refused` | Its owner has said no, or its domain is blocked                                  |
"""

from spotcrawl.services.corpus import history
from spotcrawl.services.corpus.history import IS_PRESENT, NEWEST_FIRST
from spotcrawl.services.corpus.tables import Connection, literals, rows_of
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Outcome, Verdict
from spotcrawl.topics.records import MAX_HOPS
from spotcrawl.topics.skips import Skip

ORIGIN = "regexp_extract(url, '^[^/]*//[^/]*')"

# Of a row of `history` and its row of `texts`. A row without the page's columns has those of the
# page that gave the text first, but another page's licence is not its own.
PAGE = f"""coalesce(
    history.page,
    if(reason = '{Skip.DUPLICATE}', json_merge_patch(texts.page, '{{"license":null}}'), texts.page)
)::text"""

# What came after each page's last text, and still holds. A 304 lifts an outcome that came before
# it, but not what a page that was received has said.
_SINCE = f"""
    create or replace temp table since as
    select later.*, text.time as text_time, text.id as text_id
    from (from history where not {IS_PRESENT}) later
    join (from history where verdict = '{Verdict.TEXT}') text using (url)
    left join (from history where verdict = '{Verdict.SAME}') same using (url)
    where if(
        later.is_extracted = 1 and later.verdict <> '{Verdict.UNKNOWN}',
        (later.time, later.replayed) > (text.time, text.replayed),
        later.time > greatest(text.time, same.time)
    )
"""

# Each URL that a page's redirects lead through.
_HOPS = f"""
    create or replace temp table redirects as
    select url, target from history redirect
    anti join (from history where {IS_PRESENT}) later
        on later.url = redirect.url and later.time > redirect.time
    where target is not null
    qualify 1 = row_number() over (partition by url order by {NEWEST_FIRST});

    create or replace temp table hops as
    with recursive chain(source, url, number) as (
        select url, target, 1 from redirects semi join since using (url)
        union all
        select source, target, number + 1 from chain join redirects using (url)
        where number < {MAX_HOPS}
    )
    from chain where url <> source
"""

# A temporary redirect is a move if it leads to the page's own text. A permanent one is, unless it
# leads to an address that has never given anything but faults, as a maintenance page does.
_ENDS = f"""
    create or replace temp table ends as
    select
        source as url,
        list(distinct coalesce(family, id)) filter (id is not null) as families,
        bool_and(verdict = '{Verdict.UNKNOWN}')
            and bool_or(reason not in {literals(each for each in Outcome if each.is_reversible)})
            as is_faulty
    from hops join history using (url) left join texts using (id)
    where target is null group by source
"""

_ENDINGS = f"""
    create or replace temp table endings as
    with overdue as (
        select url from misses where time > first_time and time - first_time >= gone_after
    ),
    judged as (
        select since.*, case
            when verdict = '{Verdict.REFUSED}' then 'refused'
            when verdict = '{Verdict.GONE}' and since.time = text_time then 'dropped'
            when verdict = '{Verdict.GONE}' and (target is null or is_faulty is not true)
                then 'gone'
            when target is not null and list_contains(families, coalesce(family, text_id))
                then 'gone'
            when url in (from overdue) then 'gone'
        end as state
        from since left join ends using (url)
        left join (select id as text_id, family from texts) using (text_id)
    )
    from judged where state is not null
    qualify 1 = row_number() over (
        partition by url order by state <> 'refused', state <> 'dropped', {NEWEST_FIRST}
    )
"""

_PAGES = f"""
    create or replace temp view pages as
    select
        url, id, canonical_url, reason = '{Skip.DUPLICATE}' as is_copy, {PAGE} as page,
        family, texts.time, texts.replayed, file, file_row,
        if({ORIGIN} in (from blocked_origins), 'refused', coalesce(state, 'live')) as state
    from history join texts using (id) left join (select url, state from endings) using (url)
"""

# Of equal texts, the one to give. It ignores times, so a round that changes nothing moves nothing.
FIRST_OF_EQUALS = "is_copy, length(url), url"

_LIVE = f"""
    create or replace temp table live as
    with shared as (select id from history where id is not null group by id having count(*) > 1),
    rivals as (from pages semi join shared using (id) where state = 'live')
    from pages anti join shared using (id) where state = 'live'
    union all
    select rivals.* from rivals
    left join (select distinct id, canonical_url as url, true as is_canonical from rivals)
    using (id, url)
    qualify 1 = row_number() over (
        partition by id order by is_canonical nulls last, {FIRST_OF_EQUALS}
    )
"""

# Why the pages that are there gave no document. A page that has moved is no duplicate.
_TEXTLESS = f"""
    create or replace temp table textless as
    with skipped as (select url from history where is_extracted = 1 and id is null)
    select url, reason from (
        from history semi join skipped using (url) where verdict <> '{Verdict.SAME}'
        qualify 1 = row_number() over (partition by url order by {NEWEST_FIRST})
    )
    where is_extracted = 1 and id is null;

    insert into textless
    select url, '{Skip.DUPLICATE}' from pages anti join live using (url)
    anti join textless using (url) where state = 'live'
"""


def decide(db: Connection, blocked: set[str]) -> None:
    """From `history` and `texts`. `endings` has the fetch by which each page left the live ones."""
    history.keep_decisive(db)
    origins = rows_of(db.sql(f"select distinct {ORIGIN} from history")) if blocked else ()
    refused = literals(origin for (origin,) in origins if domain_of(origin) in blocked)
    db.execute(f"create or replace temp table blocked_origins as select unnest({refused})")
    for statement in (_SINCE, _HOPS, _ENDS, _ENDINGS, _PAGES):
        db.execute(statement)


def choose_live(db: Connection) -> None:
    """Makes the table `live`, which is the site as it is now. Equal texts count once."""
    db.execute(_LIVE)


def find_textless(db: Connection) -> None:
    db.execute(_TEXTLESS)
