"""Rank's process: runs the Faust app, and exits with an error when that fails or stalls."""

import asyncio
import contextlib
import logging
import shutil
from collections import deque
from typing import cast

import faust
from aiokafka.errors import KafkaError
from confluent_kafka import KafkaException
from faust.exceptions import ConsistencyError, ConsumerNotStarted, ProducerSendError
from faust.tables.manager import TableManager

from spotcrawl.services.context import Context
from spotcrawl.services.rank.agent import Ranker
from spotcrawl.services.rank.worker import new_app
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.process import http

_STOP_SECONDS = 2.0
_LOOK_SECONDS = 5.0
_LOOKS = 13

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    # They log a traceback for each attempt while a broker is down. What is fatal is raised here.
    for library in ("faust", "aiokafka", "mode", new_app.__module__):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # Not asyncio.run, which waits for Faust's tasks: they can outlast a stop.
    asyncio.new_event_loop().run_until_complete(_serve(context))


async def _serve(context: Context) -> None:
    app = new_app(context)
    ranker = Ranker(app, context)
    tasks = [asyncio.create_task(app.start()), asyncio.create_task(_watch(app, ranker, context))]
    owned: list[TopicPartition] = []
    while context.lifecycle.running():
        await asyncio.sleep(0.25)
        failures = [task.exception() for task in tasks if task.done()]
        if failure := next(filter(None, [ranker.failure, app.crash_reason, *failures]), None):
            raise _explained(failure, app, context)
        if not app.rebalancing and owned != (now := _owned(app, context)):
            owned = now
            http.PARTITIONS.labels(app.conf.id).set(len(owned))
            log.info("Ranking %d of %d partitions", len(owned), context.partitions)
    if owned:
        with contextlib.suppress(TimeoutError, KafkaError):
            await asyncio.wait_for(asyncio.shield(app.consumer.commit()), _STOP_SECONDS)


def _owned(app: faust.App, context: Context) -> list[TopicPartition]:
    try:
        assigned = app.consumer.assignment()
    except ConsumerNotStarted:
        return []
    topic = context.names.signals
    return sorted(TopicPartition(topic, tp.partition) for tp in assigned if tp.topic == topic)


async def _watch(app: faust.App, ranker: Ranker, context: Context) -> None:
    """Faust can stop reading without an error, and it spins for as long as Kafka is down."""
    looks: deque[tuple[int, int]] = deque(maxlen=_LOOKS)  # work done, and signals there are
    failures = 0
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        try:
            ends = await asyncio.to_thread(context.cluster.ends, _owned(app, context))
        except KafkaException:
            failures = failures + 1
            if failures > 2:
                raise UserError(f"Kafka at {context.cluster.brokers} does not answer.") from None
            continue
        failures = 0
        restored = cast(TableManager, app.tables).recovery.active_offsets.values()
        looks.append((ranker.handled + sum(filter(None, restored)), sum(ends.values())))
        is_idle = len(looks) == _LOOKS and looks[0][0] == looks[-1][0]
        if is_idle and looks[0][1] < looks[1][1]:
            raise UserError("Signals arrive, and Faust has stopped reading them.")


def _explained(failure: BaseException, app: faust.App, context: Context) -> BaseException:
    if isinstance(failure, ConsistencyError):
        shutil.rmtree(app.conf.datadir)
        return UserError("The local table is ahead of its changelog. The next start rebuilds it.")
    if isinstance(failure, KafkaError | ProducerSendError | TimeoutError):
        return UserError(f"Kafka at {context.cluster.brokers} failed: {failure!r}")
    return failure
