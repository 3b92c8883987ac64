import pytest

from spotcrawl.services.rules.content.markup import html_of, too_deep
from spotcrawl.services.rules.responses.status import prose_checksum
from tests.support.pages import page_at


def test_html_is_the_dom_if_there_is_one():
    headers, sent, dom = [("Content-Type", "text/html; charset=koi8-r")], "<p>ж", "<p>щ".encode()
    assert html_of(page_at(headers=headers), sent.encode("koi8-r")) == sent
    assert html_of(page_at(headers=headers, rendered=len(dom)), b"\xd6" + dom) == "<p>щ"


@pytest.mark.parametrize(
    "unit", ["<div>", "<DIV/>", "<ul><li>", "<div></b>", "<b><div></b>", "<div><!--</div>-->"]
)
def test_deep_markup_is_noticed(unit):
    assert too_deep(unit.encode() * 40_000)


@pytest.mark.parametrize(
    "unit", ["<div></div>", "<p>a<br>", "<tr><td>1", "<div><font></div>", "<path d='1'/>", "1 < 2"]
)
def test_long_markup_is_not_deep(unit):
    assert not too_deep(unit.encode() * 20_000)


def test_twins_are_alike_though_they_link_to_themselves():
    one, twin = b'<a href="http://a.test/x">Mills', b'<a href="https://www.a.test/x">Mills'
    assert prose_checksum(one) == prose_checksum(twin) != prose_checksum(one + b" and more")
    assert 0 < prose_checksum(b"") < 2**63


def test_twins_are_alike_though_each_response_has_a_token_of_its_own():
    page = b"<script nonce=%d></script><title>Mills</title><p class=lead>%s</p><!-- %d ms -->"
    one, twin, other = (
        page % (n, text * 40, n) for n, text in enumerate([b"grain", b"grain", b"flour"])
    )
    assert prose_checksum(one) == prose_checksum(twin) != prose_checksum(other)
