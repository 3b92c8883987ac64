from collections import Counter
from itertools import pairwise

import pytest

from spotcrawl.services.frontier.policy.scheduling import MAX_LEASES_PER_DOMAIN
from spotcrawl.streams.dead_letters import Malformed
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Command, LeaseEnded, Priority, Seed
from tests.services.frontier.driver import A, B, Driver, failure, urls

WEB = Seed(f"{A}/", "web")


def test_leases_grow_to_a_hundred_urls_and_to_seconds_of_work():
    for delay, largest in [(0, 100), (1, 5), (60, 1)]:
        driver, sizes = Driver(delay=delay, exhaustive=True, no_sitemaps=True), []
        driver.find(urls(400))
        while len(sizes) < 10:
            driver.now += delay
            driver.step()
            [lease] = driver.leases
            sizes.append(len(lease.tasks))
            driver.serve(lease)
        assert max(sizes) == largest


def test_a_partition_and_a_domain_have_few_leases_out_and_all_hosts_get_theirs():
    driver = Driver(concurrency=20)
    hosts = [f"http://h{n}.a.test/" for n in range(90)] + [f"http://d{n}.test/" for n in range(50)]
    driver.seed(*hosts)
    while not driver.frontier.idle_seconds(driver.now, 1):
        driver.step()
    domains = Counter(domain_of(lease.origin) for lease in driver.leases)
    assert (domains.total(), domains["a.test"]) == (40, MAX_LEASES_PER_DOMAIN)
    driver.run()
    assert sorted(driver.pages()) == sorted(hosts)


def test_a_failure_is_retried_after_each_delay_and_then_goes_to_the_dlq():
    driver = Driver(retry_delays=(10, 40))
    driver.otherwise = failure(500)
    driver.seed(f"{A}/")
    driver.run()
    assert [round(b - a) for a, b in pairwise(driver.times[1:])] == [10, 40]
    [settled], [letter] = driver.settled, driver.letters
    assert (settled.outcome, settled.attempts, letter.url) == ("failed", 3, f"{A}/")
    assert "attempt 3: HTTP 500" in letter.reason


def test_retry_after_quiets_the_whole_host_and_is_told():
    driver = Driver()
    driver.answers[f"{A}/0"] = lambda task: failure(429, retry_after=90.0) if first() else {}
    first = iter([True, False]).__next__
    driver.find(urls(3))
    driver.run(60)
    assert driver.pages() == [f"{A}/0"]
    assert [(wait.origin, wait.reason) for wait in driver.details[0].waits] == [(A, "retry-after")]
    driver.run()
    assert driver.totals[0].outcomes == {"fetched": 3}


def test_a_host_that_errs_is_asked_less_often():
    driver = Driver(delay=1, retry_delays=(1000,), no_sitemaps=True)
    driver.otherwise = failure(500)
    driver.find(urls(7))
    driver.run(200)
    assert [round(b - a) for a, b in pairwise(driver.times[1:])] == [2, 4, 8, 16, 16, 16]


@pytest.mark.parametrize("robots_too", [True, False])
def test_a_dead_host_does_not_cost_a_timeout_for_each_url(robots_too):
    driver = Driver()
    driver.seed(f"{A}/")
    driver.run()
    driver.otherwise = failure()
    driver.answers[f"{A}/robots.txt"] = failure() if robots_too else {}
    driver.find(urls(300))
    driver.run()
    assert len(driver.asked) <= (10 if robots_too else 30)
    assert len(driver.letters) == driver.totals[0].outcomes["failed"] == 300


def test_a_broken_corner_does_not_kill_its_host():
    driver = Driver()
    driver.answers = dict.fromkeys(urls(25), failure())
    driver.find(urls(100))
    driver.run(3000)
    assert driver.totals[0].outcomes == {"failed": 25, "fetched": 75}


def test_budgets_are_exact_and_leave_the_rest_for_a_later_run():
    driver = Driver(partitions=3, max_pages=25, no_sitemaps=True)
    driver.find(urls(40) + urls(40, B), seed=WEB)
    driver.run()
    assert (len(driver.pages()), driver.total("queued")) == (25, 55)
    assert (driver.total("hosts_scheduled"), driver.total("hosts_unfunded")) == (0, 2)
    driver.restart(max_pages_per_domain=30, no_sitemaps=True)
    driver.run()
    assert Counter(map(domain_of, set(driver.pages()))) == {"a.test": 30, "b.test": 30}
    assert len(driver.pages()) == 60


def test_urls_that_are_handed_back_are_refunded():
    driver = Driver(max_pages_per_domain=2)
    driver.find(urls(5))
    while driver.leases[0].tasks[0].waiting:
        driver.serve(driver.leases[0])
    driver.send(Command("pause"), LeaseEnded(A, driver.leases.pop().id))
    assert driver.total("charged") == 0


def test_frontiers_share_what_is_left_of_the_budget():
    driver = Driver(partitions=2, max_pages=100)
    everywhere = [f"http://site{n}.test/{k}" for n in range(8) for k in range(40)]
    driver.send(Command("pause"))
    driver.apply(Command("pause"), 1)
    driver.find(everywhere, seed=WEB)
    driver.frontier.close(1)
    driver.send(Command("resume"))
    driver.run()
    assert driver.pages() == []
    driver.frontier.learn_charges(ours=0, everyones=60)
    driver.run()
    assert len(driver.pages()) == 20


def test_a_higher_priority_goes_first():
    driver = Driver(partitions=3)
    for number in range(3):
        driver.apply(Command("pause"), number)
    driver.seed("http://plain.test/", "http://farm.test/")
    driver.seed("http://wanted.test/", priority=10)
    driver.send(Priority("farm.test", -20))
    for number in range(3):
        driver.apply(Command("resume"), number)
    driver.step()
    order = [domain_of(lease.origin) for lease in driver.leases]
    assert order == ["wanted.test", "plain.test", "farm.test"]


def test_a_pause_recalls_leases_survives_a_restart_and_keeps_the_crawl_open():
    driver = Driver()
    driver.find(urls(3) + urls(3, B), seed=WEB)
    driver.send(Command("pause", "a.test"))
    assert driver.recalls[-1].domain == "a.test"
    driver.restart()
    driver.run()
    assert (driver.pages(), driver.total("hosts_paused")) == (urls(3, B), 1)
    driver.send(Command("resume", "a.test"))
    driver.run()
    assert (len(driver.pages()), driver.total("hosts_paused")) == (6, 0)


def test_a_block_settles_a_domain_and_resume_brings_it_back():
    driver = Driver()
    driver.find(urls(3))
    driver.send(Command("block", "a.test"), LeaseEnded(A, driver.leases.pop().id))
    driver.find([f"{A}/later"])
    driver.run()
    assert (driver.asked, driver.totals[0].outcomes) == ([], {"blocked": 4})
    driver.send(Command("resume", "a.test"))
    driver.run()
    assert driver.totals[0].outcomes == {"fetched": 4}


def test_a_throttle_spaces_out_all_hosts_of_a_domain():
    driver = Driver(delay=1)
    driver.send(Command("throttle", "a.test", 30))
    driver.seed(f"{A}/", f"{B}/")
    paces = {lease.origin: (lease.delay, lease.rate) for lease in driver.leases}
    assert paces == {A: (30, (1, 30)), B: (1, (10, 1))}


def test_lifting_a_throttle_ends_the_wait_after_a_hand_over():
    driver = Driver()
    driver.send(Command("throttle", "a.test", 3600))
    driver.seed(f"{A}/")
    driver.restart()
    driver.seed("http://m.a.test/")
    driver.run(10)
    driver.send(Command("throttle", "a.test", 0))
    driver.run(10)
    assert len(driver.pages()) == 2


def test_only_a_domain_can_be_blocked():
    with pytest.raises(Malformed, match="block needs a domain"):
        Driver().send(Command("block"))


def test_a_flood_of_new_hosts_leaves_half_of_the_leases_to_those_that_answer():
    driver = Driver(concurrency=4)
    driver.seed(f"{A}/")
    driver.run()
    driver.seed(*(f"http://new{n}.test/" for n in range(100)))
    assert len(driver.leases) == 8
    driver.find([f"{A}/next"])
    assert driver.leases[-1].origin == A
