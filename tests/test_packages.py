"""What the wheel and the sdist hold."""

import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
PACKAGES = ("topics", "streams", "services", "ops")
NOT_INSTALLED = ("ops/packer/", "ops/terraform/", "compiled/hook.py")


def installed_files():
    """Every file of the packages, of whatever kind, by its name within spotcrawl/."""
    top = ROOT / "src" / "spotcrawl"
    paths = [*top.glob("*"), *top.glob("compiled/*.py"), *top.glob("library/*.py")]
    for package in PACKAGES:
        paths.extend((top / package).rglob("*"))
    names = {path.relative_to(top).as_posix() for path in paths if path.is_file()}
    return {name for name in names if not is_left_out(name)}


def is_left_out(name):
    return name.startswith(NOT_INSTALLED) or "__pycache__" in name or name.endswith(".DS_Store")


def build(builder, source, folder):
    (built,) = builder(str(source)).build(directory=str(folder), versions=["standard"])
    return built


def unpacked_sdist(folder):
    with tarfile.open(build(SdistBuilder, ROOT, folder)) as sdist:
        for member in sdist:
            target = folder / "sdist" / member.name.partition("/")[2]
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(sdist.extractfile(member).read())
    return folder / "sdist"


@pytest.fixture(autouse=True)
def sources_alone(monkeypatch):
    monkeypatch.setenv("SPOTCRAWL_COMPILED", "0")


@pytest.mark.parametrize("origin", ["checkout", "sdist"])
def test_the_wheel_holds_every_file_of_the_packages_and_nothing_built(tmp_path, origin):
    source = ROOT if origin == "checkout" else unpacked_sdist(tmp_path)
    with zipfile.ZipFile(build(WheelBuilder, source, tmp_path)) as wheel:
        names = wheel.namelist()
    code = {name.removeprefix("spotcrawl/") for name in names if ".dist-info/" not in name}
    assert code == installed_files()
    assert any(name.endswith(".dist-info/extra_metadata/constraints.txt") for name in names)


def test_the_sdist_holds_nothing_built(tmp_path):
    compiled = unpacked_sdist(tmp_path) / "src" / "spotcrawl" / "compiled"
    assert {path.suffix for path in compiled.iterdir()} == {".py"}
