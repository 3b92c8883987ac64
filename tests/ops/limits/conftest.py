import contextlib

import pytest

from tests.ops.limits.cases import SharedCrawl


@pytest.fixture(scope="module")
def shared(tmp_path_factory, brokers):
    with contextlib.closing(SharedCrawl(tmp_path_factory.mktemp("limits"), brokers)) as crawl:
        yield crawl
