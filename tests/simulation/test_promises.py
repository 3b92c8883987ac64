"""Seeded crashes, take-overs, and late and repeated records, against the promises."""

import asyncio
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from spotcrawl.services.fetch import network, ownership, politeness, requests
from spotcrawl.services.frontier.policy import leasing, scheduling
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, origin_of
from tests.simulation import faults
from tests.simulation.clock import now, run_virtually
from tests.simulation.fleet import PARTITIONS, Fleet
from tests.simulation.sites import CRAWL_DELAY, RETRY_AFTER, Sites
from tests.support.web import ABOUT_A_SITE

pytestmark = pytest.mark.slow

SETTINGS = Settings(
    scope="web", delay=0.5, domain_rate="4/3", concurrency=3, retry_delays=(1, 2, 4)
)
SLACK = 0.001


def simulate(seed, folder, kinds=faults.FAULTS, count=5, prepare=None, **options):
    async def crawl():
        random = Random(seed)
        sites = Sites(random)
        if prepare:
            prepare(sites)
        fleet = Fleet(random, replace(SETTINGS, **options), sites, folder / str(seed))
        first = fleet.boot()
        for partition in range(PARTITIONS):
            fleet.assign(partition, first)
        await faults.befall(fleet, kinds, count)
        deadline = now() + 600
        while not fleet.is_done():
            assert now() < deadline, "the crawl never ends"
            await asyncio.sleep(1)
        return fleet

    return run_virtually(crawl())


def check_nothing_is_lost(fleet):
    settled = fleet.settled()
    assert {each.url: each.outcome for each in settled} == fleet.sites.expected
    assert len(settled) == len(fleet.sites.expected)
    assert {each.url for each in settled if each.outcome == "fetched"} <= fleet.pages
    assert not any(totals.queued or totals.leased for totals in fleet.totals.values())


def check_little_is_repeated(fleet):
    assert not fleet.faults
    counts = Counter(hit.url for hit in fleet.sites.hits if hit.url[-1].isdigit())
    assert counts.total() - len(counts) <= fleet.disturbances * SETTINGS.concurrency


def check_politeness(fleet):
    hits = fleet.sites.hits
    assert not any(hit.url.endswith("/private") for hit in hits)
    for origin in fleet.sites.origins:
        own = [hit for hit in hits if origin_of(hit.url) == origin]
        for before, after in pairwise(own):
            knows_rules = not after.url.endswith("robots.txt")
            delay = CRAWL_DELAY if "slow" in origin and knows_rules else SETTINGS.delay
            if before.status == 429 and not fleet.disturbances:  # or its result may be lost
                delay = RETRY_AFTER
            assert after.began - before.ended >= delay - SLACK, (before, after)
    mall = [hit.began for hit in hits if domain_of(hit.url) == "mall.test"]
    assert all(fifth - first >= 3 - SLACK for first, fifth in zip(mall, mall[4:], strict=False))


def check_a_crawl(seed, folder, kinds=faults.FAULTS):
    fleet = simulate(seed, folder, kinds)
    check_nothing_is_lost(fleet)
    check_little_is_repeated(fleet)
    check_politeness(fleet)


def check_a_budget(seed, folder):
    fleet = simulate(seed, folder, max_pages=40, max_pages_per_domain=12)
    asked = {hit.url for hit in fleet.sites.hits if not hit.url.endswith(ABOUT_A_SITE)}
    assert len(asked) == 40
    assert max(Counter(map(domain_of, asked)).values()) <= 12


def check_an_outage(seed, folder):
    fleet = simulate(seed, folder, [faults.lose_the_network], count=1)
    check_nothing_is_lost(fleet)
    check_politeness(fleet)


@pytest.mark.parametrize("seed", range(40))
def test_the_promises_hold_through_faults(seed, tmp_path):
    check_a_crawl(seed, tmp_path)


@pytest.mark.parametrize("seed", range(5))
def test_preemptions_repeat_nothing(seed, tmp_path):
    check_a_crawl(seed, tmp_path, [faults.preempt])


@pytest.mark.parametrize("seed", range(10))
def test_budgets_are_exact_through_faults(seed, tmp_path):
    check_a_budget(seed, tmp_path)


@pytest.mark.parametrize("seed", range(5))
def test_a_lost_network_uses_up_no_retries(seed, tmp_path):
    check_an_outage(seed, tmp_path)


@pytest.mark.parametrize(("dead", "seconds"), [("/broken", 100), ("", 4000)])
def test_a_new_process_with_only_silent_urls_left_still_ends(dead, seconds, tmp_path):
    async def restart_into_silence(fleet, machine):
        for origin in fleet.sites.origins:
            fleet.sites.links[f"{origin}/9"].append(f"{origin}/broken")
        fleet.sites.silent = "/broken"
        while len(fleet.pages) < 80:
            await asyncio.sleep(0.1)
        await faults.kill_and_restart(fleet, machine)
        fleet.sites.silent = dead
        await asyncio.sleep(seconds)

    fleet = simulate(0, tmp_path, [restart_into_silence], count=1, retry_delays=(20, 20))
    failed = {each.url for each in fleet.settled() if each.outcome == "failed"}
    assert failed >= {f"{origin}/broken" for origin in fleet.sites.origins}


@pytest.mark.parametrize("seed", range(3))
def test_revisits_go_on_politely_through_faults(seed, tmp_path):
    async def crawl():
        random = Random(seed)
        fleet = Fleet(random, replace(SETTINGS, revisit="30..60"), Sites(random, 4), tmp_path)
        first = fleet.boot()
        for partition in range(PARTITIONS):
            fleet.assign(partition, first)
        await asyncio.sleep(60)
        await faults.befall(fleet, faults.FAULTS, 6)
        calm_since = now()
        await asyncio.sleep(150)
        return fleet, calm_since

    fleet, calm_since = run_virtually(crawl())
    check_politeness(fleet)
    assert {hit.url for hit in fleet.sites.hits if hit.began > calm_since} >= set(fleet.sites.links)


@pytest.mark.parametrize("seed", range(4))
def test_a_barren_form_is_sampled_and_a_late_good_one_is_not_lost_through_faults(seed, tmp_path):
    barren, late = [], []

    def prepare(sites):
        barren.extend(sites.add_views("http://a.test", 120))
        late.extend(sites.add_views("http://b.test", 70))
        sites.without_text = {*barren, *late[:50]}

    fleet = simulate(seed, tmp_path, prepare=prepare)
    outcomes = {each.url: each.outcome for each in fleet.settled()}
    assert outcomes.items() >= (fleet.sites.expected | dict.fromkeys(late, "fetched")).items()
    counts = Counter(outcomes[url] for url in barren)
    assert set(counts) == {"fetched", "low-yield"} and counts["low-yield"] > 50
    check_politeness(fleet)


def test_a_seed_gives_the_same_run_each_time(tmp_path):
    first, second = (simulate(7, tmp_path / name).sites.hits for name in "ab")
    assert first == second


def only_note_the_epoch(partition, epoch):
    partition.summary.epoch = epoch


def end_whichever_lease_is_out(partition, ended):
    if (host := partition.hosts.get(ended.origin)) and host.lease:
        leasing._take_back(partition, host, ended.unsure)


def never_announce_again(self, began):
    self.confirmed_at = began


async def send_the_result_first(self, partition, attempt):
    await self._producer.send(self._names.frontier, None, codec.encode(attempt.result), partition)
    if attempt.page:
        headers = [("page", codec.encode(attempt.page))]
        await self._producer.send(self._names.pages, None, b"", partition, headers)
    self.give_back_slot()


async def free_the_slot_first(self, partition, attempt, deliver=requests.Requests.deliver):
    self.give_back_slot()
    await deliver(self, partition, attempt)


async def blame_the_host(self):
    return False


BREAKS = {
    "leases are not taken back": (leasing, "on_take_over", only_note_the_epoch),
    "a late end counts": (leasing, "on_lease_ended", end_whichever_lease_is_out),
    "no wait for the old window": (scheduling, "after_hand_over", lambda *_: 0.0),
    "no wait for the old delay": (politeness.Politeness, "expect", lambda *_: None),
    "no confirmation by commits": (ownership.Ownership, "may_request", lambda *_: True),
    "any epoch is run": (ownership.Ownership, "accepts", lambda *_: True),
    "no second announcement": (ownership.Ownership, "confirm", never_announce_again),
    "result before page": (requests.Requests, "deliver", send_the_result_first),
    "slot before result": (requests.Requests, "deliver", free_the_slot_first),
}


@pytest.mark.parametrize("name", BREAKS)
def test_the_simulation_catches_a_broken_mechanism(name, monkeypatch, tmp_path):
    monkeypatch.setattr(*BREAKS[name])
    with pytest.raises(AssertionError):
        for seed in range(40):
            check_a_crawl(seed, tmp_path)


def test_it_catches_a_refund_of_what_may_have_been_requested(monkeypatch, tmp_path):
    take_back = leasing._take_back
    monkeypatch.setattr(leasing, "_take_back", lambda s, host, unsure: take_back(s, host, False))
    with pytest.raises(AssertionError):
        for seed in range(40):
            check_a_budget(seed, tmp_path)


def test_it_catches_retries_spent_on_a_lost_network(monkeypatch, tmp_path):
    monkeypatch.setattr(network.Network, "is_lost", blame_the_host)
    with pytest.raises(AssertionError):
        check_an_outage(0, tmp_path)
