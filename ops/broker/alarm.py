"""The topic that says "this crawl needs `recover`", and how a service heeds it.

Whoever notices a loss makes the topic, and a recovery deletes it as its last step. So no service
runs on what is left of a crawl, or on half of a rebuilt one.
"""

import contextlib
import threading
from collections.abc import Iterator

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import NewTopic  # type: ignore[attr-defined]

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.streams.errors import RecordsLostError, UserError
from spotcrawl.streams.kafka.cluster import TIMEOUT, Cluster
from spotcrawl.streams.process.lifecycle import Lifecycle
from spotcrawl.topics.names import Names

_ADVICE = "Run `spotcrawl recover` with the crawl's options, to rebuild it from its output."
_WATCH_SECONDS = 5.0
_WITH_OFFSETS_OF_THEIR_OWN = ("frontier", "store")


def raise_alarm(cluster: Cluster, names: Names) -> None:
    admin = cluster.admin_for_changes()
    for answer in admin.create_topics([NewTopic(names.needs_recovery, 1)]).values():
        try:
            answer.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise


def raise_for_every_crawl(cluster: Cluster) -> None:
    suffix = Names("").changelog
    for topic in cluster.partition_counts():
        if topic.endswith(suffix):
            raise_alarm(cluster, Names(topic.removesuffix(suffix)))


def check(connection: Connection) -> None:
    """Raises RecordsLostError if anyone has noticed a loss."""
    if connection.broker and (sign := connection.broker.witness.loss()):
        raise RecordsLostError(sign)
    if _exists(connection.cluster, connection.names.needs_recovery):
        raise RecordsLostError(f"the topic {connection.names.needs_recovery} says so")


def advice(sign: object) -> UserError:
    return UserError(f"Kafka has lost records: {sign}. {_ADVICE}")


def refuse_if_raised(connection: Connection) -> None:
    try:
        check(connection)
    except RecordsLostError as loss:
        raise advice(loss) from None


@contextlib.contextmanager
def guarding(connection: Connection, service: str, lifecycle: Lifecycle) -> Iterator[None]:
    """Around a service: a loss ends it with advice, and one that it finds ends all others."""
    threading.Thread(target=_watch, args=[connection, service, lifecycle], daemon=True).start()
    try:
        yield
    except RecordsLostError as loss:
        with contextlib.suppress(KafkaException):
            raise_alarm(connection.cluster, connection.names)
        raise advice(loss) from None


def _watch(connection: Connection, service: str, lifecycle: Lifecycle) -> None:
    """What it raises becomes the lifecycle's failure."""
    topic = connection.names.urls
    first_id = ""
    while not lifecycle.stopping.is_set():
        refuse_if_raised(connection)
        if service in _WITH_OFFSETS_OF_THEIR_OWN:
            with contextlib.suppress(KafkaException):  # an outage, which the service rides out
                topic_id = connection.cluster.topic_id(topic)
                first_id = first_id or topic_id
                if topic_id != first_id:
                    raise advice(f"the topic {topic} has been made anew")
        lifecycle.stopping.wait(_WATCH_SECONDS)


def _exists(cluster: Cluster, topic: str) -> bool:
    """Asking for its metadata could create it. During an outage the answer is no."""
    with contextlib.suppress(KafkaException), cluster.asking() as admin:
        answers = admin.describe_topics(TopicCollection([topic]), request_timeout=TIMEOUT)
        failure = answers[topic].exception()
        if failure and failure.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise failure
        return failure is None
    return False
