"""The real frontier and fetcher, joined by lists in place of topics, on machines that fail."""

import asyncio
import contextlib
import functools
from collections import defaultdict

from spotcrawl.services.fetch.fetcher import Fetcher
from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.politeness import Politeness
from spotcrawl.services.fetch.requests import Requests
from spotcrawl.services.frontier.frontier import Frontier
from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.links import following
from spotcrawl.services.links.discovery import Links
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, partition_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Found, Page, Seed
from tests.simulation.clock import now
from tests.support.memory_table import MemoryTable

NAMES, PARTITIONS, SESSION_SECONDS = Names("crawl"), 2, 10.0


class Fleet:
    def __init__(self, random, settings, sites, folder):
        self.random, self.settings, self.sites, self.folder = random, settings, sites, folder
        self.topics, self.pages, self.totals = defaultdict(list), set(), {}
        self.tables = [MemoryTable() for _ in range(PARTITIONS)]
        self.frontier_offsets, self.fetch_offsets = [0] * PARTITIONS, [0] * PARTITIONS
        self.owners, self.machines, self.tasks, self.faults = {}, [], [], []
        self.under_way = self.disturbances = 0
        self.crash_chance = self.stepped_at = 0.0
        for url in sites.seeds:
            self.append_later(0, url, Found([url], Seed(url)))
        self.spawn(self.run_frontier())

    def spawn(self, work):
        self.tasks.append(asyncio.create_task(work))

    def append(self, topic, partition, value, headers=None):
        log = self.topics[topic, partition]
        log.append(value)
        if topic == NAMES.pages:
            self.follow_links(codec.page(headers).task)
        elif topic.startswith("crawl.retry"):
            retry = codec.retry(value)
            self.append_later(retry.due - now(), retry.url, retry)
        elif topic == NAMES.status and b'"totals"' in value:
            self.totals[partition] = codec.status(value)
        return len(log) - 1

    def append_later(self, seconds, url, record):
        """As an at-least-once service does: late, and sometimes again."""

        def land():
            self.under_way -= 1
            partition = partition_of(domain_of(url), PARTITIONS)
            self.append(NAMES.frontier, partition, codec.encode(record))

        for extra in [0.1, 9.0] if self.random.random() < 0.2 else [0.1]:
            self.under_way += 1
            asyncio.get_running_loop().call_later(seconds + extra * self.random.random(), land)

    def follow_links(self, task):
        self.pages.add(task.url)
        if task.report_text:
            self.append_later(0, task.url, self.sites.report_on(task.url))
        for urls in following.within_reach(
            task, Links(self.sites.links.get(task.url, []))
        ).values():
            for found in following.records_for(task, urls, Links()):
                self.append_later(0, urls[0], found)

    async def run_frontier(self):
        while True:
            frontier = Frontier(CrawlOptions(self.settings, 3), NAMES, PARTITIONS)
            for number, table in enumerate(self.tables):
                table.rollback()
                frontier.open(number, table, now())
            while await self.step_frontier(frontier):
                await asyncio.sleep(0.2 * self.random.random())
            await asyncio.sleep(3 * self.random.random())

    async def step_frontier(self, frontier):
        ends = [len(self.topics[NAMES.frontier, number]) for number in range(PARTITIONS)]
        is_idle = ends == self.frontier_offsets and frontier.idle_seconds(now(), 1)
        if is_idle and now() - self.stepped_at < 2:
            return True
        self.stepped_at = now()
        for number, end in enumerate(ends):
            for offset in range(self.frontier_offsets[number], end):
                record = codec.frontier_input(self.topics[NAMES.frontier, number][offset])
                frontier.apply(number, offset, record, now())
        sent = frontier.finish(now())
        await asyncio.sleep(0.02)
        if self.random.random() < self.crash_chance:
            return False
        self.frontier_offsets = ends
        for table in self.tables:
            table.commit()
        for topic, key, record, partition in sent:
            number = partition if partition >= 0 else partition_of(key, PARTITIONS)
            self.append(topic, number, codec.encode(record))
        return True

    def boot(self):
        self.machines.append(Machine(self))
        return self.machines[-1]

    def assign(self, partition, machine):
        self.owners[partition] = machine
        machine.positions[partition] = self.fetch_offsets[partition]
        machine.fetcher.gain(partition)

    def owned_by(self, machine):
        return [partition for partition, owner in self.owners.items() if owner is machine]

    def is_done(self):
        for task in self.tasks:
            if task.done():
                task.result()
        for machine in self.machines:
            assert not machine.fetcher.failure, repr(machine.fetcher.failure)
        ends = [len(self.topics[NAMES.frontier, number]) for number in range(PARTITIONS)]
        busy = (
            t.hosts_scheduled or t.hosts_leased or t.retrying or t.sweeping
            for t in self.totals.values()
        )
        return (
            self.totals and not any(busy) and not self.under_way and ends == self.frontier_offsets
        )

    def settled(self):
        logs = (self.topics[NAMES.urls, number] for number in range(PARTITIONS))
        return [codec.settled(value) for log in logs for value in log]


class Machine:
    """A fetch process. It is also the HTTP client and the producer that its fetcher is given."""

    def __init__(self, fleet):
        self.fleet, self.random, self.positions = fleet, fleet.random, {}
        self.dead, self.cut_off_until, self.last_landing = False, 0.0, 0.0
        self.open, self.unrecorded = [], []
        politeness, slots = Politeness(now), fleet.settings.concurrency
        (folder := fleet.folder / str(len(fleet.machines))).mkdir(parents=True)
        requests = Requests(self, None, self, NAMES, politeness, CrashTracker(folder, slots), slots)
        self.fetcher = Fetcher("", NAMES, now, self, politeness, requests, lambda result: None)
        fleet.spawn(self.consume())

    async def consume(self):
        fleet = self.fleet
        while not self.dead:
            if now() >= self.cut_off_until:
                for partition in list(self.positions):
                    if fleet.owners[partition] is not self:
                        self.give_up(partition)
                        continue
                    log = fleet.topics[NAMES.fetch, partition]
                    for value in log[self.positions[partition] :]:
                        self.fetcher.receive(partition, codec.fetch_input(value))
                    self.positions[partition] = len(log)
                    if self.random.random() < 0.5:  # or the next owner reads these again
                        fleet.fetch_offsets[partition] = len(log)
                self.fetcher.confirm(self.positions, now())
            await asyncio.sleep(0.3)

    def give_up(self, partition):
        del self.positions[partition]
        self.fetcher.lose(partition)

    def kill(self):
        self.dead = True
        for hit in self.open:
            hit.ended = now()

    async def stop_if_dead(self):
        if self.dead:
            await asyncio.Event().wait()

    async def send(self, topic, key, value, partition, headers=None):
        await self.stop_if_dead()
        self.last_landing = max(self.last_landing, now() + 0.4 * self.random.random()) + 1e-4
        await asyncio.sleep(self.last_landing - now())
        if now() < self.cut_off_until:
            self.last_landing = max(self.last_landing, self.cut_off_until) + 1e-4
            await asyncio.sleep(self.last_landing - now())
        await self.stop_if_dead()
        offset = self.fleet.append(topic, partition, value, headers)
        if value.startswith(b'{"kind":"result"'):
            with contextlib.suppress(ValueError):
                self.unrecorded.remove(codec.frontier_input(value).url)
        if value.startswith((b'{"kind":"result"', b'{"kind":"lease-ended"')):
            self.maybe_repeat(functools.partial(self.fleet.append, topic, partition, value))
        await asyncio.sleep(0.01)
        await self.stop_if_dead()
        return offset

    def maybe_repeat(self, append):
        if self.random.random() < 0.05:
            asyncio.get_running_loop().call_later(5 * self.random.random(), append)

    async def get(self, task, lease, claim):
        await self.stop_if_dead()
        if len(self.open) + len(self.unrecorded) >= self.fleet.settings.concurrency:
            self.fleet.faults.append("a kill now would repeat more than --concurrency requests")
        self.open.append(hit := self.fleet.sites.begin(task.url, now()))
        try:
            await asyncio.sleep(0.01 + 0.3 * self.random.random())
        finally:
            hit.ended = min(hit.ended, now())
            self.open.remove(hit)
        await self.stop_if_dead()
        attempt = Attempt(self.fleet.sites.answer(hit, task, lease))
        if attempt.result.outcome is Outcome.FETCHED and not task.waiting:
            attempt.page = Page(task, "", hit.began, "text/html")
        if attempt.result.status and not task.waiting:
            self.unrecorded.append(task.url)
        return attempt

    async def address_of(self, hostname):
        return hostname

    def release(self, origin):
        pass
