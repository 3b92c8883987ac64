"""Where each host stands in the schedule.

Invariants:
- A host with a lease out is not in the schedule.
- Any other host with a URL that is allowed to run is due at some time, held or paused.
- A host is held only while its domain has a lease out or a host that is due.

No decision has to remember them. The tables note each host and domain that they hand out, and
refuse to store these until `reschedule` has seen them. A host's standing follows from its own row
and its domain's `_Terms`, so when those terms change, all of the domain's hosts are seen too.

Time and a new epoch change no row. They can only make a host due too early, and its turn then
puts it back.
"""

from typing import NamedTuple

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import pacing, refusals
from spotcrawl.services.frontier.tables.queues import least_depth
from spotcrawl.services.frontier.tables.rows import (
    CHARGED,
    REVISITS,
    ROBOTS,
    UNCHARGED,
    Domain,
    Host,
)
from spotcrawl.services.frontier.tables.schedule import Band, is_due, is_held

MAX_LEASES_PER_DOMAIN = 32  # they share one window, so more would only take others' room
LEAD_SECONDS = 1.0  # a lease goes out this early, and fetch waits for the rest of the delay


class _Terms(NamedTuple):
    """All that `_schedule` may know of a domain."""

    priority: int
    paused: bool
    blocked: bool
    throttle: float
    has_budget: bool
    not_before: float


def reschedule(partition: Partition) -> None:
    hosts = partition.hosts
    domains = partition.domains
    for name, before in domains.touched.items():
        had_hosts = before.hosts > 0  # any that are new have been touched
        if had_hosts and _terms_of(partition, before) != _terms_of(partition, domains.get(name)):
            hosts.touch_domain(name)
    for host in hosts.touched.values():
        domain = domains.get(host.domain)
        _schedule(partition, host, _terms_of(partition, domain), is_full(domain))
    for name in domains.touched:
        _release_one(partition, domains.get(name))
    hosts.touched.clear()
    domains.touched.clear()


def is_full(domain: Domain) -> bool:
    return domain.leases >= MAX_LEASES_PER_DOMAIN


def after_hand_over(partition: Partition, domain: Domain) -> float:
    """A new fetch process does not know the old one's window, so that must run out first."""
    if domain.epoch == partition.summary.epoch:
        return 0.0
    rate = pacing.rate_of(domain, partition.options)
    window = rate[1] if rate else 0.0
    return domain.active_at + max(partition.settings.delay, window)


def _terms_of(partition: Partition, domain: Domain) -> _Terms:
    not_before = after_hand_over(partition, domain)
    if not_before <= partition.now:  # times that have passed are all the same
        not_before = 0.0
    has_budget = partition.budget.left_for(domain) > 0
    return _Terms(
        domain.priority, domain.paused, domain.blocked, domain.throttle, has_budget, not_before
    )


def _schedule(partition: Partition, host: Host, terms: _Terms, may_stay_held: bool) -> None:
    schedule = partition.schedule
    if host.lease or not any(host.queued):
        schedule.remove(host)
        return
    if terms.blocked or refusals.is_down(partition, host):  # its turn settles its URLs
        schedule.make_due(host, Band.of(terms.priority, needs_budget=False), 0.0, partition.now)
        return
    lane = _next_lane(partition, host, terms)
    if lane is None:
        schedule.remove(host)
    elif terms.paused:
        schedule.pause(host)
    elif not (is_held(host) and may_stay_held):
        delay = pacing.delay_of(host, terms.throttle, partition.options)
        due = max(host.ended_at + delay - LEAD_SECONDS, host.quiet_until, terms.not_before)
        if lane in UNCHARGED:
            due = max(due, host.awaits_until)
        band = Band.of(terms.priority, needs_budget=lane in UNCHARGED, is_untried=not host.answered)
        schedule.make_due(host, band, due, partition.now)


def _next_lane(partition: Partition, host: Host, terms: _Terms) -> int | None:
    if host.queued[ROBOTS]:
        return ROBOTS
    if host.robots_asked:
        return None
    if host.queued[REVISITS]:
        return REVISITS
    lanes = (CHARGED, *UNCHARGED) if terms.has_budget else (CHARGED,)
    for lane in lanes:
        if host.queued[lane] and least_depth(host, lane) <= partition.settings.max_depth:
            return lane
    return None


def _release_one(partition: Partition, domain: Domain) -> None:
    """Makes one held host due. Whatever then happens to that one releases the next."""
    if not domain.held or is_full(domain):
        return
    terms = _terms_of(partition, domain)
    for origin in partition.schedule.held_origins(domain.name):
        if host := partition.hosts.get(origin):
            _schedule(partition, host, terms, may_stay_held=False)
            if is_due(host):
                return
