"""A command's way to the crawl's Kafka: the one in --brokers, or else the folder's own."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from confluent_kafka import KafkaException

from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.retrying import wait_until
from spotcrawl.topics.names import Names

if TYPE_CHECKING:
    from spotcrawl.ops.broker.embedded import EmbeddedBroker

_READY_SECONDS = 90.0
_ASK_SECONDS = 3.0


class NoCrawlError(UserError):
    """The folder, or the Kafka, does not hold one yet."""


@dataclass
class Connection:
    cluster: Cluster
    names: Names
    broker: "EmbeddedBroker | None"
    place_flags: str = ""  # for hints

    def keep_up(self, go_on: Callable[[], bool] = lambda: True) -> None:
        """Starts the folder's broker again if it has crashed."""
        if self.broker:
            self.broker.ensure(go_on)

    def partitions(self) -> int:
        """Of the topics that are keyed by domain, which must exist and agree."""
        counts = self.cluster.partition_counts()
        topics = self.names.topics(max(self.names.tiers_among(counts), 1))
        if missing := [topic.name for topic in topics if topic.name not in counts]:
            raise NoCrawlError(
                f"The Kafka at {self.cluster.brokers} has no topic {missing[0]}. "
                f"Run `spotcrawl topics create{self.place_flags}`, or check --topic-prefix."
            )
        wanted = counts[self.names.frontier]
        for topic in topics:
            if topic.by_domain and counts[topic.name] != wanted:
                raise UserError(
                    f"{topic.name} has {counts[topic.name]} partitions and {self.names.frontier} "
                    f"has {wanted}, so a domain would have two owners. A crawl's partition count "
                    "cannot change: start a new one with another --topic-prefix."
                )
        return wanted


@contextlib.contextmanager
def connect(
    settings: Settings, may_create: bool = False, go_on: Callable[[], bool] = lambda: True
) -> Iterator[Connection]:
    """Unless `may_create`, a folder without a crawl is an error."""
    names = Names(settings.topic_prefix)
    broker = None
    if not settings.brokers:
        from spotcrawl.ops.broker.embedded import EmbeddedBroker

        broker = EmbeddedBroker(settings)
        if not may_create and not broker.exists():
            raise NoCrawlError(
                f"There is no crawl in {settings.dir}. Check --dir, or give --brokers."
            )
    try:
        if broker:
            broker.ensure(go_on)
        if not go_on():
            raise KeyboardInterrupt
        client_settings = dict(setting.split("=", 1) for setting in settings.kafka)
        cluster = Cluster(broker.address if broker else settings.brokers, client_settings)
        if broker:
            _wait_until_ready(broker, cluster, go_on)
        else:
            cluster.partition_counts()
        yield Connection(cluster, names, broker, settings.place_flags)
    except KafkaException as error:
        raise UserError(f"Kafka failed: {cluster.describe(error.args[0])}") from None
    finally:
        if broker:
            broker.leave()


def _wait_until_ready(
    broker: "EmbeddedBroker", cluster: Cluster, go_on: Callable[[], bool]
) -> None:
    """Its port opens before it answers, and stays open for a moment after it has been killed."""

    def answers() -> bool:
        if not go_on():
            raise KeyboardInterrupt
        with contextlib.suppress(UserError):
            cluster.partition_counts(_ASK_SECONDS)
            return True
        broker.ensure(go_on)
        return False

    if not wait_until(answers, _READY_SECONDS):
        raise UserError(f"The embedded Kafka does not answer. Its log is {broker.log}.")
