"""What a release stored opens whole: records, rows, tables and output files."""

import json
from datetime import UTC, datetime

import msgspec
import pyarrow.parquet

import spotcrawl
from spotcrawl.ops.cli.export import export
from spotcrawl.services.corpus.tables import corpus, json_lines
from spotcrawl.services.rank.score import Standing
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.dead_letters import DeadLetter
from spotcrawl.streams.kafka.lag import note_of
from spotcrawl.streams.state.rocks import Database
from spotcrawl.topics import codec
from spotcrawl.topics.records import Command, Round
from tests.release.samples import POSITIONAL
from tests.services.frontier.driver import A, Driver
from tests.support.store import Store, document, page, responses, rows, settled, text

DECODERS = {
    "seeds": codec.seed,
    "frontier": codec.frontier_input,
    "fetch": codec.fetch_input,
    "pages": lambda value: codec.page([("page", value)]),
    "documents": codec.document,
    "urls": codec.settled,
    "retry": codec.retry,
    "dlq": lambda value: msgspec.json.decode(value, type=DeadLetter),
    "signals": codec.signals,
    "status": codec.status,
    "offset-note": lambda value: note_of((0, value.decode())),
    "rank-table": lambda value: msgspec.json.decode(value, type=Standing),
}
# A row is an array, so a field may be renamed, but must keep its position.
RENAMED_FIELDS = {"likeness": "checksum", "place": "schedule_key"}
RENAMED_TYPES = {"Loan": "OpenLease"}


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def with_columns_of(released, found):
    """Later releases may add columns."""
    return [{name: row[name] for name in released[0]} for row in found]


def test_every_record_is_read_and_written_as_it_was(release):
    lines = lines_of(release / "records.jsonl")
    assert {line["topic"] for line in lines} == set(DECODERS)
    for line in lines:
        record = DECODERS[line["topic"]](json.dumps(line["value"]).encode())
        assert json.loads(codec.encode(record)) == line["value"]


def test_every_field_of_a_row_keeps_its_position(release):
    kinds = {kind.__name__: kind for kind in POSITIONAL}
    for line in lines_of(release / "rows.jsonl"):
        kind = kinds[RENAMED_TYPES.get(line["type"], line["type"])]
        row = msgspec.msgpack.decode(bytes.fromhex(line["stored"]), type=kind)
        found = msgspec.to_builtins(msgspec.structs.asdict(row), str_keys=True)
        released = [(RENAMED_FIELDS.get(name, name), x) for name, x in line["fields"].items()]
        assert json.dumps(list(found.items())[: len(released)]) == json.dumps(released)


def resumed_frontier(release):
    database = Database(release / "frontier", cache_mib=1)
    assert database.table(0).checkpoint().offset == 7
    driver = Driver()
    driver.tables[0].rows = dict(database.table(0).scan(b"", b"\xff", 1000))
    database.close()
    driver.now += 60
    driver.offset = 1000
    driver.restart(scope="web", exclude=("/skip",), retry_delays=(1000,))
    for retry in lines_of(release / "frontier" / "retries.jsonl"):
        driver.retries.append(codec.retry(json.dumps(retry).encode()))
    return driver


def test_a_stopped_frontier_goes_on_where_it_was(release):
    driver = resumed_frontier(release)
    driver.run(2000)
    many = [f"http://h{n}.many.test/" for n in range(34)]
    assert sorted(driver.pages()) == sorted([f"{A}/1", f"{A}/2", "http://slow.test/", *many])
    assert f"{A}/robots.txt" not in [task.url for task in driver.asked]
    assert driver.totals[0].outcomes == {"fetched": 39, "robots-disallowed": 2, "excluded": 1}
    assert (driver.total("queued"), driver.total("hosts_paused")) == (2, 1)
    assert driver.total("leased") == driver.total("retrying") == 0


def test_a_stopped_frontier_keeps_its_seen_set_commands_and_validators(release):
    driver = resumed_frontier(release)
    driver.run(2000)
    driver.asked.clear()
    driver.find([f"{A}/0"])
    driver.send(Command("resume", "paused.test"))
    driver.run()
    assert driver.pages() == ["http://paused.test/"]
    driver.send(Round(driver.now))
    driver.run()
    assert {task.url: task.etag for task in driver.asked}[f"{A}/0"] == '"1"'


def test_the_tables_and_the_export_are_as_they_were(release):
    settings = Settings(out=str(release / "output"))
    with corpus(settings) as db:
        for view in ("documents", "skipped", "urls"):
            released = lines_of(release / f"{view}.jsonl")
            found = map(json.loads, json_lines(db.sql(f"from {view} order by url")))
            assert with_columns_of(released, found) == released
    export(settings, str(release / "again.jsonl"))
    released = lines_of(release / "export.jsonl")
    found = with_columns_of(released, lines_of(release / "again.jsonl"))
    assert [row for row in found if row["url"] != f"{A}/near"] == released  # its title differs


def test_a_cursor_goes_on_where_it_was(release, tmp_path):
    if not (release / "cursor").exists():  # that release had none
        list(spotcrawl.open(release / "output").changes(release / "cursor"))

    def told():
        lines = spotcrawl.open(release / "output").changes(release / "cursor")
        return [(line.change, line.url, line.document.title) for line in lines]

    assert told() == []
    said = {"title": "Mills", "language": "en", "published": "2025-05-01"}
    store = Store(str(release / "output"), tmp_path)
    store.write(document(f"{A}/", text("a"), at=9, **said))
    assert told() == []
    store.write(document(f"{A}/", text("a"), at=10, title="Weirs"))
    assert told() == [("changed", f"{A}/", "Weirs")]


def test_rows_without_a_verdict_or_a_pages_columns_get_them(release):
    def append(table, *rows):
        [file] = (release / "output" / table).glob("*/*")
        schema = pyarrow.parquet.read_schema(file)
        rows = [{"fetched_at": datetime(2026, 2, 1, tzinfo=UTC), **row} for row in rows]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), file.with_stem("more"))

    redirect = {"outcome": "redirected", "detail": f"to {A}/copy; attempt 1: late"}
    append(
        "urls",
        {"url": f"{A}/", "status": 301, **redirect},
        {"url": f"{A}/near", "status": 302, **redirect, "detail": f"to {A}/login"},
    )
    corpus = spotcrawl.open(release / "output")
    query = "select url, verdict, target from fetches where reason = 'redirected' order by url"
    assert corpus.sql(query).fetchall() == [
        (f"{A}/", "gone", f"{A}/copy"),
        (f"{A}/near", "unknown", f"{A}/login"),
    ]
    live = {document.url: document.title for document in corpus.documents(live=True)}
    assert live == {f"{A}/copy": "Mills", f"{A}/near": None}


def test_the_seen_set_is_rebuilt_from_the_ledger_as_it_was(release, tmp_path):
    store = Store(str(release / "output"), tmp_path)
    assert store.ledger().position == 5
    found = {key.hex(): value.hex() for key, value in store.database.table(0).scan(b"", b"z", 99)}
    assert found.items() >= dict(lines_of(release / "seen.jsonl")).items()


def test_store_continues_each_chain_of_files(release, tmp_path):
    store = Store(str(release / "output"), tmp_path)
    store.write(document(f"{A}/again", text("a"), at=9), document(f"{A}/edit", text("a", 3), at=9))
    store.write(settled(f"{A}/again", at=9))
    store.write(page(f"{A}/again", at=9))
    first, *_, edited = rows(store.output, "documents")
    assert (edited["url"], edited["near_duplicate_of"]) == (f"{A}/edit", first["id"])
    assert rows(store.output, "skipped")[-1]["duplicate_of"] == first["id"]
    assert [row["url"] for row in rows(store.output, "urls")][1:] == [f"{A}/gone", f"{A}/again"]
    assert [url for url, _, _ in responses(store.output)] == [f"{A}/", f"{A}/again"]
    with corpus(Settings(out=store.output.location)) as db:
        assert db.sql("select count(*) from documents").fetchall() == [(4,)]
