import json
import os
import resource
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from spotcrawl.services.corpus.changes import changes
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS
from spotcrawl.services.corpus.tables import json_lines, open_tables
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.records import Document
from tests.services.corpus.histories import (
    TEXTS,
    apply,
    event,
    exported,
    host_of,
    told,
    url_of,
    write,
)
from tests.support.crawls import COMMAND
from tests.support.store import Store, document, on_a_folder, record_block


@pytest.fixture
def cursor(tmp_path):
    return tmp_path / "cursor"


def in_short(lines):
    """`+a ~b -c d>e`: added, changed, removed, moved."""
    words = []
    for line in lines:
        sign = {"added": "+", "changed": "~", "removed": "-"}.get(line["change"])
        words.append((sign or host_of(line["moved_from"]) + ">") + host_of(line["url"]))
    return " ".join(sorted(words))


@on_a_folder
@pytest.mark.parametrize(
    ("first", "then", "lines"),
    [
        ("a:x b:x c:y", "b:x a:x c:not-modified c:failed", ""),
        ("a:x b:y", "a:z b:404 c:x'", "+c -b ~a"),
        ("a:x a:y", "a:x", "~a"),
        ("a:x", "a:404 b:x", "a>b"),
        ("a:x", "a:404 b:x'", "a>b"),
        ("a:x", "a:>b b:>c c:y", "a>c"),
        ("a:x b:y", "a:>b", "-a"),
        ("a:x b:y", "a:>c b:>c c:z", "-b a>c"),
        ("a:x b:y", "a:>c b:404 c:y", "-a b>c"),
        ("a:x", "a:404 b:x' c:x''", "+b +c -a"),  # which of them it became is not known
        ("a:x b:x", "a:410", "a>b"),
        ("a:x>b", "b:x", "a>b"),
        ("a:x b:y", "a:y b:x", "~a ~b"),
        ("a:x a:y", "a:bot-check@1", "~a"),
        ("a:x=A", "a:x=A", ""),
        ("a:x=A", "a:x=B", "~a"),
        ("a:x b:y", "a:~m b:~m m:failed", ""),
        ("a:x a:~b", "b:x'", "a>b"),
        ("a:x a:>m", "m:outage", "+a"),
    ],
)
def test_what_a_round_tells(store, settings, cursor, first, then, lines):
    at = write(store, first)
    told(settings, cursor)
    write(store, then, at)
    assert in_short(told(settings, cursor)) == lines
    assert told(settings, cursor) == []


def test_each_kind_of_line_has_its_columns(store, settings, cursor):
    at = write(store, "a:x b:y")
    told(settings, cursor)
    write(store, "a:404 b:404 c:y d:z", at)
    assert {line["change"]: list(line) for line in told(settings, cursor)} == {
        "removed": ["change", "url"],
        "moved": ["change", "moved_from", *DOCUMENT_COLUMNS],
        "added": ["change", *DOCUMENT_COLUMNS],
    }


@on_a_folder
def test_old_files_are_not_read_again(store, settings, cursor):
    at = write(store, "a:x b:y c:y d:404")
    told(settings, cursor)
    old = list(Path(settings.out).rglob("*.parquet"))
    write(store, "a:z b:404 c:410", at)
    for file in old:
        file.write_bytes(b"unreadable")
    assert in_short(told(settings, cursor)) == "-b ~a"


@on_a_folder
def test_one_text_is_found_again_late_in_a_long_file(store, settings, cursor):
    store.write(*(document(f"http://a.test/{n}", f"Text {n}") for n in range(600)))
    told(settings, cursor)
    store.write(document("http://a.test/599", "Another", at=1), document(url_of("b"), "Text 599"))
    lines = {(line["change"], line["text"]) for line in told(settings, cursor)}
    assert lines == {("changed", "Another"), ("added", "Text 599")}


@on_a_folder
def test_a_file_that_it_has_read_and_that_is_gone_is_named(store, settings, cursor):
    write(store, "a:x b:404")
    told(settings, cursor)
    [last] = Path(settings.out).glob("urls/*/*")
    last.unlink()
    with pytest.raises(UserError, match=f"{last.name} is missing"):
        told(settings, cursor)


@pytest.mark.slow
@on_a_folder
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_line_that_did_not_fit_on_the_disk_is_cut_off(
    store, settings, cursor, tmp_path, is_killed
):
    write(store, "a:x b:y")
    command = [*COMMAND, "changes", "--cursor", cursor, "--out", settings.out]
    pending = tmp_path / "pending.jsonl"
    pending.write_text("{}\n" * 400_000)
    room = pending.stat().st_size + 5000

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with pending.open("ab", buffering=0) as file:
        if is_killed:
            file.write(b'{"change":"added","te')
        else:
            how = {"preexec_fn": fill_disk, "env": os.environ | {"PYTHONUNBUFFERED": "1"}}
            assert subprocess.run(command, stdout=file, **how).returncode == 1
            assert pending.read_text().endswith("}\n")
        subprocess.run(command, stdout=file, check=True)
    lines = filter(None, map(json.loads, pending.read_text().splitlines()))
    assert set(in_short(lines).split()) == {"+a", "+b"}


@pytest.mark.slow
@on_a_folder
@pytest.mark.parametrize("leaves", ["a full disk", "a pipe that is closed unread"])
def test_a_consumer_that_fails_sees_the_lines_again(store, settings, cursor, leaves):
    write(store, "a:x b:y")
    command = [*COMMAND, "changes", "--cursor", cursor, "--out", settings.out]
    if leaves == "a full disk":
        if not os.path.exists("/dev/full"):
            pytest.skip("this system has no /dev/full")
        with open("/dev/full", "wb") as full:
            assert subprocess.run(command, stdout=full, stderr=subprocess.PIPE).returncode == 1
    else:
        with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
            assert process.stdout.read(1) == b"{"
        assert process.returncode == 141
    lines = subprocess.check_output(command).splitlines()
    assert in_short(map(json.loads, lines)) == "+a +b"
    assert told(settings, cursor) == []


@on_a_folder
def test_a_file_that_is_no_cursor_is_left_alone(store, settings, cursor, tmp_path):
    cursor.write_text("my notes\n" * 100)
    with closing(sqlite3.connect(tmp_path / "mine.db")) as mine:
        mine.execute("create table notes (note)")
    for path in (cursor, tmp_path / "mine.db"):
        before = path.read_bytes()
        with pytest.raises(UserError, match="is not a cursor"):
            told(settings, path)
        assert path.read_bytes() == before
    with pytest.raises(UserError, match="Cannot open the cursor"):
        told(settings, tmp_path / "missing" / "cursor")


@on_a_folder
def test_a_cursor_serves_one_output_and_one_process(store, settings, cursor, tmp_path):
    write(store, "a:x")
    with open_tables(settings) as tables, closing(changes(tables, cursor)) as batches:
        next(batches)
        with pytest.raises(UserError, match="is in use"):
            told(settings, cursor)
    assert in_short(told(settings, cursor)) == "+a"
    with pytest.raises(UserError, match="is of another output"):
        told(replace(settings, out=str(tmp_path / "mistyped")), cursor)
    moved = shutil.copytree(settings.out, tmp_path / "moved")
    assert told(replace(settings, out=str(moved)), cursor) == []


HOSTS = st.sampled_from("abcd")
TEXT = st.sampled_from(list(TEXTS))
ANSWERS = st.one_of(
    TEXT,
    TEXT,
    st.builds("{}>{}".format, TEXT, HOSTS),
    st.builds("{}={}".format, TEXT, HOSTS),
    st.builds(">{}".format, HOSTS),
    st.builds("~{}".format, HOSTS),
    st.just("403"),
    st.sampled_from(["404", "403", "not-modified", "opted-out", "bot-check", "robots-disallowed"]),
)
REEXTRACTED = st.one_of(TEXT, st.sampled_from(["language", "bot-check"]))


@st.composite
def histories(draw):
    words = []
    for _ in range(draw(st.integers(6, 16))):
        fetches = [at for at, word in enumerate(words) if word[2] in "xyz" and "@" not in word]
        if fetches and draw(st.integers(0, 4)) == 0:
            at = draw(st.sampled_from(fetches))
            words.append(f"{words[at][0]}:{draw(REEXTRACTED)}@{at}")
        else:
            words.append(f"{draw(HOSTS)}:{draw(ANSWERS)}")
    return words


def read_and_crash(settings, cursor, lines_read):
    """A consumer that dies before it has asked for the end."""
    lines = []
    with open_tables(settings) as tables, closing(changes(tables, cursor)) as batches:
        for batch in batches:
            lines += map(json.loads, json_lines(batch))
            if len(lines) >= lines_read:
                return lines[:lines_read]
    return lines


@pytest.mark.slow
@hypothesis.settings(max_examples=int(os.environ.get("EXAMPLES", 20)))
@hypothesis.given(histories(), st.randoms(use_true_random=False))
def test_changes_always_add_up_to_the_live_export(history, pick):
    """Store's files arrive in any order, between calls, blocks and crashes of the consumer."""
    with tempfile.TemporaryDirectory() as scratch:
        written, output, cursor = (Path(scratch, name) for name in ("written", "output", "cursor"))
        store = Store(str(written), Path(scratch))
        for at, word in enumerate(history):
            store.gone_after = pick.choice([0, 3, None])
            record = event(word, at)
            store.write(record, partition=0 if isinstance(record, Document) else at)
        store.database.close()
        files = sorted(written.rglob("*.parquet"))
        pick.shuffle(files)
        texts = iter(sorted(written.glob("documents/*/*"), reverse=True))  # a chain has no gap
        files = [next(texts) if "documents" in file.parts else file for file in files]
        settings = Settings(out=str(output))
        copy = {}
        while files:
            for _ in range(min(len(files), pick.randint(1, 5))):
                os.renames(files[-1], output / files.pop().relative_to(written))
            if pick.random() < 0.2:
                record_block(settings, f"{pick.choice('ab')}.test", pick.random() < 0.6)
            if files and pick.random() < 0.25:
                apply(read_and_crash(settings, cursor, pick.randint(1, 3)), copy)
            else:
                apply(told(settings, cursor), copy)
                assert copy == {row["url"]: row for row in exported(settings, "live")}
