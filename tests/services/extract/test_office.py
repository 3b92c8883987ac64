"""DOCX, ODT, EPUB and PPTX, as pandoc writes them."""

import io
import subprocess
import zipfile
from functools import cache

import pytest

from spotcrawl.services.extract.office.archive import MAX_UNPACKED_BYTES
from spotcrawl.services.rules.content.media import (
    DOCX,
    EPUB,
    ODT,
    PPTX,
    ZIP,
    media_type_of,
    never_text,
)
from tests.services.extract.pages import document
from tests.support import tools

TYPES = {"docx": DOCX, "odt": ODT, "epub": EPUB, "pptx": PPTX}
SOURCE = """---
title: Tide mills
date: 2020-03-04
---

# Ponds

It holds 10^6^ litres of H~2~O, is ~~not~~ safe, and passes $\\frac{3}{4}$ of [it](http://a.test/).

- Oats
    - Cut

3. Open
4. Grind

```
if a:
    b
```

# Wheels

| Wheel | Head |
|---|---|
| Overshot | 4.5 |
"""

each_format = pytest.mark.parametrize("name", TYPES)


@cache
def file_of(name):
    command = [tools.need("pandoc"), "--mathml", "--to", name, "--output", "-"]
    return subprocess.run(command, input=SOURCE.encode(), capture_output=True, check=True).stdout


def repacked(body, change):
    """`change` maps a member's name and bytes to its new bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(packed, "w", 8) as new:
        for member in old.namelist():
            new.writestr(member, change(member, old.read(member)))
    return packed.getvalue()


@each_format
@pytest.mark.parametrize(
    "part",
    [
        "# Ponds\n",
        "It holds 10^6 litres of H_{2}O, is ~~not~~ safe, and passes $\\frac{3}{4}$ of it.",
        "- Oats\n  - Cut\n",
        "3. Open\n4. Grind\n",
        "```\nif a:\n    b\n```",
        "| Wheel | Head |\n| --- | --- |\n| Overshot | 4.5 |",
    ],
)
def test_a_file_gives_markdown(name, part):
    assert part in document(file_of(name), TYPES[name]).text


@each_format
def test_a_file_gives_its_title_and_on_request_its_links(name):
    got = document(file_of(name), TYPES[name], keep_links=True)
    assert got.title == "Tide mills"
    assert "[it](http://a.test/)" in got.text


@each_format
@pytest.mark.parametrize("label", ["", "application/octet-stream", "application/zip"])
def test_a_file_is_known_by_its_bytes(name, label):
    assert media_type_of(label, file_of(name), "http://a.test/download?id=1") == TYPES[name]


def test_a_zip_file_is_read_only_if_its_name_says_that_it_is_a_document():
    assert never_text(ZIP, "http://a.test/mills.zip")
    assert not never_text(ZIP, "http://a.test/mills.docx")


@each_format
def test_a_damaged_file_is_unreadable(name):
    garbled = repacked(file_of(name), lambda member, data: data[: len(data) // 2])
    for body in (file_of(name)[:-500], garbled):
        assert document(body, TYPES[name]).skipped == "unreadable"


@each_format
def test_a_file_that_unpacks_to_too_much_is_unreadable(name):
    packed = io.BytesIO(file_of(name))
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("padding", bytes(MAX_UNPACKED_BYTES))
    got = document(packed.getvalue(), TYPES[name])
    assert (got.skipped, "unpacks to over" in got.detail) == ("unreadable", True)


@pytest.mark.parametrize(
    "run",
    [
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>never</w:t></w:r>",
        '<w:del w:id="1" w:author="a"><w:r><w:delText>never</w:delText></w:r></w:del>',
    ],
)
def test_text_that_word_does_not_show_stays_out(run):
    def insert(member, data):
        return data.replace(b"</w:p>", f"{run}</w:p>".encode()) if "document." in member else data

    text = document(repacked(file_of("docx"), insert), DOCX).text
    assert text == document(file_of("docx"), DOCX).text
