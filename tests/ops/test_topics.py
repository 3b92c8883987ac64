"""Creating topics on a Kafka that is not ours."""

from confluent_kafka.admin import ConfigResource

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.broker.topic_admin import create_these
from spotcrawl.topics.names import Topic


def test_only_the_settings_that_kafka_refuses_are_given_up(crawl):
    wanted = {"retention.ms": "-1", "max.message.bytes": str(64 << 20)}
    refused = Topic(crawl.names.pages, {**wanted, "segment.bytes": "10"})
    accepted = Topic(crawl.names.urls, {**wanted, "segment.bytes": str(16 << 20)})
    create_these(Connection(crawl.cluster, crawl.names, None), [refused, accepted], 1, 1)

    def settings_of(topic):
        admin = crawl.cluster.admin
        resource = ConfigResource("topic", topic.name)
        found = admin.describe_configs([resource])[resource].result()
        return {key: found[key].value for key in topic.config}

    assert settings_of(accepted) == accepted.config
    assert settings_of(refused) == {**wanted, "segment.bytes": str(1 << 30)}  # Kafka's default
