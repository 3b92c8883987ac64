"""The `crawl` command from outside."""

import contextlib
import json
import os
import pty
import signal
import threading
from collections import Counter

import pytest

from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process import files
from tests.support.crawls import is_alive, wait_for
from tests.support.web import Answer


def hold_at(site, path):
    """Requests for this path wait until the event that is returned is set."""
    page, go_on = site.routes[path], threading.Event()
    site.routes[path] = lambda request: go_on.wait(100) and page
    return go_on


def test_sites_become_text_and_a_second_run_changes_nothing(crawl, web):
    outside, sites = web.site("outside.test"), [web.site(f"site{n}.test") for n in range(3)]
    noise = ["#top", "?utm_source=mail", "/private/x", "/gone", "/old", outside.url()]
    pages = [url for site in sites for url in site.tree(13, also=noise)]
    for site in sites:
        site.robots("User-agent: *\nDisallow: /private/\n")
        site.routes["/old"] = Answer(status=301, headers={"Location": "/p1"})
    (seeds := crawl.folder / "seeds.txt").write_text(f"{sites[1].url()}\nhtp://x\n{sites[2].url()}")

    first = crawl.run("crawl", sites[0].url(), "--seeds", seeds)
    assert "39 pages, 39 documents" in first.out and f"{crawl.dir}/documents" in first.out
    assert "line 2" in first.err
    assert crawl.times_stored(pages) == [1] * 39
    outcomes = {"fetched": 39, "robots-disallowed": 3, "http-error": 3, "redirected": 3}
    assert Counter(crawl.outcomes().values()) == outcomes == crawl.status()["outcomes"]
    assert "outside --scope host" in crawl.run("why", outside.url()).out

    files = set(crawl.dir.rglob("*.parquet"))
    crawl.run("crawl", sites[0].url(), "--seeds", seeds)
    assert set(crawl.dir.rglob("*.parquet")) == files
    assert len(web.asked()) == len(set(web.asked())) == 45 and not outside.requests


def test_limits_leave_the_rest_for_a_later_run_and_a_round_asks_conditionally(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(13)
    for path, page in site.routes.copy().items():
        page.headers["ETag"] = '"1"'
        site.routes[path] = lambda request, page=page: (
            Answer(status=304) if request.headers.get("if-none-match") else page
        )
    assert (
        "Left queued by the limits: 9 URLs" in crawl.run("crawl", site.url(), "--max-depth", 1).out
    )
    assert "beyond --max-depth 1" in crawl.run("why", pages[-1]).out

    site.page("/p1", ["/new"])
    site.page("/new")
    later = crawl.run("crawl", "--recrawl-after", 0)
    assert "--max-depth: was 1, now 20" in later.err
    assert "This run: 10 new, 0 changed, 0 moved, 0 gone. Live now: 14 pages." in later.out
    assert Counter(crawl.outcomes().values()) == {"not-modified": 3, "fetched": 11}
    assert crawl.times_stored([*pages, site.url("/new")]) == [1] * 14


def test_a_lasting_failure_reaches_the_dlq_and_can_be_replayed(crawl, web):
    site = web.site("mills.test")
    site.page("/", ["/flaky", "/broken"])
    flaky = site.page("/flaky")
    site.routes["/flaky"] = lambda request: flaky if request.nth > 2 else Answer(status=500)
    site.routes["/broken"] = Answer(status=500)
    crawl.run("crawl", site.url())
    assert Counter(site.asked()) == {"/": 1, "/flaky": 3, "/broken": 3}
    assert [letter["url"] for letter in crawl.letters()] == [site.url("/broken")]
    assert "attempt 2: HTTP 500" in crawl.run("why", site.url("/flaky")).out

    site.page("/broken")
    crawl.run("dlq", "replay")
    crawl.run("crawl")
    assert crawl.times_stored([site.url("/flaky"), site.url("/broken")]) == [1, 1]
    assert crawl.letters() == []


def test_if_nothing_can_be_fetched_it_says_why_and_the_same_command_tries_again(crawl, web):
    site = web.site("mills.test")
    site.page("/")
    site.routes["/robots.txt"] = Answer(status=500)
    told = crawl.run("crawl", site.url(), status=1).err
    assert "Nothing could be fetched" in told and "robots.txt could not be read: HTTP 500" in told
    site.robots("")
    crawl.run("crawl", site.url())
    assert crawl.times_stored([site.url()]) == [1]


def test_only_a_typed_url_allows_its_own_private_host_and_that_lasts(crawl, web):
    typed, linked = web.site("typed.test"), web.site("linked.test")
    typed.page("/", [linked.url()])
    typed.page("/later")
    entry = f"<url><loc>{typed.url('/later')}</loc></url>"
    typed.routes["/later.xml"] = Answer(f"<urlset>{entry}</urlset>".encode())
    del crawl.settings["allow_network"]
    crawl.run("crawl", typed.url(), "--scope", "web")
    assert crawl.outcomes() == {typed.url(): "fetched", linked.url(): "private-address"}
    crawl.run("seed", typed.url("/later.xml"))
    crawl.run("crawl", "--scope", "web")
    assert crawl.outcomes()[typed.url("/later")] == "fetched" and not linked.requests


def test_a_terminal_shows_live_progress_and_ctrl_c_repeats_nothing(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(20)
    go_on, (ours, theirs), shown = hold_at(site, "/p6"), pty.openpty(), bytearray()

    def read_terminal():
        with contextlib.suppress(OSError):
            while True:
                shown.extend(os.read(ours, 4096))

    threading.Thread(target=read_terminal, daemon=True).start()
    first = crawl.start("crawl", site.url(), stderr=theirs, environment={"TERM": "xterm"})
    first.until(
        lambda: b"6 pages" in shown and b"Waiting for 1 host" in shown and b"\x1b[" in shown
    )
    assert "in use by another crawl" in crawl.run("crawl", site.url(), status=1).err

    first.popen.send_signal(signal.SIGINT)
    wait_for(lambda: b"Stopping" in shown)
    go_on.set()
    first.finish(130)
    crawl.run("crawl", site.url())
    assert sorted(web.asked()) == sorted(pages)
    assert crawl.times_stored(pages) == [1] * 20


def test_it_outlasts_its_broker_and_takes_its_children_along_when_killed(lone_crawl, web):
    crawl, site = lone_crawl, web.site("mills.test")
    pages = site.tree(30)
    early, late = hold_at(site, "/p5"), hold_at(site, "/p20")
    first = crawl.start("crawl", site.url(), "--concurrency", 2)
    first.until(lambda: "/p5" in site.asked())
    [broker] = [each for each in first.family() if "kafka.Kafka" in each.cmdline()]
    broker.kill()
    early.set()

    first.until(lambda: "/p20" in site.asked())
    family = first.family()
    first.popen.kill()
    wait_for(lambda: not any(map(is_alive, family)))
    late.set()
    assert "lost records" not in first.err + crawl.run("crawl", site.url()).err
    assert crawl.times_stored(pages) == [1] * 30
    assert len(web.asked()) <= 30 + 2 * 2
    assert json.loads(crawl.run("status", "--wait", "--json").out)["done"]


def test_an_unwritable_output_pauses_it_with_the_cause_until_it_is_mended(crawl, web):
    pages = web.site("mills.test").tree(5)
    crawl.dir.mkdir()
    (crawl.dir / "warc").write_text("a file where a folder should be")
    running = crawl.start("crawl", pages[0])
    running.until(lambda: f"{crawl.dir}/warc" in running.err and "Not a directory" in running.err)
    (crawl.dir / "warc").unlink()
    running.finish()
    assert crawl.times_stored(pages) == [1] * 5 and list(crawl.dir.rglob("*.warc.gz"))
    assert len(web.asked()) == 5


def test_a_nearly_full_disk_is_named(tmp_path, monkeypatch):
    files.require_room(tmp_path)
    monkeypatch.setattr(files, "MIN_FREE", 1 << 62)
    with pytest.raises(UserError, match=f"The disk of {tmp_path} is full"):
        files.require_room(tmp_path)
