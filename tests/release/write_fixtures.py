"""Writes the fixtures of a release. Run it once, on the release's own code:

    python -m tests.release.write_fixtures tests/release/COMMIT

The tests beside this file read every such folder. A folder is never written again.
"""

import contextlib
import io
import json
import sys
import tempfile
from pathlib import Path

import msgspec

import spotcrawl
from spotcrawl.ops.cli.export import export
from spotcrawl.services.corpus.tables import corpus, json_lines
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.state.rocks import Database
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Command, Found, Seed
from tests.release import samples
from tests.services.frontier.driver import Driver, failure, urls
from tests.support.store import Store, document, page, record_block, settled, text

A, WWW_A = "http://a.test", "http://www.a.test"


def write_records(folder):
    lines = [
        {"topic": topic, "value": json.loads(msgspec.json.encode(record))}
        for topic, record in samples.records()
    ]
    write_lines(folder / "records.jsonl", lines)


def write_rows(folder):
    lines = [
        {
            "type": type(row).__name__,
            "stored": msgspec.msgpack.encode(row).hex(),
            "fields": msgspec.to_builtins(msgspec.structs.asdict(row), str_keys=True),
        }
        for row in samples.positional_rows()
    ]
    write_lines(folder / "rows.jsonl", lines)


def write_frontier(folder):
    """A crawl that is stopped with hosts and URLs in every state."""
    driver = Driver(scope="web", exclude=("/skip",), retry_delays=(1000,))
    driver.robots(A, "User-agent: *\nDisallow: /private\n")
    driver.answers[f"{A}/0"] = {"etag": '"1"'}
    driver.answers[f"{A}/1"] = failure(500)
    driver.find([*urls(2), f"{A}/private", f"{A}/skip", f"{WWW_A}/"])
    driver.run(10)
    driver.send(Command("pause", "paused.test"), Command("throttle", "slow.test", 30))
    driver.seed("http://paused.test/", "http://slow.test/")
    driver.serve(driver.leases[0])
    driver.find([f"{A}/2", f"{A}/private/2"])
    driver.find([f"{A}/deep"], depth=21)
    more_than_may_be_leased = [f"http://h{n}.many.test/" for n in range(34)]
    driver.send(Found(more_than_may_be_leased, Seed("http://many.test/"), 1))
    assert {key[:1].decode() for key in driver.tables[0].rows} >= set("muqhrdtwl")

    database = Database(folder / "frontier", cache_mib=1)
    table = database.table(0)
    for key, value in driver.tables[0].rows.items():
        table.put(key, value)
    table.commit("changelog", 7)
    database.close()
    tidy_database(folder / "frontier")
    retries = [msgspec.to_builtins(retry) for retry in driver.retries]
    write_lines(folder / "frontier" / "retries.jsonl", retries)


def write_output(folder):
    settings = Settings(out=str(folder / "output"))
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(settings.out, Path(scratch))
        store.write(
            document(f"{A}/", text("a"), title="Mills", language="en", published="2025-05-01"),
            document(f"{A}/near", text("a", edits=2), at=1),
            document(f"{A}/copy", text("a"), at=2),
            document(f"{A}/closed", at=3, skipped="opted-out", detail="noai (meta tag)"),
            document("http://blocked.test/", "Mühlen am Fluß", at=4),
        )
        store.write(
            settled(f"{A}/", status=200, attempts=1, content_type="text/html"),
            settled(f"{A}/gone", Outcome.HTTP_ERROR, 1, 1, parent=f"{A}/", detail="HTTP 404"),
        )
        store.write(page(f"{A}/"))
        rows = store.database.table(0).scan(b"", b"\xff", 1000)
        store.database.close()
    record_block(settings, "blocked.test", blocked=True)
    (folder / "output" / ".incoming").rmdir()
    write_lines(folder / "seen.jsonl", [[key.hex(), value.hex()] for key, value in rows])

    export(settings, str(folder / "export.jsonl"))
    list(spotcrawl.open(settings.out).changes(folder / "cursor"))
    with corpus(settings) as db:
        for view in ("documents", "skipped", "urls"):
            rows = json_lines(db.sql(f"from {view} order by url"))
            write_lines(folder / f"{view}.jsonl", map(json.loads, rows))


def tidy_database(folder):
    """RocksDB's log names this machine."""
    for path in [*folder.rglob("LOG*"), *folder.rglob("LOCK"), *folder.rglob("OPTIONS-*")]:
        path.unlink()


def write_lines(path, values):
    path.write_text("".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values))


if __name__ == "__main__":
    release = Path(sys.argv[1])
    release.mkdir()
    with contextlib.redirect_stdout(io.StringIO()):
        for write in (write_records, write_rows, write_frontier, write_output):
            write(release)
