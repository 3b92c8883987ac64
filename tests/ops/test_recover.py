"""Crawls whose Kafka loses its data, from outside."""

import os
import shutil
from collections import Counter

import pytest
from confluent_kafka import Consumer, TopicPartition

from spotcrawl.ops.broker import alarm, clearing
from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.runner import signs
from spotcrawl.ops.runner.recover import recover
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.sites import Site
from spotcrawl.streams.errors import RecordsLostError, UserError
from spotcrawl.streams.retrying import patiently
from tests.support.web import Answer

ADVICE = "Run `spotcrawl recover`"


def lose_topics(crawl):
    clearing.delete_crawl(Connection(crawl.cluster, crawl.names, None))


def test_only_what_has_no_whole_record_is_fetched_again(crawl, web):
    site, damaged, outside = web.site("mills.test"), web.site("weirs.test"), web.site("other.test")
    blocked = web.site("blocked.test")
    pages = site.tree(13, also=["/gone", "/old", "/broken", outside.url()])
    site.routes["/old"] = Answer(status=301, headers={"Location": "/moved"})
    site.routes["/broken"] = Answer(status=500)
    site.page("/moved")
    site.page("/listed")
    site.robots(f"Sitemap: {site.url('/map.xml')}\n")
    entries = f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>"
    site.routes["/map.xml"] = Answer(entries.encode(), headers={"Content-Type": "text/xml"})
    pages += [site.url("/moved"), site.url("/listed"), *damaged.tree(2)]
    blocked.page("/")
    crawl.run("crawl", site.url(), "--max-depth", 1)
    kept = set(crawl.dir.glob("warc/*/*"))
    crawl.run("crawl", damaged.url(), "--max-depth", 1)
    crawl.run("block", "blocked.test")
    for file in set(crawl.dir.glob("warc/*/*")) - kept:
        file.unlink()
    for folder in [crawl.dir / "documents", *crawl.dir.glob("ledger/0*")]:  # extract was behind
        shutil.rmtree(folder)
    asked = Counter(web.asked())
    lose_topics(crawl)
    shutil.rmtree(crawl.dir / "state")

    told = crawl.run("recover", "--partitions", 5).out
    assert "Recovered 8 URLs" in told
    assert "To fetch again: 2. To extract from WARC files: 5." in told
    assert Counter(web.asked()) == asked
    crawl.run("crawl", blocked.url())

    repeated = {url for url, times in Counter(web.asked()).items() if 0 < asked[url] < times}
    assert repeated == {damaged.url(), damaged.url("/p1")}
    assert crawl.times_stored(pages) == [1] * len(pages)
    assert not outside.requests and not blocked.requests
    assert [letter["url"] for letter in crawl.letters()] == [site.url("/broken")]
    assert Counter(crawl.outcomes().values()) == crawl.status()["outcomes"]


def test_a_recovery_without_the_last_runs_site_rules_is_refused(tmp_path):
    (tmp_path / "urls").mkdir()
    (tmp_path / "urls" / "a.parquet").touch()
    rules = (Site("http://a.test/", ignore=("nofollow",)),)
    (tmp_path / "state").mkdir()
    last_run.record(Settings(dir=tmp_path, site_rules=rules, site_file="sites.toml"))
    with pytest.raises(UserError, match=r"the last run's --config\. Give the command with --same"):
        recover(Settings(dir=tmp_path))


def test_a_fleet_stops_and_says_what_to_run_and_the_page_limit_outlasts_it(crawl, web):
    site = web.site("mills.test")
    site.tree(13)
    crawl.settings["max_pages"] = 5
    crawl.run("crawl", site.url())
    connection = Connection(crawl.cluster, crawl.names, None)
    signs.check_before_run(connection, Settings(dir=crawl.dir))

    # The group has read further than the log now reaches, as when its tail is lost.
    group = {"group.id": crawl.names.group("store")}
    fetcher = crawl.start_services("fetch")["fetch"]
    fetcher.until(lambda: "gains" in fetcher.err)
    commit_beyond_the_end(crawl, group)
    with pytest.raises(RecordsLostError, match="had reached 1000"):
        signs.check_before_run(connection, Settings(dir=crawl.dir))
    assert ADVICE in crawl.start_services("store")["store"].finish(1).err
    assert ADVICE in fetcher.finish(1).err
    assert ADVICE in crawl.run("seed", site.url(), status=1).err
    assert ADVICE in crawl.run("crawl", status=1).err

    crawl.run("recover")
    alarm.check(connection)
    crawl.run("crawl", "--max-pages", 7)
    assert len(site.asked()) == len(set(site.asked())) == 7


def commit_beyond_the_end(crawl, group):
    consumer = crawl.cluster.client(Consumer, {}, group)
    offsets = [TopicPartition(crawl.names.urls, 0, 1000)]
    patiently(lambda: consumer.commit(offsets=offsets, asynchronous=False))
    consumer.close()


def test_crawl_recovers_by_itself_after_a_power_loss(lone_crawl, web):
    crawl, site = lone_crawl, web.site("mills.test")
    pages = site.tree(13)
    crawl.run("crawl", site.url(), "--max-pages", 4)
    for log in crawl.dir.glob("state/kafka/data/crawl.frontier*/*.log"):
        os.truncate(log, log.stat().st_size // 2)

    told = crawl.run("crawl").err
    assert "Kafka has lost records: its log of crawl.frontier" in told
    assert crawl.times_stored(pages) == [1] * 13
    assert len(site.asked()) == 13


def test_a_folder_without_output_is_refused_before_anything_is_deleted(lone_crawl):
    assert "There is no crawl's output" in lone_crawl.run("recover", status=1).err
    assert not lone_crawl.dir.exists()
