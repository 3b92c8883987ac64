import random

import pytest

from spotcrawl.services.rules.content.fingerprint import NEAR, content_key, similarity, sketch_of
from tests.support.store import text

CHINESE = "".join(chr(0x4E00 + n) for n in random.Random(0).choices(range(3000), k=800))


def test_keys_and_sketches_never_change():
    """If this fails, a running crawl would store texts twice and miss their near copies."""
    known = (
        "The mill was built of stone and timber, by people who came over the hills. 水車小屋 Żółć"
    )
    assert content_key(known) == "042e347923fbd21b"
    assert sketch_of(known).hex() == (
        "1d64e407ccb0ebf89fe7a990b3f6af0b1c45b2b2286502e8a35104b6ae0be610"
        "526ea8027a4a04ca7c2f397e5bdbb60f92ce8a31d0d69dc128f07488228cec40"
    )


@pytest.mark.parametrize(
    ("one", "other", "near"),
    [
        pytest.param(text("a"), text("a", edits=3), True, id="a few more words"),
        pytest.param(text("a"), text("a").upper().replace(" ", ",\n"), True, id="case and marks"),
        pytest.param(CHINESE, CHINESE[:400] + "水" + CHINESE[401:], True, id="no spaces"),
        pytest.param(text("a"), text("a") + text("b"), False, id="twice as long"),
        pytest.param("One two", "One three", False, id="short"),
        pytest.param("???", "!!!", False, id="no words"),
        pytest.param(
            text("a", words=50_000) + text("b", words=50_000),
            text("a", words=50_000) + text("c", words=50_000),
            False,
            id="huge, with the same beginning",
        ),
    ],
)
def test_which_texts_are_near_copies(one, other, near):
    assert (similarity(sketch_of(one), sketch_of(other)) >= NEAR) is near
    if near:
        assert content_key(one) == content_key(other)


@pytest.mark.parametrize("odd", ["", " ", "\ud800", "\0"], ids=ascii)
def test_any_text_has_a_key(odd):
    assert len(content_key(odd)) == 16
