"""One crawl of all that is just within the default limits, and every way to read its output."""

import csv
import http.client
import json

import pyarrow.parquet
import pytest

from tests.ops.limits import pages, responses, site_files
from tests.ops.limits.cases import MIB, last_words, texts_in

CASES = [*responses.CASES, *site_files.CASES, *pages.CASES]


@pytest.fixture(scope="module")
def crawled(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(http.client, "_MAXLINE", MIB)  # for the test web to take all the cookies
        shared.crawl(CASES, "--scope", "domain")
    return shared


@pytest.fixture
def long_texts(crawled):
    urls = [url for case in responses.LONG_TEXTS for url in crawled.expected[case].texts]
    return {url: crawled.texts[url] for url in urls}


def differing(texts, wanted):
    """URLs, since pytest would take minutes to show how two such texts differ."""
    return [url for url, text in wanted.items() if texts.get(url) != text]


def read_rows(path):
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_bytes().splitlines()))
    if path.suffix == ".csv":
        before = csv.field_size_limit(64 * MIB)
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        csv.field_size_limit(before)
        return rows
    return pyarrow.parquet.read_table(path / "data" if path.is_dir() else path).to_pylist()


@pytest.mark.parametrize("case", CASES)
def test_what_is_within_a_limit_is_honoured_to_its_end(crawled, case):
    crawled.check(case)


def test_nothing_reaches_the_dlq(crawled):
    assert [(letter.get("url"), letter["reason"]) for letter in crawled.letters()] == []


def test_long_texts_are_whole(long_texts):
    for url, text in long_texts.items():
        assert len(text.encode()) > 0.99 * responses.MAX_BODY
        assert text[-200:].endswith(last_words(url))


@pytest.mark.parametrize("arguments", ["a.jsonl", "a.csv", "a.parquet", "a/", "b.jsonl --clean"])
def test_long_texts_are_exported_in_every_form(crawled, long_texts, arguments):
    name, *options = arguments.split()
    crawled.run("export", f"{crawled.folder}/{name}", *options)
    texts = {row["url"]: row["text"] for row in read_rows(crawled.folder / name)}
    assert differing(texts, long_texts) == []


def test_the_chunks_of_long_texts_hold_every_word(crawled, long_texts):
    crawled.run("export", crawled.folder / "chunks.parquet", "--chunks", 2000)
    words = {}
    for row in read_rows(crawled.folder / "chunks.parquet"):
        assert len(row["text"]) <= 2000
        words.setdefault(row["url"], []).extend(row["text"].split())
    assert differing(words, {url: text.split() for url, text in long_texts.items()}) == []


def test_changes_gives_long_texts(crawled, long_texts):
    told = crawled.run("changes", "--cursor", crawled.folder / "cursor").out
    assert differing(texts_in(told), long_texts) == []


def test_sql_gives_long_texts(crawled, long_texts):
    told = crawled.run("sql", "select url, text from documents", "--format", "json").out
    assert differing(texts_in(told), long_texts) == []


@pytest.mark.parametrize("case", [responses.html_body, pages.url_length])
def test_why_tells_of_a_long_text_and_a_long_url(crawled, case):
    [url] = crawled.expected[case].texts
    told = crawled.run("why", url).out
    assert "stored as document" in told


def test_reextract_makes_every_text_again(crawled):
    """Its step marks each text, so that none can be left over from the crawl."""
    step = crawled.folder / "step.py"
    step.write_text(
        "def mark(document, page):\n    document.text += ' Again.'\n    return document\n"
    )
    crawled.run("reextract", "--step", f"{step}:mark")
    marked = {url: f"{text} Again." for url, text in crawled.texts.items()}
    assert differing(texts_in(crawled.run("export", "-").out), marked) == []
