import pytest

from spotcrawl.services.rules.responses.cookies import MAX_COOKIES, cookie_header, cookies_after
from tests.support.pages import NOW

URL = "https://www.example.co.uk/shop/door"


@pytest.mark.parametrize(
    ("header", "url", "sent"),
    [
        ("a=1", "http://www.example.co.uk/shop/x?y", True),
        ("a=1", "https://www.example.co.uk/shopping", False),
        ("a=1; Path=/; Odd; SameSite=Lax", "https://www.example.co.uk/", True),
        ("a=1; Path=/", "https://sub.www.example.co.uk/", False),
        ("a=1; Path=/; Domain=.Example.co.uk", "https://example.co.uk/", True),
        ("a=1; Path=/; Domain=example.co.uk", "https://notexample.co.uk/", False),
        ("a=1; Path=/; Domain=co.uk", "https://other.co.uk/", False),
        ("a=1; Path=/; Domain=other.test", "https://other.test/", False),
        ("a=1; Secure", "http://www.example.co.uk/shop/", False),
        ("a=1; Max-Age=0", URL, False),
        ("a=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", URL, False),
        ("a=1; Max-Age=9; Expires=Thu, 01 Jan 1970 00:00:01 GMT", URL, True),
        ("a=1\x01", URL, False),
        ("a", URL, False),
    ],
)
def test_a_cookie_goes_only_where_it_belongs(header, url, sent):
    assert cookie_header(cookies_after((), URL, [header], NOW), url) == ("a=1" if sent else "")


def test_a_later_hop_replaces_and_deletes():
    first = cookies_after((), URL, ["a=1", "b=2", "c=3"], NOW)
    assert cookies_after(first, URL, ["a=1"], NOW) == first
    assert (
        cookie_header(cookies_after(first, URL, ["a=9", "b=; Max-Age=-1"], NOW), URL) == "a=9; c=3"
    )


def test_a_chain_carries_only_so_many():
    assert len(cookies_after((), URL, (f"c{n}=1" for n in range(99)), NOW)) == MAX_COOKIES
