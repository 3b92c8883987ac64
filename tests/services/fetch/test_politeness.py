import asyncio

import pytest

from spotcrawl.services.fetch.addresses import TooLong
from spotcrawl.services.fetch.politeness import Politeness, rest_after
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Lease, Result
from tests.simulation.clock import now, run_virtually


def starts(leases, seconds=1.0, address=None):
    """When each lease's one request begins, if all are ready at once."""

    async def ask(politeness, lease, began):
        async with politeness.turn(lease, address) as asking:
            asking()
            start = now()
            await asyncio.sleep(seconds)
        return round(start - began, 2)

    async def ask_all():
        politeness = Politeness(now)
        for lease in leases:
            politeness.expect(lease)
        return await asyncio.gather(*(ask(politeness, lease, now()) for lease in leases))

    return run_virtually(ask_all())


def lease_of(origin, **pace):
    return Lease(1, 0, origin, [], **pace)


def test_the_delay_counts_from_the_end_of_a_response_whatever_the_scheme():
    twins = [lease_of(origin, delay=2) for origin in ("http://a.test", "https://a.test:8443")]
    assert starts(twins) == [0, 3]


def test_a_new_owner_waits_out_what_is_left_of_the_delay():
    assert starts([lease_of("http://a.test", delay=2, wait=0.7)]) == [0.7]


def test_the_window_covers_all_hosts_of_a_domain_and_no_others():
    leases = [lease_of(f"http://h{n}.a.test", rate=(2, 3)) for n in range(5)]
    assert starts([*leases, lease_of("http://b.test", rate=(2, 3))]) == [0, 0, 4, 4, 8, 0]


def test_one_address_has_few_requests_in_flight():
    leases = [lease_of(f"http://site{n}.test", per_address=2) for n in range(5)]
    assert starts(leases, address="127.0.0.1") == [0, 0, 1, 1, 2]


def test_a_long_wait_is_left_to_the_frontier():
    with pytest.raises(TooLong):
        starts([lease_of(f"http://h{n}.a.test", rate=(1, 600)) for n in range(2)])


@pytest.mark.parametrize(
    ("seconds", "usual", "retry_after", "rest"),
    [
        (0.3, 0.1, 0, 0),
        (2, 0.1, 0, 2),
        (2, 1.5, 0, 0),
        (25, 1, 0, 10),
        (2, None, 0, 0),
        (1, 1, 9, 9),
    ],
)
def test_a_host_that_slows_down_or_asks_for_it_gets_a_rest(seconds, usual, retry_after, rest):
    result = Result("http://a.test/", 1, Outcome.FETCHED, 0, seconds=seconds)
    result.retry_after = retry_after
    assert rest_after(result, usual) == rest
