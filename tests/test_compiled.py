"""The compiled modules against their sources."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from spotcrawl import compiled
from spotcrawl.services.links.discovery import links_of
from spotcrawl.services.rules.content.fingerprint import content_key, sketch_of
from spotcrawl.topics.records import Page, Seed, Task
from tests.services.extract.pages import document, sentence
from tests.support.tools import missing

TAGS = "div p p p ul ol li h1 h2 table tr td pre code sup sub del a a span article aside details"
NAMES = ["", "", "comment", "post-body", "sidebar", "hidden", "note", "card", "math", "cookie"]
WORDS = ["2", "Read more", "12:30", " ", "\u200b", "数据", "|", "`", "<br>", "<img alt=x src=i>"]


def markup(rng, depth=0):
    if depth > 5 or rng.random() < 0.12 * depth:
        return rng.choice([*WORDS, *(sentence(rng.random(), n) for n in (3, 20, 60) * 3)])
    tag = rng.choice(TAGS.split())
    inside = "".join(markup(rng, depth + 1) for _ in range(rng.randrange(1, 5)))
    return f'<{tag} class="{rng.choice(NAMES)}" href="/{rng.randrange(99)}">{inside}</{tag}>'


def results():
    page = Page(Task("https://a.test/", Seed("https://a.test/")), "id", 0.0, "text/html")
    for seed in range(150):
        html = "".join(markup(random.Random(f"{seed} {part}")) for part in range(3))
        found = document(html, extractor="fast", keep_links=seed % 2 == 0)
        links = links_of(page, html.encode(), 0.0).pages
        yield ascii((found, content_key(found.text), sketch_of(found.text), links))


@pytest.mark.slow
def test_the_sources_give_what_the_compiled_modules_give():
    if not compiled.is_in_use():
        missing("nothing is compiled: run python -m spotcrawl.compiled.build")
    program = (
        "from tests.test_compiled import compiled, results\n"
        "print(compiled.is_in_use(), *results(), sep='\\n')"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        env=os.environ | {"SPOTCRAWL_COMPILED": "0"},
        cwd=Path(__file__).parents[1],
        text=True,
    )
    assert printed.splitlines() == ["False", *results()]


@pytest.mark.parametrize("change", [Path.unlink, lambda source: source.write_text("a = 2")])
def test_a_changed_source_is_never_hidden_by_its_compiled_module(tmp_path, monkeypatch, change):
    (tmp_path / "compiled").mkdir()
    (tmp_path / "walk.py").write_text("a = 1")
    manifest = tmp_path / "compiled" / "sources.txt"
    monkeypatch.setattr(compiled, "FOLDER", str(manifest.parent))
    monkeypatch.setattr(compiled, "MANIFEST", str(manifest))
    assert not compiled.is_stale()
    manifest.write_text(compiled.manifest_of(["spotcrawl.walk"]))
    assert compiled.current_modules() == ["spotcrawl.walk"]
    change(tmp_path / "walk.py")
    assert compiled.current_modules() == []
    assert compiled.is_stale()
