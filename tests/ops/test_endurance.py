"""A crawl goes on, or ends with the cause, whatever stands still or dies."""

import contextlib
import re
import signal
import sys
import time
import urllib.error
import urllib.request

import psutil
import pytest

from spotcrawl.ops.bench import soak
from spotcrawl.ops.bench.pipeline import stage_of
from spotcrawl.services.settings.options import Settings
from tests.ops.test_crawl import hold_at
from tests.support.crawls import Process, wait_for

# Store dies as it writes a file, for as long as the file `deaths` has a letter to take away.
DYING = """
import os, pathlib, sys

if sys.orig_argv[-2:] == ["run", "store"]:
    from spotcrawl.services.store.ledger import Ledger

    deaths, flush = pathlib.Path(__file__).with_name("deaths"), Ledger.flush

    def deadly(ledger):
        if left := deaths.read_text():
            deaths.write_text(left[1:])
            raise RuntimeError("a fault of the writer")
        flush(ledger)

    Ledger.flush = deadly
"""
QUICK_WATCHDOG = """
from spotcrawl.ops.cli import main
from spotcrawl.streams.kafka import watchdog

watchdog.LOOK_SECONDS, watchdog._MAX_CURES = 0.5, 1000
main()
"""


def process_of(run, stage):
    for process in run.family():
        with contextlib.suppress(psutil.Error):
            if stage_of(process.cmdline()) == stage:
                return process
    return None


def test_clients_find_a_broker_again_that_has_fenced_itself(lone_crawl, web):
    site = web.site("mills.test")
    pages = site.tree(30)
    holds = {path: hold_at(site, path) for path in ("/p3", "/p12", "/p25")}
    run = lone_crawl.start("crawl", site.url(), "--timeout", 300)
    run.until(lambda: "/p3" in site.asked())
    process_of(run, "broker").kill()  # only after a crash does it fence itself
    holds["/p3"].set()
    run.until(lambda: "/p12" in site.asked())
    broker = process_of(run, "broker")
    broker.send_signal(signal.SIGSTOP)
    time.sleep(7)  # the fault itself
    broker.send_signal(signal.SIGCONT)
    for hold in holds.values():
        hold.set()
    run.finish()
    assert lone_crawl.times_stored(pages) == [1] * 30


def test_a_service_that_is_out_of_its_group_is_named(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(6)
    go_on = hold_at(site, "/p1")
    run = crawl.start("crawl", site.url(), "--timeout", 300)
    run.until(lambda: "/p1" in site.asked())
    links = process_of(run, "links")
    links.send_signal(signal.SIGSTOP)
    run.until(lambda: re.search("Held up: .*links, which is out of its group", run.err))
    report = crawl.status()
    assert (report["state"], report["stages"]["links"]["mark"]) == ("held-up", "out of its group")
    links.send_signal(signal.SIGCONT)
    go_on.set()
    run.finish()
    assert crawl.times_stored(pages) == [1] * 6


def test_the_health_check_fails_while_a_service_cannot_join(crawl):
    crawl.run("topics", "create")
    refused = ["--kafka", "session.timeout.ms=2000"]  # less than the broker allows
    command = [sys.executable, "-c", QUICK_WATCHDOG, "run", "links", *refused]
    service = Process(command, crawl.folder / "links", crawl.environment())
    crawl.processes.append(service)
    address = wait_for(lambda: re.search(r"http://[\d.:]+", service.err))[0]

    def complaint():
        try:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/healthz")
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    status, text = wait_for(complaint)
    assert status == 503 and f"is out of the group {crawl.names.group('links')}" in text


@pytest.mark.timeout(700)
def test_a_store_that_keeps_dying_at_the_end_is_named_and_the_next_run_goes_on(crawl, web):
    pages = web.site("mills.test").tree(5)
    (crawl.folder / "sitecustomize.py").write_text(DYING)
    deaths, dying = crawl.folder / "deaths", {"PYTHONPATH": str(crawl.folder)}
    deaths.write_text("x" * 1000)
    said = crawl.start("crawl", pages[0], environment=dying).finish(1, seconds=500).err
    assert "store keeps stopping (RuntimeError: a fault of the writer)" in said

    deaths.write_text("x")
    crawl.start("crawl", environment=dying).finish()
    assert crawl.times_stored(pages) == [1] * 5 and len(web.asked()) == 5


def test_a_seed_decides_the_faults():
    faults = soak.faults_of(1, 200)
    assert faults == soak.faults_of(1, 200) != soak.faults_of(2, 200)
    assert {fault.victim for fault in faults} >= {"all", "broker", "store", "worker"}
    assert all(1 <= fault.seconds <= 30 for fault in faults)


@pytest.mark.slow
def test_the_soak_inflicts_its_faults_and_checks_the_output(capsys):
    faults = [soak.Fault("fetch", True, 1, 0, False), soak.Fault("all", False, 1, 0, False)]
    soak.soak(Settings(workers=1, no_rank=True), faults)
    out = capsys.readouterr().out
    assert "kill fetch\n" in out and "freeze all for 1 s\n" in out
    assert "2 faults: 1 kills and 1 freezes" in out and "each stored once" in out
