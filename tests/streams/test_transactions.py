"""The exactly-once loop and the restorer, on real Kafka and RocksDB."""

import contextlib
import threading
import uuid

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import NewTopic

from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.streams.process.identity import Identity
from spotcrawl.streams.retrying import call_within, patiently
from spotcrawl.streams.state import transactions
from spotcrawl.streams.state.changelog import Restorer
from spotcrawl.streams.state.rocks import Database
from spotcrawl.streams.state.transactions import TransactionalLoop
from tests.support.crawls import wait_for

DAY = 86_400
TOO_LARGE = b"x" * 200_000  # for the topics below, so that sending it fails the transaction


class Topics:
    def __init__(self, brokers, folder):
        self.cluster = Cluster(brokers, {"compression.type": "none"})
        self.folder = folder
        self.group = f"test{uuid.uuid4().hex[:8]}"
        names = [f"{self.group}.{name}" for name in ("input", "output", "changelog")]
        self.input, self.output, self.changelog = names
        admin = self.cluster.admin
        wanted = [NewTopic(name, 2, 1, config={"max.message.bytes": "150000"}) for name in names]
        for answer in admin.create_topics(wanted).values():
            answer.result()
        patiently(lambda: self.cluster.ends((name, n) for name in names for n in range(2)))
        self.loops = []

    def send(self, topic, pairs, partition=0):
        outbox = Outbox(self.cluster, {"batch.size": 100_000})
        for key, value in pairs:
            outbox.send(topic, key, value, partition)
        outbox.flush(60)

    def committed_values(self, topic):
        ends = self.cluster.ends([(topic, 0)], stable=True)
        with contextlib.closing(Reader(self.cluster, "test", dict.fromkeys(ends, 0))) as reader:
            return [record.value for record in reader.until(ends)]

    def loop(self, machine, processor):
        identity = Identity(self.folder / machine)
        arguments = (self.group, self.input, self.changelog, DAY, processor)
        self.loops.append(TransactionalLoop(self.cluster, identity, *arguments))
        return self.loops[-1]


@pytest.fixture
def topics(brokers, tmp_path):
    made = Topics(brokers, tmp_path)
    yield made
    for loop in made.loops:
        loop.inbox.consumer.close()


class Counting:
    """Counts the records of each key in its table, and sends each count."""

    def __init__(self, topics, failing_steps=0):
        self.topics, self.failing_steps = topics, failing_steps
        self.tables, self.output, self.processed, self.closed = {}, [], 0, []

    def open(self, partition, table):
        self.tables[partition] = table

    def close(self, partition):
        del self.tables[partition]
        self.closed.append(partition)

    def process(self, record):
        table = self.tables[record.tp.partition]
        count = b"%d" % (int(table.get(record.key) or 0) + 1)
        table.put(record.key, count)
        self.output.append((self.topics.output, None, count, 0))
        self.processed += 1

    def finish(self):
        output, self.output = self.output, []
        if output and self.failing_steps:
            self.failing_steps -= 1
            output.append((self.topics.output, None, TOO_LARGE, 1))
        return output

    def idle_seconds(self):
        return 0.05

    def is_waited_for(self):
        return True


def step_until(condition, *loops):
    def step():
        for loop in loops:
            loop.step()
        return condition()

    wait_for(step)


def test_an_aborted_step_is_forgotten_and_its_records_are_processed_again(topics):
    topics.send(topics.input, [(b"key", b"")] * 3)
    counting = Counting(topics, failing_steps=2)
    loop = topics.loop("machine", counting)
    step_until(lambda: len(topics.committed_values(topics.output)) >= 3, loop)
    assert (counting.failing_steps, counting.processed > 3) == (0, True)
    assert topics.committed_values(topics.output) == [b"1", b"2", b"3"]
    assert counting.tables[0].get(b"key") == b"3"
    # The commit's markers reach each topic in their own time.
    wait_for(lambda: topics.committed_values(topics.changelog)[-1:] == [b"3"])
    read = (topics.input, 0)
    wait_for(lambda: topics.cluster.committed(topics.group, [read]) == {read: (3, "")})


def test_a_step_whose_offsets_hang_is_done_again_by_a_new_producer(topics, monkeypatch):
    topics.send(topics.input, [(b"key", b"")] * 3)
    counting = Counting(topics)
    loop = topics.loop("machine", counting)
    released = threading.Event()

    def hang(seconds, call):
        loop._outbox.producer.flush(60)  # so that Kafka has a transaction to abort
        monkeypatch.undo()
        call_within(0, released.wait)

    monkeypatch.setattr(transactions, "call_within", hang)
    step_until(lambda: len(topics.committed_values(topics.output)) >= 3, loop)
    released.set()
    assert counting.processed > 3
    assert topics.committed_values(topics.output) == [b"1", b"2", b"3"]
    assert counting.tables[0].get(b"key") == b"3"


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_commit_without_an_answer_counts_once_either_way(topics, is_committed):
    topics.send(topics.input, [(b"key", b"")] * 3)
    counting = Counting(topics)
    loop = topics.loop("machine", counting)
    producer = loop._outbox.producer

    class Unanswered:
        def __getattr__(self, name):
            return getattr(producer, name)

        def commit_transaction(self, seconds):
            producer.commit_transaction(60) if is_committed else producer.flush(60)
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, retriable=True))

    loop._outbox.producer = Unanswered()
    step_until(lambda: counting.closed, loop)
    topics.send(topics.input, [(b"key", b"")])
    step_until(lambda: len(topics.committed_values(topics.output)) >= 4, loop)
    assert topics.committed_values(topics.output) == [b"1", b"2", b"3", b"4"]


def test_transactions_that_keep_failing_end_the_process(topics, monkeypatch):
    def fail(offsets):
        raise KafkaException(KafkaError(KafkaError._FENCED, "it is fenced"))

    topics.send(topics.input, [(b"key", b"")])
    loop = topics.loop("machine", Counting(topics))
    monkeypatch.setattr(loop, "_send_offsets", fail)
    step_until(lambda: loop._failing_since, loop)
    loop._failing_since -= 3600
    with pytest.raises(UserError, match=r"No transaction has succeeded .* it is fenced"):
        step_until(lambda: False, loop)


def test_a_new_owner_goes_on_from_what_was_committed(topics):
    first, second = Counting(topics, failing_steps=1), Counting(topics)
    for partition in range(2):
        topics.send(topics.input, [(b"key", b"")] * 2, partition)
    loops = [topics.loop("first", first)]
    step_until(lambda: len(topics.committed_values(topics.output)) >= 4, *loops)
    loops.append(topics.loop("second", second))
    step_until(lambda: second.tables, *loops)
    [moved] = second.tables
    topics.send(topics.input, [(b"key", b"")], moved)
    step_until(lambda: len(topics.committed_values(topics.output)) >= 5, *loops)
    assert (first.closed, second.processed) == ([moved], 1)
    assert sorted(topics.committed_values(topics.output)) == [b"1", b"1", b"2", b"2", b"3"]


def test_a_partition_that_is_revoked_during_its_restore_is_never_opened(topics, monkeypatch):
    for partition in range(2):
        topics.send(topics.changelog, [(b"key", b"7")], partition)
        topics.send(topics.input, [(b"key", b"")], partition)
    first, second = Counting(topics), Counting(topics)
    slow = topics.loop("first", first)
    with monkeypatch.context() as patch:
        patch.setattr(slow._restorer, "step", list)  # as if the changelog were very long
        step_until(lambda: len(slow._restorer._restoring) == 2, slow)
        other = topics.loop("second", second)
        step_until(lambda: second.processed, slow, other)
    step_until(lambda: len(topics.committed_values(topics.output)) >= 2, slow, other)
    assert sorted([*first.tables, *second.tables]) == [0, 1]
    assert (first.closed, first.processed, second.processed) == ([], 1, 1)
    assert topics.committed_values(topics.output) == [b"8", b"8"]


def restore(restorer, table):
    if not restorer.begin(0, table):
        wait_for(lambda: restorer.step() == [0])
    return dict(table.scan(b"", b"\xff", 1_000_000))


def test_a_restore_applies_tombstones_and_leaves_out_aborted_changes(topics, tmp_path):
    topics.send(topics.changelog, [(b"kept", b"1"), (b"deleted", b"1"), (b"deleted", None)])
    producer = Outbox(topics.cluster, {"transactional.id": topics.group}).producer
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topics.changelog, b"2", b"kept", 0)
    producer.flush(60)
    producer.abort_transaction(60)
    restorer = Restorer(topics.cluster, topics.changelog, DAY)
    assert restore(restorer, Database(tmp_path).table(0)) == {b"kept": b"1"}


def test_an_abandoned_restore_writes_no_more_and_can_be_taken_up_again(topics, tmp_path):
    rows = {b"%06d" % n: b"row" for n in range(120_000)}  # more than two steps take
    topics.send(topics.changelog, rows.items())
    restorer = Restorer(topics.cluster, topics.changelog, DAY)
    table = Database(tmp_path).table(0)
    assert not restorer.begin(0, table)
    wait_for(lambda: restorer.step() or table.checkpoint().offset)
    restorer.abandon(0)
    reached = table.checkpoint().offset
    assert (restorer.step(), table.checkpoint().offset) == ([], reached)
    assert 0 < reached < len(rows)
    assert restore(restorer, table) == rows


def test_a_restore_that_gets_no_records_goes_on_with_a_new_client(topics, tmp_path):
    topics.send(topics.changelog, [(b"key", b"1")])
    restorer, table = Restorer(topics.cluster, topics.changelog, DAY), Database(tmp_path).table(0)
    assert not restorer.begin(0, table)
    restorer._consumer.pause(restorer._consumer.assignment())
    restorer._heard_at -= 3600
    wait_for(lambda: restorer.step() == [0])
    assert table.get(b"key") == b"1"


def test_a_copy_of_another_topic_is_wiped_before_the_restore(topics, tmp_path):
    topics.send(topics.changelog, [(b"new", b"1")])
    table = Database(tmp_path).table(0)
    table.put(b"old", b"1")
    table.commit("an earlier topic", 1)
    assert restore(Restorer(topics.cluster, topics.changelog, DAY), table) == {b"new": b"1"}
