"""Stopping in time, exiting when stuck, and telling systemd about both."""

import faulthandler
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable

from spotcrawl.streams.process.memory import give_back_free_memory

STOP_SECONDS = 20.0  # a preempted machine has 30
STUCK_SECONDS = 90.0
_BEAT_SECONDS = 2.0

log = logging.getLogger(__name__)


def notify(message: str) -> None:
    """systemd's sd_notify protocol; does nothing outside systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # Linux's abstract namespace
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        try:
            channel.sendto(message.encode(), address)
        except OSError as error:
            log.warning("Cannot notify systemd: %s", error)


class Lifecycle:
    """Made once, in the main thread of a service's process."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.failure: BaseException | None = None
        self._last_beat = time.monotonic()
        self._ready = False
        self._guests: list[Guest] = []
        self.other_problem: Callable[[], str] = lambda: ""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop())
        threading.excepthook = self._fail
        threading.Thread(target=self._stop_in_time, daemon=True).start()

    def running(self) -> bool:
        """The condition of a main loop. Asking is the sign of life that the watchdogs wait for."""
        now = time.monotonic()
        is_due = not self._ready or now - self._last_beat >= _BEAT_SECONDS
        if is_due and all(guest.has_turned_since(self._last_beat) for guest in self._guests):
            notify("WATCHDOG=1" if self._ready else "READY=1")
            self._ready = True
            self._last_beat = now
            # This timer needs no interpreter lock, so it also ends a process stuck in C code.
            faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True, file=sys.__stderr__ or 2)
            give_back_free_memory()
        return not self.stopping.is_set()

    def guest(self) -> "Guest":
        """For a second main loop, in a thread. If either is stuck, the process is."""
        self._guests.append(Guest(self.stopping))
        return self._guests[-1]

    def problem(self) -> str:
        """Empty while it is healthy. Kafka being down is none: a new VM would not mend it."""
        if time.monotonic() - self._last_beat >= STUCK_SECONDS:
            return "stuck"
        return self.other_problem()

    def stop(self) -> None:
        # From a thread, because a signal handler may have interrupted a holder of the event's lock.
        threading.Thread(target=self._begin_stop).start()

    def _begin_stop(self) -> None:
        notify("STOPPING=1")  # first, since the process can be gone a moment later
        self.stopping.set()

    def _fail(self, hook: threading.ExceptHookArgs) -> None:
        self.failure = hook.exc_value
        self._begin_stop()

    def _stop_in_time(self) -> None:
        self.stopping.wait()
        time.sleep(STOP_SECONDS)
        log.warning("Could not finish in %.0f s; the next owner does the rest.", STOP_SECONDS)
        if self.failure:
            log.error("%s", self.failure)
        os._exit(1 if self.failure else 0)


class Guest(Lifecycle):
    def __init__(self, stopping: threading.Event) -> None:
        self.stopping = stopping
        self._last_beat = time.monotonic()

    def running(self) -> bool:
        self._last_beat = time.monotonic()
        return not self.stopping.is_set()

    def has_turned_since(self, moment: float) -> bool:
        return self._last_beat >= moment
