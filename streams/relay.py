"""The at-least-once loop: read, send, wait for Kafka's acknowledgement, and only then commit."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from spotcrawl.streams.dead_letters import DeadLetterGuard
from spotcrawl.streams.kafka.inbox import Inbox, Incoming
from spotcrawl.streams.kafka.lag import Note
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition

COMMIT_SECONDS = 0.5  # a commit costs the broker more than many records do
READ_SECONDS = 0.25
_SMALL_BATCH = 2


class Handler(ABC):
    """What a service does with its records. It may finish a record after `handle` has returned."""

    # Whether other services wait for its output. If so, a small batch is sent without lingering.
    is_waited_for = False

    def read(self, inbox: Inbox) -> list[Incoming]:
        return inbox.read(READ_SECONDS)

    @abstractmethod
    def handle(self, record: Incoming) -> None: ...

    def send_ready(self) -> None:
        """Called after each read, to send what has become ready in the meantime."""
        return

    def first_unfinished(self) -> dict[TopicPartition, int]:
        """The offsets that a commit must not pass."""
        return {}

    def unfinished_counts(self) -> Mapping[TopicPartition, int]:
        """If records finish out of order. Those behind a slow one then do not count as lag."""
        return {}

    def stop(self) -> None:
        """The last chance to finish records. The next owner reads the others again."""
        return


def relay(
    inbox: Inbox,
    outbox: Outbox,
    guard: DeadLetterGuard,
    handler: Handler,
    running: Callable[[], bool],
) -> None:
    def commit() -> None:
        outbox.flush()
        positions = inbox.positions()
        notes = {
            tp: Note(read=positions[tp] - unfinished).text()
            for tp, unfinished in handler.unfinished_counts().items()
            if tp in positions
        }
        inbox.commit(positions | handler.first_unfinished(), notes)

    committed_at = 0.0
    while running():
        batch = handler.read(inbox)
        for record in batch:
            guard.handle(record, handler.handle)
        handler.send_ready()
        if handler.is_waited_for and 0 < len(batch) <= _SMALL_BATCH:
            outbox.flush()
        if time.monotonic() - committed_at >= COMMIT_SECONDS:
            commit()
            committed_at = time.monotonic()
    handler.stop()
    commit()
    inbox.finish_commits()
