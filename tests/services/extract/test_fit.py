"""Fitting and measuring on labelled pages."""

import gzip
import json

import pytest
import zstandard

from spotcrawl.ops.bench import held_out, quality
from spotcrawl.services.extract import fit
from spotcrawl.services.extract.formats import html
from spotcrawl.services.extract.html.choose.fast import Weights, shipped_weights
from spotcrawl.services.extract.labelled import Labelled, f1, read_labelled
from spotcrawl.services.settings.options import Settings
from tests.services.extract.pages import prose, sentence, story


def page(n):
    """Its label is the aside, which the shipped weights leave out."""
    body = story(prose(n), around=f"<aside><p>{sentence(-n - 1)}</p></aside>")
    return {"html": body, "text": sentence(-n - 1), "url": f"http://site{n}.test/", "set": "odd"}


def lines(pages):
    return "".join(json.dumps(each) + "\n" for each in pages).encode()


@pytest.fixture
def labelled(tmp_path):
    path = tmp_path / "pages.jsonl"
    path.write_bytes(lines(map(page, range(30))))
    return path


def test_fitting_learns_the_labels_and_ignores_held_out_pages(labelled, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    fit.main([str(labelled), "--hold-out", "--to", str(first)])
    labelled.write_bytes(lines(p for p in map(page, range(30)) if not Labelled(**p).held_out))
    assert len(read_labelled(labelled)) < 30
    fit.main([str(labelled), "--to", str(second)])
    assert first.read_text() == second.read_text()

    new, weights = page(99), Weights(json.loads(first.read_text()))
    got = html.read(quality.page_of(Labelled(**new)), new["html"].encode(), Settings(), weights)
    assert f1(got.text, new["text"]) > 0.9


def test_each_page_is_scored_with_weights_from_other_domains(labelled, capsys):
    held_out.main([str(labelled)])
    name, _, count, score = capsys.readouterr().out.splitlines()[1].split()
    assert (name, count) == ("odd", "30")
    assert float(score) > 0.9


def test_a_genre_corrects_the_shared_weights():
    weights = Weights({"linked": -2.0, "thread:linked": 0.5}).by_genre
    assert [weights[genre]["linked"] for genre in ("thread", "story", "other")] == [-1.5, -2, -2]


def test_the_shipped_weights_know_the_features():
    assert set(fit.fit([Labelled(**page(1))])) <= set(shipped_weights())


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("zst", zstandard.compress)])
def test_pages_may_be_compressed(tmp_path, suffix, pack):
    path = tmp_path / f"pages.jsonl.{suffix}"
    path.write_bytes(pack(lines([page(1)])))
    assert read_labelled(path) == [Labelled(**page(1))]


@pytest.mark.parametrize(
    ("text", "run", "score"), [("# A, b *c*", 1, 1), ("a", 1, 0.5), ("c b a", 2, 0), ("", 1, 0)]
)
def test_f1_counts_runs_of_words(text, run, score):
    assert f1(text, "a b c", run) == score


def test_the_benchmark_scores_each_extractor_on_a_folder(tmp_path, capsys):
    (tmp_path / "news").mkdir()
    (tmp_path / "news/a.html").write_text(story(prose("a", 1)))
    (tmp_path / "news/a.txt").write_text(f"Tide mills\n{sentence('a 0')}")
    quality.main([str(tmp_path), "--run", "news=4"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[:3] for row in rows] == [["news", "1", name] for name in quality.EXTRACTORS]
    assert rows[0][3] == "1.000"


@pytest.mark.parametrize("main", [fit.main, quality.main, held_out.main])
@pytest.mark.parametrize(("body", "message"), [(b'\n{"html": ""}', "line 2"), (b"", "holds no")])
def test_a_bad_file_is_explained(labelled, capsys, main, body, message):
    labelled.write_bytes(body)
    with pytest.raises(SystemExit):
        main([str(labelled)])
    assert message in capsys.readouterr().err
