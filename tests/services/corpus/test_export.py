import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from spotcrawl.ops.cli.export import export, print_changes
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS
from spotcrawl.services.corpus.files.steering import steering_in
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.corpus.outputs.folder import Folder
from spotcrawl.streams.errors import UsageError, UserError
from tests.services.corpus.histories import summary, write
from tests.support.store import document, on_a_folder, record_block


@pytest.fixture
def exported(settings, capsys):
    def run(where=None, selection="latest"):
        export(settings, "-", where, selection)
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@on_a_folder
@pytest.mark.parametrize(
    ("history", "default", "everything"),
    [
        ("a:x b:x", "a:x", "a:x"),
        ("a:x b:x a:x", "a:x", "a:x"),
        ("a:x b:x'", "a:x", "a:x b:x'"),
        ("a:x a:y", "a:y", "a:x a:y"),
        ("a:x a:x'", "a:x'", "a:x a:x'"),  # a near copy of its own earlier text
        ("a:x a:y a:x", "a:x", "a:x a:y"),
        ("a:x b:x a:y", "a:y b:x", "a:x a:y"),
        ("a:x b:y b:x", "a:x", "a:x b:y"),
        ("a:x b:x' c:x'' a:y", "a:y b:x'", "a:x a:y b:x' c:x''"),
        ("a:x a:no-text", "a:x", "a:x"),
        ("a:x a:y a:opted-out", "", ""),
        ("a:x a:opted-out a:no-text", "", ""),
        ("a:x a:opted-out a:x", "a:x", "a:x"),
        ("a:x b:x a:opted-out", "b:x", "b:x"),
        ("a:x a:404", "a:x", "a:x"),
        ("a:x a:>b b:x", "b:x", "b:x"),
        ("a:x a:>b b:x'", "b:x'", "a:x b:x'"),  # moved and edited
        ("a:x a:404 b:x'", "b:x'", "a:x b:x'"),
        ("a:x a:y@0", "a:y", "a:x a:y"),
        ("a:x a:dropped@0", "", "a:x"),
        ("a:x a:dropped@0 a:dropped", "", "a:x"),
        ("a:x a:robots-disallowed", "", ""),
        ("a:x a:robots-disallowed a:failed", "", ""),
        ("a:x a:robots-disallowed a:not-modified", "a:x", "a:x"),
        ("a:x=build b:x'=check c:x''=check", "a:x b:x'", "a:x b:x' c:x''"),
    ],
)
def test_what_a_history_of_fetches_exports(store, exported, history, default, everything):
    write(store, history)
    assert summary(exported()) == default
    assert summary(exported(selection="all")) == everything


def test_a_blocked_domain_is_left_out_until_it_is_resumed(store, settings, exported):
    write(store, "www.a:x b:x' aa:y")
    record_block(settings, "a.test", True)
    assert summary(exported()) == summary(exported(selection="all")) == "aa:y b:x'"
    record_block(settings, "a.test", False)
    assert summary(exported()) == "aa:y www.a:x"


@on_a_folder
def test_two_blocks_at_once_both_count(settings, monkeypatch):
    def overtaken(folder, name, content):
        monkeypatch.undo()
        record_block(settings, "b.test", True)
        return folder.create(name, content)

    monkeypatch.setattr(Folder, "create", overtaken)
    record_block(settings, "a.test", True)
    assert steering_in(open_output(settings.output)).blocked == {"a.test", "b.test"}


@on_a_folder
def test_where_filters_the_rows_that_would_be_exported(store, exported):
    write(store, "a:x b:x a:y")
    assert summary(exported("url like '%b.test%'")) == "b:x"
    assert summary(exported("fetched_at > '2026-01-01 12:00:01' or documents.title = ''")) == "a:y"


@pytest.mark.parametrize(("name", "unpack"), [("o.jsonl", bytes), ("o.jsonl.gz", gzip.decompress)])
def test_a_file_holds_each_text_exactly(store, settings, tmp_path, name, unpack):
    export(settings, str(tmp_path / name))
    assert unpack((tmp_path / name).read_bytes()) == b""
    store.write(document("http://a.test/", odd := "żółć\n\u2028\x85\x1b\0"))
    export(settings, str(tmp_path / name))
    [row] = map(json.loads, unpack((tmp_path / name).read_bytes()).decode().splitlines())
    assert list(row) == list(DOCUMENT_COLUMNS)
    assert row["text"] == odd


@on_a_folder
@pytest.mark.parametrize("where", ["nonsense = 1", "(", "text::integer = 1"])
def test_a_mistake_leaves_an_earlier_file_alone(store, settings, tmp_path, where):
    write(store, "a:x")
    (folder := tmp_path / "exports").mkdir()
    (file := folder / "o.jsonl").write_text("earlier")
    with pytest.raises(UserError):
        export(settings, str(file), where)
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"]


@on_a_folder
def test_an_output_that_is_not_there_is_named(settings, tmp_path, capsys):
    export(settings, "-", selection="live")
    print_changes(settings, tmp_path / "cursor")
    out, err = capsys.readouterr()
    assert not out and err.count(f"{settings.out} has no output yet") == 2


@on_a_folder
def test_an_output_that_is_not_there_replaces_no_export(settings, tmp_path):
    (folder := tmp_path / "set").mkdir()
    (file := folder / "o.jsonl").write_text("earlier")
    for target in (file, folder):
        with pytest.raises(UserError, match="has no output yet"):
            export(settings, str(target))
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"]


@on_a_folder
def test_a_file_that_cannot_be_written_is_named(settings, tmp_path):
    with pytest.raises(UserError, match=r"Cannot write .*missing/o\.jsonl"):
        export(settings, str(tmp_path / "missing/o.jsonl"))


@on_a_folder
def test_near_copies_that_are_left_out_are_counted(store, settings, tmp_path, capsys):
    write(store, "a:x b:x' c:x'' d:x")
    export(settings, str(tmp_path / "o.jsonl"))
    assert "Left out 2 near copies" in capsys.readouterr().out
    export(settings, "-")
    assert "Left out 2 near copies" in capsys.readouterr().err


@on_a_folder
@pytest.mark.parametrize("place", ["documents/", "urls/0000/mine.parquet", "ledger/set/"])
def test_an_export_into_the_crawls_own_files_is_refused(store, settings, place):
    write(store, "a:x b:404")
    before = set(Path(settings.out).rglob("*"))
    with pytest.raises(UsageError, match="a crawl's own files"):
        export(settings, f"{settings.out}/{place}")
    assert set(Path(settings.out).rglob("*")) == before


KILLED_EXPORT = """
import os, sys
from spotcrawl.ops.cli.export import export
from spotcrawl.services.corpus.export import rows
from spotcrawl.services.settings.options import Settings
rows.Rows.__iter__ = lambda self: iter(lambda: os.kill(os.getpid(), 9), 1)
export(Settings(out=sys.argv[1]), sys.argv[2])
"""


@pytest.mark.slow
@on_a_folder
@pytest.mark.parametrize("name", ["o.jsonl", "set/"])
def test_the_next_export_removes_the_drafts_of_a_killed_one(store, settings, tmp_path, name):
    write(store, "a:x")
    (folder := tmp_path / "exports").mkdir()
    target = f"{folder}/{name}"
    assert (
        subprocess.run([sys.executable, "-c", KILLED_EXPORT, settings.out, target]).returncode == -9
    )
    assert list(folder.rglob(".*"))
    export(settings, target)
    assert not list(folder.rglob(".*"))
