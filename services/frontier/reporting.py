"""What a partition says of itself on `crawl.status`."""

from heapq import nlargest
from itertools import islice

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import pacing, sweeps
from spotcrawl.services.frontier.tables.rows import Domain, Host
from spotcrawl.topics.records import Details, DomainStatus, Totals, Wait

_DETAILS_SECONDS = 2.0
_MAX_DOMAINS = 100  # of each kind: busy, failing, steered
_TRIM_AT = 20 * _MAX_DOMAINS
_MAX_WAITS = 5
_MAX_COUNTED = 5000  # of a band's hosts; if all of these are due, the whole band counts as due


class Reporter:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._notable = {
            name: partition.domains.as_flushed(name) for name in partition.summary.notable
        }
        self._totals: Totals | None = None
        self._details: Details | None = None
        self._details_at = 0.0
        self._hosts_due = 0
        self._stale = True

    def end_step(self, funded: bool) -> None:
        """Writes the step's rows. Its totals go in the same transaction, so they never lag."""
        partition = self._partition
        for domain in partition.flush():
            self._notable[domain.name] = domain
            self._stale = True
        if len(self._notable) > _TRIM_AT:
            self._trim()
        totals = self._count(funded)
        is_idle = not totals.hosts_scheduled and not totals.hosts_leased and not totals.retrying
        may_differ = self._stale or totals.hosts_scheduled
        is_time = partition.now - self._details_at >= _DETAILS_SECONDS
        is_last = is_idle and (self._stale or self._hosts_due)  # the crawl may end with this step
        if may_differ and (is_time or is_last):
            self._tell_details(funded)
            totals = self._count(funded)
        if totals != self._totals:
            self._totals = totals
            partition.send(partition.names.status, str(partition.number), totals, partition.number)

    def _count(self, funded: bool) -> Totals:
        summary = self._partition.summary
        bands = self._partition.schedule.bands()
        unfunded = 0
        if not funded:
            unfunded = sum(hosts for band, hosts in bands.items() if band.needs_budget)
        scheduled = sum(bands.values()) - unfunded
        return Totals(
            queued=summary.queued,
            leased=summary.leased,
            retrying=summary.retrying,
            charged=summary.charged,
            hosts_scheduled=scheduled,
            hosts_due=min(self._hosts_due, scheduled),
            hosts_unfunded=unfunded,
            max_pages=self._partition.settings.max_pages,
            hosts_leased=summary.leases,
            hosts_paused=summary.hosts_paused,
            paused=summary.paused,
            sweeping=sweeps.is_under_way(self._partition),
            offline=summary.offline,
            outcomes=dict(summary.outcomes),
            dropped=dict(summary.dropped),
            page_responses=summary.page_responses,
            revisits=summary.revisits if self._partition.options.revisit else 0,
        )

    def _tell_details(self, funded: bool) -> None:
        partition = self._partition
        self._trim()
        self._details_at = partition.now
        self._stale = False
        self._hosts_due = 0
        origins = list(islice(partition.leases.origins(_MAX_WAITS), _MAX_WAITS))
        for band, hosts in partition.schedule.bands().items():
            if band.needs_budget and not funded:
                continue
            is_overdue = partition.schedule.next_due(band) <= partition.now
            first = partition.schedule.first_in(band, _MAX_COUNTED if is_overdue else _MAX_WAITS)
            later = [due.origin for due in first if due.at > partition.now]
            if later:
                self._hosts_due += len(first) - len(later)
            else:
                self._hosts_due += hosts
            origins += later[:_MAX_WAITS]
        waiting = filter(None, map(partition.hosts.as_flushed, origins))
        waits = list(filter(None, (_wait_of(partition, host) for host in waiting)))
        details = Details([*map(_status_of, self._notable.values())], waits[:_MAX_WAITS])
        partition.summary.notable = sorted(self._notable)
        partition.flush()
        if details != self._details:
            self._details = details
            partition.send(
                partition.names.status, f"{partition.number}/details", details, partition.number
            )

    def _trim(self) -> None:
        known = self._notable.values()
        busy = nlargest(_MAX_DOMAINS, known, key=lambda each: each.queued + each.requested)
        failing = nlargest(_MAX_DOMAINS, (d for d in known if d.errors), key=lambda d: d.errors)
        steered = [each for each in known if each.paused or each.blocked or each.throttle]
        kept = [each for each in busy if each.hosts] + failing + steered[-_MAX_DOMAINS:]
        self._notable = {domain.name: domain for domain in kept}


def _status_of(domain: Domain) -> DomainStatus:
    status = DomainStatus(domain.name, domain.queued, domain.requested, domain.fetched)
    status.errors = domain.errors
    status.last_error = domain.last_error
    status.priority = domain.priority
    status.throttle = domain.throttle
    if domain.blocked:
        status.state = "blocked"
    elif domain.paused:
        status.state = "paused"
    return status


def _wait_of(partition: Partition, host: Host) -> Wait | None:
    domain = partition.domains.as_flushed(host.domain)
    delay = pacing.delay_of(host, domain.throttle, partition.options)
    until = host.ended_at + delay
    if host.pushed_back and host.quiet_until > max(until, partition.now):
        return Wait(host.origin, "retry-after", host.quiet_until - host.ended_at, host.quiet_until)
    if host.errors:
        return Wait(host.origin, "errors", delay, max(until, host.quiet_until))
    if delay > partition.options.delay_at(host.origin):
        return Wait(
            host.origin, "throttle" if delay == domain.throttle else "crawl-delay", delay, until
        )
    return None
