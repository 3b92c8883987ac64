"""`spotcrawl run rank` on real Kafka, fed by hand."""

import json
import shutil

import psutil

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.broker.embedded import EmbeddedBroker
from spotcrawl.ops.broker.topic_admin import create
from spotcrawl.services.rank import score
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics import codec
from spotcrawl.topics.keys import partition_of
from spotcrawl.topics.records import PROVEN, Signal, Signals
from tests.support.crawls import Crawl, wait_for

GOOD, FARM = "journal.test", "offers.test"


def create_topics(crawl):
    create(Connection(crawl.cluster, crawl.names, None), Settings(partitions=2))


def signal(crawl, domain, partition=-1, **counts):
    value = codec.encode(Signals([Signal(domain, **counts)]))
    crawl.produce(crawl.names.signals, value, domain, partition)


def priorities(crawl, domain):
    records = [r for r in crawl.records(crawl.names.frontier) if r.key == domain.encode()]
    assert {record.tp.partition for record in records} <= {partition_of(domain, 2)}
    return [codec.frontier_input(record.value).priority for record in records]


def has_committed_all(crawl):
    ends = patiently(lambda: crawl.cluster.ends(crawl.places(crawl.names.signals)))
    committed = patiently(lambda: crawl.cluster.committed(crawl.names.group("rank"), ends))
    return all(committed.get(place, (0,))[0] == end for place, end in ends.items())


def test_signals_become_priorities_and_bad_ones_dead_letters(crawl):
    create_topics(crawl)
    for value in (b"\xff not JSON", None, b'{"kind":"signals","domains":[{"domain":"a b"}]}'):
        crawl.produce(crawl.names.signals, value, GOOD)
    signal(crawl, FARM, partition=1 - partition_of(FARM, 2), copies=5)
    for counts in ({"new_texts": 1}, {"new_texts": 1}, {"new_texts": 40}, {"new_texts": 1}):
        signal(crawl, GOOD, **counts)
    signal(crawl, GOOD, linked_from=["a.test", "b.test", "c.test"])
    rank = crawl.start("run", "rank")
    rank.until(lambda: priorities(crawl, FARM) and has_committed_all(crawl))

    assert priorities(crawl, FARM) == [score.BARREN]
    assert priorities(crawl, GOOD) == [score.FAIR, score.FAIR, PROVEN, score.LINKED]
    letters = [json.loads(record.value) for record in crawl.records(crawl.names.dlq)]
    assert [letter["stage"] for letter in letters] == ["rank"] * 3
    assert all(letter["reason"].startswith("malformed record") for letter in letters)
    sockets = psutil.Process(rank.popen.pid).net_connections()
    (metrics,) = (each.laddr for each in sockets if each.status == psutil.CONN_LISTEN)
    assert f"127.0.0.1:{metrics.port}/metrics" in rank.err
    rank.popen.terminate()
    rank.finish(0)


def test_its_table_outlasts_a_kill_a_lost_disk_and_signals_that_aged_out(crawl):
    create_topics(crawl)
    signal(crawl, GOOD, new_texts=40)
    rank = crawl.start("run", "rank")
    rank.until(lambda: has_committed_all(crawl))
    rank.kill()
    (tables,) = crawl.dir.glob("state/*/0/tables")
    assert list(tables.rglob("*.db/CURRENT"))  # RocksDB
    shutil.rmtree(tables)
    for _ in range(3):
        signal(crawl, GOOD, copies=99)
    crawl.cluster.trim({(crawl.names.signals, partition_of(GOOD, 2)): 4})
    signal(crawl, GOOD, linked_from=["a.test", "b.test", "c.test"])

    crawl.start("run", "rank").until(lambda: has_committed_all(crawl))
    assert priorities(crawl, GOOD) == [PROVEN, score.LINKED]


def test_it_goes_on_after_a_broker_restart(tmp_path, web):
    broker = EmbeddedBroker(Settings(dir=tmp_path / "broker"))
    broker.ensure()
    crawl = Crawl(tmp_path, web, broker.address)
    try:
        Cluster(broker.address).partition_counts(60)
        create_topics(crawl)
        signal(crawl, GOOD, new_texts=40)
        crawl.start("run", "rank").until(lambda: has_committed_all(crawl))
        broker.stop(0)
        broker.ensure()
        crawl.cluster.partition_counts(60)
        signal(crawl, GOOD, linked_from=["a.test", "b.test", "c.test"])

        def is_ranked():
            if not crawl.processes[-1].is_running():  # as systemd would
                crawl.start("run", "rank")
            return priorities(crawl, GOOD)[-1] == score.LINKED

        wait_for(is_ranked)
    finally:
        crawl.close()
        broker.stop(0)
