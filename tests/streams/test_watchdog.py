"""Clients that stand still, and requests that take long."""

import os

import pytest
from confluent_kafka import KafkaError, KafkaException

from spotcrawl.ops.broker import topic_admin
from spotcrawl.ops.broker.connection import Connection
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import Inbox
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import for_client
from spotcrawl.streams.kafka.watchdog import Stall, Watchdog
from spotcrawl.topics.names import Names, Topic
from tests.streams.test_inbox import read, topic_on
from tests.support.crawls import wait_for
from tests.support.slow_link import CREATE_TOPICS, SlowLink


class Client:
    def __init__(self, stall_at):
        self.stall_at, self.looks, self.cured_at = stall_at, 0, []

    def stalls(self):
        self.looks += 1
        return [self.stall_at(self.looks)]

    def cure(self, stall):
        self.cured_at.append(self.looks)
        return True


def answers():
    pass


def is_silent():
    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))


@pytest.mark.parametrize(
    ("stall_at", "kafka", "cured_at", "is_unhealthy"),
    [
        (lambda look: Stall("is lost"), answers, [5, 10], True),
        (lambda look: Stall("is lost", is_patient=True), answers, [], True),
        (lambda look: Stall("is lost"), is_silent, [], False),
        (lambda look: Stall("is busy", at=look), answers, [], False),
    ],
)
def test_only_a_stall_that_lasts_while_kafka_answers_counts(
    stall_at, kafka, cured_at, is_unhealthy
):
    watchdog, client = Watchdog(), Client(stall_at)
    watchdog.watch(client)
    for _ in range(14):
        watchdog.look(kafka)
    assert (client.cured_at, bool(watchdog.problem)) == (cured_at, is_unhealthy)


def test_an_inbox_that_never_gets_into_its_group_ends_its_process(brokers):
    cluster = Cluster(brokers, {"session.timeout.ms": "2000"})  # less than the broker allows
    topic = topic_on(cluster)
    inbox = Inbox(cluster, topic, "one", [topic])
    with pytest.raises(UserError, match=f"out of the group {topic}, although Kafka answers"):
        for _ in range(15):
            inbox.read(0.05)
            cluster.watchdog.look(answers)


def read_with_watchdog(cluster, inbox):
    return wait_for(lambda: inbox.read(1.0) or cluster.watchdog.look(answers))


def test_an_inbox_that_gets_no_records_is_replaced_and_goes_on_from_its_commit(brokers):
    cluster = Cluster(brokers)
    topic = topic_on(cluster)
    outbox, lost = Outbox(cluster), []
    outbox.send(topic, None, b"first")
    inbox = Inbox(cluster, topic, "one", [topic], lost=lost.extend)
    [first] = read(inbox, 1)
    outbox.flush()
    inbox.commit(inbox.positions())
    inbox.finish_commits()
    inbox.consumer.pause(for_client([first.tp]))  # behind its back
    outbox.send(topic, None, b"second")
    outbox.flush()
    assert [record.value for record in read_with_watchdog(cluster, inbox)] == [b"second"]
    assert lost == [first.tp]
    inbox.consumer.close()


@pytest.mark.slow
def test_an_outbox_that_delivers_nothing_ends_its_process():
    cluster = Cluster("127.0.0.1:1")
    outbox = Outbox(cluster)
    outbox.send("topic", None, b"record")
    for _ in range(5):
        cluster.watchdog.look(answers)  # nobody waits for it yet
    with pytest.raises(UserError, match="cannot deliver its records"):
        for _ in range(5):
            outbox.poll(0)
            cluster.watchdog.look(answers)
    with pytest.raises(KafkaException, match="no broker takes the records"):
        outbox.flush()


def test_a_partition_may_wait_while_large_records_of_another_arrive(brokers):
    cluster = Cluster(brokers)
    waiting, busy = topic_on(cluster), topic_on(cluster)
    outbox, inbox = Outbox(cluster), Inbox(cluster, busy, "one", [waiting, busy])
    wait_for(lambda: inbox.read(0.05) or len(inbox.owned) == 2)
    inbox.consumer.pause(for_client(tp for tp in inbox.owned if tp.topic == waiting))
    outbox.send(waiting, None, b"small")
    for _ in range(4):
        outbox.send(busy, None, bytes(600_000))
        read(inbox, 1)
        inbox.read(0.05)
        cluster.watchdog.look(answers)
    assert not cluster.watchdog.problem
    inbox.consumer.close()


@pytest.mark.slow
def test_a_slow_cluster_makes_topics_and_a_slow_link_carries_a_large_record(tmp_path):
    with SlowLink(tmp_path, bytes_a_second=1_000_000) as link:
        link.delays[CREATE_TOPICS] = 7
        cluster = Cluster(link.address)
        connection = Connection(cluster, Names("crawl"), None)
        topic_admin.create_these(connection, [Topic("large", {})], 1, 1)
        inbox = Inbox(cluster, "group", "one", ["large"])
        wait_for(lambda: inbox.read(0.05) or inbox.owned)
        outbox, page = Outbox(cluster), os.urandom(8_000_000)
        outbox.send_if_it_fits("large", None, page)
        assert [record.value for record in read_with_watchdog(cluster, inbox)] == [page]
        inbox.consumer.close()
