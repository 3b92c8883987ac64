"""The cap on an IP address, with real fetch-side rules and a real frontier in virtual time."""

import asyncio
import random

import pytest

from spotcrawl.services.fetch.addresses import MAX_REQUESTS, Addresses, TooLong, allowance
from spotcrawl.topics.records import AddressUse
from tests.services.frontier.driver import Driver
from tests.simulation.clock import now, run_virtually

ADDRESS = "127.0.0.9"
SECONDS = 120


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr("spotcrawl.services.fetch.addresses.random", random.Random(1))


def load_on_the_address(processes, domains_each, frontier_answers=True):
    """The mean and the greatest number of requests at once, and how many domains were served."""
    frontier = Driver(partitions=processes)
    busy, served = [0], set()
    samples = []

    def deliver(fleet, number, domains):
        frontier.now = now()
        frontier.apply(AddressUse(ADDRESS, domains, f"process{number}", number))
        partition = frontier.frontier.partitions[0]
        for topic, _, total, to in partition.sent:
            assert topic == "crawl.fetch"
            fleet[to].learn(total)
        partition.sent.clear()

    async def crawl(addresses, domain):
        while True:
            try:
                async with addresses.turn(ADDRESS, domain, 4):
                    busy[0] += 1
                    samples.append(busy[0])
                    await asyncio.sleep(0.5)
                    busy[0] -= 1
                    served.add(domain)
                await asyncio.sleep(1)
            except TooLong as wait:
                await asyncio.sleep(wait.seconds + 0.1)

    async def run():
        fleet = []
        for number in range(processes):

            def report(address, domains, number=number):
                if frontier_answers and processes > 1:
                    asyncio.get_running_loop().call_later(0.2, deliver, fleet, number, domains)
                return processes > 1

            fleet.append(Addresses(now, report))
        tasks = [
            asyncio.create_task(crawl(addresses, f"{p}-{n}.test"))
            for p, addresses in enumerate(fleet)
            for n in range(domains_each)
        ]
        await asyncio.sleep(SECONDS)
        for task in tasks:
            task.cancel()
        return len(samples) * 0.5 / SECONDS, max(samples), len(served)

    return run_virtually(run())


@pytest.mark.parametrize(("domains", "requests"), [(1, 4), (19, 4), (100, 25), (10**6, 64)])
def test_an_address_with_many_domains_may_get_more(domains, requests):
    assert allowance(domains, 4) == requests


@pytest.mark.slow
@pytest.mark.parametrize(("processes", "domains_each"), [(16, 1), (430, 1), (100, 10)])
def test_a_fleet_shares_one_allowance(processes, domains_each):
    allowed = allowance(processes * domains_each, 4)
    mean, most, served = load_on_the_address(processes, domains_each)
    assert 0.8 * allowed < mean < 1.2 * allowed
    assert most <= 2 * allowed + 4
    assert served == processes * domains_each


def test_one_process_gives_the_domains_of_a_crowded_address_their_turns():
    mean, most, served = load_on_the_address(1, 400)
    assert most == MAX_REQUESTS and mean > 0.9 * MAX_REQUESTS and served == 400


def test_a_frontier_that_does_not_answer_holds_nothing_up():
    assert load_on_the_address(2, 3, frontier_answers=False)[2] == 6
