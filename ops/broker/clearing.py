"""Emptying Kafka of a crawl. The new topics have new IDs, so no old table is taken for theirs."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace

from confluent_kafka import KafkaError, KafkaException

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.broker.embedded import EmbeddedBroker
from spotcrawl.ops.broker.witness import LossDetector
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import STAGES
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import CHANGE_SECONDS
from spotcrawl.streams.retrying import patiently, wait_until

_LEAVE_SECONDS = 90.0  # for a service to see the alarm, to stop, and for its session to run out
_ASK_SECONDS = 0.3


def folder_broker_runs(settings: Settings) -> bool:
    with LossDetector(settings).broker_kept_down() as is_down:
        return not is_down


def wipe_folder(settings: Settings) -> None:
    """If the folder's broker is not running. It might not even start on what is left."""
    broker = EmbeddedBroker(settings)
    with broker.witness.broker_kept_down() as is_down:
        if not is_down:
            return
        broker.witness.note_loss("a recovery was begun, and has not ended")
        broker.witness.forget_logs()
        aside = broker.folder / "lost"
        shutil.rmtree(aside, ignore_errors=True)
        if broker.exists():
            (broker.folder / "data").rename(aside)  # so that a kill leaves no half of it
            shutil.rmtree(aside)


def wait_for_services(
    connection: Connection, show: Callable[[str], None], stages: Iterable[str] = STAGES
) -> None:
    """Until they have stopped, as the alarm makes them."""
    groups = list(map(connection.names.group, stages))
    running = ""

    def have_stopped() -> bool:
        nonlocal running
        members = patiently(lambda: connection.cluster.members(groups))
        if running := ", ".join(group for group, count in members.items() if count):
            show(f"Waiting for the services to stop: {running}")
        return not running

    if not wait_until(have_stopped, _LEAVE_SECONDS, _ASK_SECONDS):
        raise UserError(f"These groups still have members: {running}. Stop them, and try again.")


def as_topics_are(connection: Connection, settings: Settings) -> Settings:
    """With the partitions and copies of the crawl's topics, if there are any."""
    admin = connection.cluster.admin_for_changes()
    topic = admin.list_topics(timeout=CHANGE_SECONDS).topics.get(connection.names.frontier)
    if topic is None or not topic.partitions:
        return settings
    copies = max(settings.replication, len(topic.partitions[0].replicas))
    return replace(settings, partitions=len(topic.partitions), replication=copies)


def delete_crawl(connection: Connection) -> None:
    """Kafka deletes the groups' offsets along with the topics."""
    names = connection.names
    counts = connection.cluster.partition_counts()
    delete_topics(connection, (topic.name for topic in names.topics(names.tiers_among(counts))))


def delete_topics(connection: Connection, topics: Iterable[str]) -> None:
    cluster = connection.cluster
    admin = cluster.admin_for_changes()
    doomed = sorted(cluster.partition_counts().keys() & topics)
    for name in doomed:
        try:
            admin.delete_topics([name], request_timeout=CHANGE_SECONDS)[name].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                cause = cluster.describe(error.args[0])
                raise UserError(f"Cannot delete the topic {name}: {cause}") from None
    if not wait_until(lambda: cluster.partition_counts().keys().isdisjoint(doomed), CHANGE_SECONDS):
        raise UserError(f"Kafka does not delete the topics {', '.join(doomed)}.")
