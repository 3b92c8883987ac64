import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spotcrawl.services.rules.robots.robots_txt import (
    MAX_CRAWL_DELAY,
    MAX_ROBOTS_BYTES,
    Robots,
    robots_text,
)
from spotcrawl.services.rules.urls.normal import normalise


def robots(lines):
    return Robots(lines.replace(" | ", "\n"), "SpotCrawl/1.0 (+https://a.test/bot)")


def allows(lines, path):
    return robots(lines).forbidding_line(normalise(path, "http://a.test/")) is None


@pytest.mark.parametrize(
    ("lines", "allowed"),
    [
        ("", True),
        ("Disallow: /", True),
        ("User-agent: * | Disallow:", True),
        ("\ufeffUser-agent: * | Disallow: /", False),
        ("user-agent:SPOTCRAWL\rDISALLOW : / # all", False),
        ("User agent * | Dissallow /", False),
        ("User-agent: spot | Disallow: /", True),
        ("User-agent: spotcrawl-images | Disallow: /", True),
        ("User-agent: bot | Disallow: /", True),
        ("User-agent: spotcrawl/2.0 | Disallow: /", False),
        ("User-agent: other, spotcrawl | Disallow: /", False),
        ("User-agent: * | Disallow: / | User-agent: spotcrawl | Disallow:", True),
        ("User-agent: * | Disallow: / | User-agent: spotcrawl", True),
        ("User-agent: spotcrawl | Disallow: | User-agent: other | Disallow: /", True),
        (
            "User-agent: * | Allow: /x | User-agent: b | Allow: / | User-agent: * | Disallow: /",
            False,
        ),
        ("User-agent: spotcrawl | Crawl-delay: 1 | User-agent: other | Disallow: /", False),
        ("User-agent: spotcrawl |  | Sitemap: /s | Odd: 1 | User-agent: b | Disallow: /", False),
        ("User-agent: * | # off\u2028Disallow: /", True),
    ],
)
def test_the_right_groups_apply(lines, allowed):  # RFC 9309, 2.2.1 and 2.2.4
    assert allows(lines, "/page") == allowed


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Disallow: /a", "/about", False),
        ("Disallow: /a", "/About", True),
        ("Disallow: /", "/robots.txt", True),
        ("Disallow: / | Allow: /a", "/a/b", True),
        ("Allow: /a | Disallow: /a/b", "/a/b", False),
        ("Disallow: /a | Allow: /a", "/a", True),
        ("Disallow: /*.pdf$", "/x/y.pdf", False),
        ("Disallow: /*.pdf$", "/x/y.pdf?z", True),
        ("Disallow: *?sort=", "/x?sort=up", False),
        ("Disallow: /*? | Allow: /foo", "/foo?a", True),
        ("Disallow: / | Allow: /index.html", "/", False),
        ("Disallow: /żółw", "/%c5%bc%c3%b3%c5%82w", False),
        ("Disallow: /%7Euser", "/~user", False),
        ("Disallow: /a%2Fb", "/a/b", True),
        ("Disallow: /a%2A", "/a*", False),
        ("Disallow: /a b", "/a%20b", False),
    ],
)
def test_the_longest_match_decides(rules, path, allowed):  # 2.2.2 and 2.2.3
    assert allows(f"User-agent: * | {rules}", path) == allowed


def test_the_deciding_line_is_named():
    rules = robots("# ours\r\nUser-agent: * | Disallow: /p |  | Disallow: /private # keep out")
    assert rules.forbidding_line("http://a.test/private/x") == "line 5: Disallow: /private"


PATTERNS = st.tuples(st.text("ab/*?", max_size=4), st.sampled_from(["", "$"])).map("".join)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.booleans(), PATTERNS), max_size=6), st.text("ab/?", max_size=5))
def test_verdicts_agree_with_a_plain_reading_of_the_rfc(rules, path):
    matching = [
        (len(pattern), allow)
        for allow, pattern in rules
        if re.match(pattern.replace("?", r"\?").replace("*", ".*"), path)
    ]
    lines = [f"{'Allow' if allow else 'Disallow'}: /{pattern}" for allow, pattern in rules]
    line = robots("\n".join(["User-agent: *", *lines])).forbidding_line(f"http://a.test/{path}")
    assert (line is None) == max(matching, default=(0, True))[1]


FIELDS = [b"User-agent: *", b"Disallow: /", b"Crawl-delay: ", b"Sitemap: ", b"Content-Signal: /"]


@given(st.lists(st.tuples(st.sampled_from(FIELDS), st.binary(max_size=8)).map(b"".join)))
def test_any_bytes_can_be_read(lines):
    text = robots_text(b"\n".join(lines), "http://a.test/robots.txt")
    rules = Robots(text.encode().decode(), "spotcrawl")
    rules.forbidding_line("http://a.test/x")
    assert 0 <= rules.crawl_delay <= MAX_CRAWL_DELAY


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ("User-agent: * | Crawl-delay: 1.5", 1.5),
        ("User-agent: * | Crawl-delay: 0,5 seconds", 0.5),
        ("User-agent: * | Crawl-delay: -1 | Crawl-delay: nan", 0),
        ("User-agent: * | Crawl-delay: 99999999", MAX_CRAWL_DELAY),
        ("User-agent: * | Crawl-delay: 9 | User-agent: spotcrawl | Crawl-delay: 2", 2),
        ("User-agent: * | Crawl-delay: 1 | User-agent: other | Crawl-delay: 100", 1),
        ("User-agent: spotcrawl | User-agent: other | Disallow: /x | Crawl-delay: 3", 3),
    ],
)
def test_crawl_delay_belongs_to_the_agents_just_above_it(lines, seconds):
    assert robots(lines).crawl_delay == seconds


@pytest.mark.parametrize(
    ("lines", "reserved"),
    [
        ("User-agent: * | Content-Signal: search=yes, AI-Train = No", True),
        ("Content-Signal: ai-train=no", True),
        ("User-agent: * | Content-Signal: ai-train=yes, ai-input=no", False),
        ("User-agent: other | Content-Signal: ai-train=no", False),
        ("User-agent: * | Content-Signal: /shop ai-train=no", False),
        ("User-agent: * | Content-Signal: ai-train=no | Content-Signal: /b ai-train=yes", False),
        ("User-agent: * | Content-Signal: ai-train=no | Allow: / | User-agent: spotcrawl", True),
        ("User-agent: * | Content-Signal: ai-train=yes | Content-Signal: ai-train=no", True),
        ("User-agent: * | Content-Usage: train-ai=n", True),
        ("User-agent: * | Content-Usage: train-ai=n | Content-Usage: /b train-ai=y", False),
        ("User-agent: * | Content-Usage: /*log$ train-ai=n", True),
        ("User-agent: * | Content-Usage: /b train-ai=y | Content-Usage: /b train-ai=n", True),
        ("User-agent: * | Content-Usage: train-ai=n | Content-Signal: /b ai-train=yes", True),
        ("User-agent: other | Content-Usage: train-ai=n", False),
    ],
)
def test_a_content_signal_or_usage_reserves_pages(lines, reserved):
    assert bool(robots(lines).reservation("http://a.test/blog")) == reserved


def test_sitemaps_are_absolute_normalised_and_unique():
    body = b"Sitemap: /a.xml\nUser-agent: b\nsitemap: HTTP://A.test/a.xml\nSitemap: ftp://a.test/"
    assert robots(robots_text(body, "http://a.test/robots.txt")).sitemaps == ["http://a.test/a.xml"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_marks_and_utf16_are_read(codec):
    assert robots_text("Disallow: /é".encode(codec)) == "Disallow: /é"


def test_a_legacy_byte_matches_its_escape():
    assert not allows(robots_text(b"User-agent: *\nDisallow: /caf\xe9"), "/caf%E9")


def test_the_size_limit_falls_between_lines():  # 2.5
    start = b"User-agent: *\nDisallow: /\n#".ljust(MAX_ROBOTS_BYTES - len(b"\nAllow: /"), b"x")
    assert not allows(robots_text(start + b"\nAllow: /public\n"), "/private")


def test_a_page_served_in_its_place_is_not_kept():
    assert robots_text(b"<html><p>Welcome</p></html>") == ""
