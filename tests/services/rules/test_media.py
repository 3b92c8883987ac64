import random

import pytest

from spotcrawl.services.rules.content.media import (
    BINARY,
    HTML,
    MARKDOWN,
    PDF,
    PLAIN,
    XML,
    media_type_of,
)

PAGE = b"\n<!-- cached --><!DOCTYPE html><html><p>Mills"
NOISE = random.Random(1).randbytes(2000)


@pytest.mark.parametrize(
    ("label", "body", "kind"),
    [
        *((label, PAGE, HTML) for label in ("", "html", PLAIN, BINARY, PDF, "application/json")),
        ("", b"<p>A fragment", HTML),
        ("", PAGE.decode().encode("utf-16"), HTML),
        ("Text/HTML;charset=x", b"Warning: no database", HTML),
        ("application/xhtml+xml", b"<?xml version='1.0'?><x:html/>", HTML),
        (HTML, b"", HTML),
        (HTML, b"<p>One stray \0 in a long enough page is no reason to give it up.", HTML),
        (HTML, b"%PDF-1.7\n" + NOISE, PDF),
        (HTML, NOISE, BINARY),
        (HTML, b"PK\x03\x04", "application/zip"),
        ("", b"\0\0\0\x18ftypmp42", "video/mp4"),
        ("", b"Just words", PLAIN),
        (PLAIN, b"<p> starts a paragraph", PLAIN),
        (PLAIN, "Just words".encode("utf-16"), PLAIN),
        ("text/x-markdown", b"# Mills", MARKDOWN),
        (BINARY, b"1,2,3", BINARY),
        ("", b"<?xml version='1.0'?><rss>", XML),
        ("application/json", b"{}", "application/json"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_the_bytes_outrank_the_label(label, body, kind):
    assert media_type_of(label, body) == kind


def test_the_name_tells_markdown_from_plain_text():
    assert media_type_of(PLAIN, b"# Mills", "http://a.test/README.md?raw") == MARKDOWN
