"""Large bodies share a budget of bytes, and ordinary pages pass them."""

import asyncio
import gzip

from spotcrawl.services.fetch.http.attempt import FREE_BYTES, BodyBudget, Claim
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.outcomes import Outcome
from tests.simulation.clock import run_virtually
from tests.support.pages import task_for
from tests.support.web import NETWORK, Answer


def test_a_body_that_unpacks_large_waits_for_room_and_a_small_one_does_not(web):
    site = web.site("a.test")
    large = b"<p>" + b"mill " * FREE_BYTES
    site.routes["/large"] = Answer(gzip.compress(large), headers={"Content-Encoding": "gzip"})
    site.page("/small")

    async def run():
        budget = BodyBudget(shared_bytes=2 * len(large))
        async with Client(Settings(dns=(web.dns,), allow_network=(NETWORK,))) as client:
            first = await client.get(task_for(site.url("/large")), 0, Claim(budget))
            claim = Claim(budget)
            second = asyncio.create_task(client.get(task_for(site.url("/large")), 0, claim))
            while not claim.deadline or claim.deadline.when() is not None:
                assert not second.done()
                await asyncio.sleep(0.01)
            small = await client.get(task_for(site.url("/small")), 0, Claim(budget))
            assert small.result.outcome is Outcome.FETCHED and not second.done()
            assert first.body == large
            first.drop_body()
            assert (await second).body == large

    asyncio.run(run())


def test_bodies_that_together_outgrow_the_budget_all_arrive_within_their_own_time():
    budget = BodyBudget(shared_bytes=8 * FREE_BYTES)
    sizes = {}
    totals = []

    async def download(number):
        claim = Claim(budget)
        async with asyncio.timeout(11) as claim.deadline:
            for mib in range(1, 11):
                await claim.resize(mib * FREE_BYTES)
                sizes[number] = mib - 1
                totals.append(sum(sizes.values()))
                await asyncio.sleep(1)
        del sizes[number]
        claim.release()

    async def run():
        await asyncio.gather(*map(download, range(50)))

    run_virtually(run())
    assert len(totals) == 500 and max(totals) <= 8 + 9  # the oldest may exceed the budget
