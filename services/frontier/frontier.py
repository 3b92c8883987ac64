"""The frontier's decisions over all the partitions that one process owns. No I/O, and no clock."""

import math

from msgspec.structs import replace

from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.frontier.partition import Partition, Sent
from spotcrawl.services.frontier.policy import (
    admission,
    leasing,
    recovery,
    results,
    revisiting,
    robots,
    scheduling,
    sitemaps,
    steering,
    sweeps,
    verdicts,
)
from spotcrawl.services.frontier.policy.addresses import AddressCensus
from spotcrawl.services.frontier.policy.trials import Trials
from spotcrawl.services.frontier.reporting import Reporter
from spotcrawl.services.frontier.tables.schedule import Band, Due
from spotcrawl.streams.dead_letters import Malformed
from spotcrawl.streams.state.table import Table
from spotcrawl.topics import records
from spotcrawl.topics.keys import domain_of, origin_of, partition_of
from spotcrawl.topics.names import Names

_WORK_IN_A_STEP = 20_000  # URLs leased or dropped
# Under --max-pages, domains of a priority below zero wait until the others have had nothing to do
# for this long, which covers a page's trip through links.
_YIELD_SECONDS = 3.0
_SOON_SECONDS = 10.0
_FEW_LEASES = 8
_HOSTS_AT_A_TIME = 1000


class Frontier:
    def __init__(self, options: CrawlOptions, names: Names, partitions: int) -> None:
        self._options = options
        self._names = names
        self._count = partitions
        self.partitions: dict[int, Partition] = {}
        self._reporters: dict[int, Reporter] = {}
        self._ceiling: float | None = None  # on our own charges, while others own partitions
        self._busy_at = 0.0
        self._trials = Trials(options.settings)
        self._addresses = AddressCensus()

    def open(self, number: int, table: Table, now: float) -> None:
        partition = Partition(number, self._count, table, self._options, self._names)
        partition.now = now
        self._busy_at = now
        sweeps.notice_options(partition)
        self.partitions[number] = partition
        self._reporters[number] = Reporter(partition)
        self._ceiling = None

    def close(self, number: int) -> None:
        del self.partitions[number], self._reporters[number]
        self._ceiling = None

    def shares_budget(self) -> bool:
        return self._options.settings.max_pages is not None and len(self.partitions) < self._count

    def knows_its_share(self) -> bool:
        return self._ceiling is not None

    def learn_charges(self, ours: int, everyones: int) -> None:
        """Takes our part of what was left of --max-pages, as the partitions last reported."""
        left = max(0, (self._options.settings.max_pages or 0) - everyones)
        self._ceiling = ours + math.ceil(left * len(self.partitions) / self._count)

    def apply(self, number: int, offset: int, record: records.FrontierInput, now: float) -> None:
        partition = self.partitions[number]
        partition.now = now
        self._dispatch(partition, offset, record)
        scheduling.reschedule(partition)

    def finish(self, now: float) -> list[Sent]:
        """Ends a step: leases what is due, writes the rows, and hands over the records to send."""
        for partition in self.partitions.values():
            partition.now = now
            sweeps.step(partition)
            revisiting.step(partition)
            scheduling.reschedule(partition)
        self._lease(now)
        sent = []
        for number, partition in self.partitions.items():
            self._reporters[number].end_step(funded=self._allowance() > 0)
            sent += partition.sent
            partition.sent = []
        return sent

    def idle_seconds(self, now: float, at_most: float) -> float:
        if any(map(sweeps.is_under_way, self.partitions.values())):
            return 0.0
        times = [partition.schedule.next_due(band) - now for band, partition in self._runnable(now)]
        times += [revisiting.next_due(partition) - now for partition in self.partitions.values()]
        return max(0.0, min([at_most, *times]))

    def has_few_leases(self) -> bool:
        return sum(partition.summary.leases for partition in self.partitions.values()) < _FEW_LEASES

    def _dispatch(self, partition: Partition, offset: int, record: records.FrontierInput) -> None:
        match record:
            case records.Found():
                self._admit(partition, record)
            case records.Result() if self._owns(partition, domain_of(record.url), record):
                results.on_result(partition, record)
                self._trials.on_result(domain_of(record.url), record)
            case records.TextReport() if self._owns(partition, domain_of(record.url), record):
                results.on_text(partition, record)
            case records.Credit() if self._owns(partition, domain_of(record.url), record):
                verdicts.credit(partition, record.url, domain_of(record.url), record.steps)
            case records.Dropped():
                counts = partition.summary.dropped
                for rule, links in record.links.items():
                    counts[rule] = counts.get(rule, 0) + links
            case records.LeaseEnded() if self._owns(partition, domain_of(record.origin), record):
                leasing.on_lease_ended(partition, record)
            case records.RobotsRead() if self._owns(partition, domain_of(record.origin), record):
                robots.on_verdict(partition, record)
            case records.Retry() if self._owns(partition, domain_of(record.url), record):
                results.on_retry(partition, record)
            case records.Replay() if self._owns(partition, domain_of(record.url), record):
                admission.replay(partition, record)
            case records.Priority() if self._owns(partition, record.domain, record):
                steering.on_priority(partition, record)
                self._trials.on_priority(record, partition.now)
            case records.Command(domain=records.EVERY_DOMAIN, action="block" | "throttle"):
                raise Malformed(f"{record.action} needs a domain")
            case records.Command(domain=records.EVERY_DOMAIN):
                steering.on_command(partition, record)
            case records.Command() if self._owns(partition, record.domain, record):
                steering.on_command(partition, record)
            case records.AddressUse() if record.partition < self._count:
                self._addresses.on_use(partition, record)
            case records.TakeOver():
                leasing.on_take_over(partition, offset)
            case records.Round():
                sweeps.on_round(partition, record)
            case records.Recovery():
                recovery.begin(partition, record)
            case records.Known() if self._owns(partition, domain_of(record.urls[0].url), record):
                recovery.restore(partition, record)
            case records.Refound():
                self._admit(partition, recovery.in_reach(partition, record.found))

    def _admit(self, partition: Partition, found: records.Found) -> None:
        by_origin: dict[str, list[str]] = {}
        for url in dict.fromkeys(found.urls):
            by_origin.setdefault(origin_of(url), []).append(url)
        dates = dict(zip(found.urls, found.modified, strict=False))
        for origin, urls in by_origin.items():
            part = replace(found, urls=urls)
            if dates:
                part.modified = [dates.get(url, 0.0) for url in urls]
            if self._owns(partition, domain_of(origin), part):
                for of_one_seed in sitemaps.by_seed(partition, part):
                    admission.admit(partition, origin, of_one_seed)

    def _owns(self, partition: Partition, domain: str, record: records.Record) -> bool:
        """If not, sends the record on to the partition that does."""
        owner = partition_of(domain, self._count)
        if owner != partition.number:
            partition.send(self._names.frontier, domain, record, owner)
        return owner == partition.number

    def _lease(self, now: float) -> None:
        if self._options.settings.max_pages is not None and self._has_good_work(now):
            self._busy_at = now
        self._trials.expire(now)
        work = 0
        allowance = self._allowance()
        for band, partition in self._runnable(now):
            if partition.schedule.next_due(band) > now:
                continue
            room = self._room(band, partition)
            for due in partition.schedule.first_in(band, min(room, _HOSTS_AT_A_TIME)):
                pages = min(allowance, self._trials.pages_for(band.priority, now))
                if due.at > now or work >= _WORK_IN_A_STEP or (band.needs_budget and pages <= 0):
                    break
                charged_before = partition.summary.charged
                work += self._give_turn(partition, due, pages)
                allowance -= partition.summary.charged - charged_before
            partition.schedule.raise_floor(band)

    def _give_turn(self, partition: Partition, due: Due, pages: float) -> int:
        """Returns a measure of the work done."""
        work = 0
        host = partition.hosts.get(due.origin)
        if host and host.schedule_key == due.key:  # an earlier turn may have moved it
            lease, work = leasing.take_turn(partition, host, pages)
            if lease:
                self._trials.on_lease(partition.domains.get(host.domain), lease, partition.now)
        scheduling.reschedule(partition)
        return work

    def _runnable(self, now: float) -> list[tuple[Band, Partition]]:
        """The bands that may lease, the highest priority first."""
        is_funded = self._allowance() > 0
        has_budget = self._options.settings.max_pages is not None
        low_must_wait = has_budget and now - self._busy_at < _YIELD_SECONDS

        def may_spend(priority: int) -> bool:
            if not is_funded or (low_must_wait and priority < 0):
                return False
            return self._trials.pages_for(priority, now) > 0

        bands = []
        for partition in self.partitions.values():
            summary = partition.summary
            has_fetcher = summary.epoch >= 0
            if not has_fetcher or summary.paused:
                continue
            for band in partition.schedule.bands():
                is_allowed = not band.needs_budget or may_spend(band.priority)
                if is_allowed and self._room(band, partition):
                    bands.append((band, partition))
        return sorted(bands, key=lambda each: each[0].order)

    def _room(self, band: Band, partition: Partition) -> int:
        """For more leases. Hosts that have never answered come first, but get only half."""
        summary = partition.summary
        room = self._options.max_leases - summary.leases
        if band.is_untried:
            room = min(room, self._options.max_leases // 2 - summary.untried_leases)
        return max(0, room)

    def _has_good_work(self, now: float) -> bool:
        """Whether a domain whose priority is not below zero has a lease out, or will have soon."""
        for partition in self.partitions.values():
            if partition.summary.leases > partition.summary.low_leases:
                return True
            for band in partition.schedule.bands():
                if band.priority >= 0 and partition.schedule.next_due(band) < now + _SOON_SECONDS:
                    return True
        return False

    def _charged(self) -> int:
        return sum(partition.summary.charged for partition in self.partitions.values())

    def _allowance(self) -> float:
        """What is left of --max-pages for this process."""
        limit = self._options.settings.max_pages
        if limit is None:
            return math.inf
        if self.shares_budget():
            return (self._ceiling or 0) - self._charged()
        return limit - self._charged()
