import csv
import gzip
import io
import json
import os
import subprocess
import sys

import pyarrow.parquet
import pytest
import zstandard
from markdown_it import MarkdownIt

from spotcrawl.ops.cli.program import status_of
from spotcrawl.services.corpus.export import folder as export_folder
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.outcomes import Outcome
from tests.services.extract.pages import sentence
from tests.support.store import document, on_a_folder, settled

pytestmark = on_a_folder

STORY = f"# Mills\n\n{sentence(1, 60)}\n\n## Contact\n\nWrite to ann@example.org."
ODD_LICENCE = "http://a.test/`|<img>`"


@pytest.fixture
def export(store, settings):
    store.write(
        document("http://www.a.test/", STORY, title="=1+1", language="no", quality_flags=[]),
        document("http://a.test/tags", "Tags", kind="listing", quality_flags=[]),
        document("http://b.test/spam", "Buy", quality_flags=["too-short"], license=ODD_LICENCE),
        document("http://b.test/old", "From a release without flags"),
        document("http://b.test/private", skipped="opted-out"),
    )
    store.write(settled("http://b.test/gone", Outcome.HTTP_ERROR))

    def run(*words, status=0):
        assert status_of(["export", *map(str, words), "--out", settings.out]) == status

    return run


def json_rows(data):
    return list(map(json.loads, data.splitlines()))


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def unzstd(data):
    return zstandard.ZstdDecompressor().decompressobj().decompress(data)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a", json_rows),
        ("a.jsonl.zst", lambda data: json_rows(unzstd(data))),
        ("A.CSV", csv_rows),
        ("a.csv.gz", lambda data: csv_rows(gzip.decompress(data))),
        ("a.csv.zst", lambda data: csv_rows(unzstd(data))),
        ("a.parquet", lambda data: pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()),
    ],
)
def test_each_form_is_what_its_name_says_and_takes_every_option(export, tmp_path, name, read):
    export(tmp_path / name, "--live", "--where", "domain = 'a.test'", "--clean", "--chunks", 1000)
    rows = read((tmp_path / name).read_bytes())
    assert list(rows[0]) == [*DOCUMENT_COLUMNS, "chunk", "headings"]
    assert rows[1]["text"] == "## Contact\n\nWrite to [EMAIL]."
    if "csv" in name.lower():
        assert (rows[1]["headings"], rows[1]["title"]) == ('["Mills","Contact"]', "'=1+1")
    else:
        assert (rows[1]["headings"], rows[1]["title"]) == (["Mills", "Contact"], "=1+1")


@pytest.mark.parametrize("name", ["a.xlsx", "a.jsonl.xz", "a.parquet.gz"])
def test_a_name_that_promises_another_form_is_refused(export, tmp_path, name):
    export(tmp_path / name, status=2)
    assert not (tmp_path / name).exists()


def test_clean_says_what_it_left_out(export, tmp_path, capsys):
    export(tmp_path / "a.jsonl", "--clean")
    assert "Left out 1 listing and 2 flagged texts (2 too-short, " in capsys.readouterr().out


def test_the_card_accounts_for_the_crawl(export, settings, tmp_path):
    crawled = Settings(tmp_path / "d", settings.out, scope="web", step=("/home/ann/steps.py:a",))
    crawled.state.mkdir(parents=True)
    last_run.record(crawled)
    export(f"{tmp_path}/set/", "--where", "url not like '%old'", "--clean", "--dir", crawled.dir)
    card = (tmp_path / "set/README.md").read_text()
    for line in (
        'language: ["no"]',
        "| `a.test` | 1 |",
        "| `--scope` | `web` |",
        "| `--step` | `steps.py:a` |",
        "| URLs | `http-error` | 1 |",
        "| Pages | `opted-out`: the page opts out | 1 |",
        "| Texts | `--where` | 1 |",
        "| Texts | `--clean`: a listing of other pages | 1 |",
        "| Texts | `--clean`: flagged (1 `too-short`) | 1 |",
    ):
        assert line in card.splitlines()


def test_crawled_text_stays_text_in_the_card(export, tmp_path):
    export(f"{tmp_path}/set/")
    html = MarkdownIt().enable("table").render((tmp_path / "set/README.md").read_text())
    assert "<td><code>http://a.test/`|&lt;img&gt;`</code></td>" in html


def test_a_folder_replaces_an_earlier_export_and_nothing_else(export, tmp_path, monkeypatch):
    folder = tmp_path / "set"
    monkeypatch.setattr(export_folder, "SHARD_CHARACTERS", 1)
    export(f"{folder}/")
    assert len(list(folder.glob("data/*"))) == 4
    (folder / "notes.txt").write_text("mine")
    export(folder, "--where", "text::integer = 1", status=1)
    assert len(list(folder.glob("data/*"))) == 4
    export(folder, "--where", "false")
    names = sorted(path.name for path in folder.rglob("*"))
    assert names == ["README.md", "data", "notes.txt", "train-00000.parquet"]
    (folder / "README.md").write_text("mine")
    export(folder, status=1)
    assert (folder / "README.md").read_text() == "mine"


@pytest.mark.slow
def test_datasets_loads_a_folder(export, tmp_path, monkeypatch):
    monkeypatch.setattr(export_folder, "SHARD_CHARACTERS", 100)
    export(f"{tmp_path}/set/", "--chunks", 1000)
    program = "import datasets; print(len(datasets.load_dataset('set', split='train')))"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=offline)
    assert printed == b"5\n"
