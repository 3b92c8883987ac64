"""spotcrawl-start, with a file for a disk and stand-ins for the programs that change a machine."""

import os
import subprocess

import pytest

from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.reading import settings_from
from tests.ops.fleet.units import UNITS
from tests.support.tools import need

NOTE = 'echo "${0##*/} $*" >>calls'
STAND_INS = {
    "mount": NOTE,
    "systemctl": NOTE,
    "chown": "",
    "sleep": "",
    "gcloud": "[ -e asked ] || { touch asked; exit 1; }; echo 'sasl.password = \"heron\"'",
}


@pytest.fixture
def start(tmp_path):
    script = (UNITS / "spotcrawl-start").read_text().replace("-g spotcrawl", f"-g {os.getgid()}")
    script = script.replace("/var/lib/spotcrawl", "state").replace("/etc/spotcrawl/", "")
    for name, text in {**STAND_INS, "start": script}.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{text}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "state").mkdir()
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def run(*words, settings=""):
        how = {"cwd": tmp_path, "env": environment, "text": True, "capture_output": True}
        return subprocess.run(["start", *words], input=settings, check=False, **how)

    return run


def test_a_disk_is_formatted_once_and_mounted_before_anything_starts(start, tmp_path):
    need("mkfs.ext4")
    (disk := tmp_path / "disk").write_bytes(bytes(8 << 20))
    identities = set()
    for _ in range(2):
        assert start("--disk", "disk", "spotcrawl-broker").returncode == 0
        identities.add(subprocess.check_output(["blkid", "--probe", "--match-tag=UUID", disk]))
    assert len(identities) == 1
    assert (tmp_path / "calls").read_text().splitlines() == 2 * [
        "mount -o discard,noatime disk state",
        "systemctl enable --runtime --quiet spotcrawl-broker",
        "systemctl restart --no-block spotcrawl.target",
    ]


def test_nothing_starts_without_its_disk(start, tmp_path):
    result = start("--disk", "missing", "spotcrawl-broker")
    assert result.returncode == 1
    assert "gave up on: test -e missing" in result.stderr
    assert not (tmp_path / "calls").exists()


def test_the_secret_is_waited_for_and_joins_the_settings_unseen(start, tmp_path):
    result = start("--secret", "projects/a/secrets/b", "spotcrawl-topics", settings="delay = 2")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    file = tmp_path / "settings.toml"
    settings = settings_from({"config": file}, {}, Settings())
    assert settings == Settings(delay=2, kafka=("sasl.password=heron",))
    assert file.stat().st_mode & 0o777 == 0o640
