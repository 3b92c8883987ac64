from dataclasses import replace
from pathlib import Path

import pytest

from spotcrawl.services.corpus import tally
from spotcrawl.services.replay.endings import Endings
from spotcrawl.topics.outcomes import Outcome
from tests.services.corpus.histories import TEXTS, exported, summary, url_of, write
from tests.support.store import document, on_a_folder, record_block, rows, settled

REMOVING = "404 410 >b opted-out not-found no-text language robots-disallowed blocked alias"
NO_ANSWER = "403 ~z failed tls-error bot-check consent-wall partial unreadable excluded too-large"


@on_a_folder
@pytest.mark.parametrize(("answers", "is_live"), [(REMOVING, False), (NO_ANSWER, True)])
def test_only_a_definite_answer_removes_a_page(store, settings, answers, is_live):
    hosts = {f"h{n}": answer for n, answer in enumerate(answers.split())}
    store.write(*(document(url_of(host), f"The text of {host}") for host in hosts))
    write(store, " ".join(f"{host}:{answer}" for host, answer in hosts.items()), start=1)
    live = {row["url"] for row in exported(settings, "live")}
    assert live == {url_of(host) for host in hosts if is_live}


@on_a_folder
@pytest.mark.parametrize(
    ("history", "live"),
    [
        ("a:x a:y a:x", "a:x"),
        ("a:x b:x' c:x''", "a:x b:x' c:x''"),
        ("a:x a:404 a:x", "a:x"),
        ("a:x a:404 a:not-modified", "a:x"),  # the frontier keeps a dead page's validators
        ("a:x a:opted-out a:not-modified", ""),
        ("a:x a:404 a:bot-check a:failed", ""),
        ("a:>b b:>a a:x", "a:x"),  # a round of redirects that sets a cookie
        ("b:x a:x b:x a:x", "b:x"),
        ("a:x b:x a:404", "b:x"),
        ("a:x>b b:x", "b:x"),
        ("a:x b:x>c c:x", "c:x"),
        ("a:x>b b:y", "a:x b:y"),
        ("a:x>b b:x b:404", "a:x"),
        ("a:language a:x@0", "a:x"),
        ("a:x a:language@0 a:x@0", "a:x"),
        ("a:x a:y a:z@0", "a:y"),
        ("a:x a:404 a:y@0", ""),
        ("a:x a:opted-out a:y@0", ""),
        ("a:x a:y a:bot-check@1", "a:x"),  # a bot check was taken for the page
        ("a:x a:unreadable@0", "a:x"),
        ("a:x b:y a:~m b:~m m:z", "a:x b:y m:z"),  # a notice that looks like any other page
        ("a:x a:~b b:x'", "b:x'"),
        ("a:x a:~b b:>c c:x", "c:x"),
        ("a:x a:>m m:failed", "a:x"),
        ("a:x a:>b b:~m m:outage", "a:x"),
        ("a:x a:>b b:out-of-scope", ""),
        ("a:x a:>b b:y b:failed", "b:y"),
    ],
)
def test_what_a_history_leaves_live(store, settings, history, live):
    write(store, history)
    assert summary(exported(settings, "live")) == live


@on_a_folder
@pytest.mark.parametrize("selection", ["live", "latest", "all"])
def test_a_line_has_its_texts_first_sighting_and_its_own_canonical_url(store, settings, selection):
    write(store, "a:x>a a:x>a a:>b b:x>b")
    [stored] = rows(store.output, "documents")
    [line] = exported(settings, selection)
    assert line["url"] == line["canonical_url"] == url_of("b")
    assert line["fetched_at"] == "2026-01-01T12:00:00.000000Z"
    assert line["warc_record_id"] == stored["warc_record_id"]


@on_a_folder
def test_a_text_that_two_crawls_stored_counts_once(store, settings):
    store.write(document(url_of("a"), TEXTS["x"]))
    store.write(document(url_of("b"), TEXTS["x"], at=1), topic="another", partition=1, disk=1)
    assert len(rows(store.output, "documents")) == 2
    assert summary(exported(settings, "live")) == summary(exported(settings, "all")) == "a:x"


def test_a_block_removes_a_domain_until_it_is_lifted(store, settings):
    write(store, "www.a:x b:x aa:y")
    record_block(settings, "a.test", True)
    assert summary(exported(settings, "live")) == "aa:y b:x"
    record_block(settings, "a.test", False)
    assert summary(exported(settings, "live")) == "aa:y www.a:x"


@on_a_folder
def test_a_tally_tells_what_a_run_changed_and_why_pages_gave_nothing(store, settings, tmp_path):
    settings = replace(settings, dir=tmp_path)
    settings.state.mkdir()
    at = write(store, "a:x b:y c:z d:x' e:no-text f:opted-out g:no-text")
    tally.begin(settings)
    assert tally.finish(settings) == tally.RunCounts(documents=4)
    tally.begin(settings)
    write(store, "a:x>a b:x'' c:>n n:z d:410 e:404 f:not-modified g:y h:bot-check i:x", at)
    found = tally.finish(settings)
    assert (found.documents, found.live) == (5, 4)
    assert found.changes == {"added": 1, "changed": 1, "moved": 1, "removed": 1}
    assert found.skips == {"opted-out": 1, "bot-check": 1, "duplicate": 1}

    for file in Path(settings.out).rglob("*.parquet"):  # a run that does nothing reads none
        file.write_bytes(b"unreadable")
    tally.begin(settings)
    assert tally.finish(settings) == tally.RunCounts(5, 4, skips=found.skips)


@on_a_folder
@pytest.mark.parametrize(
    ("history", "seconds", "live"),
    [
        ("a:x a:403", 0, "a:x"),
        ("a:x a:403 a:bot-check", 0, ""),
        ("a:x a:403 a:~m", 1, ""),
        ("a:x a:403 a:failed", 2, "a:x"),
        ("a:x a:403 a:not-modified a:403", 0, "a:x"),
        ("a:x a:403 a:403 a:x", 0, "a:x"),
        ("a:x a:y a:outage@1 a:outage@1", 0, "a:x"),  # one fetch, however often it is extracted
    ],
)
def test_misses_in_two_rounds_over_gone_after_remove_a_page(
    store, settings, history, seconds, live
):
    store.gone_after = seconds
    write(store, history)
    assert summary(exported(settings, "live")) == live
    assert exported(replace(settings, gone_after=99), "live")


@on_a_folder
@pytest.mark.parametrize(("days", "is_live"), [(29, True), (30, False)])
def test_a_page_may_be_missed_for_thirty_days(store, settings, days, is_live):
    write(store, "a:x a:403")
    write(store, "a:403", start=1 + days * 86_400)
    assert bool(exported(settings, "live")) == is_live


@on_a_folder
@pytest.mark.parametrize("selection", ["live", "latest", "all"])
def test_a_line_has_what_its_own_page_said_last(store, settings, selection):
    def said():
        [line] = exported(settings, selection)
        return [line[name] for name in ("title", "license", "extra", "quality_flags")]

    store.write(document(url_of("a"), TEXTS["x"], title="A", license="free", quality_flags=[]))
    assert said() == ["A", "free", None, []]
    again = {"title": "B\0", "extra": '{"n": null}', "quality_flags": ["short"]}
    store.write(document(url_of("a"), TEXTS["x"], at=1, **again))
    assert said() == ["B\0", None, '{"n": null}', ["short"]]
    store.write(document(url_of("copy"), TEXTS["x"], at=2, license="theirs"))
    write(store, "a:404", start=3)
    assert said() == [None, "theirs", None, None]


@on_a_folder
def test_no_redirect_to_a_login_removes_a_page(store, settings):
    write(store, "a:x b:y")
    login = "https://sso.test/login?next=1"
    store.write(settled(url_of("a"), Outcome.REDIRECTED, 5, status=301, target=login))
    store.write(document(url_of("b"), at=5, skipped="no-text", target=login))
    assert summary(exported(settings, "live")) == "a:x b:y"


@on_a_folder
@pytest.mark.parametrize(
    ("history", "verdicts"),
    [
        ("a:x a:403", []),
        ("a:language", []),
        ("a:x a:404", ["gone"]),
        ("a:language a:opted-out", ["refused"]),
        ("a:x a:404 a:dropped@0", ["gone"]),
        ("a:404", []),
    ],
)
def test_what_ingest_learns_of_a_crawls_pages_from_its_tables(store, settings, history, verdicts):
    write(store, history)
    assert [record.verdict for record in Endings().read(settings.out)] == verdicts
