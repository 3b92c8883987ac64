"""The largest records that --max-body allows. Together they fill store's files."""

import json

import pytest

from tests.ops.limits.cases import MIB, PLAIN, Expected, noise, prose, texts_in
from tests.support.web import Answer, article

SIZE = 60 * MIB


def page_that_cannot_be_packed(site):
    page = article(site.url(), ["/next"]).body
    site.routes["/"] = Answer(b"<!--%b-->%b" % (noise(SIZE - len(page) - 7), page))
    site.page("/next")
    return Expected([site.url(), site.url("/next")])


def texts(site):
    """Four are more than the 192 MiB of one file of documents."""
    paths = ["/a", "/b", "/c", "/d"]
    site.page("/", paths)
    for path in paths:
        site.routes[path] = Answer(prose(site.url(path), SIZE, between=" "), headers=PLAIN)
    return Expected([site.url(path) for path in paths])


CASES = [page_that_cannot_be_packed, texts]


@pytest.fixture(scope="module")
def crawled(shared):
    shared.settings["partitions"] = 1  # each has files of its own
    shared.crawl(CASES, "--max-body", "60MiB")
    return shared


@pytest.mark.parametrize("case", CASES)
def test_a_record_within_the_limit_is_honoured_to_its_end(crawled, case):
    crawled.check(case)


def test_full_warc_files_are_followed_by_others_that_hold_the_rest(crawled):
    indexes = list(crawled.dir.rglob("*.cdxj"))
    lines = [line for index in indexes for line in index.read_text().splitlines()]
    assert len(indexes) > 1
    assert {json.loads(line.split(" ", 2)[2])["url"] for line in lines} == set(crawled.texts)


def test_changes_gives_the_largest_texts(crawled):
    told = texts_in(crawled.run("changes", "--cursor", crawled.folder / "cursor").out)
    urls = crawled.expected[texts].texts
    assert [len(told[url].encode()) for url in urls] == [SIZE] * len(urls)
