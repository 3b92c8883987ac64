"""`dlq list` and `dlq replay`, on real Kafka."""

import tracemalloc
from contextlib import closing

import msgspec
import pytest

from spotcrawl.ops.broker import topic_admin
from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dlq.letters import Letters
from spotcrawl.ops.dlq.replaying import replay
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.dead_letters import MAX_BYTES, DeadLetter, letter_for
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition


@pytest.fixture
def connection(crawl):
    made = Connection(crawl.cluster, crawl.names, None)
    topic_admin.create(made, Settings(partitions=1))
    return made


def post(connection, letters):
    outbox = Outbox(connection.cluster)
    for letter in letters:
        outbox.send(connection.names.dlq, None, msgspec.json.encode(letter))
    outbox.flush(60)


def test_memory_does_not_grow_with_the_letters_and_each_is_replayed_once(connection):
    topic = connection.names.seeds
    count = 20_000
    letters = [DeadLetter("seeds", "bad", 0, None, topic, 0, n, value="x") for n in range(count)]
    post(connection, letters * 2)
    tracemalloc.start()
    try:
        with closing(Letters(connection)) as listed:
            assert sum(1 for _ in listed.new()) == count
            kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 20 * count
    assert replay(connection) == (count, 0)
    assert list(connection.cluster.ends([TopicPartition(topic, 0)]).values()) == [count]
    assert replay(connection) == (0, 0)


def test_a_record_that_was_cut_is_replayed_whole_or_else_named(crawl, connection):
    topic = connection.names.documents
    values = [letter * 3 * MAX_BYTES for letter in (b"a", b"b")]
    for value in values:
        crawl.produce(topic, value)
    post(connection, [letter_for(record, "store", "bad") for record in crawl.records(topic)])
    connection.cluster.trim({TopicPartition(topic, 0): 1})
    done = crawl.run("dlq", "replay")
    assert "Sent 1 round again" in done.out and "1 letter cannot be replayed" in done.out
    assert f"{topic}/0 at 0 cannot be replayed: its letter holds only the first 256 KiB" in done.err
    assert [record.value for record in crawl.records(topic)] == [values[1]] * 2
