"""The live set: the site as it is now.

A URL is live if its last definite answer gave a text. Equal texts count once.
"""

from spotcrawl.ops.corpus.tables import Connection, literals, rows_of
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Outcome

LIVE_COLUMNS = "id blob, url text, canonical_url text, family blob, file bigint, file_row bigint"

ORIGIN = "regexp_extract(url, '^[^/]*//[^/]*')"
# A 304 is a `presence` too. Where it is the latest, the page's last text counts again.
LIVE_PAGES = f"""
    select url, id, canonical_url, reason from answers page
    anti join (
        from answers where kind = 'presence' and reason <> '{Outcome.NOT_MODIFIED}'
    ) gone on gone.url = page.url and gone.time > page.time
    where id is not null
"""
# The choice among equal texts ignores times, so that a round which changes nothing moves nothing.
_CHOOSE = """
    create or replace temp table pages as from ({live_pages}) where {allowed};
    create or replace temp table shared as
    select id from pages group by id having count(*) > 1;

    create or replace temp table {name} as
    with rivals as (from pages semi join shared using (id)),
    chosen as (
        select id, url, canonical_url from pages anti join shared using (id)
        union all
        select id, url, canonical_url from rivals
        left join (
            select distinct id, canonical_url as url, true as is_canonical from rivals
        ) using (id, url)
        qualify 1 = row_number() over (
            partition by id order by is_canonical nulls last, reason nulls first, length(url), url
        )
    )
    select id, url, canonical_url, family, file, file_row from chosen join texts using (id);

    drop table pages;
"""


def choose(db: Connection, name: str, blocked: set[str]) -> None:
    """Makes a table of LIVE_COLUMNS, from `texts` and the latest `answers`."""
    allowed = not_blocked(db, blocked)
    db.execute(_CHOOSE.format(name=name, live_pages=LIVE_PAGES, allowed=allowed))


def not_blocked(db: Connection, domains: set[str]) -> str:
    """A condition on `url`, for the URLs of `answers`."""
    if not domains:
        return "true"
    origins = rows_of(db.sql(f"select distinct {ORIGIN} from answers"))
    blocked = [origin for (origin,) in origins if domain_of(origin) in domains]
    return f"{ORIGIN} not in (select unnest({literals(blocked)}))"
