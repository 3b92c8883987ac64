"""How far a crawl has come, and whether it is done, told from Kafka alone."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from confluent_kafka import KafkaException

from spotcrawl.services.status.reader import StatusReader
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.lag import note_of
from spotcrawl.streams.kafka.partitions import TopicPartition, partitions_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.records import Details, DomainStatus, Totals, Wait

STAGES = ("seeds", "frontier", "fetch", "extract", "links", "retry", "store", "rank")
_STUCK_SECONDS = 25.0  # beyond a transaction's timeout and the broker's next check for those
_REPLACE_SECONDS = 5.0  # of failures, after which the clients are not trusted to recover
_REST_FOR_EACH_LOOK = 200  # while nothing moves, so that looking takes half a percent of a core
_MAX_REST_SECONDS = 60.0


@dataclass
class Stage:
    read: int = 0  # offsets passed, which count commit markers too
    lag: int = 0
    held: int = 0  # read, and not yet in a file
    problem: str = ""
    is_stuck: bool = False  # one of its inputs is in `Snapshot.stuck`
    committed: int = 0  # like `read`, without what a restart would read again


@dataclass
class Snapshot:
    at: float
    partitions: int
    totals: dict[int, Totals]
    details: dict[int, Details]
    stages: dict[str, Stage]
    ends: dict[TopicPartition, int]
    pages_lag: int = 0
    certain: bool = True  # no transaction was open on `crawl.status`
    stuck: list[TopicPartition] = field(
        default_factory=list
    )  # behind a transaction that never ends
    drained: bool = False  # done, but for what store holds
    done: bool = False
    looked_at: float = 0.0  # earlier than `at` if this repeats an older snapshot
    texts: Counter[str] = field(default_factory=Counter)  # documents, by language
    skips: Counter[str] = field(default_factory=Counter)  # pages that gave none, by reason
    pages_per_second: float = 0.0

    def sum(self, name: str) -> int:
        return sum(getattr(each, name) for each in self.totals.values())

    def outcomes(self) -> Counter[str]:
        return _added(each.outcomes for each in self.totals.values())

    def dropped(self) -> Counter[str]:
        return _added(each.dropped for each in self.totals.values())

    def domains(self) -> list[DomainStatus]:
        return [domain for each in self.details.values() for domain in each.domains]

    def waits(self) -> list[Wait]:
        return [wait for each in self.details.values() for wait in each.waits]

    def backlog(self) -> int:
        due = sum(each.hosts_due for each in self.totals.values() if not each.paused)
        return due + self.sum("hosts_leased") + self.pages_lag

    def is_quiet(self) -> bool:
        """Nothing is on its way, and no URL may run."""
        if not self.certain or len(self.totals) < self.partitions:
            return False
        if any(stage.lag for name, stage in self.stages.items() if name != "rank"):
            return False
        charged = self.sum("charged")
        return not any(
            each.hosts_scheduled
            or each.hosts_leased
            or each.hosts_paused
            or each.retrying
            or each.sweeping
            or each.revisits
            or (each.hosts_unfunded and charged < (each.max_pages or 0))
            for each in self.totals.values()
        )


def _added(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for each in counts:
        if each:
            total.update(each)
    return +total  # without counts of 0


def inputs_of(stage: str, names: Names, counts: dict[str, int]) -> list[TopicPartition]:
    topics = [t.name for t in names.topics(names.tiers_among(counts)) if stage in t.readers]
    if stage == "rank":  # not among the readers, since the crawl does not wait for it
        topics = [names.signals]
    return [tp for topic in topics for tp in partitions_of(topic, counts[topic])]


class Watcher:
    """The crawl is done when two looks in a row are quiet and find the same offsets.

    It has Kafka clients of its own, and replaces them if they keep failing. One thread at a time
    uses it, and whoever made it closes it.
    """

    def __init__(self, cluster: Cluster, names: Names) -> None:
        self._names = names
        self._counts = cluster.partition_counts()
        self._inputs = {stage: inputs_of(stage, names, self._counts) for stage in STAGES}
        self._looked_at = 0.0
        self._moved_at = 0.0
        self._rest_until = 0.0
        self._failing_since: float | None = None
        self._open_since: dict[TopicPartition, tuple[int, float]] = {}
        self._connect(cluster)

    def look(self) -> Snapshot:
        """Raises KafkaException if Kafka does not answer. Then it can be asked again."""
        cpu_before = time.thread_time()
        with self.asking():
            snapshot = self._look()
        self._failing_since = None
        cost = time.thread_time() - cpu_before
        now = time.monotonic()
        rest = min(cost * _REST_FOR_EACH_LOOK, (now - self._moved_at) / 2, _MAX_REST_SECONDS)
        self._rest_until = now + rest
        return snapshot

    @contextlib.contextmanager
    def asking(self) -> Iterator[Cluster]:
        """Around any question to Kafka, so that its failure counts against the clients."""
        asked_at = time.monotonic()
        try:
            yield self._cluster
        except KafkaException:
            self._rest_until = 0.0
            self._failing_since = self._failing_since or asked_at
            if time.monotonic() - self._failing_since > _REPLACE_SECONDS:
                # Closing a client can take as long as its broker stays frozen.
                old = (self._status, self._cluster)
                threading.Thread(target=_close, args=old, daemon=True).start()
                self._connect(self._cluster)
            raise

    def glance(self) -> Snapshot:
        """Like `look`, but while nothing moves it mostly repeats the last snapshot.

        A look takes time for each partition. New work shows first on `crawl.status`, which costs
        nothing to follow. Other changes are seen after at most half the time for which all has
        stood still.
        """
        if self._last and time.monotonic() < self._rest_until and not self._status.has_news():
            return replace(self._last, at=time.time())
        return self.look()

    def wake(self) -> None:
        """Something has happened, so the next glances are looks."""
        self._moved_at = time.monotonic()
        self._rest_until = 0.0

    def _connect(self, like: Cluster) -> None:
        self._cluster = Cluster(like.brokers, like.settings)
        self._status = StatusReader(self._cluster, self._names, self._counts[self._names.status])
        self._last: Snapshot | None = None
        self._failing_since = None

    def _look(self) -> Snapshot:
        cluster = self._cluster
        names = self._names
        # Offsets first, ends second: the output of each committed record is then counted as lag.
        committed = {s: cluster.committed(names.group(s), at) for s, at in self._inputs.items()}
        ends = cluster.ends({tp for tps in self._inputs.values() for tp in tps})
        certain = self._status.refresh()
        stages = {name: Stage() for name in STAGES}
        pages_lag: Counter[str] = Counter()
        behind = {}
        notes = []
        for name, stage in stages.items():
            for tp in self._inputs[name]:
                note = note_of(committed[name].get(tp))
                notes.append(note)
                lag = max(0, ends[tp] - note.read)
                stage.read += note.read
                stage.committed += committed[name].get(tp, (0, ""))[0]
                stage.lag += lag
                stage.held += note.held
                stage.problem = stage.problem or note.problem
                if lag and name != "rank":
                    behind[tp] = ends[tp]
                if tp.topic == names.pages:
                    pages_lag[name] += lag
        snapshot = Snapshot(
            time.time(),
            self._counts[names.status],
            dict(self._status.totals),
            dict(self._status.details),
            stages,
            {tp: end for tp, end in ends.items() if tp.topic != names.signals},
            max(pages_lag.values(), default=0),
            certain,
            looked_at=time.time(),
            texts=_added(note.texts for note in notes),
            skips=_added(note.skips for note in notes),
            pages_per_second=self._status.pages_per_second(time.time()),
        )
        snapshot.stuck = self._stuck(behind)
        for name, stage in stages.items():
            stage.is_stuck = not set(snapshot.stuck).isdisjoint(self._inputs[name])
        last = self._last
        self._last = snapshot
        if last and last.ends == snapshot.ends:
            snapshot.drained = last.is_quiet() and snapshot.is_quiet()
            snapshot.done = snapshot.drained and not stages["store"].held
        has_moved = not last or last.ends != snapshot.ends or last.stages != stages
        if has_moved or snapshot.pages_per_second or self.is_undecided():
            self._moved_at = time.monotonic()
        return snapshot

    def is_undecided(self) -> bool:
        """A transaction has been open for a while, but not yet for so long that it is stuck."""
        ages = [self._looked_at - at for _, at in self._open_since.values()]
        return 0.5 < max(ages, default=0.0) <= _STUCK_SECONDS

    def close(self) -> None:
        _close(self._status, self._cluster)

    def _stuck(self, ends: dict[TopicPartition, int]) -> list[TopicPartition]:
        """The partitions whose last stable offset has stood still below their end for too long."""
        now = time.monotonic()
        self._looked_at = now
        before = self._open_since
        self._open_since = {}
        for tp, stable in self._cluster.ends(ends, stable=True).items():
            if stable >= ends[tp]:
                continue
            if tp in before and before[tp][0] == stable:
                self._open_since[tp] = before[tp]
            else:
                self._open_since[tp] = (stable, now)
        return [tp for tp, (_, since) in self._open_since.items() if now - since > _STUCK_SECONDS]


def _close(status: StatusReader, cluster: Cluster) -> None:
    status.close()
    cluster.close()
