"""Other people's programs read the output as it lies."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support.store import NOON, document, page, responses, settled, text

A, B = "http://a.test/", "http://b.test/"


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "out")


@pytest.fixture
def folder(store):
    """The first batch has no document, and the second a column with only nulls."""
    store.write(document(A + "blank"))
    store.write(document(A, text("a")), document(A + "copy", text("a")))
    store.write(document(B, "Zażółć\0 gęślą\n\n    jaźń", title="B"), partition=1, disk=1)
    store.write(settled(A, status=200), settled(B))
    return Path(store.output.location)


def test_pandas_reads_each_table(folder):
    documents = pandas.read_parquet(folder / "documents")
    assert list(documents["text"]) == [text("a"), "Zażółć\0 gęślą\n\n    jaźń"]
    assert documents["fetched_at"][0] == pandas.Timestamp(NOON, unit="s", tz="UTC")
    assert list(pandas.read_parquet(folder / "urls")["outcome"]) == ["fetched"] * 2
    assert list(pandas.read_parquet(folder / "skipped")["reason"]) == ["no-text", "duplicate"]


@pytest.mark.slow
def test_hugging_face_datasets_reads_the_documents(folder, tmp_path):
    script = """if True:
        import sys, datasets
        for streaming in (False, True):
            rows = datasets.load_dataset(
                "parquet", data_dir=sys.argv[1], split="train", streaming=streaming
            )
            print(*(row["url"] for row in rows))
    """
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    command = [sys.executable, "-c", script, folder / "documents"]
    printed = subprocess.check_output(command, env=os.environ | offline, text=True)
    assert printed.split() == [A, B] * 2


@pytest.mark.slow
def test_the_documented_recipes_read_the_files_of_two_releases_whole(store, tmp_path):
    store.write(document(B, text("b"), kind="page"), partition=1)
    root = Path(__file__).parents[3]
    shutil.copytree(root / "tests/release/2b6eb37/output", tmp_path / "crawl")
    shutil.copytree(store.output.location, tmp_path / "crawl", dirs_exist_ok=True)
    section = (root / "docs/output.md").read_text().partition("## Files of several releases")[2]
    recipe = re.search("```python\n(.*?)```", section, re.DOTALL)[1]
    check = """
for kinds in (frame["kind"].fillna(""), data["kind"], table.df()["kind"].fillna("")):
    print(*(kind or None for kind in kinds))
"""
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    command = [sys.executable, "-c", recipe + check]
    printed = subprocess.check_output(command, env=os.environ | offline, cwd=tmp_path, text=True)
    assert printed.splitlines() == ["None None None page"] * 3


def test_headers_are_true_to_the_decoded_body_that_the_server_sent(store):
    headers = [
        ("Content-Encoding", "gzip"),
        ("transfer-encoding", "chunked"),
        ("Content-Length", "3"),
        ("Content-MD5", "of the gzip"),
        ("X-Odd", "żółć\r\n\r\nInjected: 1"),
    ]
    store.write(page(A, headers, rendered=len("<p>DOM</p>")), body=b"<p>sent</p><p>DOM</p>")
    [(url, found, body)] = responses(store.output)
    assert (url, body, found["Content-Length"]) == (A, b"<p>sent</p>", "11")
    assert found["X-Crawler-Content-Encoding"] == "gzip"
    for name in ("Content-Encoding", "Transfer-Encoding", "Content-MD5", "Injected"):
        assert found[name] is None


def test_a_page_that_opts_out_is_not_archived(store):
    store.write(page(A + "meta"), body=b'<meta name="robots" content="noai">')
    store.write(page(A + "header", [("X-Robots-Tag", "noindex")]), page(A))
    assert [url for url, _, _ in responses(store.output)] == [A]
    assert store.ledger("warc").position == 3


def test_a_page_is_found_through_the_index(store):
    wanted = "https://www.b.test/Path?z=1&a=2"
    store.write(page(B + "z"), page(wanted, address="192.0.2.1"), page(A), page("http://[::1]:8/"))
    [index] = Path(store.output.location).rglob("*.cdxj")
    lines = index.read_text().splitlines()
    assert lines == sorted(lines)
    prefix = "test,b)/path?a=2&z=1 20260101120000 "
    [entry] = [json.loads(line.removeprefix(prefix)) for line in lines if line.startswith(prefix)]
    with index.with_name(entry["filename"]).open("rb") as file:
        file.seek(int(entry["offset"]))
        records = ArchiveIterator(file, check_digests="raise")
        record = next(records)
        assert record.content_stream().read() == b"<p>Hello</p>"
        assert records.get_record_length() == int(entry["length"])
    assert record.rec_headers.protocol == "WARC/1.1"
    assert record.rec_headers["WARC-Target-URI"] == wanted
    assert record.rec_headers["WARC-Record-ID"] == f"<{page(wanted).id}>"
    assert record.rec_headers["WARC-Payload-Digest"] == entry["digest"]


def test_the_next_owner_makes_the_very_index_that_a_crash_left_out(store):
    store.write(page(B), page(A))
    [index] = Path(store.output.location).rglob("*.cdxj")
    written = index.read_bytes()
    index.unlink()
    store.ledger("warc")
    assert index.read_bytes() == written
