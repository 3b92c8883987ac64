"""The `broker` command."""

import sys

from spotcrawl.ops.broker import alarm, config
from spotcrawl.ops.broker.embedded import EmbeddedBroker
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.process.lifecycle import STOP_SECONDS, Lifecycle
from spotcrawl.streams.retrying import patiently

_ASK_SECONDS = 1.0
_ANSWER_SECONDS = 5.0


def broker(settings: Settings) -> None:
    lifecycle = Lifecycle()
    embedded = _broker_for(settings)
    try:
        embedded.ensure(lambda: not lifecycle.stopping.is_set())
        if lifecycle.stopping.is_set():
            return
        if embedded.process is None:
            raise UserError(f"The broker of {settings.dir} is running, at {embedded.address}.")
        cluster = Cluster(settings.advertise or embedded.address)
        ready = False
        while not lifecycle.stopping.wait(_ASK_SECONDS if ready else 0):
            if embedded.process.poll() is not None:
                raise embedded.failure("has stopped")
            # Only an answer is a sign of life, so the watchdogs end a JVM that hangs.
            if _answers(cluster) and lifecycle.running() and not ready:
                _pass_on_loss(embedded, cluster)
                print(f"Kafka is ready at {cluster.brokers}", flush=True)
                ready = True
    finally:
        embedded.stop(STOP_SECONDS)


def _broker_for(settings: Settings) -> EmbeddedBroker:
    if not settings.advertise:
        return EmbeddedBroker(settings)
    listener = f"{config.FLEET_LISTENER}://{settings.advertise}"
    return EmbeddedBroker(settings, config.FLEET_PROPERTIES, config.JVM_FLEET, listener)


def _pass_on_loss(embedded: EmbeddedBroker, cluster: Cluster) -> None:
    """To the services, which are on other machines."""
    if sign := embedded.witness.loss():
        patiently(lambda: alarm.raise_for_every_crawl(cluster))
        embedded.witness.forget_loss()
        print(alarm.advice(sign), file=sys.stderr, flush=True)


def _answers(cluster: Cluster) -> bool:
    try:
        cluster.partition_counts(_ANSWER_SECONDS)
    except UserError:
        return False
    return True
