import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spotcrawl.services.rules.urls.normal import MAX_URL_LENGTH, normalise, seed_url, twins_of
from spotcrawl.topics.records import Url

BASE = "http://a.test/dir/page?x=1"
TOKEN = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("next", "http://a.test/dir/next"),
        ("../../up", "http://a.test/up"),
        ("//b.test", "http://b.test/"),
        ("#top", BASE),
        (" \n/a\t/b ", "http://a.test/a/b"),
        ("\\a\\b", "http://a.test/a/b"),
        ("HTTPS://User:Secret@B.Test.:443/A?#c", "https://b.test/A"),
        ("http://b.test:8080/@me", "http://b.test:8080/@me"),
        ("http://Bücher.test/żó?q=é", "http://xn--bcher-kva.test/%C5%BC%C3%B3?q=%C3%A9"),
        ("/%7euser/%c5%bc%41", "http://a.test/~user/%C5%BCA"),
        ("/a%2fb%26c?d=%27%3d%2B+", "http://a.test/a%2Fb%26c?d=%27%3D%2B+"),
        ("/100%-wool", "http://a.test/100%-wool"),
        ("/a/%2e%2E/b", "http://a.test/b"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://[0:0::1]:81", "http://[::1]:81/"),
        ("/?b=2&&a=1&", "http://a.test/?b=2&a=1"),
        ("/?utm_source=x&id=7&FBCLID=y&gclid", "http://a.test/?id=7"),
        ("/?autm_x=1&gclids=2", "http://a.test/?autm_x=1&gclids=2"),
        (f"/list;jsessionid={TOKEN}.node1?page=2", "http://a.test/list?page=2"),
        (f"/?PHPSESSID=x&sid={TOKEN}&s={TOKEN}&session_id={TOKEN}", "http://a.test/"),
        ("/?sid=42&session=keynote&s=mills", "http://a.test/?sid=42&session=keynote&s=mills"),
        ("/(S(abcdefghijklmnopqrstuv12))/a.aspx", "http://a.test/a.aspx"),
        ("/a/b/..;jsessionid=1", "http://a.test/a/"),
    ],
)
def test_a_link_gets_one_spelling(href, url):
    assert normalise(href, BASE) == url


@pytest.mark.parametrize(
    "href",
    [
        *("mailto:a@b.test", "javascript:void(0)", "ftp://b.test/", "file:///x", "data:,x"),
        *("http://[broken", "http://", "http://a b/", "http://a..test/", "http://{host}/"),
        *("http://b.test:0/", "http://b.test:65536/", "/\ud800", "blob:http://b.test/1"),
        f"http://{'a' * 64}.test/",
        f"http://{'a.' * 130}test/",
        "/" + "a" * MAX_URL_LENGTH,
    ],
    ids=lambda href: ascii(href[:30]),
)
def test_an_unusable_link_gives_nothing(href):
    assert normalise(href, BASE) is None


PIECES = [*"/.?&=#;%@:\\ []'é\t\0Ae2", "..", "%2e", "%41", "%25", "%3f", "//", "http://", "b.test"]
HREFS = st.lists(st.sampled_from([*PIECES, "utm_a=1", ";jsessionid=1"]), max_size=14).map("".join)


@settings(max_examples=600)
@given(HREFS | st.text())
def test_a_normalised_url_is_valid_and_stays_as_it_is(href):
    if url := normalise(href, BASE):
        assert msgspec.convert(url, Url) == url == normalise(url) == seed_url(url)


@given(st.text("abcXYZ019-_~", min_size=1), st.data())
def test_escaping_an_unreserved_character_changes_nothing(name, data):
    spelled = "".join(data.draw(st.sampled_from([c, f"%{ord(c):x}", f"%{ord(c):X}"])) for c in name)
    assert normalise(f"/{spelled}?v={spelled}", BASE) == f"http://a.test/{name}?v={name}"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (" Example.COM ", "https://example.com/"),
        ("//example.com/a?b", "https://example.com/a?b"),
        ("example.com:443", "https://example.com/"),
        ("example.com:8080/a", "http://example.com:8080/a"),
        ("example.com/?to=http://b.test", "https://example.com/?to=http://b.test"),
        ("пример.рф", "https://xn--e1afmkfd.xn--p1ai/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("192.0.2.7", "http://192.0.2.7/"),
        ("[2001:db8::1]", "http://[2001:db8::1]/"),
        ("HTTP://intranet", "http://intranet/"),
    ],
)
def test_a_seed_may_be_typed_loosely(text, url):
    assert seed_url(text) == url


@pytest.mark.parametrize(
    "text", ["", "url", "1.5", "42", "12:30", "no such URL", "htp://a.test", "me@a.test", "/a.html"]
)
def test_what_is_no_seed_is_refused_by_name(text):
    with pytest.raises(ValueError, match=f'"{text}" is not an http or https URL'):
        seed_url(text)


def test_a_refusal_carries_no_terminal_escape():
    with pytest.raises(ValueError, match=r'^"\?\[2J"'):
        seed_url("\x1b[2J")


@pytest.mark.parametrize(
    ("origin", "twins"),
    [
        ("https://a.test", {"http://a.test", "https://www.a.test", "http://www.a.test"}),
        (
            "http://www.a.test:81",
            {"https://www.a.test:81", "http://a.test:81", "https://a.test:81"},
        ),
        ("http://192.0.2.1", {"https://192.0.2.1"}),
        ("http://[::1]", {"https://[::1]"}),
        ("http://www.test", {"https://www.test"}),
    ],
)
def test_twins_differ_in_www_or_scheme(origin, twins):
    assert sorted(twins_of(origin)) == sorted(twins)
