"""The `why` command: from the output, or else from the frontier's changelog."""

from spotcrawl.ops.broker.connection import connect
from spotcrawl.ops.runner.seeding import typed_seeds
from spotcrawl.services.corpus.why import seed_urls, story_of
from spotcrawl.services.frontier.explaining import Excerpt, explain
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.streams.retrying import patiently
from spotcrawl.streams.terminal import printable
from spotcrawl.topics.keys import domain_of, partition_of

_MAX_SEEDS = 100_000


def why(settings: Settings, url: str) -> None:
    url = typed_seeds([url])[0].url
    story = story_of(settings, url) or _from_frontier(settings, url)
    print(url, *(f"  {printable(line)}" for line in story), sep="\n")


def _from_frontier(settings: Settings, url: str) -> list[str]:
    if not settings.brokers and not (settings.state / "kafka").exists():
        return [f"{settings.output} has no record of it. With --brokers, the frontier is asked."]
    rows = Excerpt(url)
    with connect(settings) as connection:
        cluster = connection.cluster
        names = connection.names
        partitions = connection.partitions()
        tp = TopicPartition(names.changelog, partition_of(domain_of(url), partitions))
        ends = patiently(lambda: cluster.ends([tp], stable=True))
        reader = Reader(cluster, names.group("why"), {tp: 0})
        for record in reader.until(ends):
            rows.put(record.key or b"", record.value)
        reader.close()
    return explain(url, rows, partitions, names, seed_urls(settings, _MAX_SEEDS))
