"""What `crawl`, `reextract` and `ingest` share: the folder's lock, signals, and supervision."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import TypeVar

from confluent_kafka import KafkaException

from spotcrawl.ops.broker import topic_admin
from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.runner.display import Display
from spotcrawl.ops.runner.services import Services
from spotcrawl.ops.status.monitor import Monitor
from spotcrawl.ops.status.presence import Announcer
from spotcrawl.ops.status.state import State
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.files import require_room, try_lock

T = TypeVar("T")
_HICCUP_SECONDS = 5.0
_FIRST_LOOK_SECONDS = 30.0  # a new broker first has to make its own topics
_CHECK_SECONDS = 0.3
_SILENT_CHECKS = 400  # counted, so that the time for which the whole machine is frozen is free
_REST_FOR_EACH_LOOK = 9  # so that looking takes a tenth of a core, whatever the partitions
_MAX_REST_SECONDS = 3.0


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def claim_folder(settings: Settings) -> None:
    try:
        lock = try_lock(settings.state / "crawl.lock")
    except OSError as error:
        raise UserError(f"Cannot use {settings.dir}: {error.strerror}. Check --dir.") from None
    if lock is None:
        raise UserError(
            f"{settings.dir} is in use by another crawl, reextract or ingest. "
            f"Wait for it, add URLs with `spotcrawl seed{settings.place_flags}`, "
            "or give another --dir."
        )


def stop_on_signals() -> None:
    """From now on Ctrl-C, SIGTERM and SIGHUP raise Stopped."""
    _on_signals(_raise_stop)


def _on_signals(handler: Callable[[int, object], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, handler)


def _raise_stop(number: int, frame: object) -> None:
    _on_signals(lambda *_: None)  # stopping is bounded in time, and is not itself interrupted
    raise Stopped(number)


def in_thread(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Supervisor:
    """Owns the services and the monitor of one run, until `end`.

    Kafka is asked from a thread, since a call can block for longer than a stop may take.
    """

    def __init__(
        self, settings: Settings, connection: Connection, display: Display, wanted: list[str]
    ) -> None:
        self._settings = settings
        self._connection = connection
        self._display = display
        in_thread(lambda: topic_admin.create(connection, settings)).result()
        connection.partitions()
        self._looking: Future[Snapshot] | None = None
        handed = replace(settings, brokers=connection.cluster.brokers, listen=Settings().listen)
        self.services = Services(handed, wanted, display.tell)
        self._announcer = Announcer(connection, settings, wanted, self.services.starting)
        self.monitor = Monitor(connection, self._announcer.run)
        self._rest_until = 0.0

    def look(self) -> Snapshot:
        """Starts again whatever has stopped, and waits for as long as Kafka does not answer.

        Raises UserError if the folder's own broker stays silent, since nobody else will mend it.
        """
        time.sleep(max(0.0, self._rest_until - time.monotonic()))
        self._announcer.say("running")
        snapshot = self._await_look(with_services=True)
        progress = {name: stage.committed for name, stage in snapshot.stages.items()}
        # Fetch commits a lease as it reads it, so only its results show that it gets further.
        progress["fetch"] = snapshot.sum("page_responses") + snapshot.outcomes().total()
        self.services.note_progress(progress)
        return snapshot

    def _await_look(self, with_services: bool) -> Snapshot:
        supervise = partial(self._supervise, time.monotonic(), with_services)
        checks = 0
        while checks <= _SILENT_CHECKS or not self._connection.broker:
            checks += 1
            supervise()
            self._connection.keep_up(supervise)
            looking = self._looking or in_thread(self._timed_look)
            self._looking = looking
            if not wait([looking], _CHECK_SECONDS).done:
                continue
            self._looking = None
            with contextlib.suppress(KafkaException):
                return looking.result()
            time.sleep(_CHECK_SECONDS)
        raise UserError(
            f"The embedded Kafka does not answer. Its log is {self._connection.broker.log}."
            "\nNothing is lost: the same command goes on."
        )

    def _supervise(self, asked_at: float, with_services: bool) -> bool:
        """While it waits for Kafka. Always True, to go on waiting."""
        silence = time.monotonic() - asked_at
        kafka_is_down = silence > _HICCUP_SECONDS
        if kafka_is_down and (self._rest_until or silence > _FIRST_LOOK_SECONDS):
            where = self._connection.cluster.brokers
            self._display.tell(f"The Kafka broker at {where} does not answer. Waiting.")
            self._display.show(State.HELD_UP.label, "Kafka to answer")
        if with_services:
            require_room(self._settings.state)
            self.services.keep_running(excused=kafka_is_down)
        return True

    def _timed_look(self) -> Snapshot:
        before = time.process_time()
        snapshot = self.monitor.look()
        rest = (time.process_time() - before) * _REST_FOR_EACH_LOOK
        self._rest_until = time.monotonic() + min(rest, _MAX_REST_SECONDS)
        return snapshot

    def stop_and_look(self) -> Snapshot:
        """Store writes what it holds as it stops. Raises UserError if the output refuses it.

        If store is left with records, wait until it has written them. Another stop might cut it
        short again.
        """
        self._announcer.say("stopping")
        self.services.stop()
        self.monitor.wake()
        last = self._await_look(with_services=False)
        store = last.stages["store"]
        if store.problem and (store.held or store.lag):
            raise UserError(f"{store.problem}\nNothing is lost: the same command goes on.")
        if store.held:  # it died, or ran out of time
            self.services.hurry_store()
        return last

    def end(self) -> None:
        """Takes little longer than the services do, whatever Kafka does."""
        self._announcer.say("stopping")
        in_thread(self._close_monitor)
        self.services.end()
        self._announcer.close()

    def _close_monitor(self) -> None:
        if self._looking:
            wait([self._looking])
        self.monitor.close()
