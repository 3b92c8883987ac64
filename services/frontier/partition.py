"""One partition as the frontier's decisions see it: its tables, the time, and what it sends."""

import msgspec

from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.frontier.tables.budget import Budget
from spotcrawl.services.frontier.tables.children import ChildTable
from spotcrawl.services.frontier.tables.domains import DomainTable
from spotcrawl.services.frontier.tables.hosts import HostTable
from spotcrawl.services.frontier.tables.leases import LeaseTable
from spotcrawl.services.frontier.tables.marks import MarkTable
from spotcrawl.services.frontier.tables.prefixes import PrefixTable
from spotcrawl.services.frontier.tables.queues import Queues
from spotcrawl.services.frontier.tables.revisits import RevisitTable
from spotcrawl.services.frontier.tables.robots import RobotsTable
from spotcrawl.services.frontier.tables.rows import Domain
from spotcrawl.services.frontier.tables.schedule import Schedule
from spotcrawl.services.frontier.tables.set_aside import SetAsideTable
from spotcrawl.services.frontier.tables.summary import SummaryTable
from spotcrawl.services.frontier.tables.urls import UrlTable
from spotcrawl.services.frontier.tables.yields import YieldTable
from spotcrawl.streams.state.table import Table
from spotcrawl.topics.names import Names

Sent = tuple[str, str | None, msgspec.Struct, int]  # topic, key, record, partition

_BY_KEY = -1


class Partition:
    def __init__(
        self, number: int, partitions: int, table: Table, options: CrawlOptions, names: Names
    ) -> None:
        self.number = number
        self.options = options
        self.settings = options.settings
        self.names = names
        self.now = 0.0
        self.sent: list[Sent] = []

        self._summary_table = SummaryTable(table, partitions, names)
        self.summary = self._summary_table.row
        self.domains = DomainTable(table)
        self.hosts = HostTable(table, self.summary)
        self.urls = UrlTable(table, self.summary, self.domains)
        self.queues = Queues(table, self.summary, self.urls, self.domains)
        self.schedule = Schedule(table, self.summary, self.domains)
        self.leases = LeaseTable(table, self.summary)
        self.revisits = RevisitTable(table, self.summary)
        self.robots = RobotsTable(table, self.settings.user_agent)
        self.children = ChildTable(table)
        self.prefixes = PrefixTable(table)
        self.yields = YieldTable(table)
        self.marks = MarkTable(table)
        self.set_aside = SetAsideTable(table)
        self.budget = Budget(self.summary, self.settings.max_pages_per_domain)

    def send(
        self, topic: str, key: str | None, record: msgspec.Struct, partition: int = _BY_KEY
    ) -> None:
        self.sent.append((topic, key, record, partition))

    def flush(self) -> list[Domain]:
        """Writes the rows that are changed in place. Returns the domains that have changed."""
        self.hosts.flush()
        self.yields.flush()
        self._summary_table.flush()
        return self.domains.flush()
