"""pause, resume, block, throttle, seed, recrawl and status, on real Kafka."""

import json
from itertools import pairwise

from spotcrawl.streams.retrying import patiently
from tests.support.crawls import SERVICES
from tests.support.supervised import Supervised, begin


def test_commands_reach_leases_that_are_out_and_survive_a_restart(crawl, web):
    paused, blocked, throttled, free = sites = [web.site(f"www.site{n}.test") for n in range(4)]
    pages = {site: site.tree(5000, fanout=50) for site in sites}
    crawl.settings["delay"] = 0.1
    begin(crawl)
    crawl.run("seed", *(site.url() for site in sites))
    fleet = Supervised(crawl)
    fleet.boot("machine")

    def until_asked(site, more):
        goal = len(site.asked()) + more
        fleet.until(lambda: len(site.asked()) >= goal)

    def leases_out():
        return patiently(fleet.watcher.look).sum("hosts_leased")

    fleet.until(lambda: all(len(site.asked()) > 10 for site in sites))
    crawl.run("pause", "site0.test")
    crawl.run("block", blocked.url("/any/page"))
    crawl.run("throttle", "site2.test", 1)
    fleet.until(lambda: patiently(fleet.watcher.look).sum("hosts_paused") == 1)
    fleet.until(lambda: patiently(fleet.watcher.look).outcomes()["blocked"])
    until_asked(throttled, 1)
    counts = [len(site.requests) for site in sites]

    for process in fleet.processes.values():
        process.popen.terminate()
    for process in fleet.processes.values():
        process.finish()
    until_asked(throttled, 3)
    until_asked(free, 3)
    assert [len(paused.requests), len(blocked.requests)] == counts[:2]
    assert all(b.at - a.at >= 1 for a, b in pairwise(throttled.requests[counts[2] :]))

    status = crawl.status()
    assert all(status["stages"][name]["running"] == 1 for name in SERVICES)
    waiting = " ".join(status["waiting_for"])
    assert "paused are site0.test" in waiting and f"throttle on {throttled.origin}" in waiting
    assert "site1.test                     blocked" in crawl.run("status").out

    crawl.run("resume", "site0.test")
    until_asked(paused, 3)
    crawl.run("pause")
    fleet.until(lambda: not leases_out())
    before = len(web.asked())
    assert "the crawl is paused" in crawl.status()["waiting_for"][0]
    assert len(web.asked()) == before
    crawl.run("resume")
    until_asked(free, 3)

    exported = {json.loads(line)["url"] for line in crawl.run("export", "-").out.splitlines()}
    assert pages[blocked][0] in {row["url"] for row in crawl.rows("documents")}
    assert pages[free][0] in exported and exported.isdisjoint(pages[blocked])


def test_recrawl_starts_a_round_and_status_waits_for_its_end(crawl, web):
    site = web.site("mills.test")
    site.robots("User-agent: *\nCrawl-delay: 0.2\n")
    pages = site.tree(4)
    begin(crawl, site.url())
    assert "frontier, which is not running" in crawl.status()["waiting_for"]
    crawl.start_services()
    assert crawl.run("status", "--wait").out.startswith("Done: 4 pages")
    assert crawl.times_stored(pages) == [1] * 4
    crawl.run("recrawl")
    crawl.run("status", "--wait")
    assert sorted(web.asked()) == sorted(pages * 2)
    assert crawl.times_stored(pages) == [1] * 4
