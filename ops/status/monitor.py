"""The one source of what `status`, the dashboard and the progress line say."""

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.status.presence import Run, roll_call
from spotcrawl.ops.status.report import Report, Reporter
from spotcrawl.services.status.progress import Snapshot, Watcher


class Monitor:
    """A command has one, uses it from one thread at a time, and closes it.

    A command that runs the services itself has no need of `counts_processes`.
    """

    def __init__(self, connection: Connection, counts_processes: bool = True) -> None:
        self._connection = connection
        self._counts_processes = counts_processes
        self._watcher = Watcher(connection.cluster, connection.names)
        self._reporter = Reporter()
        self._report: Report | None = None
        self._who: object = None

    def look(self) -> Snapshot:
        """Raises KafkaException if Kafka does not answer. Then it can be asked again."""
        running = None
        run = None
        if self._counts_processes:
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

    def _roll_call(self) -> tuple[dict[str, int], Run | None]:
        with self._watcher.asking() as cluster:
            running, run = roll_call(cluster, self._connection)
        who = (running, run and run.phase)
        if who != self._who:
            self._who = who
            self.wake()
        return running, run
