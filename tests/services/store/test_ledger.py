import errno
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from spotcrawl.services.corpus.files import packing, parquet
from spotcrawl.services.corpus.outputs import bucket
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.store import warc
from spotcrawl.services.store.ledger import FILES_A_CALL, Ledger
from tests.support.store import (
    document,
    on_a_bucket,
    on_a_folder,
    page,
    responses,
    rows,
    settled,
    text,
)

A, B, C = "http://a.test/", "http://b.test/", "http://c.test/"
RECORD = {"documents": lambda url: document(url, text(url)), "urls": settled, "warc": page}
each_kind = pytest.mark.parametrize("kind", RECORD)


def feed(ledger, kind, offsets):
    for offset in offsets:
        ledger.add(offset, RECORD[kind](f"{A}{offset}"), b"<p>Hello</p>")


def stored(store, kind):
    """The offsets that `feed` put into URLs."""
    if kind == "warc":
        return [int(url.removeprefix(A)) for url, _, _ in responses(store.output)]
    return [int(row["url"].removeprefix(A)) for row in rows(store.output, kind)]


@each_kind
def test_the_next_owner_goes_on_where_the_files_end(store, kind):
    first = store.ledger(kind)
    feed(first, kind, [0, 2, 5])
    assert (first.position, first.held) == (0, 3)
    assert first.memory
    first.flush()
    assert (first.position, first.held, first.memory) == (6, 0, 0)
    feed(first, kind, [7])
    first.close()

    second = store.ledger(kind, disk=1)
    assert second.position == 6
    feed(second, kind, [0, 2, 5, 7, 7, 9])
    second.flush()
    second.flush()
    assert stored(store, kind) == [0, 2, 5, 7, 9]


@each_kind
@pytest.mark.parametrize(("zombie_read", "left"), [(2, 2), (4, 0), (6, 0)])
def test_a_file_that_a_zombie_wrote_first_is_adopted(store, kind, zombie_read, left):
    zombie, owner = store.ledger(kind), store.ledger(kind, disk=1)
    feed(zombie, kind, range(zombie_read))
    feed(owner, kind, range(4))
    zombie.flush()
    owner.flush()
    assert (owner.position, owner.held) == (zombie_read, left)
    feed(owner, kind, range(4, 8))
    owner.flush()
    assert stored(store, kind) == list(range(8))


def test_a_copy_is_stored_once_and_a_near_copy_names_its_original(store):
    records = [
        document(A, text("x"), title="X", language="en", published="2020-02-03"),
        document(B, text("x")),
        document(C, text("x", edits=1)),
        document(A, text("x")),  # delivered again
        document(B, text("x")),
        document(A, text("x"), at=1),  # fetched again
        document(A + "shy", skipped="opted-out", detail="noai"),
        document(A + "blank"),
    ]
    ledger, new = store.ledger(), []
    for offset, record in enumerate(records):
        new.append(ledger.is_new(record))
        ledger.add(offset, record)
    ledger.flush()

    assert new == [True] + [False] * 7
    original, near = rows(store.output, "documents")
    assert original["content_hash"] == hashlib.sha256(text("x").encode()).hexdigest()
    assert (original["title"], original["published"]) == ("X", "2020-02-03")
    assert (original["near_duplicate_of"], near["near_duplicate_of"]) == (None, original["id"])
    skipped = rows(store.output, "skipped")
    assert [(r["url"], r["reason"], r["detail"], r["duplicate_of"]) for r in skipped] == [
        (B, "duplicate", None, original["id"]),
        (A, "unchanged", None, original["id"]),
        (A + "shy", "opted-out", "noai", None),
        (A + "blank", "no-text", None, None),
    ]


@on_a_folder
def test_a_page_that_was_unreadable_can_give_a_text_later(store):
    store.write(document(A, skipped="unreadable"), document(A, "at last"))
    assert [row["text"] for row in rows(store.output, "documents")] == ["at last"]


@pytest.mark.parametrize("where", [{"disk": 0}, {"disk": 1}, {"disk": 2}, {"topic": "anew"}])
def test_the_seen_set_survives_a_stale_or_lost_disk_and_a_new_topic(store, where):
    store.write(document(A, text("x")), disk=0)
    store.write(document(B, text("y")), disk=1)
    ledger = store.ledger(**where)
    assert ledger.position == (0 if "topic" in where else 2)
    for name, edits in [("x", 0), ("y", 0), ("x", 1), ("y", 1)]:
        assert not ledger.is_new(document(C, text(name, edits)))
    assert ledger.is_new(document(C, text("z")))


@on_a_folder
def test_a_rebuild_comes_in_steps_and_a_whole_table_needs_none(store):
    for n in range(FILES_A_CALL + 1):
        store.write(document(A, text(n)))
    for disk, answers in [(0, [True]), (1, [False, True])]:
        table = store.database.table(disk)
        ledger = Ledger("documents", "topic/id+", 0, store.output, table, store.folder)
        assert [ledger.catch_up(0) for _ in answers] == answers


@on_a_folder
@each_kind
def test_a_new_output_starts_at_the_committed_offset_with_nothing_seen(store, kind):
    store.write(RECORD[kind](f"{A}50"))
    shutil.rmtree(store.output.location)
    one, other = store.ledger(kind, committed=40), store.ledger(kind, disk=1, committed=50)
    assert (one.position, other.position) == (40, 50)
    feed(one, kind, [39, 50])
    feed(other, kind, [50, 51])
    one.flush()
    other.flush()
    other.flush()
    assert stored(store, kind) == [50, 51]


@on_a_folder
def test_texts_whose_file_is_missing_still_count_as_seen(store):
    store.write(document(A, text("x")))
    shutil.rmtree(Path(store.output.location, "documents"))
    store.write(document(B, text("x")), document(C, text("y")), disk=1)
    assert [row["url"] for row in rows(store.output, "documents")] == [C]


@on_a_folder
def test_a_new_topic_stores_again_what_has_been_removed(store):
    store.write(document(A, text("x")))
    shutil.rmtree(Path(store.output.location, "documents"))
    assert store.ledger(topic="anew").is_new(document(A, text("x")))


@on_a_bucket
@each_kind
@pytest.mark.parametrize("lost_reply", [None, 0, 1], ids=["outage", "first file", "second file"])
def test_flush_can_be_repeated_after_a_failure(store, gcs, monkeypatch, kind, lost_reply):
    monkeypatch.setattr(bucket, "RETRY", bucket.RETRY.with_timeout(0.01))
    ledger = store.ledger(kind)
    feed(ledger, kind, [0, 1])
    if lost_reply is None:
        gcs.outage = 503
    else:
        gcs.upload_faults += [None] * lost_reply + ["lose-reply"]
    with suppress(OutputError):  # the client's own retry may hide a lost reply
        ledger.flush()
        assert not gcs.outage
    gcs.outage, gcs.upload_faults = None, []
    feed(ledger, kind, [2])
    while ledger.held:
        ledger.flush()
    assert stored(store, kind) == [0, 1, 2]


@on_a_folder
def test_a_page_that_did_not_fit_the_spool_can_be_added_again(store, monkeypatch):
    pwrite = os.pwrite

    def half(descriptor, data, at):
        pwrite(descriptor, data[: len(data) // 2], at)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    ledger = store.ledger("warc")
    feed(ledger, "warc", [0])
    with monkeypatch.context() as patch, pytest.raises(OutputError, match="full"):
        patch.setattr(os, "pwrite", half)
        feed(ledger, "warc", [1])
    feed(ledger, "warc", [1, 2])
    ledger.flush()
    assert stored(store, "warc") == [0, 1, 2]


@on_a_folder
@pytest.mark.parametrize("damage", [b"", b"not this format"])
def test_a_damaged_file_is_named(store, caplog, damage):
    kind = "urls"
    store.write(RECORD[kind](A))
    name = store.output.names(kind)[-1]
    Path(store.output.location, name).write_bytes(damage)
    with pytest.raises(OutputError, match=name):
        store.ledger(kind, disk=1)

    store.write(page(A))
    [name] = [name for name in store.output.names("warc") if name.endswith(warc.SUFFIX)]
    Path(store.output.location, name).write_bytes(damage)
    store.write(page(B))
    assert name in caplog.text and [url for url, _, _ in responses(store.output)] == [B]


@on_a_folder
@each_kind
def test_a_file_of_a_later_format_is_refused(store, monkeypatch, kind):
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "VERSION", 2)
        patch.setattr(packing, "VERSION", 2)
        patch.setattr(warc, "VERSION", "2")
        store.write(RECORD[kind](A))
    with pytest.raises(OutputError, match="version"):
        store.ledger(kind, disk=1)


def test_heavy_libraries_are_loaded_late():
    script = """if True:
        import sys
        from spotcrawl.services.store import ledger
        assert not {"pyarrow", "google.cloud.storage", "surt"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
