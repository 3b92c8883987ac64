import shutil
import subprocess

import psutil
import pytest

from spotcrawl.ops.broker.witness import LossDetector
from spotcrawl.services.settings.options import Settings
from tests.support.crawls import wait_for

FIRST, SECOND = "00000000000000000000.log", "00000000000000000009.log"


@pytest.fixture
def log(tmp_path):
    """The folder of a partition, whose broker was seen to run, and was then killed."""
    folder = tmp_path / "state/kafka/data/crawl.pages-0"
    folder.mkdir(parents=True)
    (folder / FIRST).write_bytes(b"x" * 100)
    witness = LossDetector(Settings(dir=tmp_path))
    witness.note_start()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as broker:
        witness.watch(lambda: broker.poll() is None)
        wait_for((tmp_path / "state/kafka-witness/ends.json").exists)
    return folder


def found(folder):
    witness = LossDetector(Settings(dir=folder))
    witness.examine()
    return witness.loss()


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (lambda log: None, ""),
        (lambda log: (log / FIRST).write_bytes(b"x" * 200), ""),
        (lambda log: (log / FIRST).rename(log / SECOND).write_bytes(b""), ""),  # trimmed
        (
            lambda log: (log / FIRST).write_bytes(b"x"),
            "its log of crawl.pages-0 is shorter than it was",
        ),
        (lambda log: shutil.rmtree(log.parent), "its data is gone"),
    ],
)
def test_only_a_log_that_has_shrunk_is_a_loss(tmp_path, log, change, sign):
    change(log)
    assert found(tmp_path) == sign


@pytest.mark.parametrize("was_stopped", [False, True])
def test_a_reboot_is_a_loss_unless_the_broker_was_stopped(tmp_path, log, monkeypatch, was_stopped):
    if was_stopped:
        LossDetector(Settings(dir=tmp_path)).note_stop()
    later = psutil.boot_time() + 3600
    monkeypatch.setattr(psutil, "boot_time", lambda: later)
    assert found(tmp_path) == ("" if was_stopped else "its machine went down while it ran")


def test_an_output_without_its_broker_is_a_loss(tmp_path):
    assert found(tmp_path) == ""
    (tmp_path / "urls/0000").mkdir(parents=True)
    (tmp_path / "urls/0000/any.parquet").touch()
    assert found(tmp_path) == "its data is gone"
