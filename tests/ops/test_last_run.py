import os
from dataclasses import replace
from unittest import mock

import pytest

from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.reading import settings_of_command
from spotcrawl.streams.errors import UsageError


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "state").mkdir()
    return Settings(dir=tmp_path)


def same(plain, environment=None, **flags):
    flags["dir"] = str(plain.dir)
    with mock.patch.dict(os.environ, environment or {}):
        return settings_of_command(flags, Settings(), same=True)


def test_each_option_that_differs_is_named(plain):
    assert last_run.remarks_on_crawl(replace(plain, scope="web")) == []
    first = replace(plain, scope="prefix", exclude=("a b", "c"), max_body=1500, no_warc=True)
    last_run.record(first)
    assert last_run.remarks_on_crawl(replace(first, exclude=("c", "a b"))) == []
    assert last_run.remarks_on_crawl(replace(plain, max_pages=0))[1:] == [
        "  --scope: was prefix, now host",
        "  --exclude: was 'a b',c, now not given",
        "  --max-pages: was not given, now 0",
        "  --max-body: was 1500, now 10MiB",
        "  --no-warc: was on, now off",
    ]


@pytest.mark.parametrize(
    ("change", "needs_it"),
    [({"language": ("en",)}, True), ({"extractor": "fast"}, True), ({"workers": 1}, False)],
)
def test_only_a_change_of_the_text_needs_reextract(plain, change, needs_it):
    last_run.record(plain)
    assert ("reextract" in last_run.remarks_on_crawl(replace(plain, **change))[-1]) == needs_it


def test_same_gives_defaults_that_any_source_overrides(plain):
    first = replace(plain, scope="prefix", language=("en",), retry_delays=(1.0,), no_warc=True)
    last_run.record(first)
    assert same(plain) == first
    changed = same(plain, {"SPOTCRAWL_NO_WARC": "false"}, language=("",), scope="web")
    assert changed == replace(first, scope="web", language=(), no_warc=False)


def test_a_reextract_changes_only_the_options_of_the_text(plain):
    last_run.record(replace(plain, scope="prefix", language=("en",)))
    last_run.record(replace(plain, extractor="fast"), last_run.OF_REPLAY)
    assert same(plain) == replace(plain, scope="prefix", extractor="fast")


def test_same_works_from_another_folder_and_without_a_seed_file(plain, monkeypatch, capsys):
    monkeypatch.chdir(plain.dir)
    (plain.dir / "seeds.txt").touch()
    last_run.record(replace(plain, seeds=("seeds.txt", "-"), out="texts"))
    monkeypatch.chdir(plain.state)
    assert same(plain).seeds == (str(plain.dir / "seeds.txt"),)
    (plain.dir / "seeds.txt").unlink()
    assert same(plain) == replace(plain, out=str(plain.dir / "texts"))
    assert "seeds.txt is gone" in capsys.readouterr().err


def test_a_secret_is_not_kept_and_same_asks_for_it(plain):
    last_run.record(replace(plain, kafka=("sasl.password=hush",)))
    assert not any("hush" in path.read_text() for path in plain.state.iterdir())
    with pytest.raises(UsageError, match="give --kafka again"):
        same(plain)
    assert same(plain, kafka=("sasl.password=hush",)).kafka == ("sasl.password=hush",)


def test_same_needs_an_earlier_run(plain):
    with pytest.raises(UsageError, match="no record of an earlier run"):
        same(plain)


def test_same_starts_no_second_round(plain):
    last_run.record(replace(plain, recrawl_after=0.0))
    assert same(plain) == plain
    assert last_run.remarks_on_crawl(plain) == []


def test_a_command_finds_the_output_by_the_folder_unless_it_names_another(plain):
    last_run.record(replace(plain, out="gs://bucket/texts"))
    flags = {"dir": str(plain.dir)}
    assert settings_of_command(flags, Settings(), False).output == "gs://bucket/texts"
    assert settings_of_command(flags | {"out": "other"}, Settings(), False).output == "other"
