"""No damaged or missing file is passed over, and a repair brings its texts back."""

from pathlib import Path

import pytest

from spotcrawl.services.corpus.files import parquet, repair
from spotcrawl.services.corpus.files.inventory import verify
from spotcrawl.services.corpus.outputs.base import DamagedFileError, OutputError
from tests.services.corpus.histories import TEXTS, exported, summary, told, url_of, write
from tests.support.store import NOON, document, on_a_folder, rows

pytestmark = on_a_folder

ROUNDS = ["a:x d:x e:404", "b:y d:opted-out e:404", "c:z d:opted-out e:404"]


@pytest.fixture
def files(store):
    for number, history in enumerate(ROUNDS):
        write(store, history, start=3 * number)
    return lambda folder: sorted(Path(store.output.location, folder).glob("0*/*"))


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


def test_a_flipped_bit_anywhere_in_a_file_is_noticed_or_harmless(store, files):
    file = files("documents")[0]
    sound, expected = file.read_bytes(), rows(store.output, "documents")
    name = str(file.relative_to(store.output.location))
    for at in range(0, len(sound), 13):
        file.write_bytes(sound)
        flip(file, at)
        try:
            verify(store.output, name)
        except DamagedFileError:
            continue
        assert rows(store.output, "documents") == expected


def test_a_file_without_a_checksum_is_checked_by_those_of_its_pages(store, settings):
    path = Path(settings.out, "documents/mine.parquet")
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        parquet.write_to(file, {"text": parquet.ColumnType.TEXT}, [{"text": TEXTS["x"]}])
    verify(store.output, "documents/mine.parquet")
    flip(path, 500)
    with pytest.raises(DamagedFileError):
        verify(store.output, "documents/mine.parquet")


@pytest.mark.parametrize("is_flipped", [True, False])
@pytest.mark.parametrize("number", [0, 1, 2])
def test_a_lost_file_of_texts_is_named_until_it_is_repaired(
    store, settings, files, tmp_path, number, is_flipped
):
    told(settings, tmp_path / "cursor")
    file = files("documents")[number]
    flip(file, 500) if is_flipped else file.unlink()
    with pytest.raises(OutputError, match=file.name):
        exported(settings, "live")

    assert file.name in " ".join(repair.write_off(store.output))
    with pytest.raises(OutputError, match="unfinished"):
        exported(settings, "live")
    again = zip("abc", "xyz", (0, 3, 6), strict=True)
    store.write(*(document(url_of(h), TEXTS[t], at, replayed_at=NOON + 9) for h, t, at in again))
    repair.finish(store.output)

    assert summary(exported(settings, "live")) == "a:x b:y c:z"
    assert [line["change"] for line in told(settings, tmp_path / "cursor")] == ["changed"]
    write_with_a_new_disk(store)


def write_with_a_new_disk(store):
    store.write(*(document(url_of("copy"), TEXTS[name], at=20) for name in "xyz"), disk=1)
    assert len(rows(store.output, "documents")) == 3


@pytest.mark.parametrize("lost", [[0], [1], [2], [0, 1, 2]], ids=str)
@pytest.mark.parametrize("is_flipped", [True, False])
def test_store_makes_a_lost_file_of_the_ledger_anew(
    store, settings, files, caplog, lost, is_flipped
):
    ledger = files("ledger")
    for number in lost:
        flip(ledger[number], 50) if is_flipped else ledger[number].unlink()
    store.ledger(disk=1, committed=6).close()
    assert ledger[lost[0]].name in caplog.text
    write_with_a_new_disk(store)
    assert summary(exported(settings, "live")) == "a:x b:y c:z"
    assert len(rows(store.output, "skipped")) == 6


def test_a_missing_file_of_skipped_pages_is_made_anew(store, settings, files):
    expected = rows(store.output, "skipped")
    for file in files("skipped"):
        file.unlink()
    assert summary(exported(settings, "live")) == "a:x b:y c:z"
    assert rows(store.output, "skipped") == expected


def test_a_gap_among_the_urls_is_named_and_written_off(store, settings, files):
    file = files("urls")[1]
    file.unlink()
    with pytest.raises(OutputError, match=f"{file.name} is missing"):
        exported(settings, "latest")
    assert list(repair.write_off(store.output))
    repair.finish(store.output)
    assert summary(exported(settings, "latest")) == "a:x b:y c:z"


def test_a_file_that_is_restored_after_its_write_off_counts_again(store, settings, files):
    file = files("documents")[2]
    sound = file.read_bytes()
    file.unlink()
    assert list(repair.write_off(store.output))
    file.write_bytes(sound)
    write_with_a_new_disk(store)
    assert summary(exported(settings, "live")) == "a:x b:y c:z"


def killed_before_the_ledger(store, offsets):
    """Leaves the file of these texts, and no file of the ledger."""
    before = set(store.output.names("ledger"))
    append(store, offsets, disk=2)
    for name in set(store.output.names("ledger")) - before:
        Path(store.output.location, name).unlink()


def append(store, offsets, disk=0):
    ledger = store.ledger(disk=disk)
    for offset in offsets:
        ledger.add(offset, document(url_of("abc"[offset]), TEXTS["xyz"[offset]]))
    ledger.flush()
    ledger.close()


def test_the_loss_of_the_second_file_of_one_batch_is_noticed(store, settings):
    killed_before_the_ledger(store, [0])
    append(store, [0, 1])
    last = sorted(Path(settings.out).glob("documents/*/*"))[1]
    last.unlink()
    with pytest.raises(OutputError, match=f"{last.name} is missing"):
        exported(settings, "live")


def test_a_lost_ledger_file_that_covered_part_of_a_file_of_texts_is_mended(store, settings):
    killed_before_the_ledger(store, [0, 1, 2])
    append(store, [0])
    append(store, [1, 2])
    min(Path(settings.out).glob("ledger/0*/*")).unlink()
    write_with_a_new_disk(store)
