import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from datetime import UTC, timedelta

import psutil
import pytest

import spotcrawl
from spotcrawl.library.options import settings_of
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.outcomes import Outcome
from tests.support.crawls import Process, is_alive, wait_for
from tests.support.store import document, on_a_folder, settled
from tests.support.web import article, word_for

BODY = article("a").body.replace(b"parish", '<a href="/b">café</a>'.encode())


def label(document, page):
    document.extra["bytes"] = len(page.body)
    return document


def test_importing_loads_nothing_else():
    program = "import sys, spotcrawl; print(*(name for name in sys.modules if 'spotcrawl' in name))"
    loaded = subprocess.check_output([sys.executable, "-c", program]).split()
    assert sorted(loaded) == [b"spotcrawl", b"spotcrawl.compiled"]
    assert all(getattr(spotcrawl, name).__name__ == name for name in spotcrawl.__all__)


def test_a_document_has_every_column():
    assert {field.name for field in fields(spotcrawl.Document)} == set(DOCUMENT_COLUMNS)


def test_extract_takes_options_and_steps():
    found = spotcrawl.extract(BODY, url="http://www.a.test/a", keep_links=True, step=label)
    assert "[café](http://www.a.test/b)" in found.text
    assert (found.title, found.domain, found.extra) == ("Mills", "a.test", {"bytes": len(BODY)})
    assert found.fetched_at.tzinfo == UTC


def test_a_string_is_not_decoded_again():
    declared = BODY.decode().replace("<head>", "<head><meta charset=koi8-r>")
    assert spotcrawl.extract(declared).text == spotcrawl.extract(BODY).text


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        (b"", {}, "no-text"),
        (b"\x89PNG", {}, "unsupported-type"),
        (b"%PDF-1.7 and no more", {}, "unreadable"),
        (BODY, {"max_body": 100}, "too-large"),
        (BODY, {"language": ["de", "fr"]}, "language"),
        (BODY, {"step": [label, lambda document, page: None]}, "dropped"),
        (BODY, {"step": lambda document, page: 1 / 0}, "step-failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_extract_says_why_there_is_no_text(body, options, reason):
    with pytest.raises(spotcrawl.NoTextError) as caught:
        spotcrawl.extract(body, **options)
    assert pickle.loads(pickle.dumps(caught.value)).reason == reason


def test_options_take_python_values():
    settings = settings_of(
        {"delay": timedelta(minutes=1), "timeout": "2m", "retry_delays": [], "max_pages": None}
        | {"kafka": {"enable.idempotence": True}, "exclude": "a{1,2}", "step": label}
    )
    assert (settings.delay, settings.timeout, settings.retry_delays) == (60, 120, ())
    assert (settings.kafka, settings.exclude) == (("enable.idempotence=true",), ("a{1,2}",))
    assert settings.step == (f"{__name__}:label",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_page": 1}, 'Did you mean "max_pages"'),
        ({"max_pages": -1}, "give a whole number"),
        ({"scope": ["host", "web"]}, "takes one value"),
        ({"step": lambda document, page: document}, "a file of its own"),
        ({"same": True}, "no record of an earlier run"),
        pytest.param({}, "is not an http or https URL", marks=pytest.mark.slow),
    ],
)
def test_crawl_refuses_what_is_wrong(tmp_path, options, message):
    with pytest.raises(spotcrawl.UsageError, match=message):
        spotcrawl.crawl("ftp://a.test/", dir=tmp_path, **options)


def test_a_folder_without_a_crawl_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(spotcrawl.UserError, match="holds no crawl"):
        spotcrawl.open(tmp_path)


def test_a_crawls_folder_leads_to_its_output_elsewhere(tmp_path):
    (tmp_path / "state").mkdir()
    last_run.record(Settings(dir=tmp_path, out=str(tmp_path / "elsewhere")))
    assert spotcrawl.open(tmp_path).location == str(tmp_path / "elsewhere")


@on_a_folder
def test_a_corpus_follows_the_output(store, settings, tmp_path):
    store.write(document("http://a.test/", "One"), document("http://a.test/b", "Two"))
    corpus = spotcrawl.open(settings.out)
    cursor = tmp_path / "cursor"
    assert next(corpus.changes(cursor)).change == "added"  # and left early
    assert sorted(change.document.text for change in corpus.changes(cursor)) == ["One", "Two"]
    store.write(settled("http://a.test/b", Outcome.HTTP_ERROR, at=10, status=404))
    removal = spotcrawl.Change(change="removed", url="http://a.test/b")
    assert list(corpus.changes(cursor)) == [removal]
    assert [each.text for each in corpus.documents(live=True)] == ["One"]
    assert [each.text for each in corpus.documents(where="url like '%b'")] == ["Two"]
    assert corpus.sql("from documents").aggregate("count(*)").fetchall() == [(2,)]
    assert corpus.sql("select count(*) from fetches where verdict = 'gone'").fetchall() == [(1,)]
    with pytest.raises(spotcrawl.UserError, match="colour"):
        corpus.sql("select colour from documents")


def test_a_crawl_runs_in_a_thread_and_leaves_nothing_behind(crawl, web, capfd):
    urls = web.site("a.test").tree(4)
    before = set(psutil.Process().children(recursive=True))
    with ThreadPoolExecutor(1) as thread:
        corpus = thread.submit(spotcrawl.crawl, urls[0], step=label, **crawl.settings).result()
    assert set(psutil.Process().children(recursive=True)) <= before
    assert capfd.readouterr() == ("", "")
    found = {each.url: each for each in corpus.documents()}
    assert all(word_for(url) in found[url].text and found[url].extra["bytes"] for url in urls)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_a_crawl_ends_with_its_caller(crawl, web, number):
    site = web.site("a.test")
    site.page("/")
    program = (
        "import signal, spotcrawl; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"spotcrawl.crawl({site.url()!r}, revisit='1h..2h')"
    )
    caller = Process([sys.executable, "-c", program], crawl.folder / "caller", crawl.environment())
    crawl.processes.append(caller)
    caller.until(site.asked)
    family = caller.family()
    caller.popen.send_signal(number)
    caller.finish(-number)
    if number == signal.SIGINT:
        assert caller.err.endswith("KeyboardInterrupt\n")
        assert not is_alive(family[1])
    wait_for(lambda: not any(map(is_alive, family)))
