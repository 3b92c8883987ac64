"""Whether this process may work for a partition, and on which leases."""

from dataclasses import dataclass, field

from spotcrawl.streams.kafka.inbox import SESSION_SECONDS
from spotcrawl.topics.records import Lease, Recall

# A group gives a partition to another process only after a whole session without a sign of life,
# and a commit that it accepts is one. A rebalance holds commits up for nearly as long.
CONFIRMED_SECONDS = SESSION_SECONDS - 1.0
# A process that has not reached Kafka at all stops much sooner, so that its requests can end.
CONTACT_SECONDS = 3.0


@dataclass
class Ownership:
    """Runs through: announcing (no epoch yet), working, and outbid until a commit confirms it."""

    epoch: int | None = None
    confirmed_at: float = float("-inf")
    contact_at: float = float("-inf")
    outbid_at: float | None = None
    early: list[Lease | Recall] = field(default_factory=list)  # came before the epoch was known

    def may_request(self, now: float) -> bool:
        if self.outbid_at is not None or now - self.confirmed_at >= CONFIRMED_SECONDS:
            return False
        return now - max(self.confirmed_at, self.contact_at) < CONTACT_SECONDS

    def accepts(self, record: Lease | Recall, now: float) -> bool:
        if self.epoch is None:
            self.early.append(record)
        elif record.epoch > self.epoch and self.outbid_at is None:
            self.outbid_at = now
        return record.epoch == self.epoch and self.outbid_at is None

    def confirm(self, began: float) -> bool:
        """After a commit that began at this time. True if it is time to announce again."""
        self.confirmed_at = began
        if self.outbid_at is None or began < self.outbid_at:
            return False
        self.epoch = None
        self.outbid_at = None
        return True
