"""Back-pressure for seeds, which share the frontier's input with results and commands.

They go in chunks, and the next waits until the frontier has read the one before the last. A chunk
is about a second of the frontier's work, so results wait no longer on a slow machine.
"""

import time
from collections import deque

from confluent_kafka import KafkaException

from spotcrawl.services.context import Context
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition, partitions_of

MIN_CHUNK = 250
MAX_CHUNK = 10_000
_CHUNK_SECONDS = 1.0
# A partition that is not being read, as during a hand-over, only slows the others' seeds down.
_STALL_SECONDS = 3.0


def next_chunk(chunk: int, seconds: float) -> int:
    """After one of this size took so long. It doubles at most, since one time says little."""
    fitting = chunk * _CHUNK_SECONDS / max(seconds, _CHUNK_SECONDS / 2)
    return min(max(MIN_CHUNK, int(fitting)), MAX_CHUNK)


class SeedWindow:
    def __init__(
        self, context: Context, outbox: Outbox, stall_seconds: float = _STALL_SECONDS
    ) -> None:
        self._stall_seconds = stall_seconds
        self._cluster = context.cluster
        self._group = context.names.group("frontier")
        self._tps = partitions_of(context.names.frontier, context.partitions)
        self._outbox = outbox
        self._chunk = MIN_CHUNK
        self._in_chunk = 0
        self._ends: deque[dict[TopicPartition, int]] = deque()  # after each chunk
        self._unread = 0
        self._moved_at = 0.0
        self._passed_at = 0.0

    def note_seed(self) -> None:
        self._in_chunk += 1

    def room(self) -> int:
        """For more seeds in this chunk."""
        return max(1, self._chunk - self._in_chunk)

    def is_open(self) -> bool:
        try:
            if self._in_chunk >= self._chunk:
                self._end_chunk()
            if len(self._ends) > 1 and self._may_pass(self._ends[0]):
                self._pass()
        except KafkaException:
            return False
        return len(self._ends) <= 1

    def _end_chunk(self) -> None:
        self._outbox.flush()
        self._ends.append(self._cluster.ends(self._tps))
        self._in_chunk = 0
        self._moved_at = time.monotonic()

    def _pass(self) -> None:
        self._ends.popleft()
        now = time.monotonic()
        if not self._unread:  # a partition that is not read says nothing of the others' pace
            self._chunk = next_chunk(self._chunk, now - self._passed_at)
        self._passed_at = now

    def _may_pass(self, ends: dict[TopicPartition, int]) -> bool:
        committed = self._cluster.committed(self._group, self._tps)
        unread = sum(max(0, end - committed.get(tp, (0, ""))[0]) for tp, end in ends.items())
        if unread != self._unread:
            self._unread = unread
            self._moved_at = time.monotonic()
        return not unread or time.monotonic() - self._moved_at > self._stall_seconds
