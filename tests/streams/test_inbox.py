"""A consumer and a producer on real Kafka."""

import os
import uuid
from types import SimpleNamespace

import confluent_kafka
import pytest
from confluent_kafka.admin import NewTopic

from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import SMALL_FETCHES, Inbox
from spotcrawl.streams.kafka.outbox import Outbox, TooLargeForKafka
from spotcrawl.streams.kafka.partitions import TopicPartition
from tests.support.crawls import wait_for


def topic_on(cluster, config=None):
    name = f"test{uuid.uuid4().hex[:8]}"
    cluster.admin.create_topics([NewTopic(name, 1, config=config or {})])[name].result()
    return name


def read(inbox, count):
    records = []
    wait_for(lambda: records.extend(inbox.read(0.05)) or len(records) >= count)
    return records


@pytest.mark.parametrize(
    "config",
    [
        {"max.message.bytes": str(1 << 20)},
        {"segment.bytes": str(1 << 20), "max.message.bytes": str(64 << 20)},
    ],
    ids=["message", "segment"],
)
def test_a_record_that_is_too_large_is_named_and_those_around_it_arrive(brokers, config):
    cluster = Cluster(brokers)
    topic = topic_on(cluster, config)
    outbox = Outbox(cluster)
    fitting = os.urandom(900_000)
    outbox.send_if_it_fits(topic, "a", b"before")
    with pytest.raises(TooLargeForKafka, match="3,000,000 bytes"):
        outbox.send_if_it_fits(topic, "a", os.urandom(3_000_000))
    outbox.send_if_it_fits(topic, "a", fitting)
    inbox = Inbox(cluster, topic, "one", [topic], tuning=SMALL_FETCHES)
    assert [record.value for record in read(inbox, 2)] == [b"before", fitting]
    inbox.consumer.close()


def test_a_commit_does_not_wait_for_its_answer_and_the_last_one_counts(brokers):
    cluster = Cluster(brokers)
    topic = topic_on(cluster)
    outbox = Outbox(cluster)
    for value in (b"a", b"b", b"c"):
        outbox.send(topic, None, value)
    outbox.flush()
    inbox = Inbox(cluster, topic, "one", [topic])
    tp = read(inbox, 3)[0].tp
    accepted = []
    inbox.commit({tp: 1}, then=accepted.extend)
    inbox.commit({tp: 3})
    assert not accepted
    wait_for(lambda: inbox.read(0.05) or accepted)
    assert accepted == [tp] and cluster.committed(topic, [tp])[tp][0] == 1
    inbox.finish_commits()
    assert cluster.committed(topic, [tp])[tp][0] == 3
    inbox.consumer.close()


def test_an_offset_that_a_leader_does_not_give_is_a_failure_and_no_end(monkeypatch):
    cluster = Cluster("127.0.0.1:1")
    unanswered = {confluent_kafka.TopicPartition("t", 0): SimpleNamespace(offset=-1001)}
    monkeypatch.setattr(cluster, "_ask_leaders", lambda ask: unanswered)
    with pytest.raises(confluent_kafka.KafkaException, match="no offset"):
        cluster.ends([TopicPartition("t", 0)])
