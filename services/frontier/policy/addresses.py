"""Counts the domains that the whole fleet crawls at each IP address that hashes to a partition.

Fetch processes report theirs again and again, so the counts are kept in memory alone.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.topics.records import ADDRESS_REPORT_SECONDS, AddressTotal, AddressUse

_MAX_ADDRESSES = 50_000
_GROWTH = 1.25
_SILENT_SECONDS = 3 * ADDRESS_REPORT_SECONDS


class _Report(NamedTuple):
    use: AddressUse
    at: float


@dataclass(slots=True)
class _Users:
    reports: dict[str, _Report] = field(default_factory=dict)  # by process, the oldest first
    domains: int = 0
    told_to_all: int = 0  # the least total that any of them may go by


class AddressCensus:
    def __init__(self) -> None:
        self._users: LRUCache[str, _Users] = LRUCache(_MAX_ADDRESSES)

    def on_use(self, partition: Partition, use: AddressUse) -> None:
        """Answers the sender, and everyone each time that the total has grown by a quarter."""
        users = self._users.setdefault(use.address, _Users())
        _forget(users, use.process)
        users.reports[use.process] = _Report(use, partition.now)
        users.domains += use.domains
        while (oldest := next(iter(users.reports.values()))).at < partition.now - _SILENT_SECONDS:
            _forget(users, oldest.use.process)
        told = [use]
        if users.domains >= _GROWTH * users.told_to_all:
            told = [report.use for report in users.reports.values()]
            users.told_to_all = users.domains
        users.told_to_all = min(users.told_to_all, users.domains)
        for each in told:
            total = AddressTotal(use.address, each.domains, users.domains)
            partition.send(partition.names.fetch, None, total, each.partition)


def _forget(users: _Users, process: str) -> None:
    if report := users.reports.pop(process, None):
        users.domains -= report.use.domains
