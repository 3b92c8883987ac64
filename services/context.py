"""What every service is started with."""

from collections.abc import Callable
from dataclasses import dataclass

from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.dead_letters import DeadLetterGuard
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import SMALL_FETCHES, Inbox, Incoming
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.streams.process.identity import Identity
from spotcrawl.streams.process.lifecycle import Lifecycle
from spotcrawl.topics import codec
from spotcrawl.topics.names import Names


@dataclass(frozen=True)
class Context:
    service: str
    settings: Settings
    cluster: Cluster
    names: Names
    partitions: int  # of each topic that is keyed by domain
    retry_tiers: int
    identity: Identity
    lifecycle: Lifecycle

    def inbox(
        self,
        *topics: str,
        gained: Callable[[list[TopicPartition]], None] = lambda tps: None,
        lost: Callable[[list[TopicPartition]], None] = lambda tps: None,
    ) -> Inbox:
        group = self.names.group(self.service)
        has_large_records = self.names.pages in topics
        tuning = SMALL_FETCHES if has_large_records else None
        return Inbox(self.cluster, group, self.identity.name, list(topics), gained, lost, tuning)

    def guard(self, outbox: Outbox, crashes: CrashTracker | None = None) -> DeadLetterGuard:
        def send_letter(key: str | None, letter: bytes) -> None:
            outbox.send(self.names.dlq, key, letter)

        return DeadLetterGuard(
            self.service, crashes or CrashTracker(self.identity.folder), send_letter, url_in
        )


def url_in(record: Incoming) -> str | None:
    """The URL that `dlq replay` fetches anew. A page from a WARC file is sent round as it is."""
    try:
        page = codec.page(record.headers)
    except ValueError:
        return None
    if page.replayed_at is not None:
        return None
    return page.task.url
