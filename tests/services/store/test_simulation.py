import pytest

from spotcrawl.services.store import counts, seen
from spotcrawl.services.store.documents import DocumentBatch
from spotcrawl.services.store.ledger import Ledger
from tests.services.store.simulation import Disk, MemoryOutput, World

SEEDS = [*range(60), 276, 735]  # in these, a disk fails while a file is adopted


@pytest.mark.parametrize("kind", ["documents", "urls", "warc"])
@pytest.mark.slow
def test_nothing_is_lost_or_stored_twice(kind, tmp_path):
    for seed in SEEDS:
        print("seed", seed)
        World(kind, seed, tmp_path).run()


def overwrite(output, name, data):
    output.files[name] = data
    return True


def name_by_last_offset(ledger, flush=Ledger.flush):
    if ledger._offsets:
        ledger._end = ledger._offsets[-1]
    flush(ledger)


def advance_before_writing(ledger, flush=Ledger.flush):
    if ledger._offsets:
        ledger.position = ledger._offsets[-1] + 1
    flush(ledger)


def end_at_once(batch, name):
    return int(name.removesuffix(".parquet").rpartition("-")[2]) + 1


def read_without(part, nothing):
    def read(batch, name, file, read=DocumentBatch.read):
        contents = read(batch, name, file)
        setattr(contents, part, nothing)
        return contents

    return read


def forget_records(table, marks, remember=seen.remember):
    remember(table, marks)
    table.delete(b"r" + marks.record)


def checkpoint_without_rows(disk, checkpoint=Disk.checkpoint):
    disk.rows = {key: row for key, row in disk.rows.items() if key == counts._KEY}
    return checkpoint(disk)


BREAKS = {
    "a file is made only if its name is free": (MemoryOutput, "put", overwrite),
    "a file is named by its predecessor's end": (Ledger, "flush", name_by_last_offset),
    "the position waits for the file": (Ledger, "flush", advance_before_writing),
    "adoption learns the hashes": (DocumentBatch, "read", read_without("marks", [])),
    "adoption makes the companion": (DocumentBatch, "read", read_without("companion", None)),
    "documents go on from their own end": (DocumentBatch, "_end_of", end_at_once),
    "adoption undoes what was held": (Disk, "rollback", lambda disk: None),
    "adoption keeps what lies beyond": (DocumentBatch, "keep_from", lambda b, offset: b.close()),
    "a repeated record is known": (seen, "remember", forget_records),
    "the checkpoint goes with its rows": (Disk, "checkpoint", checkpoint_without_rows),
    "a gap in a listing is noticed": (Ledger, "_mend_before", lambda ledger, unread: None),
}


@pytest.mark.parametrize("mechanism", BREAKS)
def test_the_simulation_fails_without(mechanism, monkeypatch, tmp_path):
    monkeypatch.setattr(*BREAKS[mechanism])
    with pytest.raises(AssertionError):
        for seed in SEEDS:
            World("documents", seed, tmp_path).run()
