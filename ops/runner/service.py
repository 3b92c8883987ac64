"""The `run` command: one service, until SIGTERM."""

import gc
import importlib
import logging
import os
import threading
from contextlib import closing
from functools import partial
from types import ModuleType

from confluent_kafka import KafkaException

from spotcrawl.ops.broker import alarm
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.services.context import Context
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.partitions import partitions_of
from spotcrawl.streams.process import logs
from spotcrawl.streams.process.http import serve_metrics
from spotcrawl.streams.process.identity import Identity
from spotcrawl.streams.process.lifecycle import Lifecycle

log = logging.getLogger(__name__)


def run(settings: Settings, service: str, guest: str = "") -> int:
    """`guest` is one more service, which runs in a thread."""
    logs.set_up(service)
    try:
        _serve(settings, service, guest)
    except KeyboardInterrupt:  # stopped while it waited for the broker
        pass
    except (UserError, OSError, KafkaException) as error:
        log.error("%s", error)
        return 1
    except Exception:
        log.exception("An unexpected error")
        return 1
    return 0


def _serve(settings: Settings, service: str, guest: str) -> None:
    lifecycle = Lifecycle()
    address = serve_metrics(settings.listen, lifecycle.problem)
    log.info("Metrics are at http://%s/metrics, and health at /healthz", address)
    check_needs(settings, service)
    code = _code_of(service)
    gc.freeze()
    gc.set_threshold(20_000)  # a batch makes many objects that all live to its end
    with connect(settings, go_on=lambda: not lifecycle.stopping.is_set()) as connection:
        cluster = connection.cluster
        names = connection.names
        alarm.refuse_if_raised(connection)  # first, since a recovery deletes topics
        partitions = connection.partitions()
        tiers = names.tiers_among(cluster.partition_counts())

        def context_of(name: str, life: Lifecycle) -> Context:
            identity = Identity(settings.state / names.group(name))
            return Context(name, settings, cluster, names, partitions, tiers, identity, life)

        _start_watchdog(connection, lifecycle)
        beside = None
        if guest:
            work = (_code_of(guest), context_of(guest, lifecycle.guest()))
            beside = threading.Thread(target=_run, args=work, daemon=True)
            beside.start()
        with alarm.guarding(connection, service, lifecycle):
            _run(code, context_of(service, lifecycle))
        if beside:
            beside.join()
        if lifecycle.failure:
            raise lifecycle.failure


def _start_watchdog(connection: Connection, lifecycle: Lifecycle) -> None:
    """What it raises becomes the lifecycle's failure."""
    cluster = connection.cluster
    ask_kafka = partial(cluster.ends, partitions_of(connection.names.frontier, 1))
    lifecycle.other_problem = lambda: cluster.watchdog.problem
    work = partial(cluster.watchdog.run, ask_kafka, lifecycle.stopping)
    threading.Thread(target=work, daemon=True).start()


def _code_of(service: str) -> ModuleType:
    return importlib.import_module(f"spotcrawl.services.{service}.service")


def _run(code: ModuleType, context: Context) -> None:
    try:
        code.run(context)
    except KafkaException as error:
        if not context.lifecycle.stopping.is_set():
            raise
        log.info("While stopping: %s", context.cluster.describe(error.args[0]))


def check_needs(settings: Settings, service: str) -> None:
    if service == "fetch" and (settings.site_rules or settings.proxy):
        from spotcrawl.services.fetch.http.logins import Logins
        from spotcrawl.services.fetch.http.proxies import Proxies

        Logins(settings, os.environ)
        Proxies(settings.proxy, os.environ)
    if service == "fetch" and settings.may_render:
        from spotcrawl.services.fetch.render.renderer import check_renderer

        check_renderer(settings)
    if service == "extract" and settings.step:
        from spotcrawl.services.extract.pool import Pool

        with closing(Pool(settings, 1)) as pool:  # the user's code runs in workers alone
            pool.warm_up()
