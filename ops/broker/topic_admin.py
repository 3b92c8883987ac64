"""Creating the topics, and telling how existing ones differ from what the promises need."""

import sys
from dataclasses import replace
from functools import partial

from confluent_kafka import KafkaError
from confluent_kafka.admin import ConfigResource, NewTopic  # type: ignore[attr-defined]

from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import CHANGE_SECONDS
from spotcrawl.streams.kafka.partitions import partitions_of
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics.names import Topic

_VITAL = (
    "cleanup.policy",
    "retention.ms",
    "retention.bytes",
    "delete.retention.ms",
    "max.message.bytes",
    "min.insync.replicas",
)
_PARTITIONS_IN_A_REQUEST = 2000  # Kafka refuses more than 10,000
_ON_ITS_WAY = (KafkaError.TOPIC_ALREADY_EXISTS, KafkaError.REQUEST_TIMED_OUT)
_REFUSED_SETTING = (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG)
# What is given up, one step after another, where a managed Kafka refuses a topic's settings.
# None leaves a setting to the broker.
_CONCESSIONS: tuple[dict[str, str | None], ...] = (
    {},
    {"segment.bytes": None, "segment.ms": None, "file.delete.delay.ms": None},
    {"max.message.bytes": str(8 << 20)},
    {"min.insync.replicas": None, "delete.retention.ms": None},
)


def topics(settings: Settings) -> None:
    with connect(settings, may_create=True) as connection:
        created = create(connection, settings)
        for name in created:
            print(f"Created {name}")
        if not created:
            print("Every topic exists.")
        for difference in differences(connection, settings):
            print(difference, file=sys.stderr)
        found = connection.partitions()
        if found != settings.partitions:
            print(f"The crawl has {found} partitions, not {settings.partitions}, and keeps them.")


def create(connection: Connection, settings: Settings) -> list[str]:
    """Returns the names of those that were missing, once each of their partitions answers."""
    counts = connection.cluster.partition_counts()
    partitions = counts.get(connection.names.frontier, settings.partitions)
    missing = [topic for topic in _wanted(connection, settings) if topic.name not in counts]
    at_a_time = max(1, _PARTITIONS_IN_A_REQUEST // partitions)
    for at in range(0, len(missing), at_a_time):
        create_these(connection, missing[at : at + at_a_time], partitions, settings.replication)
    patiently(lambda: connection.cluster.topic_id(connection.names.documents), CHANGE_SECONDS)
    return [topic.name for topic in missing]


def create_these(
    connection: Connection, wanted: list[Topic], partitions: int, replication: int
) -> None:
    cluster = connection.cluster
    admin = cluster.admin_for_changes()
    left = wanted
    for concession in _CONCESSIONS:
        left = [_conceding(topic, concession) for topic in left]
        request = [
            NewTopic(each.name, partitions, replication, config=each.config) for each in left
        ]
        answers = admin.create_topics(request, request_timeout=CHANGE_SECONDS)
        refused = []
        for topic in left:
            failure = answers[topic.name].exception()
            error = failure.args[0] if failure else None
            if error is None or error.code() in _ON_ITS_WAY:
                continue
            if error.code() not in _REFUSED_SETTING or concession is _CONCESSIONS[-1]:
                raise UserError(f"Cannot create {topic.name}: {cluster.describe(error)}")
            refused.append(topic)
        left = refused
        if not left:
            break
    for topic in wanted:  # a broker takes a while to make the folders of thousands of partitions
        patiently(partial(cluster.ends, partitions_of(topic.name, partitions)), CHANGE_SECONDS)


def differences(connection: Connection, settings: Settings) -> list[str]:
    wanted = {topic.name: topic.config for topic in _wanted(connection, settings)}
    asked = [ConfigResource(ConfigResource.Type.TOPIC, name) for name in wanted]
    admin = connection.cluster.admin_for_changes()
    lines = []
    for resource, answer in admin.describe_configs(asked).items():
        failure = answer.exception()
        if failure and failure.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            return ["The topics' settings are not checked: that needs the right DescribeConfigs."]
        actual = answer.result()
        config = wanted[resource.name]
        for key in _VITAL:
            if key in config and key in actual and actual[key].value != config[key]:
                lines.append(f"{resource.name} has {key}={actual[key].value}, not {config[key]}.")
    return lines


def _wanted(connection: Connection, settings: Settings) -> list[Topic]:
    topics = connection.names.topics(max(len(settings.retry_delays), 1))
    if settings.replication < 3:  # of two copies, requiring both would stop at any failure
        return topics
    return [replace(each, config={**each.config, "min.insync.replicas": "2"}) for each in topics]


def _conceding(topic: Topic, concession: dict[str, str | None]) -> Topic:
    values = {key: concession.get(key, value) for key, value in topic.config.items()}
    return replace(topic, config={key: value for key, value in values.items() if value})
