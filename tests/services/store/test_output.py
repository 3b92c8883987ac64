import errno
import io
import os
import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from spotcrawl.services.corpus.outputs import bucket, open_output
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.streams.errors import UserError

SMALL, RESUMABLE = 1000, 17 << 20


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(bucket, "RETRY", bucket.RETRY.with_timeout(0.01))


def content(output, name):
    with output.open(name) as file:
        return file.read()


@pytest.mark.parametrize("size", [0, SMALL, RESUMABLE])
def test_a_file_is_created_once(location, size):
    output, first = open_output(location), random.Random(0).randbytes(size)
    output.check_writable()
    assert not output.exists("a/b")
    assert output.create("a/b", io.BytesIO(first))
    assert not output.create("a/b", io.BytesIO(bytes(size + 1)))
    assert output.exists("a/b")
    assert content(output, "a/b") == first


def test_names_are_those_of_one_folder_in_order(location):
    output = open_output(location)
    assert output.names("a") == []
    for name in ["a/2/x", "ab/x", "a/1/y", "a/1/x"]:
        output.create(name, io.BytesIO(b"-"))
    assert output.names("a") == ["a/1/x", "a/1/y", "a/2/x"]


def test_a_missing_file_is_an_output_error(location):
    with pytest.raises(OutputError, match="Cannot read"):
        open_output(location).open("a/b")


def test_of_writers_that_race_for_a_name_one_wins(tmp_path):
    output = open_output(str(tmp_path))
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: output.create("a/b", io.BytesIO(bytes([n]))), range(8)))
    assert won.count(True) == 1
    assert content(output, "a/b") == bytes([won.index(True)])


@pytest.mark.parametrize("bad", ["s3://corpus/crawl", "gs://", "gs:///crawl"])
def test_a_place_must_be_a_folder_or_a_bucket(bad):
    with pytest.raises(UserError, match="gs://bucket/prefix"):
        open_output(bad)


def test_a_file_is_synced_before_it_has_its_name_and_its_folder_after(tmp_path, monkeypatch):
    (tmp_path / "a").mkdir()
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, (tmp_path / "a/b").exists()))
    )
    open_output(str(tmp_path)).create("a/b", io.BytesIO(b"-"))
    file, folder = (tmp_path / "a/b").stat(), (tmp_path / "a").stat()
    assert synced[-2:] == [(file.st_ino, False), (folder.st_ino, True)]


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "full"), (errno.EACCES, "permissions")])
def test_a_failed_write_names_its_cause_and_leaves_nothing(tmp_path, monkeypatch, code, cause):
    output = open_output(str(tmp_path))
    output.check_writable()

    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OutputError, match=cause):
        output.create("a/b", io.BytesIO(b"-"))
    with pytest.raises(OutputError, match=cause):
        output.check_writable()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_only_old_drafts_are_cleared_away(tmp_path):
    (drafts := tmp_path / ".incoming").mkdir()
    (drafts / "old").touch()
    (drafts / "new").touch()
    os.utime(drafts / "old", (0, 0))
    open_output(str(tmp_path)).check_writable()
    assert os.listdir(drafts) == ["new"]


def test_a_kill_while_writing_to_a_folder_leaves_no_part_in_sight(tmp_path):
    script = """if True:
        import io, os, sys
        from spotcrawl.services.corpus.outputs import open_output

        class Fatal(io.BytesIO):
            def read(self, size):
                return os.kill(os.getpid(), 9) if self.tell() else super().read(size)

        open_output(sys.argv[1]).create("a/b", Fatal(bytes(3 << 20)))
    """
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -9
    output = open_output(str(tmp_path))
    assert output.names("a") == []
    assert output.create("a/b", io.BytesIO(b"whole"))


def test_a_kill_during_an_upload_leaves_no_part_in_sight(gcs):
    script = f"""if True:
        import io
        from spotcrawl.services.corpus.outputs import open_output
        open_output("{gcs.location}").create("a/b", io.BytesIO(bytes({RESUMABLE})))
    """
    gcs.upload_faults += [None, "stall"]  # the first chunk is stored
    with subprocess.Popen([sys.executable, "-c", script]) as writer:
        stalled = gcs.stalled.wait(120)
        writer.kill()
    assert stalled
    output = open_output(gcs.location)
    assert output.names("a") == []
    assert output.create("a/b", io.BytesIO(b"whole"))


@pytest.mark.parametrize(
    ("status", "cause"), [(503, "unavailable"), (403, "permission"), (401, "credentials")]
)
def test_a_refusal_by_the_bucket_names_its_cause(gcs, impatient, status, cause):
    output = open_output(gcs.location)
    gcs.outage = status
    for attempt in (output.check_writable, lambda: output.names("a"), lambda: output.open("a/b")):
        with pytest.raises(OutputError, match=cause):
            attempt()
    gcs.outage = None
    output.check_writable()


def test_a_refusal_to_overwrite_only_means_that_the_name_is_taken(gcs):
    output = open_output(gcs.location)
    output.check_writable()
    output.create("a/b", io.BytesIO(b"first"))
    gcs.upload_faults += ["forbid", "forbid"]
    assert not output.create("a/b", io.BytesIO(b"second"))
    with pytest.raises(OutputError, match="permission"):
        output.check_writable()


def test_a_bucket_that_does_not_exist_is_named(gcs):
    with pytest.raises(OutputError, match=r"gs://other.*does not exist"):
        open_output("gs://other").names("a")


def test_a_server_that_never_answers_is_given_up(impatient, monkeypatch):
    monkeypatch.setattr(bucket, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with pytest.raises(OutputError, match="unavailable"):
            open_output("gs://corpus").check_writable()


def test_an_upload_may_take_far_longer_than_a_silence(gcs, impatient, monkeypatch):
    monkeypatch.setattr(bucket, "TIMEOUT", 0.25)
    gcs.bytes_a_second = 8 << 20
    assert open_output(gcs.location).create("a/b", io.BytesIO(bytes(9 << 20)))


@pytest.mark.parametrize("size", [SMALL, RESUMABLE])
def test_a_damaged_upload_is_noticed(gcs, size):
    output = open_output(gcs.location)
    gcs.upload_faults.append("damage")
    with pytest.raises(OutputError):
        output.create("a/b", io.BytesIO(bytes(size)))
    assert output.names("a") == []
