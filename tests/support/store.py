"""Records for the store, and ways to write an output and to read it back."""

import random
import uuid

import pyarrow.parquet
import pytest
from warcio.archiveiterator import ArchiveIterator

from spotcrawl.services.corpus.files.steering import record_command
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.store.ledger import Ledger
from spotcrawl.streams.state.rocks import Database
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Command, Document, Page, Seed, Settled, Task

NOON = 1_767_268_800.0  # 2026-01-01 12:00 UTC
NOTHING_COMMITTED = -1001


def text(name, edits=0, words=600):
    """A text of its own for each name; with edits, a near copy of that."""
    pick = random.Random(name)
    return " ".join([f"w{pick.randrange(9999)}" for _ in range(words)] + ["edit"] * edits)


def record_id(url, at):
    return uuid.uuid5(uuid.NAMESPACE_URL, f"{url} {at}").urn


def document(url, text="", at=0, **fields):
    return Document(
        url=url, text=text, fetched_at=NOON + at, warc_record_id=record_id(url, at), **fields
    )


def settled(url, outcome=Outcome.FETCHED, at=0, depth=0, **fields):
    return Settled(
        url=url, domain=domain_of(url), depth=depth, outcome=outcome, at=NOON + at, **fields
    )


def page(url, headers=(), at=0, **fields):
    return Page(
        task=Task(url, Seed(url)),
        id=record_id(url, at),
        fetched_at=NOON + at,
        media_type="text/html",
        headers=[("Content-Type", "text/html"), *headers],
        **fields,
    )


def rows(output, folder):
    found = []
    for name in output.names(folder):
        with output.open(name) as file:
            found += pyarrow.parquet.ParquetFile(file).read(use_threads=False).to_pylist()
    return found


def responses(output):
    """The URL, HTTP headers and body of each archived page. A wrong digest raises."""
    found = []
    for name in output.names("warc"):
        if name.endswith(".warc.gz"):
            with output.open(name) as file:
                for record in ArchiveIterator(file, check_digests="raise"):
                    body = record.content_stream().read()
                    if record.rec_type == "response":
                        url = record.rec_headers["WARC-Target-URI"]
                        found.append((url, record.http_headers, body))
    return found


class Store:
    """One machine's ledgers, without Kafka."""

    def __init__(self, location, folder):
        self.output, self.folder = open_output(location), folder
        self.database = Database(folder, cache_mib=1)
        self.gone_after = None

    def ledger(self, kind="documents", disk=0, topic="topic/id+", partition=0, committed=None):
        table = self.database.table(disk)
        ledger = Ledger(
            kind, topic, partition, self.output, table, self.folder / "spool", None, self.gone_after
        )
        while not ledger.catch_up(NOTHING_COMMITTED if committed is None else committed):
            pass
        return ledger

    def write(self, *records, body=b"<p>Hello</p>", **where):
        """Appends one file of records of one kind."""
        kind = {Document: "documents", Settled: "urls", Page: "warc"}[type(records[0])]
        ledger = self.ledger(kind, **where)
        for offset, record in enumerate(records, ledger.position):
            ledger.add(offset, record, body)
        ledger.flush()
        ledger.close()


@pytest.fixture(params=["folder", "bucket"])
def location(request, tmp_path):
    """Needs the `gcs` fixture to be imported too."""
    if request.param == "bucket":
        return request.getfixturevalue("gcs").location
    return str(tmp_path / "it's [the] out=put")


@pytest.fixture
def store(location, tmp_path):
    made = Store(location, tmp_path)
    yield made
    made.database.close()


on_a_folder = pytest.mark.parametrize("location", ["folder"], indirect=True)
on_a_bucket = pytest.mark.parametrize("location", ["bucket"], indirect=True)


def record_block(settings, domain, blocked):
    record_command(open_output(settings.output), Command("block" if blocked else "resume", domain))
