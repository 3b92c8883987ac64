import pytest

from spotcrawl.services.corpus.why import seed_urls, story_of
from spotcrawl.topics.outcomes import Outcome
from tests.support.store import document, on_a_folder, record_block, rows, settled, text

A, B = "http://a.test/", "http://b.test/it's"


def test_an_empty_output_knows_nothing(settings):
    assert story_of(settings, A) == []
    assert seed_urls(settings, 5) == []


def test_a_story_is_told_in_order(store, settings):
    found = {"parent": A, "depth": 1}
    store.write(
        settled(B, Outcome.NOT_MODIFIED, at=60, status=304, attempts=1, **found),
        settled(B, status=200, attempts=2, detail="1: HTTP 503", **found),
    )
    store.write(document(B, text("x"), title="\x1b[2J", language="en"))
    record_block(settings, "b.test", True)
    [stored] = rows(store.output, "documents")
    assert story_of(settings, B) == [
        f"Found on {A}, at depth 1.",
        "2026-01-01 12:00:00 UTC  fetched (HTTP 200, 2 attempts): 1: HTTP 503",
        rf'2026-01-01 12:00:00 UTC  stored as document {stored["id"]}, "\x1b[2J", language en',
        "2026-01-01 12:01:00 UTC  not-modified (HTTP 304, 1 attempt)",
        "b.test is blocked, so export leaves it out.",
    ]


@on_a_folder
@pytest.mark.parametrize(
    ("record", "told"),
    [
        (settled(B), "A seed."),
        (document(B, text("y")), "It is live now."),
        (settled(B, Outcome.ROBOTS_DISALLOWED, detail="Disallow: /it"), "Disallow: /it"),
        (document(B, text("x")), "a duplicate of document {id} from " + A),
        (document(B, text("x", 1)), "a near copy of document {id} from " + A),
        (document(B, skipped="opted-out", detail="noai"), "the page opts out (noai)"),
        (document(B, skipped="a-later-reason"), "no document: a-later-reason"),
    ],
)
def test_a_story_gives_the_reason(store, settings, record, told):
    store.write(document(A, text("x")))
    store.write(record)
    original = rows(store.output, "documents")[0]
    assert told.format(id=original["id"]) in "\n".join(story_of(settings, B))


@on_a_folder
def test_seeds_come_before_the_targets_of_their_redirects(store, settings):
    store.write(settled(A, parent=B), settled(B), settled(B, at=1), settled(A + "x", depth=1))
    assert seed_urls(settings, 5) == [B, A]
    assert seed_urls(settings, 1) == [B]
