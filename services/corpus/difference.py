"""From one live set to another: the table `difference`, from the tables `before` and `live`.

A move leads from a URL that has left the set to one that has joined it, and each URL is in one row
at most. So the rows can be applied in any order, and more than once.
"""

from spotcrawl.services.corpus.tables import Connection

# Of all that is exported beside the text and the URLs.
_DIGEST = "(md5_number_lower(concat_ws(' ', page, time, replayed)) >> 1)::bigint"

_SIDES = f"""
    create or replace temp view after as select *, {_DIGEST} as digest from live;
    create or replace temp view told as select id, url, canonical_url, family, digest from after;
    update before set digest = {_DIGEST} from texts where texts.id = before.id and digest is null;
    create or replace temp table departed as from before anti join live using (url);
    create or replace temp table moves (moved_from text, url text);
    create or replace temp view arrived as from after anti join before using (url);
    create or replace temp view sources as
    from departed anti join moves on departed.url = moves.moved_from;
    create or replace temp view targets as from arrived anti join moves using (url);
"""
# The evidence for a move, the strongest first. Each pairs what the ones before it have left.
_SAME_TEXT = "select s.url, t.url from sources s join targets t using (id)"
_REDIRECTED = """
    select source, url from hops semi join targets using (url)
    where source in (select url from sources)
    qualify row_number() over (partition by url order by number, source) = 1
"""
# Among several near copies that left or came, such as a shop's articles, a pair would be a guess.
_NEAR_COPY = """
    select min(s.url), min(t.url)
    from (select family, min(url) as url from sources group by family having count(*) = 1) s
    join targets t using (family)
    group by family having count(*) = 1
"""
_DIFFERENCE = """
    create or replace temp table difference as
    select 'removed' as change, url from sources
    union all by name
    select if(moved_from is null, 'added', 'moved') as change, moved_from, arrived.*
    from arrived left join moves using (url)
    union all by name
    select 'changed' as change, a.* from after a join before b using (url)
    where (a.id, a.canonical_url, a.digest) is distinct from (b.id, b.canonical_url, b.digest)
"""


def compare(db: Connection) -> None:
    """Its columns are `change`, `moved_from` and those of `live`. `told` is the next `before`."""
    db.execute(_SIDES)
    for pairs in (_SAME_TEXT, _REDIRECTED, _NEAR_COPY):
        if db.sql("from sources limit 1").fetchall():
            db.execute(f"insert into moves {pairs}")
    db.execute(_DIFFERENCE)
