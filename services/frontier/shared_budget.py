"""How frontier processes learn what all of them have spent of --max-pages.

The owner of partition 0 reads every partition's totals, and commits them as the offsets of a group
that has no members, with their sum as the note. The others ask only for their own partitions.
"""

import logging
import time

import msgspec
from confluent_kafka import KafkaException

from spotcrawl.services.context import Context
from spotcrawl.services.frontier.frontier import Frontier
from spotcrawl.services.status.reader import StatusReader
from spotcrawl.streams.kafka.partitions import TopicPartition

_SHARE_SECONDS = 1.0
_STALE_SECONDS = 5.0

log = logging.getLogger(__name__)


class _Sum(msgspec.Struct, frozen=True):
    charged: int
    at: float


class SharedBudget:
    def __init__(self, context: Context, frontier: Frontier) -> None:
        self._context = context
        self._frontier = frontier
        self._group = context.names.group("budget")
        self._status: StatusReader | None = None
        self._shared_at = 0.0

    def share(self) -> None:
        frontier = self._frontier
        if not frontier.partitions or not frontier.shares_budget():
            return
        if frontier.knows_its_share() and time.monotonic() - self._shared_at < _SHARE_SECONDS:
            return
        try:
            if 0 in frontier.partitions:
                self._publish(self._read_all())
            elif not self._read_own() and not frontier.knows_its_share():
                self._read_all()
        except KafkaException as error:
            log.info("Cannot read the other partitions' totals: %s", error.args[0].str())
        self._shared_at = time.monotonic()

    def _read_all(self) -> dict[int, int]:
        context = self._context
        self._status = self._status or StatusReader(
            context.cluster, context.names, context.partitions
        )
        self._status.refresh()
        charged = dict.fromkeys(range(context.partitions), 0)
        charged.update((number, each.charged) for number, each in self._status.totals.items())
        ours = sum(charged[number] for number in self._frontier.partitions)
        self._frontier.learn_charges(ours, sum(charged.values()))
        return charged

    def _publish(self, charged: dict[int, int]) -> None:
        note = msgspec.json.encode(_Sum(sum(charged.values()), time.time())).decode()
        values = {self._tp(number): (pages, note) for number, pages in charged.items()}
        self._context.cluster.commit_for(self._group, values)

    def _read_own(self) -> bool:
        """False if there is no recent sum."""
        if self._status:
            self._status.close()
            self._status = None
        tps = [self._tp(number) for number in self._frontier.partitions]
        found = self._context.cluster.committed(self._group, tps)
        sums = {msgspec.json.decode(note, type=_Sum) for _, note in found.values()}
        if len(found) < len(tps) or len(sums) > 1:
            return False
        total = sums.pop()
        if time.time() - total.at > _STALE_SECONDS:
            return False
        self._frontier.learn_charges(sum(pages for pages, _ in found.values()), total.charged)
        return True

    def _tp(self, number: int) -> TopicPartition:
        return TopicPartition(self._context.names.frontier, number)
