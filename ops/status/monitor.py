"""The one source of what `status`, the dashboard and the progress line say."""

import contextlib
import time
from collections.abc import Callable

from confluent_kafka import KafkaException

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.status.presence import Run, roll_call
from spotcrawl.ops.status.report import Report, Reporter
from spotcrawl.services.status.progress import STAGES, Snapshot, Watcher

_COUNT_SECONDS = 2.0


class Monitor:
    """A command has one, uses it from one thread at a time, and closes it.

    A command that runs the services itself gives `own_run`.
    """

    def __init__(self, connection: Connection, own_run: Callable[[], Run] | None = None) -> None:
        self._connection = connection
        self._own_run = own_run
        self._watcher = Watcher(connection.cluster, connection.names)
        self._reporter = Reporter(connection.place_flags)
        self._report: Report | None = None
        self._who: object = None
        self._members: dict[str, int] | None = None
        self._counted_at = 0.0

    def look(self) -> Snapshot:
        """Raises KafkaException if Kafka does not answer. Then it can be asked again."""
        # First, so that a crawl which has ended is seen as done, and not as stopped.
        running, run = self._roll_call()
        snapshot = self._watcher.glance()
        self._report = self._reporter.report(snapshot, running, run)
        return snapshot

    def report(self) -> Report:
        """Of the last look."""
        assert self._report, "look comes first"
        return self._report

    def wake(self) -> None:
        self._watcher.wake()

    def is_undecided(self) -> bool:
        return self._watcher.is_undecided()

    def close(self) -> None:
        self._watcher.close()

    def _roll_call(self) -> tuple[dict[str, int] | None, Run | None]:
        if self._own_run:
            return self._count_members(), self._own_run()
        with self._watcher.asking() as cluster:
            running, run = roll_call(cluster, self._connection)
        who = (running, run and run.phase)
        if who != self._who:
            self._who = who
            self.wake()
        return running, run

    def _count_members(self) -> dict[str, int] | None:
        """Only now and then. A crawl also goes on where Kafka will not list its groups."""
        if time.monotonic() - self._counted_at >= _COUNT_SECONDS:
            groups = {stage: self._connection.names.group(stage) for stage in STAGES}
            self._members = None
            with contextlib.suppress(KafkaException):
                counts = self._connection.cluster.members(list(groups.values()))
                self._members = {stage: counts[group] for stage, group in groups.items()}
            self._counted_at = time.monotonic()
        return self._members
