import pytest

from spotcrawl.services.extract.document import document_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Page, Seed, Task
from tests.services.extract.pages import document, prose, sentence, story
from tests.services.extract.pdfs import pdf

GERMAN = "Die alte Mühle am Fluss wurde nach vielen Jahren wieder in Betrieb genommen."


@pytest.mark.parametrize("extractor", ["auto", "fast", "trafilatura"])
@pytest.mark.cld2
def test_a_document_names_its_page_and_has_metadata(extractor):
    head = '<meta property="article:published_time" content="2021-06-07T08:00:00Z">'
    got = document(story(prose("a"), head), extractor=extractor)
    assert (got.url, got.fetched_at, got.warc_record_id) == ("http://mills.test/", 5, "urn:uuid:1")
    assert (got.title, got.published, got.language) == ("Tide mills", "2021-06-07", "en")
    assert sentence("a 0") in got.text


@pytest.mark.parametrize(
    ("body", "media_type", "reason"),
    [
        (story(prose("a"), '<meta name="robots" content="noindex">'), "text/html", "opted-out"),
        ("", "text/html", "no-text"),
        ("<frameset><frame src=a></frameset>", "text/html", "no-text"),
        ('<div id="app"></div><script>start()</script>', "text/html", "no-text"),
        ("<div>" * 100_000, "text/html", "too-deep"),
        (" \n\0", "text/plain", "no-text"),
        ("{}", "application/json", "no-text"),
        (pdf("0 0 9 9 re f"), "application/pdf", "no-text"),
        (b"%PDF-1.4 and no more", "application/pdf", "unreadable"),
    ],
    ids=range(9),
)
def test_a_page_without_a_document_says_why(body, media_type, reason):
    got = document(body, media_type)
    assert (got.skipped, got.text, got.title) == (reason, "", None)
    assert got.detail


def test_a_header_opts_out_any_format():
    got = document("Some text", "text/plain", [("X-Robots-Tag", "noindex")])
    assert got.skipped == "opted-out"


@pytest.mark.parametrize(
    ("wanted", "skipped"), [((), ""), (("fr", "DE"), ""), (("en",), "language")]
)
@pytest.mark.cld2
def test_only_the_wanted_languages_are_kept(wanted, skipped):
    got = document(GERMAN, "text/plain", language=wanted)
    assert (got.skipped, got.language or got.detail) == (skipped, "de")


def test_plain_text_is_decoded_and_otherwise_kept():
    headers = [("Content-Type", "text/plain; charset=iso-8859-1")]
    got = document(f"  <b>{GERMAN}\r\n\tEnde\x1b\r\n".encode("latin-1"), "text/plain", headers)
    assert got.text == f"  <b>{GERMAN}\n\tEnde"


@pytest.mark.parametrize(
    ("body", "title", "published", "text"),
    [
        ("# Mills\n\nText", "Mills", None, "# Mills\n\nText"),
        ("Mills\n=====\nText", "Mills", None, "Mills\n=====\nText"),
        ('---\ntitle: "Mills"\ndate: 2020-01-02\n---\nText', "Mills", "2020-01-02", "Text"),
        ("---\nText\n---\nMore", None, None, "---\nText\n---\nMore"),
    ],
)
def test_markdown_gives_its_own_title(body, title, published, text):
    got = document(body, "text/markdown")
    assert (got.title, got.published, got.text) == (title, published, text)


def test_a_rendered_page_is_read_from_the_browsers_dom():
    dom, url = story(prose("dom")).encode(), "http://mills.test/"
    page = Page(Task(url, Seed(url)), "id", 0, "text/html", rendered=len(dom))
    text = document_of(page, b"<p>Loading</p>" + dom, Settings()).text
    assert sentence("dom 0") in text
    assert "Loading" not in text
