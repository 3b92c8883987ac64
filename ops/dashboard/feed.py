"""Keeps the view up to date from Kafka, through outages and past the end of the crawl.

One thread makes every Kafka client of the dashboard, uses it, and closes it.
"""

import sys
import threading
import time
from contextlib import closing

from confluent_kafka import KafkaException

from spotcrawl.ops.broker.connection import Connection, NoCrawlError, connect
from spotcrawl.ops.dashboard.recent import RecentLetters, RecentTexts
from spotcrawl.ops.dashboard.view import SILENT_SECONDS, View
from spotcrawl.ops.status.monitor import Monitor
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.terminal import printable

_LOOK_SECONDS = 1.0
_DOMAINS_TOLD = 100  # a partition that names this many may have more


class Feed:
    def __init__(self, view: View, settings: Settings, stopping: threading.Event) -> None:
        self._view = view
        self._settings = settings
        self._stopping = stopping
        self._answered_at = time.monotonic()
        self._told = ""

    def run(self) -> None:
        while self._goes_on():
            try:
                with connect(self._settings, go_on=self._goes_on) as connection:
                    self._answered_at = time.monotonic()
                    with closing(connection.cluster):
                        self._stay_with(connection)
            except KeyboardInterrupt:  # stopped while it waited for the broker
                return
            except NoCrawlError:
                self._show_no_crawl()
            except (UserError, OSError) as error:
                self._show_problem(str(error).partition("\n")[0].rstrip(".") + ".")
            self._stopping.wait(_LOOK_SECONDS)

    def _goes_on(self) -> bool:
        return not self._stopping.is_set()

    def _stay_with(self, connection: Connection) -> None:
        """Topics come and go, and a new one refuses questions for a moment. Neither is news."""
        while self._is_current(connection):
            try:
                self._follow(connection)
            except NoCrawlError:
                self._show_no_crawl()
            except (KafkaException, UserError) as error:
                if time.monotonic() - self._answered_at > SILENT_SECONDS:
                    self._show_problem(_why_silent(connection, error))
            self._stopping.wait(_LOOK_SECONDS)

    def _is_current(self, connection: Connection) -> bool:
        """Not if the folder has been deleted, or its broker has come back on another port."""
        broker = connection.broker
        if broker and broker.is_deleted():
            return False
        connection.keep_up(self._goes_on)
        return self._goes_on() and (not broker or broker.address == connection.cluster.brokers)

    def _follow(self, connection: Connection) -> None:
        """One crawl, until its topics are made anew or Kafka has long been silent."""
        connection.partitions()
        topic = connection.names.status
        topic_id = connection.cluster.topic_id(topic)
        with (
            closing(Monitor(connection)) as monitor,
            closing(RecentLetters(self._view, connection)) as letters,
            closing(RecentTexts(self._view, connection)) as texts,
        ):
            looked_at = 0.0
            while self._is_current(connection):
                try:
                    snapshot = monitor.look()
                    may_have_moved = snapshot.looked_at != looked_at
                    if may_have_moved and connection.cluster.topic_id(topic) != topic_id:
                        return
                    told = max((len(each.domains) for each in snapshot.details.values()), default=0)
                    if looked_at:  # it takes two looks to tell that a crawl is done
                        self._view.show(monitor.report(), some_domains=told >= _DOMAINS_TOLD)
                    looked_at = snapshot.looked_at
                    self._answered_at = time.monotonic()
                    self._told = ""
                    texts.refresh(snapshot)
                    if may_have_moved or letters.are_behind:
                        letters.refresh()
                except KafkaException:
                    if time.monotonic() - self._answered_at > SILENT_SECONDS:
                        raise
                    connection.partitions()  # the topics may be gone
                self._stopping.wait(0 if letters.are_behind else _LOOK_SECONDS)

    def _show_no_crawl(self) -> None:
        settings = self._settings
        where = f"in {settings.dir}"
        if settings.brokers:
            where = f"at {settings.brokers} with the topic prefix {settings.topic_prefix}"
        notice = f"There is no crawl {where} yet."
        self._answered_at = time.monotonic()
        self._view.show_no_crawl(notice)
        self._tell(f"{notice} Waiting for one.")

    def _show_problem(self, problem: str) -> None:
        self._view.show_problem(problem)
        self._tell(f"{problem} Trying again.")

    def _tell(self, line: str) -> None:
        if line != self._told:
            print(printable(line), file=sys.stderr)
        self._told = line


def _why_silent(connection: Connection, error: KafkaException | UserError) -> str:
    if isinstance(error, KafkaException) and "AUTH" in error.args[0].name():
        cause = connection.cluster.describe(error.args[0])
        return f"Kafka refuses this client ({cause}). Check --kafka."
    if isinstance(error, UserError) and not connection.broker:
        return str(error)
    return f"Kafka at {connection.cluster.brokers} does not answer."
