"""Store converts whole batches, so whatever a topic's codec lets through must be writable."""

import json

import msgspec
import pytest

from spotcrawl.topics import codec
from tests.support.store import Store, document, on_a_folder, rows, settled

URL = "http://a.test/"
EXTREMES = [-(2**70), -1, 0, 2**31 - 1, 2**31, 2**63, 1e10, 1e308, "", "\0\uffff", [], ["\0"], None]


@on_a_folder
def test_a_long_value_in_any_column_is_written(store):
    long = "mill " * 500_000
    store.write(
        document(URL, long, title=long, extra=long), document(URL, skipped="x", detail=long)
    )
    store.write(settled(URL, detail=long))
    [row] = rows(store.output, "documents")
    assert row["text"] == row["title"] == row["extra"] == long
    assert [rows(store.output, table)[0]["detail"] for table in ("skipped", "urls")] == [long] * 2


@pytest.mark.parametrize(
    ("record", "decode", "tables"),
    [
        (document(URL, "A text"), codec.document, ("documents", "skipped")),
        (settled(URL), codec.settled, ("urls",)),
    ],
    ids=["document", "settled"],
)
def test_a_record_is_refused_as_it_is_read_or_else_written(tmp_path, record, decode, tables):
    accepted = []
    for field in msgspec.structs.fields(record):
        for value in EXTREMES:
            fields = json.loads(codec.encode(record)) | {"url": f"{URL}{len(accepted)}"}
            if "text" in fields:
                fields["text"] += f" number {len(accepted)}"
            try:
                accepted.append(decode(json.dumps(fields | {field.encode_name: value}).encode()))
            except msgspec.DecodeError:
                continue
    store = Store(str(tmp_path / "out"), tmp_path)
    store.write(*accepted)
    assert sum(len(rows(store.output, table)) for table in tables) == len(accepted) > 15
    store.database.close()
