import importlib.util
import os

import pytest
from hypothesis import HealthCheck, settings

from spotcrawl.ops.broker.embedded import EmbeddedBroker
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.kafka.cluster import Cluster
from tests.support import tools
from tests.support.crawls import Crawl
from tests.support.web import Web

os.environ["NO_GCE_CHECK"] = "true"  # or google-auth asks the metadata address

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A test that uses one of these, even through another fixture, starts a broker or a server.
SLOW_FIXTURES = {"brokers", "lone_crawl", "gcs"}


def pytest_addoption(parser):
    parser.addoption(
        "--quick",
        action="store_true",
        help="leave out the tests that are slow, or need a broker, a browser or another program",
    )


def pytest_configure(config):
    tools.quick = config.getoption("quick")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[test for test in items if is_slow(test)])
        items[:] = [test for test in items if not is_slow(test)]


def is_slow(test):
    return test.get_closest_marker("slow") or SLOW_FIXTURES.intersection(test.fixturenames)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cld2") and not importlib.util.find_spec("pycld2"):
        tools.missing("pycld2 is not installed")


@pytest.fixture(autouse=True)
def no_broker_if_quick(monkeypatch):
    """For the tests that start a broker themselves."""
    if tools.quick:
        monkeypatch.setattr(
            EmbeddedBroker, "ensure", lambda _: pytest.skip("--quick runs no Kafka")
        )


@pytest.fixture
def web():
    served = Web()
    yield served
    served.close()


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    """The address of one real Kafka for all tests, which keep apart by topic prefix."""
    broker = EmbeddedBroker(Settings(dir=tmp_path_factory.mktemp("kafka")))
    try:
        broker.ensure()
        Cluster(broker.address).partition_counts(60)
        yield broker.address
    finally:
        broker.stop(0)


@pytest.fixture
def crawl(tmp_path, web, brokers):
    made = Crawl(tmp_path, web, brokers)
    yield made
    made.close()


@pytest.fixture
def lone_crawl(tmp_path, web):
    """With an embedded broker of its own."""
    made = Crawl(tmp_path, web)
    yield made
    made.close()
