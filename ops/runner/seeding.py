"""Seeds from the command line and from files, onto `crawl.seeds`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from spotcrawl.ops.broker import alarm, topic_admin
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.services.rules.urls.normal import PASSWORD_ADVICE, carries_password, seed_url
from spotcrawl.services.seeds.files import read_seeds
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.terminal import counted, printable
from spotcrawl.topics import codec
from spotcrawl.topics.records import Seed

_AT_A_TIME = 50_000
_FLUSH_SECONDS = 120.0


def seed(settings: Settings, urls: list[str]) -> int:
    if not urls and not settings.seeds:
        raise UsageError("Give a URL, or --seeds FILE.")
    seeds = gather(typed_seeds(urls), settings)
    with connect(settings, may_create=True) as connection:
        alarm.refuse_if_raised(connection)  # a recovery would drop these seeds
        if connection.broker:
            topic_admin.create(connection, settings)
        connection.partitions()
        count = send(connection, seeds)
    print(f"Added {counted(count, 'seed')}.")
    return 0


def typed_seeds(urls: list[str]) -> list[Seed]:
    try:
        seeds = [Seed(seed_url(url)) for url in urls]
    except ValueError as error:
        raise UsageError(f"{str(error).rstrip('.')}.") from None
    for url, each in zip(urls, seeds, strict=True):
        if carries_password(url):
            _report(f"{each.url} {PASSWORD_ADVICE}.")
    return seeds


def gather(typed: list[Seed], settings: Settings) -> Iterator[Seed]:
    """Each file is opened at once, so that a wrong name is told before anything starts."""
    files = [read_seeds(source, _report) for source in settings.seeds]
    return chain(typed, *(chain(list(islice(file, 1)), file) for file in files))


def send(connection: Connection, seeds: Iterable[Seed]) -> int:
    outbox = Outbox(connection.cluster)
    count = 0
    for count, each in enumerate(seeds, 1):
        outbox.send(connection.names.seeds, None, codec.encode(each))
        if count % _AT_A_TIME == 0:
            outbox.flush(_FLUSH_SECONDS)
    outbox.flush(_FLUSH_SECONDS)
    return count


def _report(problem: str) -> None:
    print(printable(problem), file=sys.stderr)
