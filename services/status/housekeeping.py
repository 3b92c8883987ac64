"""What is done once for the whole fleet, by whichever frontier owns partition 0."""

import logging
from collections.abc import Callable

from confluent_kafka import KafkaException
from prometheus_client import Gauge

from spotcrawl.services.context import Context
from spotcrawl.services.status.monitoring import BacklogSeries
from spotcrawl.services.status.progress import Watcher
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.lag import trim_point
from spotcrawl.streams.kafka.partitions import partitions_of
from spotcrawl.topics.names import Names

_ROUND_SECONDS = 10.0
# So many records of each partition are never trimmed, for people to look at.
_SPARE_PAGES = 10
_SPARE_RECORDS = 1000

BACKLOG = Gauge("spotcrawl_backlog", "Hosts that are due plus unread pages; 0 on all but one")

log = logging.getLogger(__name__)


def keep_house(context: Context, is_first: Callable[[], bool]) -> None:
    watcher: Watcher | None = None
    trimmed_for = None
    project = context.settings.monitoring_project
    series = BacklogSeries(project, context.names.prefix) if project else None
    while not context.lifecycle.stopping.wait(_ROUND_SECONDS):
        if not is_first():
            BACKLOG.set(0)
            if watcher:
                watcher.close()
                watcher = None
            continue
        try:
            watcher = watcher or Watcher(context.cluster, context.names)
            snapshot = watcher.glance()
            backlog = snapshot.backlog()
            BACKLOG.set(backlog)
            if series:
                series.publish(backlog, snapshot.at)
            if snapshot.stages != trimmed_for:
                trim(context.cluster, context.names, context.retry_tiers)
                trimmed_for = snapshot.stages
        except (KafkaException, UserError) as error:
            log.info("Housekeeping waits for the next round: %s", error)


def trim(cluster: Cluster, names: Names, retry_tiers: int) -> None:
    """Deletes what every reader of a topic has committed."""
    counts = cluster.partition_counts()
    points = {}
    for topic in names.topics(retry_tiers):
        if not topic.readers:
            continue
        tps = partitions_of(topic.name, counts[topic.name])
        readers = topic.readers + topic.keepers
        groups = [cluster.committed(names.group(reader), tps) for reader in readers]
        spare = _SPARE_PAGES if topic.name == names.pages else _SPARE_RECORDS
        for tp in tps:
            if point := trim_point(tp, groups, spare):
                points[tp] = point
    starts = cluster.starts(points)
    cluster.trim({tp: point for tp, point in points.items() if point > starts[tp]})
