import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotcrawl.services.corpus.export.chunks import chunks_of

LISTING = "```sh\n# no heading\n\nmake all\n```"
TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n| 5 | 6 |\n| 7 | 8 |\n| 9 | 0 |"


def texts(text, limit):
    return [chunk.text for chunk in chunks_of(text, limit)]


def test_each_heading_begins_a_piece_that_names_its_place():
    text = "Before.\n\n# A\n\n## B\n\nOne.\n\n### C\n\nTwo.\n\n## [D](http://a.test/)\n\nThree."
    assert list(chunks_of(text, 1000)) == [
        ("Before.", []),
        ("# A\n\n## B\n\nOne.", ["A", "B"]),
        ("### C\n\nTwo.", ["A", "B", "C"]),
        ("## [D](http://a.test/)\n\nThree.", ["A", "D"]),
    ]


@pytest.mark.parametrize("block", [LISTING, TABLE, "1. Do\n\n   ```\n   a\n\n   # b\n   ```"])
def test_a_listing_or_a_table_that_fits_stays_whole(block):
    before = "x" * (len(block) - 2)
    assert texts(f"{before}\n\n{block}\n\nAfter.", len(block)) == [before, block, "After."]


def test_a_longer_listing_or_table_repeats_its_frame():
    assert texts("```py\na = 1\n  b = 2\nc = 3\nd = 4\n```", 25) == [
        "```py\na = 1\n  b = 2\n```",
        "```py\nc = 3\nd = 4\n```",
    ]
    assert texts(TABLE, 60) == [TABLE[:59], "| a | b |\n|---|---|\n| 9 | 0 |"]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("# A\n\nOne two. Three four.", ["# A\n\nOne two.", "Three four."]),
        (
            "一二三四五六七八九十一二。三四五六七八九十。",
            ["一二三四五六七八九十一二。", "三四五六七八九十。"],
        ),
        ("x" * 25, ["x" * 20, "x" * 5]),
    ],
)
def test_prose_is_cut_between_sentences_and_stays_with_its_heading(text, pieces):
    assert texts(text, 20) == pieces


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Never write `a. <img src=x>` so.", ["Never write", "`a. <img src=x>` so."]),
        ("It was the best one. # 2 was not.", ["It was the best", "one. # 2 was not."]),
    ],
)
def test_no_cut_turns_text_into_markup(text, pieces):
    assert texts(text, 20) == pieces


PARTS = ["# ", "## ", "\n", "\n\n", "```", "mill", " ", ". ", "- ", "> ", "    ", "\r", "\u2028"]


@given(st.lists(st.sampled_from([*PARTS, LISTING, TABLE])).map("".join), st.integers(1, 90))
def test_each_piece_fits_and_nothing_is_lost(text, limit):
    pieces = texts(text, limit)
    assert all(0 < len(piece) <= limit for piece in pieces)
    written = iter("".join(pieces))
    assert all(character in written for character in "".join(text.split()))
