"""How `crawl` tells that Kafka has lost records. Each check raises RecordsLostError then."""

from concurrent.futures import Future

from spotcrawl.ops.broker import alarm
from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.runner.foreground import in_thread
from spotcrawl.services.corpus.files import parquet
from spotcrawl.services.corpus.files.chain import Chain
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.corpus.outputs.base import reading
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import STAGES, Snapshot, inputs_of
from spotcrawl.streams.errors import RecordsLostError
from spotcrawl.streams.kafka.lag import note_of
from spotcrawl.streams.kafka.partitions import TopicPartition, partitions_of
from spotcrawl.streams.retrying import patiently

_STUCK_LOOKS = 60  # a broker that was only frozen ends its old transactions well within these


def check_before_run(connection: Connection, settings: Settings) -> None:
    """Before any service runs, for new records would soon fill the gaps."""
    reached = patiently(lambda: _read_by_groups(connection))
    for tp, offset in patiently(lambda: _written_by_store(connection, settings)).items():
        reached[tp] = max(reached.get(tp, 0), offset)
    for tp, end in sorted(patiently(lambda: connection.cluster.ends(reached)).items()):
        if reached[tp] > end:
            raise RecordsLostError(f"{tp} ends at offset {end}, and had reached {reached[tp]}")


class RunCheck:
    """For each look at a crawl that runs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stuck_looks = 0
        self._asked: Future[None] | None = None

    def check(self, snapshot: Snapshot) -> None:
        if self._asked is None or self._asked.done():  # the supervision must not wait for Kafka
            if self._asked:
                self._asked.result()
            self._asked = in_thread(lambda: alarm.check(self._connection))
        self._stuck_looks = self._stuck_looks + 1 if snapshot.stuck else 0
        # On someone's own Kafka, `status` names other causes.
        if self._connection.broker and self._stuck_looks >= _STUCK_LOOKS:
            raise RecordsLostError(f"the end of a transaction is missing from {snapshot.stuck[0]}")


def _read_by_groups(connection: Connection) -> dict[TopicPartition, int]:
    names = connection.names
    counts = connection.cluster.partition_counts()
    reached: dict[TopicPartition, int] = {}
    for stage in set(STAGES) - {"rank"}:
        inputs = inputs_of(stage, names, counts)
        for tp, committed in connection.cluster.committed(names.group(stage), inputs).items():
            reached[tp] = max(reached.get(tp, 0), note_of(committed).read)
    return reached


def _written_by_store(connection: Connection, settings: Settings) -> dict[TopicPartition, int]:
    output = open_output(settings.output)
    names = connection.names
    partitions = connection.partitions()
    reached = {}
    for table, topic in (("urls", names.urls), ("documents", names.documents)):
        topic_id = connection.cluster.topic_id(topic)
        for tp in partitions_of(topic, partitions):
            for last in Chain.of(table, ".parquet", topic_id, tp.partition).files(output)[-1:]:
                with reading(output, last) as file:
                    reached[tp] = parquet.end_of(file)
    return reached
