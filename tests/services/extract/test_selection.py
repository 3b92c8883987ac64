"""`keep`, `drop` and `ignore` of a [[site]] rule."""

import pytest
from msgspec.structs import replace

from spotcrawl.services.extract.document import document_of
from spotcrawl.services.links.discovery import links_of
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.sites import Site
from tests.support.pages import NOW, page_at
from tests.support.web import article, word_for

AROUND = article("around").body.decode()


def document(markup, url="http://a.test/page", extractor="auto", **rule):
    settings = Settings(extractor=extractor, site_rules=(Site("http://a.test/", **rule),))
    return document_of(page_at(url), markup.encode(), settings)


@pytest.mark.parametrize(
    ("markup", "keep", "drop", "text"),
    [
        ("<main><h2>Rota</h2><p>Ann<p class=x>Bo</main>", "main", (".x",), "## Rota\n\nAnn"),
        ("<b>one</b> no <i>two <b>three</b></i>", "i, b", (), "one\n\ntwo three"),
        ("<main><nav>Up</nav><footer>By Ann</footer></main>", "main", (), "Up\n\nBy Ann"),
        ("<main><ul class=toc><li><a href=/a>A</a></ul></main>", "main", (), "- A"),
        ("<main>Seen<p hidden>No</p><script>no()</script></main>", "main", (), "Seen"),
        ("<footer><div id=k hidden>Named</div></footer>", "#k", (), "Named"),
        ("<table><tr><td>No<td id=k><p>A<p>B</table>", "#k", (), "A\n\nB"),
        ("<ul><li class=x>A<li>B<li>C</ul>", "li:nth-child(2)", (".x",), "- B"),
        ("<main>A<div class=x><p class=x>B</div></main>", "main", (".x", "div"), "A"),
        ("<main><p>10<sup>3</sup></p><pre>a\n  b</pre>", "main", (), "10^3\n\n```\na\n  b\n```"),
    ],
)
def test_the_text_is_what_keep_names_less_what_drop_names(markup, keep, drop, text):
    found = document(AROUND + markup, keep=keep, drop=drop, extractor="trafilatura")
    assert (found.text, found.title) == (text, "Mills")


@pytest.mark.parametrize("drop", [(), ("html",), ("body",)])
def test_a_page_without_what_keep_names_has_no_text_and_says_why(drop):
    found = document(AROUND, keep="main", drop=drop)
    assert (found.skipped, 'keep = "main"' in found.detail) == ("no-text", True)


@pytest.mark.parametrize("extractor", ["fast", "trafilatura"])
def test_drop_alone_leaves_the_rest_to_the_extractor_and_other_sites_alone(extractor):
    rule = {"drop": ("article > p:first-of-type",), "extractor": extractor}
    assert word_for("around") in document(AROUND, "http://b.test/", **rule).text
    text = document(AROUND, **rule).text
    assert text and word_for("around") not in text


@pytest.mark.parametrize(
    ("said", "ignore", "opt_out", "links", "ignored"),
    [
        ("none", ("noindex",), "", 0, ("noindex (meta tag)",)),
        ("none", ("nofollow",), "noindex (meta tag)", 2, ("nofollow (meta tag)",)),
        ("noindex, noai", ("noindex",), "noai (meta tag)", 1, ("noindex (meta tag)",)),
        ("noindex, noai", ("opt-outs",), "noindex (meta tag)", 1, ("noai (meta tag)",)),
        ("all", ("noindex",), "", 1, ()),
    ],
)
def test_each_word_of_ignore_overrules_its_own_signals(said, ignore, opt_out, links, ignored):
    body = f'<meta name=robots content="{said}"><a href=/a>A</a><a rel=nofollow href=/b>B</a>'
    page = replace(page_at(), ignore=ignore)
    consent = consent_of(page, body.encode())
    assert (consent.opt_out, consent.ignored) == (opt_out, ignored)
    assert len(links_of(page, body.encode(), NOW).pages) == links
