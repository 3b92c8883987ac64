"""Topic and group names, each topic's settings, and who reads it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

SERVICES = ("frontier", "fetch", "extract", "links", "retry", "store", "rank")

LARGEST_RECORD = 64 << 20
TOMBSTONE_SECONDS = 2 * 86_400  # how long a changelog remembers that a key was deleted

_SMALL_SEGMENTS = {"segment.bytes": str(16 << 20), "file.delete.delay.ms": "1000"}
_ANY = {"max.message.bytes": str(LARGEST_RECORD), **_SMALL_SEGMENTS}
# Unread work never expires. It is trimmed behind its slowest reader instead.
_WORK = {**_ANY, "cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
# Kafka refuses a record that is larger than a segment, whatever max.message.bytes says.
_LARGE_WORK = {**_WORK, "segment.bytes": str(LARGEST_RECORD)}
_TABLE = {**_ANY, "cleanup.policy": "compact", "delete.retention.ms": str(TOMBSTONE_SECONDS * 1000)}
_HINTS = {**_ANY, "cleanup.policy": "delete", "retention.ms": "21600000", "segment.ms": "3600000"}


@dataclass(frozen=True)
class Topic:
    name: str
    config: dict[str, str]
    readers: tuple[str, ...] = ()  # the services that the crawl waits for
    by_domain: bool = True  # all such topics must have one partition count
    keepers: tuple[str, ...] = ()  # further services, for which only trimming waits


class Names:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.seeds = f"{prefix}.seeds"
        self.frontier = f"{prefix}.frontier"
        self.fetch = f"{prefix}.fetch"
        self.pages = f"{prefix}.pages"
        self.documents = f"{prefix}.documents"
        self.urls = f"{prefix}.urls"
        self.dlq = f"{prefix}.dlq"
        self.signals = f"{prefix}.signals"
        self.status = f"{prefix}.status"
        self.changelog = f"{prefix}.frontier.changelog"
        self.rank_changelog = f"{prefix}.rank.changelog"
        self.needs_recovery = f"{prefix}.needs-recovery"  # while it exists, no service runs
        self.any_retry = f"^{prefix.replace('.', '[.]')}[.]retry[.][0-9]+$"

    def retry(self, tier: int) -> str:
        return f"{self.prefix}.retry.{tier}"

    def tiers_among(self, topics: Iterable[str]) -> int:
        return sum(bool(re.match(self.any_retry, topic)) for topic in topics)

    def group(self, service: str) -> str:
        return f"{self.prefix}-{service}"

    def topics(self, tiers: int) -> list[Topic]:
        return [
            Topic(self.seeds, _WORK, ("seeds",), by_domain=False, keepers=("store",)),
            Topic(self.frontier, _WORK, ("frontier",)),
            Topic(self.fetch, _WORK, ("fetch",)),
            Topic(self.pages, _LARGE_WORK, ("extract", "links", "store")),
            Topic(self.documents, _LARGE_WORK, ("store",)),
            Topic(self.urls, _WORK, ("store",)),
            *(Topic(self.retry(n + 1), _WORK, ("retry",)) for n in range(tiers)),
            Topic(self.dlq, _WORK, by_domain=False),
            Topic(self.signals, _HINTS),
            Topic(self.status, {**_TABLE, "segment.bytes": str(1 << 20)}),
            Topic(self.changelog, {**_TABLE, "segment.bytes": str(64 << 20)}),
            Topic(self.rank_changelog, _TABLE),
        ]
