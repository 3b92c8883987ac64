import json
import re
import subprocess
import sys

import pytest
import trafilatura
from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.formats import html as reader
from spotcrawl.services.extract.html.choose.fast import Draft
from spotcrawl.services.extract.html.walk.outline import Outline
from tests.services.extract.pages import document, links, prose, sentence, story
from tests.support.web import article, word_for

FILED = "The deeds of this mill are kept in box seventeen of the county record office."


@pytest.fixture
def no_trafilatura(monkeypatch):
    monkeypatch.delattr(trafilatura, "extract")


@pytest.mark.usefixtures("no_trafilatura")
class TestFastPass:
    @pytest.mark.parametrize(
        "rest",
        [
            "",
            prose("long", 60),
            "<p>The same few words are said again and again.</p>" * 6,
            "<p>水車小屋は川のそばに建てられ、村の人々が毎朝そこで麦をひいていました。</p>" * 6,
            "<p>Short.</p><p>Shorter.</p>",
        ],
    )
    def test_a_plain_page_is_kept_whole(self, rest):
        paragraphs = [FILED, *rest.replace("</p>", "").split("<p>")[1:]]
        text = document(story(f"<p>{FILED}</p>{rest}")).text
        assert text.split("\n\n") == ["# Tide mills", *paragraphs]

    def test_pages_of_the_test_web_keep_their_word(self):
        for name in map(str, range(50)):
            assert word_for(name) in document(article(name, ["/a", "/b"]).body).text

    @pytest.mark.parametrize(
        "clutter",
        [
            f"<div>{links('Clutter')}</div>",
            f"<aside><p>Clutter. {sentence(1)}</p></aside>",
            f'<div id="comments"><p>Clutter. {sentence(1)}</p><p>{sentence(2)}</p></div>',
            f'<div class="cookie-banner"><p>Clutter. {sentence(1)}</p></div>',
            "<div><p>Clutter © 2020, all rights reserved</p></div>",
        ],
    )
    def test_what_surrounds_a_story_is_left_out(self, clutter):
        plain = document(story(prose("a")))
        assert document(story(prose("a"), around=clutter)).text == plain.text

    def test_a_short_story_outweighs_many_teasers(self):
        teasers = "".join(
            f'<div class="box"><h3><a href="/{n}">Another story, number {n} of many</a></h3>'
            f"<div>{sentence(n)}</div></div>"
            for n in range(25)
        )
        html = f"<div><h1>Tide mills</h1>{prose('a', 8)}</div><div>{teasers}</div>"
        assert document(html).text == document(story(prose("a", 8))).text

    def test_structures_between_paragraphs_are_kept(self):
        parts = (
            "<h2>Parts</h2><ul><li>Wheel</li><li>Sluice</li></ul>"
            "<table><tr><th>Tide<th>Sacks<tr><td>Neap<td>4</table><pre>if tide:\n    grind()</pre>"
        )
        assert (
            "## Parts\n\n- Wheel\n- Sluice\n\n| Tide | Sacks |\n| --- | --- |\n| Neap | 4 |\n\n"
            "```\nif tide:\n    grind()\n```"
        ) in document(story(prose("a") + parts + prose("b"))).text

    def test_structures_that_end_a_story_are_kept(self):
        parts = "<h2>Parts</h2><ul><li>Wheel<li>Sluice</ul><table><tr><td>Neap<td>4</table>"
        text = document(story(prose("a") + parts)).text
        assert text.endswith("## Parts\n\n- Wheel\n- Sluice\n\n| Neap | 4 |\n| --- | --- |")

    def test_a_manual_keeps_its_signatures(self):
        entries = "".join(
            f'<dl><dt class="signature"><a href="#{n}">grind{n}()</a></dt><dd><p>{sentence(n)}</p>'
            "<p>New in 2.0.</p></dd></dl>"
            for n in range(9)
        )
        text = document(story(entries, around=f"<div>{links('Chapter')}</div>")).text
        assert all(f"grind{n}()" in text for n in range(9))
        assert text.count("New in 2.0.") == 9
        assert "Chapter" not in text

    def test_a_thread_keeps_its_replies(self):
        head = '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'
        posts = "".join(f'<div class="comment">{prose(n, 2)}</div>' for n in range(6))
        text = document(story(prose("question", 2) + posts, head)).text
        assert all(sentence(f"{n} 0") in text for n in range(6))

    def test_a_wrapper_named_for_its_sidebar_is_not_one(self):
        html = f'<div class="sidebar-layout"><h1>Mills</h1>{prose("a")}</div>{links("Other")}'
        assert sentence("a 3") in document(html).text

    def test_a_page_of_links_gives_its_links(self):
        assert "- Chapter number 7" in document(story(links("Chapter", 30))).text


def test_text_that_only_json_ld_holds_is_left_to_trafilatura():
    data = json.dumps({"@type": "NewsArticle", "articleBody": sentence(1, 200)})
    html = f'<html><body><script type="application/ld+json">{data}</script></body></html>'
    assert document(html, extractor="fast").skipped == "no-text"
    assert sentence(1, 200) in document(html).text


def drafted(monkeypatch, text, confidence):
    blocks = tuple(Outline(LexborHTMLParser(f"<p>{text}").body).blocks)
    monkeypatch.setattr(reader, "fast_pass", lambda *_: Draft(text, confidence, blocks=blocks))


@pytest.mark.parametrize(
    ("extractor", "confidence", "fast"),
    [("auto", 0.9, True), ("auto", 0.1, False), ("fast", 0.1, True), ("trafilatura", 0.9, False)],
)
def test_confidence_and_the_option_decide_who_extracts(monkeypatch, extractor, confidence, fast):
    draft = sentence("draft", 60)
    drafted(monkeypatch, draft, confidence)
    html = story(prose("a"))
    wanted = draft if fast else trafilatura.extract(html, output_format="markdown")
    assert document(html, extractor=extractor).text == wanted


@pytest.mark.usefixtures("no_trafilatura")
@pytest.mark.parametrize(
    ("words", "html"),
    [(50_000, "<p>word"), (60, "<p>10<sup>6</sup>"), (60, "<p><math><mn>3</mn></math>")],
)
def test_a_huge_or_exact_text_is_never_left_to_trafilatura(monkeypatch, words, html):
    drafted(monkeypatch, "word " * words, 0.1)
    assert document(html).text


@pytest.mark.parametrize("menu", ["<nav>{}</nav>", "<div>{}</div>", "{}", "<td>{}"])
@pytest.mark.parametrize("page", ["<main><h1>Keys</h1>{}</main>", "<div>{}</div>", "{}"])
def test_one_sentence_beside_a_long_menu_is_the_text(menu, page):
    html = menu.format(links("Chapter", 400)) + page.format("<p>The key hangs behind the door.</p>")
    assert document(html).text.removeprefix("# Keys\n\n") == "The key hangs behind the door."


def test_a_story_in_an_unclosed_menu_is_found():
    html = f"<script>{' ' * 10_000}</script><p>Skip</p><nav>{links('Part')}<div>{prose('a')}</div>"
    assert sentence("a 3") in document(html).text


@pytest.mark.parametrize("paragraphs", [1, 4, 40])
@pytest.mark.parametrize(
    "last", ["Updated: it now opens at ten.", "Fin", 'See <a href="/b">B</a> too.']
)
@pytest.mark.parametrize("box", ["<article>{}</article>", "<div>{}</div>", "{}"])
def test_the_last_paragraph_is_kept(box, last, paragraphs):
    main = box.format(f"<h1>Mills</h1>{prose('a', paragraphs)}<p>{last}</p>")
    text = document(f"<div>{links('Part')}</div>{main}<div>{links('More')}</div>").text
    assert re.sub("<.*?>", "", last) in text.split("\n\n")


def test_heavy_libraries_are_not_loaded_until_needed():
    code = "import sys, spotcrawl.services.extract.document; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"trafilatura", "pypdfium2", "numpy"} & set(loaded)
