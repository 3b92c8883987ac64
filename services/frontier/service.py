"""The frontier on Kafka and RocksDB."""

import threading
import time

from spotcrawl.services.context import Context
from spotcrawl.services.frontier import seeds
from spotcrawl.services.frontier.frontier import Frontier
from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.frontier.shared_budget import SharedBudget
from spotcrawl.services.status import housekeeping
from spotcrawl.streams.dead_letters import DeadLetterGuard
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.streams.state.table import Table
from spotcrawl.streams.state.transactions import Outgoing, TransactionalLoop
from spotcrawl.topics import codec
from spotcrawl.topics.names import TOMBSTONE_SECONDS


def run(context: Context) -> None:
    processor = FrontierProcessor(context)
    loop = loop_for(context, processor)
    threading.Thread(target=seeds.forward, args=[context], daemon=True).start()
    threading.Thread(
        target=housekeeping.keep_house,
        args=[context, lambda: 0 in processor.frontier.partitions],
        daemon=True,
    ).start()
    loop.run(context.lifecycle.running)


def loop_for(context: Context, processor: "FrontierProcessor") -> TransactionalLoop:
    names = context.names
    return TransactionalLoop(
        context.cluster,
        context.identity,
        names.group("frontier"),
        names.frontier,
        names.changelog,
        TOMBSTONE_SECONDS,
        processor,
    )


class FrontierProcessor:
    def __init__(self, context: Context) -> None:
        self._context = context
        options = CrawlOptions(context.settings, context.retry_tiers)
        self.frontier = Frontier(options, context.names, context.partitions)
        self._letters: list[Outgoing] = []
        crashes = CrashTracker(context.identity.folder)
        self._guard = DeadLetterGuard("frontier", crashes, self._send_letter, stateful=True)
        self._budget = SharedBudget(context, self.frontier)

    def open(self, partition: int, table: Table) -> None:
        self.frontier.open(partition, table, time.time())

    def close(self, partition: int) -> None:
        self.frontier.close(partition)

    def process(self, record: Incoming) -> None:
        self._guard.handle(record, self._apply)

    def finish(self) -> list[Outgoing]:
        self._budget.share()
        output = self._letters
        self._letters = []
        for topic, key, record, partition in self.frontier.finish(time.time()):
            output.append((topic, key, codec.encode(record), partition))
        return output

    def idle_seconds(self) -> float:
        return self.frontier.idle_seconds(time.time(), at_most=0.5)

    def is_waited_for(self) -> bool:
        return self.frontier.has_few_leases()

    def _apply(self, record: Incoming) -> None:
        decoded = codec.frontier_input(record.value)
        self.frontier.apply(record.tp.partition, record.offset, decoded, time.time())

    def _send_letter(self, key: str | None, letter: bytes) -> None:
        self._letters.append((self._context.names.dlq, key, letter, -1))
