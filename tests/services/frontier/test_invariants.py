"""After every step, the schedule and each count agree with the rows that they stand for."""

from collections import Counter
from random import Random

import msgspec
import pytest

from spotcrawl.services.frontier.policy import scheduling
from spotcrawl.services.frontier.tables.rows import Domain, Entry, Host, OpenLease
from spotcrawl.services.frontier.tables.schedule import Band
from spotcrawl.topics.keys import domain_of, origin_of
from tests.services.frontier.driver import A, Driver
from tests.services.frontier.random_crawls import random_steps

pytestmark = pytest.mark.slow


def rows_of(driver, prefix, kind=None):
    rows = {key: value for key, value in driver.tables[0].rows.items() if key.startswith(prefix)}
    if kind is None:
        return rows
    return [msgspec.msgpack.decode(value, type=kind) for value in rows.values()]


def check_counts(driver, entries, hosts, domains):
    summary = driver.frontier.partitions[0].summary
    queued = [entry for entry in entries if entry.slot]
    assert {entry.slot for entry in queued} == set(rows_of(driver, b"q"))
    assert summary.queued == len(queued)
    assert summary.retrying == sum(not entry.slot and not entry.outcome for entry in entries)
    latest = {
        entry.url: outcome for entry in entries if (outcome := entry.outcome or entry.counted_as)
    }
    assert summary.outcomes == Counter(latest.values())
    assert summary.charged == sum(entry.charged for entry in entries)
    planned = [entry for entry in entries if entry.revisit_ms]
    assert summary.revisits == len(planned) == len(rows_of(driver, b"v"))
    assert all(entry.outcome for entry in planned)
    assert len(rows_of(driver, b"a")) == summary.outcomes.get("low-yield", 0)
    leases = rows_of(driver, b"l", OpenLease)
    assert summary.leases == len(leases) == sum(host.lease > 0 for host in hosts)
    assert summary.low_leases == sum(lease.low for lease in leases)
    assert summary.leased == sum(host.unanswered for host in hosts)
    keys = [host.schedule_key for host in hosts if host.schedule_key]
    assert set(keys) - {b"p"} == {*rows_of(driver, b"t"), *rows_of(driver, b"w")}
    assert summary.hosts_paused == keys.count(b"p")
    assert summary.bands == Counter(int.from_bytes(key[1:3]) for key in rows_of(driver, b"t"))
    by_origin = Counter(origin_of(entry.url) for entry in queued)
    assert by_origin == Counter({host.origin: sum(host.queued) for host in hosts})
    for name, domain in domains.items():
        own = [host for host in hosts if host.domain == name]
        assert domain.hosts == len(own)
        ended = [outcome for url, outcome in latest.items() if domain_of(url) == name]
        assert domain.fetched == sum(outcome.is_page for outcome in ended)
        assert domain.errors == sum(outcome.is_error for outcome in ended)
        assert domain.queued == sum(sum(host.queued) for host in own)
        assert domain.leases == sum(host.lease > 0 for host in own)
        assert domain.held == sum(host.schedule_key.startswith(b"w") for host in own)


def check_schedule(driver, entries, hosts, domains):
    partition = driver.frontier.partitions[0]
    by_origin = {host.origin: host for host in hosts}
    for entry in entries:
        if not entry.slot or entry.depth > partition.settings.max_depth:
            continue
        host, domain = by_origin[origin_of(entry.url)], domains[domain_of(entry.url)]
        has_budget = entry.charged or partition.budget.left_for(domain) > 0
        if entry.waiting or (has_budget and not host.robots_asked):
            assert bool(host.lease) != bool(host.schedule_key), host
    for host in hosts:
        domain = domains[host.domain]
        if host.schedule_key == b"p":
            assert domain.paused
        elif host.schedule_key.startswith(b"t"):
            assert Band.from_bytes(host.schedule_key[1:3]).priority == domain.priority
        elif host.schedule_key:
            others = [other for other in hosts if other.domain == host.domain]
            assert any(other.lease or other.schedule_key.startswith(b"t") for other in others)


def check_a_run(seed, hosts, steps):
    for driver in random_steps(Random(seed), hosts, steps):
        domains = {domain.name: domain for domain in rows_of(driver, b"d", Domain)}
        rows = (rows_of(driver, b"u", Entry), rows_of(driver, b"h", Host), domains)
        check_counts(driver, *rows)
        check_schedule(driver, *rows)


@pytest.mark.parametrize("seed", range(20))
def test_they_hold_through_any_input(seed):
    check_a_run(seed, hosts=3, steps=80)


@pytest.mark.parametrize("seed", range(10))
def test_they_hold_when_domains_have_more_hosts_than_leases(seed, monkeypatch):
    monkeypatch.setattr(scheduling, "MAX_LEASES_PER_DOMAIN", 2)
    check_a_run(seed, hosts=6, steps=80)


def test_the_check_notices_hosts_that_miss_a_change_of_their_domain(monkeypatch):
    monkeypatch.setattr(
        "spotcrawl.services.frontier.tables.hosts.HostTable.touch_domain", lambda *_: None
    )
    with pytest.raises(AssertionError):
        for seed in range(20):
            check_a_run(seed, hosts=3, steps=80)


def test_a_host_cannot_be_stored_without_being_rescheduled():
    driver = Driver()
    driver.seed(f"{A}/")
    partition = driver.frontier.partitions[0]
    partition.hosts.get(A).quiet_until += 60
    with pytest.raises(AssertionError, match="must be rescheduled"):
        partition.flush()
