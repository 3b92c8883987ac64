"""Separate services on real Kafka, through the faults of a fleet."""

import math
import shutil
import signal
import sys
from itertools import pairwise
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import NewPartitions

from spotcrawl.services.frontier.seed_window import MAX_CHUNK, MIN_CHUNK, SeedWindow, next_chunk
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition, partitions_of
from tests.support.crawls import SERVICES, Process, wait_for
from tests.support.supervised import Supervised, begin

# Starts a service whose named function ends the process when it meets a certain URL.
POISONED = """
import os, pkgutil, sys
from spotcrawl.ops.cli import main

owner, name = sys.argv.pop(1).split(":")
owner = pkgutil.resolve_name(owner)
real = getattr(owner, name)

def deadly(*given):
    tasks = (getattr(each, "task", each) for each in given)
    if any(getattr(task, "url", "").endswith(os.environ["POISON"]) for task in tasks):
        os._exit(70)
    return real(*given)

setattr(owner, name, deadly)
main()
"""


def test_lost_frozen_and_preempted_machines_lose_nothing_and_keep_the_delay(crawl, web):
    sites = [web.site(f"site{n}.test") for n in range(6)]
    pages = [url for site in sites for url in site.tree(40)]
    crawl.settings |= {"delay": 0.5, "concurrency": 4}
    begin(crawl, *(site.url() for site in sites))
    fleet, stateful = Supervised(crawl), ["frontier", "fetch", "store"]

    def until_every_site_moves():
        goals = [min(len(site.asked()) + 2, 40) for site in sites]
        fleet.until(lambda: all(len(s.asked()) >= n for s, n in zip(sites, goals, strict=True)))

    fleet.boot("steady", ["extract", "links", "retry"])
    fleet.boot("lost", stateful)
    fleet.until(lambda: crawl.rows("documents"))
    for process in fleet.take("lost"):
        process.kill()
    shutil.rmtree(crawl.folder / "lost")
    fleet.boot("frozen", stateful)
    until_every_site_moves()

    frozen = [fleet.processes["frozen", name] for name in stateful]
    for process in frozen:
        process.signal_all(signal.SIGSTOP)
    fleet.boot("last", stateful)
    until_every_site_moves()
    for process in frozen:
        process.signal_all(signal.SIGCONT)
    until_every_site_moves()

    for process in (preempted := fleet.take("frozen")):
        process.popen.terminate()
    for process in preempted:
        process.popen.wait(60)
    fleet.until_done()
    assert crawl.times_stored(pages) == [1] * len(pages)
    assert sorted(row["url"] for row in crawl.rows("urls")) == sorted(pages)
    assert len(web.asked()) <= len(pages) + 4 * 4
    early = [b for site in sites for a, b in pairwise(site.requests) if b.at - a.at < 0.5]
    assert len(early) <= 4  # one that is frozen as it sends a request finishes it when it wakes


def test_malformed_and_deadly_records_reach_the_dlq_and_the_services_go_on(crawl, web):
    site, names = web.site("mills.test"), crawl.names
    pages = site.tree(6, also=["/kills-links"])
    site.page("/kills-links")
    begin(crawl, "this is not a URL")
    inputs = [names.frontier, names.fetch, names.pages, names.documents, names.urls, names.retry(1)]
    for topic in inputs:
        crawl.produce(topic, b'{"kind": "nonsense"}', key="mills.test")
    crawl.produce(names.seeds, b'{"url": "%s", "max_depth": 5}' % site.url().encode())
    fleet = Supervised(crawl)

    def poisoned(service, function):
        command = [sys.executable, "-c", POISONED, function, "run", service]
        environment = crawl.environment() | {"POISON": f"/kills-{service}"}
        log = crawl.folder / f"{len(crawl.processes)}-{service}"
        crawl.processes.append(Process(command, log, environment))
        return crawl.processes[-1]

    fleet.boot("machine", ["frontier", "extract", "retry", "store"])
    fleet.add("links", lambda: poisoned("links", "spotcrawl.services.links.service:links_of"))
    fleet.add("fetch", lambda: poisoned("fetch", "spotcrawl.services.fetch.http.client.Client:get"))
    fleet.until_done()
    crawl.produce(names.seeds, site.url("/kills-fetch").encode())
    fleet.until_done()

    assert crawl.times_stored(pages) == [1] * 6
    letters = crawl.letters()
    malformed = {(x["stage"], x["topic"]) for x in letters if "malformed" in x["reason"]}
    assert malformed == {
        *(("seeds", names.seeds), ("frontier", names.frontier), ("fetch", names.fetch)),
        *((stage, names.pages) for stage in ("extract", "links", "store")),
        *(("store", names.documents), ("store", names.urls), ("retry", names.retry(1))),
    }
    deadly = {(x["stage"], x["url"]) for x in letters if "it killed" in x["reason"]}
    assert deadly == {(stage, site.url(f"/kills-{stage}")) for stage in ("links", "fetch")}


def test_fetch_waits_for_a_stopped_stage_and_topics_are_trimmed_behind_the_slowest(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(300)
    crawl.settings |= {"backlog": 10, "delay": 0.02}
    begin(crawl, site.url())
    fleet, places = Supervised(crawl), crawl.places(crawl.names.pages)
    fleet.boot("machine", [name for name in SERVICES if name != "extract"])

    def is_held_up():
        before = len(site.asked())
        reasons = crawl.status()["waiting_for"]
        return 10 <= before == len(site.asked()) and reasons[0] == "extract, which is not running"

    fleet.until(is_held_up)
    assert len(site.asked()) < 200 and not any(crawl.cluster.starts(places).values())
    fleet.boot("machine", ["extract"])
    fleet.until_done()
    assert crawl.times_stored(pages) == [1] * 300
    fleet.until(lambda: sum(crawl.cluster.starts(places).values()) == 290)


def test_a_service_refuses_missing_topics_and_changed_partition_counts(crawl):
    said = crawl.run("run", "fetch", status=1).err
    assert f"Run `spotcrawl topics create --dir {crawl.dir} --brokers" in said
    crawl.run("topics", "create")
    crawl.cluster.admin.create_partitions([NewPartitions(crawl.names.pages, 3)])
    wait_for(lambda: len(crawl.places(crawl.names.pages)) == 3)
    assert "a domain would have two owners" in crawl.run("run", "fetch", status=1).err


def test_seeds_wait_in_their_own_topic_while_the_frontier_is_behind(crawl):
    crawl.run("topics", "create")
    names = crawl.names
    outbox = Outbox(crawl.cluster)
    context = SimpleNamespace(cluster=crawl.cluster, names=names, partitions=2)
    window = SeedWindow(context, outbox, stall_seconds=math.inf)
    for _ in range(2 * MIN_CHUNK):
        assert window.is_open()
        outbox.send(names.frontier, None, b"seed", 0)
        window.note_seed()
    assert not window.is_open()
    tp = TopicPartition(names.frontier, 0)
    crawl.cluster.commit_for(names.group("frontier"), {tp: (MIN_CHUNK - 1, "")})
    assert not window.is_open()
    crawl.cluster.commit_for(names.group("frontier"), {tp: (MIN_CHUNK, "")})
    wait_for(window.is_open)


@pytest.mark.parametrize(
    ("chunk", "seconds", "following"),
    [(4000, 1, 4000), (4000, 8, 500), (1000, 0, 2000), (300, 60, MIN_CHUNK), (8000, 0, MAX_CHUNK)],
)
def test_a_chunk_of_seeds_is_a_second_of_the_frontiers_work(chunk, seconds, following):
    assert next_chunk(chunk, seconds) == following


def test_two_frontiers_share_the_page_limit_through_one_sum(crawl, web):
    sites = [web.site(f"site{n}.test") for n in range(6)]
    for site in sites:
        site.tree(60)
    crawl.settings |= {"max_pages": 60, "delay": 0.3}
    begin(crawl)
    fleet = Supervised(crawl)
    fleet.boot("one")
    fleet.boot("two", ["frontier"])
    fleet.until(lambda: f"gains {crawl.names.frontier}" in fleet.processes["two", "frontier"].err)
    for site in sites:
        crawl.produce(crawl.names.seeds, site.url().encode())
    fleet.until(web.asked)
    fleet.until_done()
    assert 60 <= len(web.asked()) <= 60 + len(sites) * 4
    tps = partitions_of(crawl.names.frontier, 2)

    def published():
        found = crawl.cluster.committed(crawl.names.group("budget"), tps)
        return sum(pages for pages, _ in found.values())

    fleet.until(lambda: published() == len(web.asked()))
