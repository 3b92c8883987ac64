"""A host's turn, and the end of its lease.

Invariants:
- A host has at most one lease out, and its URLs stay queued until their results arrive.
- A URL is charged before it is leased, and refunded only if it cannot have been requested.
"""

from itertools import chain, islice
from typing import NamedTuple

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import (
    depths,
    freshness,
    pacing,
    refusals,
    robots,
    rules,
    sampling,
    scheduling,
    settling,
    verdicts,
)
from spotcrawl.services.frontier.tables import urls
from spotcrawl.services.frontier.tables.rows import (
    CHARGED,
    LANES,
    REVISITS,
    ROBOTS,
    UNCHARGED,
    Domain,
    Entry,
    Host,
    OpenLease,
)
from spotcrawl.services.rules.robots.site_files import Ruling
from spotcrawl.topics.records import Lease, LeaseEnded, Recall, Task

_MAX_AT_A_TIME = 1000
# The fractional parts of its multiples spread evenly between 0 and 1, however many are taken.
_GOLDEN_RATIO = 0.618


class Turn(NamedTuple):
    lease: Lease | None
    work: int  # about the number of URLs leased or dropped, weighted by the cost of the rules


def take_turn(partition: Partition, host: Host, allowance: float) -> Turn:
    """`allowance` is what is left of --max-pages."""
    domain = partition.domains.get(host.domain)
    sent_before = len(partition.sent)
    partition.schedule.remove(host)
    entries: list[Entry] = []
    if refusal := refusals.of_host(partition, host, domain):
        _drop_some(partition, host, refusal)
    elif scheduling.is_full(domain):
        partition.schedule.hold(host)
    elif scheduling.after_hand_over(partition, domain) <= partition.now:
        entries = _choose(partition, host, domain, allowance)
    if entries:
        lease = _lease(partition, host, domain, entries)
    else:
        lease = None
        partition.queues.raise_floors(host)  # all that is left may lie beyond --max-depth
    handled = len(entries) + len(partition.sent) - sent_before
    return Turn(lease, max(1, handled * rules.effort(host)))


def on_lease_ended(partition: Partition, ended: LeaseEnded) -> None:
    host = partition.hosts.get(ended.origin)
    if not host or not host.lease or host.lease != ended.lease:
        return
    if ended.wait:
        pacing.keep_quiet(host, ended.wait, partition.now)
    if ended.offline:
        partition.summary.offline = True
    _take_back(partition, host, ended.unsure)


def on_take_over(partition: Partition, epoch: int) -> None:
    partition.summary.epoch = epoch
    for origin in list(partition.leases.origins()):
        if host := partition.hosts.get(origin):
            _take_back(partition, host, unsure=True)
    partition.send(partition.names.fetch, None, Recall(epoch), partition.number)


def _drop_some(partition: Partition, host: Host, refusal: refusals.Refusal) -> None:
    lanes = (partition.queues.entries(host, lane, pacing.MAX_TASKS) for lane in LANES)
    for entry in islice(chain.from_iterable(lanes), _MAX_AT_A_TIME):
        settling.settle(partition, host, entry, *refusal)


def _choose(partition: Partition, host: Host, domain: Domain, allowance: float) -> list[Entry]:
    """The URLs of the next lease. Those that are refused on the way are settled."""
    if host.queued[ROBOTS] or host.robots_asked:
        return _robots_request(partition, host)
    in_doubt = host.silences >= pacing.SILENCES_TO_DOUBT
    wanted = _MAX_AT_A_TIME if in_doubt else pacing.lease_size(host, domain, partition.options)
    allowance = min(allowance, partition.budget.left_for(domain))
    chosen: list[Entry] = []
    for lane in _lanes_in_order(host):
        entries = partition.queues.entries(host, lane, wanted + 1)
        for entry in islice(entries, rules.checks_at_a_time(host)):
            if lane in UNCHARGED and allowance <= 0:
                break
            is_too_deep = lane != REVISITS and entry.depth > partition.settings.max_depth
            if len(chosen) >= wanted or is_too_deep:
                break
            refusal = refusals.of_options(partition, entry)
            refusal = refusal or refusals.at_host(partition, host, domain, entry)
            if refusal:
                settling.settle(partition, host, entry, *refusal)
                continue
            if robots.ask_if_stale(partition, host, entry):
                return _robots_request(partition, host)
            if lane in UNCHARGED and not in_doubt:
                choice = sampling.choose(partition, host, entry)
                if choice is sampling.Choice.WAIT:
                    allowance = 0  # so no other new URL overtakes it
                    break
                if choice is sampling.Choice.MOVED:
                    continue
                allowance -= 1
            chosen.append(entry)
    if in_doubt and chosen:
        # One URL, from another part of the queue each time: only one corner may be broken.
        position = host.errors * _GOLDEN_RATIO % 1
        return [chosen[int(len(chosen) * position)]]
    return chosen


def _lanes_in_order(host: Host) -> tuple[int, ...]:
    """Revisits and new pages take turns, so that neither can starve the other."""
    if host.revisited_last:
        return (CHARGED, *UNCHARGED, REVISITS)
    return (REVISITS, CHARGED, *UNCHARGED)


def _robots_request(partition: Partition, host: Host) -> list[Entry]:
    entry = partition.queues.first(host, ROBOTS)
    return [entry] if entry else []


def _lease(partition: Partition, host: Host, domain: Domain, entries: list[Entry]) -> Lease:
    options = partition.options
    charged = []
    tasks = []
    for entry in entries:
        entry.scope = options.scope_of(entry.seed)
        freshness.note_lease(partition, entry)
        ruling = Ruling() if entry.waiting else refusals.ruling_on(partition, host, entry.url)
        reserved = bool(ruling.reserved_by)
        # A "not modified" would bring no links, and would hide a change of consent.
        if entry.again or reserved != entry.reserved or not _trusts_validators(partition, entry):
            entry.again = False
            entry.reserved = reserved
            entry.etag = ""
            entry.last_modified = ""
        if entry.role == "page" and not entry.charged:
            partition.budget.charge(domain, entry)
            charged.append(urls.key_of(entry.url))
            partition.queues.add(host, entry)  # into the lane of the charged
        else:
            partition.urls.save(entry)
        tasks.append(ruling.applied_to(_task_for(partition, entry)))
    record = OpenLease(charged, options.capped, low=domain.priority < 0, untried=not host.answered)
    partition.leases.open(host, domain, record, len(entries))
    host.revisited_last = entries[0].is_revisit
    host.stride = max(host.stride, len(entries))
    domain.epoch = partition.summary.epoch
    delay = pacing.delay_of(host, domain.throttle, options)
    lease = Lease(
        id=host.lease,
        epoch=partition.summary.epoch,
        origin=host.origin,
        tasks=tasks,
        delay=delay,
        rate=pacing.rate_of(domain, options),
        per_address=options.per_address,
        wait=max(0.0, host.ended_at + delay - partition.now),
        answered=host.answered,
        usual_seconds=host.usual_seconds,
    )
    partition.send(partition.names.fetch, domain.name, lease, partition.number)
    return lease


def _trusts_validators(partition: Partition, entry: Entry) -> bool:
    """They tell of the body alone, which for a rendered page is only its shell."""
    if entry.is_stand_in or entry.settled_at < partition.summary.distrust_before:
        return False
    return entry.is_static or partition.settings.render_at(entry.url) == "never"


def _task_for(partition: Partition, entry: Entry) -> Task:
    return Task(
        url=entry.url,
        seed=entry.seed,
        depth=entry.depth,
        role=entry.role,
        hops=entry.hops,
        level=entry.level,
        waiting=entry.waiting,
        cookies=entry.cookies,
        etag=entry.etag,
        last_modified=entry.last_modified,
        scope=partition.options.scope_of(entry.seed),
        report_text=entry.role == "page",
        read_before=entry.role == "sitemap" and entry.awaits_change,
        is_repeat=entry.counted_as is not None,
        guessed=entry.guessed,
        no_sitemaps=partition.settings.no_sitemaps,
        near_limit=entry.depth > 1 and depths.is_near_limit(partition, entry, entry.depth),
    )


def _take_back(partition: Partition, host: Host, unsure: bool) -> None:
    """`unsure`: a URL without a result may have been requested."""
    domain = partition.domains.get(host.domain)
    is_answered = not host.unanswered
    lease = partition.leases.close(host, domain)
    if not is_answered:
        for entry in map(partition.urls.at, lease.charged):
            if not entry or not entry.slot or not entry.charged or entry.requested:
                continue
            if unsure and lease.capped:
                entry.requested = True
                partition.urls.save(entry)
            else:
                partition.budget.refund(domain, entry)
                verdicts.hand_back(partition, host, entry)
                partition.queues.add(host, entry)
    host.ended_at = partition.now
    domain.active_at = partition.now
    partition.queues.raise_floors(host)
