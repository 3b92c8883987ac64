import zlib

import pytest

from spotcrawl.services.rules.consent.signals import Consent, consent_of
from tests.support.pages import page_at

NOINDEX = "<meta name=robots content=noindex>"


@pytest.mark.parametrize(
    ("markup", "word", "follow"),
    [
        ('<META NAME="ROBOTS" CONTENT="NoIndex">', "noindex", True),
        ("<meta\ncontent='index,nofollow' name='robots'/>", "", False),
        ("<meta name=robots content=none>", "noindex", False),
        ('<meta name=robots content="noimageai noai">', "noai", True),
        ('<meta name=robots content="noimageai, noimageindex">', "", True),
        ('<meta name=robots content="max-image-preview: none">', "", True),
        ("<meta name=SpotCrawl content=noindex>", "noindex", True),
        ("<meta name=otherbot content=none>", "", True),
        ('<meta name=description content="noindex explained">', "", True),
        ('<meta name="tdm-reservation" content="1">', "tdm-reservation", True),
        ('<meta name="tdm-reservation" content="0">', "", True),
        ('<meta title="a < b" name=robots content=noindex>', "noindex", True),
        (f'<meta title="{"a > b " * 1000}" name=robots content=noindex>', "noindex", True),
        ('<meta title="a > b" name=robots content=noindex>', "noindex", True),
        (f"<meta name=robots content=all><body>{'<p>x' * 50_000}{NOINDEX}", "noindex", True),
        (f"<!-- {NOINDEX} --><script>'{NOINDEX}'</script>", "", True),
        (f"<!-- old --><script>1</script>{NOINDEX}", "noindex", True),
    ],
    ids=lambda value: str(value)[:50],
)
@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_meta_tags_are_obeyed(markup, word, follow, codec):
    opt_out = word and f"{word} (meta tag)"
    assert consent_of(page_at(), markup.encode(codec)) == Consent(opt_out, follow)


@pytest.mark.parametrize(
    ("name", "values", "word", "follow"),
    [
        ("X-Robots-Tag", ["NOINDEX, nofollow"], "noindex", False),
        ("x-robots-tag", ["otherbot: noindex, nofollow"], "", True),
        ("X-Robots-Tag", ["otherbot: nofollow", "noai"], "noai", True),
        ("X-Robots-Tag", ["otherbot: noindex, spotcrawl: nofollow"], "", False),
        ("X-Robots-Tag", ["max-snippet: 0, noindex"], "noindex", True),
        ("X-Robots-Tag", ["unavailable_after: Fri, 25 Jun 2100 15:00:00 GMT, noai"], "noai", True),
        ("TDM-Reservation", ["1"], "tdm-reservation", True),
        ("TDM-Reservation", ["0"], "", True),
        ("Content-Signal", ["search=yes, ai-train=no"], "Content-Signal: ai-train=no", True),
        ("Content-Usage", ["search=y, train-ai=n"], "Content-Usage: train-ai=n", True),
        ("Content-Usage", ["train-ai=y", "train-ai=n"], "Content-Usage: train-ai=n", True),
        ("Content-Usage", ["bots=n"], "Content-Usage: train-ai=n", True),
        ("Content-Usage", ["bots=n, train-ai=y"], "", True),
        ("Content-Usage", ["search=n"], "", True),
    ],
)
def test_headers_are_obeyed_for_any_type(name, values, word, follow):
    page = page_at(headers=[(name, value) for value in values], media_type="application/pdf")
    assert consent_of(page, b"%PDF-") == Consent(word and f"{word} (header)", follow)


def test_a_reservation_in_robots_txt_keeps_the_page_out():
    assert "ai-train=no" in consent_of(page_at(reserved=True), b"").opt_out


@pytest.mark.parametrize(("sent", "dom"), [(NOINDEX, "<p>"), ("<!-- open", NOINDEX)])
def test_the_body_and_the_dom_both_count(sent, dom):
    assert consent_of(page_at(rendered=len(dom)), (sent + dom).encode()).opt_out


def test_plain_text_has_no_meta_tags():
    assert consent_of(page_at(media_type="text/plain"), NOINDEX.encode()) == Consent()


@pytest.mark.parametrize("word", ["noarchive", "NoCache"])
def test_a_page_that_may_not_be_archived_still_gives_its_text(word):
    in_markup = consent_of(page_at(), f"<meta name=robots content='index, {word}'>".encode())
    in_header = consent_of(page_at(headers=[("X-Robots-Tag", word)]), b"")
    assert in_markup == in_header == Consent(archive=False)


XMP = b'<rdf:Description xmlns:tdm="http://www.w3.org/ns/tdmrep/"%b</rdf:Description>'
METADATA = b"/Type /Metadata /Subtype /XML"


@pytest.mark.parametrize(
    ("dictionary", "stream", "is_reserved"),
    [
        (METADATA, XMP % b"><tdm:reservation>1</tdm:reservation>", True),
        (METADATA, XMP % b' tdm:reservation="1">', True),
        (b"/Subtype/XML/Filter/FlateDecode", zlib.compress(XMP % b" tdm:reservation='1'>"), True),
        (METADATA, XMP % b"><tdm:reservation>0</tdm:reservation>", False),
        (b"/Length 99", XMP % b"><tdm:reservation>1</tdm:reservation>", False),
    ],
    ids=["element", "attribute", "compressed", "not reserved", "in the text"],
)
def test_a_pdf_reserves_itself_in_its_metadata(dictionary, stream, is_reserved):
    pdf = b"%%PDF-1.7\n4 0 obj\n<<%b>>\nstream\n%b\nendstream\nendobj" % (dictionary, stream)
    opt_out = consent_of(page_at(media_type="application/pdf"), pdf).opt_out
    assert opt_out == ("tdm-reservation (PDF metadata)" if is_reserved else "")
