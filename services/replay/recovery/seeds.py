"""The seeds of the lost crawl, and which of them each URL descends from."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow
from msgspec.structs import replace

from spotcrawl.services.corpus.files import packing
from spotcrawl.services.corpus.outputs.base import Output
from spotcrawl.services.corpus.tables import Connection, rows_of
from spotcrawl.services.frontier.seeds import seed_in
from spotcrawl.services.replay.recovery.known_urls import Row
from spotcrawl.services.rules.urls.scope import prefix_of, prefixes_above
from spotcrawl.streams.dead_letters import Malformed
from spotcrawl.topics import codec
from spotcrawl.topics.keys import hostname_of
from spotcrawl.topics.records import Seed

_AT_A_TIME = 50_000


def stored_seeds(output: Output) -> Iterator[Seed]:
    for name in output.names(packing.SEEDS):
        if not name.endswith(packing.SUFFIX):
            continue
        for value in packing.read(output, name, packing.SeedFile).values:
            try:
                seed = seed_in(value)
            except Malformed:  # it went to the DLQ
                continue
            if seed:
                yield seed


def load(db: Connection, seeds: Iterable[Seed]) -> None:
    """Makes the table `given`."""
    db.execute("create temp table given (turn bigint, url text, seed blob)")
    numbered = enumerate(seeds)
    while some := list(islice(numbered, _AT_A_TIME)):
        columns = {
            "turn": [turn for turn, _ in some],
            "url": [seed.url for _, seed in some],
            "seed": [codec.encode(seed) for _, seed in some],
        }
        db.from_arrow(pyarrow.table(columns)).insert_into("given")


def all_seeds(db: Connection) -> Iterator[Seed]:
    """Those that were given, and any others that `urls` shows."""
    query = """
        select distinct url, seed from given
        union all
        select url, null from known anti join given using (url) where depth = 0 and parent = ''
    """
    for url, seed in rows_of(db.sql(query)):
        yield codec.seed(seed) if seed else Seed(url)


def with_seeds(rows: Iterable[Row]) -> Iterator[tuple[Row, Seed]]:
    """The rows come in the survey's order.

    The parents of a sitemap's entry end at a robots.txt, and others may end at a row that is lost.
    Such a URL gets the nearest seed among those of its domain's other URLs.
    """
    domain = None
    nearby: dict[str, Seed] = {}  # by prefix, by host, and for the whole domain
    for row in rows:
        if row.domain != domain:
            domain = row.domain
            nearby = {}
        if row.outcome is None:
            # It reaches nowhere, so the seed of the first link to the URL takes its place.
            yield row, Seed(row.url, "prefix", max_depth=0)
        elif row.seed_url is None:
            places = (*reversed(prefixes_above(row.url)), hostname_of(row.url), "")
            yield row, next(filter(None, map(nearby.get, places)), Seed(row.url))
        else:
            seed = Seed(row.seed_url)
            if row.seed:
                seed = replace(codec.seed(row.seed), url=row.seed_url)
            if row.depth == 0:
                nearby.setdefault(prefix_of(seed.url), seed)
            nearby.setdefault(hostname_of(row.url), seed)
            nearby.setdefault("", seed)
            yield row, seed
