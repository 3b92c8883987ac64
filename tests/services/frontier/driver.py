"""One frontier on tables in memory, with a clock to set and a fetch process to play."""

from dataclasses import replace

from spotcrawl.services.frontier.frontier import Frontier
from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.rules.robots.site_files import TDMREP_PATH
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, partition_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import (
    Found,
    Lease,
    LeaseEnded,
    Result,
    Seed,
    TakeOver,
    TextReport,
    Totals,
)
from tests.support.memory_table import MemoryTable

NAMES = Names("crawl")
A, B = "http://a.test", "http://b.test"
SEED = Seed(f"{A}/")
GONE = {"outcome": Outcome.HTTP_ERROR, "status": 404}


def failure(status=None, **more):
    return {
        "outcome": Outcome.FAILED,
        "status": status,
        "detail": "" if status else "timeout",
    } | more


def redirect(location, **more):
    return {"outcome": Outcome.REDIRECTED, "status": 302, "location": location} | more


class Driver:
    """`answers` maps a URL to its result's fields, or to a function that gives them.

    Two more fields play extract and links: `text` has those of a TextReport, and `links` URLs.
    """

    def __init__(self, partitions=1, **options):
        self.now, self.offset, self.partitions = 1e9, 0, partitions
        self.tables = [MemoryTable() for _ in range(partitions)]
        self.answers, self.otherwise, self.asked, self.times = {}, {}, [], []
        self.leases, self.retries, self.settled, self.letters, self.recalls = [], [], [], [], []
        self.probes = []  # of tdmrep.json and guessed sitemaps, which `asked` leaves out
        self.totals, self.details = {}, {}
        self.restart(**options)

    def restart(self, **options):
        settings = replace(Settings(delay=0, retry_delays=(1, 2)), **options)
        self.frontier = Frontier(CrawlOptions(settings, 2), NAMES, self.partitions)
        self.leases, self.now = [], self.now + 1
        for number, table in enumerate(self.tables):
            self.frontier.open(number, table, self.now)
            self.apply(TakeOver(), number)
        self.step()

    def apply(self, record, partition=0):
        self.offset += 1
        decoded = codec.frontier_input(codec.encode(record))
        self.frontier.apply(partition, self.offset, decoded, self.now)

    def send(self, *records):
        for record in records:
            self.apply(record)
        self.step()

    def seed(self, *urls, **options):
        self.send(*(Found([url], Seed(url, **options)) for url in urls))

    def find(self, urls, depth=1, seed=SEED):
        self.send(Found(list(urls), seed, depth, seed.url))

    def step(self):
        again = True
        while again:
            again = False
            for topic, key, record, partition in self.frontier.finish(self.now):
                if topic == NAMES.frontier:
                    self.apply(record, partition_of(key, self.partitions))
                    again = True
                elif topic == NAMES.status:
                    (self.totals if isinstance(record, Totals) else self.details)[partition] = (
                        record
                    )
                elif topic == NAMES.fetch:
                    (self.leases if isinstance(record, Lease) else self.recalls).append(record)
                else:
                    lists = {NAMES.urls: self.settled, NAMES.dlq: self.letters}
                    lists.get(topic, self.retries).append(record)
            for table in self.tables:
                table.commit()

    def serve(self, lease):
        self.leases.remove(lease)
        self.now += lease.wait
        number = partition_of(domain_of(lease.origin), self.partitions)
        for task in lease.tasks:
            if task.guessed or task.url.endswith(TDMREP_PATH):
                self.probes.append(task.url)
            else:
                self.asked.append(task)
                self.times.append(self.now)
            usual = GONE if task.guessed else {} if task.waiting else self.otherwise
            answer = self.answers.get(task.url, usual)
            fields = {"outcome": Outcome.FETCHED, "status": 200}
            fields |= answer(task) if callable(answer) else answer
            text, links = fields.pop("text", None), fields.pop("links", None)
            result = Result(task.url, lease.id, at=self.now, waiting=task.waiting, **fields)
            self.apply(result, number)
            if links:
                self.apply(Found(links, task.seed, task.depth + 1, task.url), number)
            if text is not None and task.report_text:
                self.apply(TextReport(task.url, **text), number)
            if result.outcome is Outcome.FAILED:
                break
        self.apply(LeaseEnded(lease.origin, lease.id), number)
        self.step()

    def run(self, seconds=600):
        """Until nothing more can happen within this time."""
        deadline = self.now + seconds
        while self.now < deadline:
            if self.leases:
                self.serve(self.leases[0])
                continue
            due = [retry for retry in self.retries if retry.due <= self.now]
            self.retries = [retry for retry in self.retries if retry not in due]
            if not due:
                waits = [retry.due - self.now for retry in self.retries]
                self.now += max(0.001, min([self.frontier.idle_seconds(self.now, 30), *waits]))
            self.send(*due)

    def robots(self, origin, text):
        self.answers[f"{origin}/robots.txt"] = {"robots": text}

    def pages(self):
        return [task.url for task in self.asked if not task.waiting]

    def times_of(self, url):
        return [at for task, at in zip(self.asked, self.times, strict=True) if task.url == url]

    def outcomes(self):
        return {each.url: each.outcome for each in self.settled}

    def total(self, name):
        return sum(getattr(totals, name) for totals in self.totals.values())


def urls(count, origin=A):
    return [f"{origin}/{n}" for n in range(count)]
