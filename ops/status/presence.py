"""Which services are running.

Kafka's groups alone do not tell. A static member stays in its group for a session after its process
has ended, and again after a restart of the broker; and a service that is starting is in none yet.
So `crawl`, `reextract` and `ingest` announce what they are doing, in the note of an offset.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import Literal

import msgspec
from confluent_kafka import KafkaException

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import STAGES
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.inbox import SESSION_SECONDS
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.process.identity import names_in
from spotcrawl.topics.names import Names

Phase = Literal["running", "stopping", "stopped"]

_REPEAT_SECONDS = 2.0
_VALID_SECONDS = SESSION_SECONDS - 2.0  # so that a killed run's word ends before its members do
_LINGER_SECONDS = SESSION_SECONDS + 5.0  # for which a group may list a member that has gone
_LAST_WORD_SECONDS = 2.0

log = logging.getLogger(__name__)


class Run(msgspec.Struct):
    """What a command that runs services says of itself."""

    phase: Phase
    at: float
    services: list[str]
    members: list[str] = []  # their names in the groups
    starting: list[str] = []  # the services that need not be in their groups yet


class Announcer:
    """Repeats the phase from a thread of its own, so that nobody else waits for Kafka."""

    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        services: list[str],
        starting: Callable[[], list[str]],
    ) -> None:
        self._starting = starting
        self._cluster = Cluster(connection.cluster.brokers, connection.cluster.settings)
        self._names = connection.names
        self._folders = [settings.state / self._names.group(service) for service in services]
        self._services = services
        self._phase: Phase = "running"
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    def say(self, phase: Phase) -> None:
        if phase != self._phase:
            self._phase = phase
            self._changed.set()

    def run(self, phase: Phase = "running") -> Run:
        members = [name for folder in self._folders for name in names_in(folder)]
        return Run(phase, time.time(), self._services, members, self._starting())

    def close(self) -> None:
        """Call it once the services have ended."""
        self.say("stopped")
        self._thread.join(_LAST_WORD_SECONDS)

    def _repeat(self) -> None:
        while True:
            self._changed.clear()
            phase = self._phase
            try:
                self._announce(self.run(phase))
            except (KafkaException, OSError) as error:  # observers then go by the groups alone
                log.info("Cannot announce the run: %s", error)
            if phase == "stopped":
                self._cluster.close()
                return
            self._changed.wait(_REPEAT_SECONDS)

    def _announce(self, run: Run) -> None:
        note = msgspec.json.encode(run).decode()
        group, tp = _where_announced(self._names)
        self._cluster.commit_for(group, {tp: (0, note)}, wait=True)


def roll_call(cluster: Cluster, connection: Connection) -> tuple[dict[str, int], Run | None]:
    """The processes of each stage, and the command that is running or stopping them, if any."""
    names = connection.names
    run = _last_announced(cluster, names)
    ids = cluster.member_ids([names.group(stage) for stage in STAGES])
    members = {stage: ids[names.group(stage)] for stage in STAGES}
    broker = connection.broker
    now = time.time()
    counts, run = _present(members, run, now, broker.up_since() if broker else 0.0)
    started_at = broker and broker.started_at
    if not run and started_at and time.monotonic() - started_at < _LINGER_SECONDS:
        return dict.fromkeys(STAGES, 0), None  # this command found it down, so nothing was running
    return counts, run


def _present(
    members: Mapping[str, list[str]], run: Run | None, now: float, broker_up_since: float
) -> tuple[dict[str, int], Run | None]:
    listed = {stage: len(ids) for stage, ids in members.items()}
    if run is None:
        return listed, None
    its_own = tuple(run.members)
    others = {
        stage: sum(not each.startswith(its_own) for each in ids) for stage, ids in members.items()
    }
    if run.phase == "stopped":
        if now - max(run.at, broker_up_since) < _LINGER_SECONDS:
            listed = others
        if "rank" in run.services and not _any_but_rank(listed):
            listed["rank"] = 0
        return listed, None
    if now - run.at > _VALID_SECONDS or (run.phase == "stopping" and _any_but_rank(others)):
        return listed, None
    return listed, run


def _any_but_rank(counts: Mapping[str, int]) -> bool:
    """Rank's members have no name to tell whose they are, and a longer session."""
    return any(count for stage, count in counts.items() if stage != "rank")


def _last_announced(cluster: Cluster, names: Names) -> Run | None:
    group, tp = _where_announced(names)
    _, note = cluster.committed(group, [tp]).get(tp, (0, ""))
    with contextlib.suppress(msgspec.DecodeError):
        return msgspec.json.decode(note, type=Run)
    return None


def _where_announced(names: Names) -> tuple[str, TopicPartition]:
    return names.group("run"), TopicPartition(names.status, 0)
