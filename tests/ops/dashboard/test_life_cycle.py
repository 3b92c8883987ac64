"""Real crawls under a dashboard that is open in Chromium."""

import re
import signal
import threading
import time

import psutil
import trustme
from playwright.sync_api import expect

from tests.support.crawls import is_alive, wait_for
from tests.support.web import Answer, article

CALM = {"Connecting", "No crawl yet", "Starting", "Crawling", "Stopping", "Not running", "Done"}
NOTE_STATES = """() => {
    window.states = new Set();
    const pill = document.getElementById("state");
    new MutationObserver(() => states.add(pill.textContent)).observe(pill, {childList: true});
}"""


class Watched:
    """A crawl of a site that has ever more pages until `end`."""

    def __init__(self, page, crawl, web):
        self.page, self.crawl = page, crawl
        self.site, self._ending = web.site("mills.test"), threading.Event()
        self.site.otherwise = self._answer
        self.seeds = [self.site.url("/1")]
        crawl.settings |= {"flush_seconds": 1, "exhaustive": "true"}
        self.dashboard, self.url = self.start_dashboard()
        page.goto(self.url)
        page.evaluate(NOTE_STATES)
        self.expect("No crawl yet")

    def _answer(self, request):
        if not request.path[1:].isdigit():
            return Answer(status=404)
        n = int(request.path[1:])
        links = [] if self._ending.wait(0.3) else [f"/{2 * n}", f"/{2 * n + 1}"]
        return article(self.site.url(request.path), links)

    def start_dashboard(self):
        dashboard = self.crawl.start("dashboard")
        dashboard.until(lambda: "\n" in dashboard.out)
        return dashboard, re.search(r"http://127\.0\.0\.1:\d+/", dashboard.out)[0]

    def expect(self, state):
        expect(self.page.get_by_role("status")).to_have_text(state)

    def resume(self):
        self.run = self.crawl.start("crawl", *self.seeds)
        self.goes_on()
        self.expect("Crawling")

    def goes_on(self):
        asked = len(self.site.asked())
        self.run.until(lambda: len(self.site.asked()) > asked)

    def stop(self):
        self.run.popen.terminate()
        self.run.finish(143)
        # The look that was under way at the exit may have begun before it.
        under_way = self._report_after(time.time())
        assert self._report_after(under_way["at"])["state"] == "not-running"
        self.expect("Not running")

    def _report_after(self, moment):
        def report():
            found = self.page.request.get(f"{self.url}state.json").json()["report"]
            return found["at"] > moment and found

        return wait_for(report)

    def end(self):
        self._ending.set()
        self.run.finish()
        self.expect("Done")

    def states(self):
        """Those that the page has shown since the last call."""
        return set(self.page.evaluate("() => { const a = [...states]; states.clear(); return a }"))


def test_stopping_and_resuming_on_the_embedded_broker(page, lone_crawl, web):
    watched = Watched(page, lone_crawl, web)
    watched.site.routes["/broken"] = Answer(status=500)
    watched.seeds.append(watched.site.url("/broken"))
    watched.resume()
    expect(page.locator(".stage.fetch")).to_contain_text("1 running")
    expect(page.locator("#chart .line").first).to_be_attached()
    broker = psutil.Process(int((lone_crawl.dir / "state/kafka/pid").read_text()))
    for _ in range(2):
        watched.stop()
        watched.resume()
    assert watched.states() <= CALM

    watched.dashboard.popen.terminate()
    watched.dashboard.finish(0)
    watched.expect("No contact")
    watched.goes_on()
    dashboard, url = watched.start_dashboard()
    assert url == watched.url
    watched.expect("Crawling")
    watched.states()
    watched.end()
    assert watched.states() <= CALM and is_alive(broker)
    assert "does not answer" not in watched.run.err and not dashboard.err
    expect(page.locator("#documents")).to_have_text(str(len(lone_crawl.rows("documents"))))
    expect(page.locator("#letters")).to_contain_text(watched.site.url("/broken"))

    broker.send_signal(signal.SIGSTOP)
    expect(page.get_by_role("alert")).to_contain_text("does not answer. These figures are from")
    broker.send_signal(signal.SIGCONT)
    watched.expect("Done")
    lone_crawl.run("dlq", "replay")
    expect(page.locator("#letter_count")).to_have_text("0")

    dashboard.popen.terminate()
    dashboard.finish(0)
    wait_for(lambda: not is_alive(broker))


def test_stopping_resuming_and_being_held_up_on_other_brokers(page, crawl, web):
    watched = Watched(page, crawl, web)
    closed, expired = web.site("closed.test"), web.site("expired.test")
    closed.otherwise = Answer(status=403)
    closed.robots("")
    closed.page("/", [f"/{n}" for n in range(20)], '<meta name="robots" content="noai">')
    closed.page("/open", [f"/{n}" for n in range(20)])
    expired.secure(trustme.CA())
    watched.seeds += [closed.url(), closed.url("/open"), expired.url()]
    watched.resume()
    for _ in range(2):
        watched.stop()
        watched.resume()
    assert watched.states() <= CALM
    expect(page.locator("#texts")).to_contain_text("The parish register lists this mill")
    expect(page.locator("#skipped")).to_contain_text("opted-out1the page opts out")

    crawl.run("pause", "mills.test")
    watched.expect("Paused")
    expect(page.locator(".stage.frontier .mark")).to_have_text("every domain is paused")
    wait_for(lambda: len(crawl.rows("documents")) == int(page.inner_text("#documents")))
    (crawl.dir / "documents").rename(crawl.dir / "aside")
    (crawl.dir / "documents").touch()
    crawl.run("resume", "mills.test")
    watched.expect("Held up")
    expect(page.locator(".stage.store .mark")).to_have_text("cannot write")
    (crawl.dir / "documents").unlink()
    (crawl.dir / "aside").rename(crawl.dir / "documents")
    watched.end()

    expect(page.locator("#documents")).to_have_text(str(len(crawl.rows("documents"))))
    cells = page.locator('#domains [data-key="closed.test"] td')
    expect(cells.nth(4)).to_have_text("20")
    expect(cells.last).to_have_text("HTTP 403")
    expect(page.locator('#domains [data-key="expired.test"]')).to_contain_text("certificate")
    failing = crawl.run("status").out.partition("Failing domains")[2]
    assert re.search(r"closed\.test +20 errors; the last: HTTP 403", failing)
    assert re.search(r"expired\.test +1 error; the last: .*certificate", failing)
    assert "Trying again" not in watched.dashboard.err
