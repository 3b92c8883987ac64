import json

import pytest

from spotcrawl.ops.cli.program import status_of
from spotcrawl.services.extract.pool import Failed, Pool
from spotcrawl.services.extract.step_loading import Step
from spotcrawl.services.extract.steps import StepError, after_steps
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics import codec
from spotcrawl.topics.records import Document
from spotcrawl.topics.skips import Skip
from tests.services.extract.test_pool import BODY, PAGE

STEPS = """
import time
from neighbour import WORD

def label(document, page):
    print("a step may print")
    if b"raise" in page.body:
        raise ValueError("a fault")
    if b"hang" in page.body:
        time.sleep(1000)
    document.extra["word"] = WORD
    return document
"""


def after(*functions):
    document = Document.of(PAGE, text="Tide mills", words=2, quality_flags=["old"])
    return after_steps([Step("s", function) for function in functions], document, PAGE, BODY)


def setting(**values):
    def step(document, page):
        for name, value in values.items():
            setattr(document, name, value)
        return document

    return step


def test_each_step_sees_what_the_one_before_did():
    def count(document, page):
        document.extra["sizes"] = [document.words, len(page.body)]
        return document

    done = after(setting(text="One\0 two three", extra={"a": 1}), count)
    assert (done.text, done.quality_flags[0]) == ("One two three", "too-short")
    assert json.loads(done.extra) == {"a": 1, "sizes": [3, len(BODY)]}


@pytest.mark.parametrize(
    ("step", "detail"), [(lambda document, page: None, "s"), (setting(text=" "), "s left no text")]
)
def test_a_dropped_page_names_its_step(step, detail):
    done = after(step, lambda document, page: 1 / 0)
    assert (done.skipped, done.detail, done.text) == (Skip.DROPPED, detail, "")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda document, page: 1 / 0, r"ZeroDivisionError: .* \(test_steps.py, line \d+\)"),
        (lambda document, page: exit(), "raised SystemExit"),
        (lambda document, page: document.text, "returned a str"),
        (setting(url="http://b.test/"), "changed `url`"),
        (setting(colour="red"), "no attribute 'colour'"),
        (setting(title=5), "Expected `str | null`"),
        (setting(quality_flags="bad"), "Expected `array | null`"),
        (setting(extra={"a": {1}}), "set is not JSON"),
        (setting(extra={"a": float("nan")}), "not JSON"),
        (setting(title="\ud800"), "cannot be stored"),
    ],
)
def test_what_store_could_not_write_is_an_error_of_the_step(step, message):
    with pytest.raises(StepError, match=message):
        after(step)


@pytest.mark.slow
def test_a_step_that_raises_or_hangs_costs_one_page(tmp_path):
    (tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "neighbour.py").write_text("WORD = 'tide'")
    pool = Pool(Settings(step=(f"{tmp_path}/steps.py:label",)), 1, deadline=1.0)
    raised, hung, sound = (
        pool.submit(PAGE, b"<p>Mills that %b.</p>" % word) for word in (b"raise", b"hang", b"turn")
    )
    assert raised.result().reason == "steps.py:label raised ValueError: a fault (steps.py, line 8)"
    assert hung.result() == Failed("steps.py:label took more than 3 s", Skip.STEP_FAILED)
    assert codec.document(sound.result().value).extra == '{"word": "tide"}'
    pool.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "source", "message"),
    [
        (
            "crawl http://127.0.0.1:1/",
            "import missing",
            "'missing' (mine.py, line 1)",
        ),
        ("ingest a.warc", "def label(:", "SyntaxError"),
        ("reextract", "def label(document): pass", "two arguments"),
        ("reextract", "", 'no function "label"'),
    ],
)
def test_a_step_that_cannot_be_loaded_is_refused_before_anything_starts(
    tmp_path, monkeypatch, capsys, command, source, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "crawl/warc").mkdir(parents=True)
    for name in ("a.warc", "crawl/warc/a.warc"):
        (tmp_path / name).write_text("WARC/1.1")
    assert status_of([*command.split(), "--step", "mine:label"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "crawl/state").exists()
