"""A replicated Kafka that loses a broker."""

import signal

import pytest
from confluent_kafka import KafkaException
from confluent_kafka.admin import ConfigResource

from tests.support.crawls import Crawl, wait_for
from tests.support.three_brokers import NODES, ThreeBrokers

pytestmark = pytest.mark.slow


@pytest.fixture
def kafka(tmp_path):
    made = ThreeBrokers(tmp_path)
    try:
        made.start()
        yield made
    finally:
        made.close()


@pytest.fixture
def replicated(tmp_path, web, kafka):
    crawl = Crawl(tmp_path / "client", web, kafka.address)
    crawl.settings["replication"] = 3
    wait_for(lambda: brokers_up(crawl.cluster) == len(NODES))
    yield crawl
    crawl.close()


def brokers_up(cluster):
    try:
        return len(cluster.admin.list_topics(timeout=1).brokers)
    except KafkaException:
        return 0


def test_a_crawl_ends_whole_although_its_coordinator_freezes(replicated, kafka, web):
    """A frozen broker is worse than a dead one: it accepts connections, and never answers."""
    crawl = replicated
    sites = [web.site(f"site{n}.test") for n in range(4)]
    pages = [url for site in sites for url in site.tree(15)]
    running = crawl.start("crawl", *(site.url() for site in sites), "--delay", 0.3)
    running.until(web.asked)

    admin = crawl.cluster.admin
    topic = ConfigResource("topic", crawl.names.pages)
    assert admin.describe_configs([topic])[topic].result()["min.insync.replicas"].value == "2"
    group = crawl.names.group("frontier")
    coordinator = admin.describe_consumer_groups([group])[group].result().coordinator
    kafka.processes[coordinator.id].send_signal(signal.SIGSTOP)
    assert len(web.asked()) < len(pages)

    running.finish()
    assert crawl.times_stored(pages) == [1] * len(pages)
    assert crawl.outcomes() == dict.fromkeys(pages, "fetched")
