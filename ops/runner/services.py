"""The services as child processes, started again when they exit, as systemd would."""

import contextlib
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import psutil

from spotcrawl.services.settings import children
from spotcrawl.services.settings.children import environment_for_child
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.children import ProcessGroup
from spotcrawl.streams.process.files import open_log, require_room
from spotcrawl.streams.process.lifecycle import STOP_SECONDS

CHILD = "spotcrawl.ops.runner.child"

_MAX_EXITS = 10  # room for a few records that kill their reader
_EXIT_SECONDS = 60.0  # after which an exit is forgotten, if the service has got further since
_CHECK_SECONDS = 0.2
_FROZEN_CHECKS = 300  # counted, so that the time for which the whole machine is frozen is free
_START_SECONDS = 30.0  # for a service to join its group
_HEAD_START = 0.5  # seconds
_HURRIED_FLUSH_SECONDS = 3.0
# Without a budget, rank only changes the order, which a crawl as short as this does not need.
_SECONDS_WITHOUT_RANK = 20.0
# Retry has little to do, and a process of its own would take 40 MiB.
_GUESTS = {"links": "retry"}
_TOLD = re.compile(r"\S+ \S+ (WARNING|ERROR) (\w+: .*)")


@dataclass
class _Service:
    name: str
    guest: str = ""
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    exits: list[float] = field(default_factory=list)
    progress: int = 0
    advanced_at: float = 0.0  # when `progress` last changed
    frozen_checks: int = 0
    last_words: str = ""

    def forget_old_exits(self, now: float) -> None:
        since = min(now - _EXIT_SECONDS, self.advanced_at)
        self.exits = [at for at in self.exits if at > since]


def _wait_for(processes: Iterable[subprocess.Popen[bytes]], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(max(0.0, deadline - time.monotonic()))


def _is_frozen(process: subprocess.Popen[bytes]) -> bool:
    try:
        return psutil.Process(process.pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


class Services:
    """They are watched from a thread of their own, which never waits for Kafka."""

    def __init__(self, settings: Settings, wanted: list[str], tell: Callable[[str], None]) -> None:
        self._settings = settings
        self._tell = tell
        guests = {host: guest for host, guest in _GUESTS.items() if {host, guest} <= set(wanted)}
        self._services = {
            name: _Service(name, guests.get(name, ""))
            for name in wanted
            if name not in guests.values()
        }
        self._group = ProcessGroup(environment_for_child(settings))
        self._watching: threading.Thread | None = None
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._excused = False
        self._rank_due = 0.0
        if settings.max_pages is None:
            self._rank_due = time.monotonic() + _SECONDS_WITHOUT_RANK

    def keep_running(self, excused: bool = False) -> None:
        """From now until `stop`. Raises UserError if a service keeps exiting.

        While `excused`, as when Kafka is down, an exit does not count against a service.
        """
        self._excused = excused
        if self._failure:
            raise self._failure
        if not self._watching:
            self._stopping.clear()
            self._watching = threading.Thread(target=self._watch, daemon=True)
            self._watching.start()

    def note_progress(self, progress: Mapping[str, int]) -> None:
        """By service, a number that only its finished work changes."""
        for name, service in list(self._services.items()):
            if progress[name] != service.progress:
                service.progress = progress[name]
                service.advanced_at = time.monotonic()

    def starting(self) -> list[str]:
        """Those that need not be in their groups yet."""
        now = time.monotonic()
        names: list[str] = []
        for service in list(self._services.values()):
            if service.process is None or now - service.started_at < _START_SECONDS:
                names += filter(None, (service.name, service.guest))
        return names

    def hurry_store(self) -> None:
        """From its next start it holds records only briefly."""
        seconds = self._settings.flush_seconds
        if seconds is None or seconds > _HURRIED_FLUSH_SECONDS:
            self._settings = replace(self._settings, flush_seconds=_HURRIED_FLUSH_SECONDS)

    def _watch(self) -> None:
        try:
            while not self._stopping.is_set():
                for service in list(self._services.values()):
                    self._check(service)
                self._stopping.wait(_CHECK_SECONDS)
        except Exception as error:
            self._failure = error

    def _check(self, service: _Service) -> None:
        name = service.name
        process = service.process
        if process is None:
            if name != "rank" or time.monotonic() >= self._rank_due:
                self._start(service)
        elif process.poll() is not None:
            self._restart(service, process.returncode)
        elif not _is_frozen(process):
            service.frozen_checks = 0
        elif service.frozen_checks < _FROZEN_CHECKS:
            service.frozen_checks += 1
        else:  # its own watchdog is frozen with it
            service.last_words = "it was frozen"
            process.kill()

    def _restart(self, service: _Service, status: int) -> None:
        name = service.name
        now = time.monotonic()
        service.forget_old_exits(now)
        if len(service.exits) >= _MAX_EXITS:
            self._give_up(service, status)
            return
        if not self._excused:
            service.exits.append(now)
        if name != "rank":
            self._tell(f"{name} has stopped, and is started again. See {self._log_of(name)}.")
        self._start(service)

    def stop(self) -> None:
        """Nearly at once: what one leaves for another stays in Kafka."""
        self._stopping.set()
        if self._watching and self._watching.is_alive():
            self._watching.join()
        self._watching = None
        processes = {name: each.process for name, each in self._services.items() if each.process}
        for name, process in processes.items():
            if name == "rank":  # it has nothing to finish, and is slow to stop
                process.kill()
            elif name != "store":
                process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        if store := processes.get("store"):  # its last files take memory that the others give up
            _wait_for([each for each in processes.values() if each is not store], _HEAD_START)
            store.terminate()
        _wait_for(processes.values(), deadline - time.monotonic())
        for name, process in processes.items():
            process.kill()
            self._services[name].process = None

    def end(self) -> None:
        self.stop()
        self._group.end()

    def _start(self, service: _Service) -> None:
        name = service.name
        environment = environment_for_child(
            self._settings, logs_in=name == "fetch", makes_requests=True
        )
        environment.setdefault("MALLOC_ARENA_MAX", "2")  # or glibc gives each thread a heap
        environment.pop("NOTIFY_SOCKET", None)
        words = [word for word in (service.guest, "run", name) if word]
        how = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = children.start(self._group, CHILD, words, self._settings, **how)
        service.process = process
        service.started_at = time.monotonic()
        service.frozen_checks = 0
        service.last_words = ""
        threading.Thread(target=self._listen, args=[service, process.stdout], daemon=True).start()

    def _listen(self, service: _Service, output: IO[bytes]) -> None:
        for line in output:
            with contextlib.suppress(OSError), open_log(self._log_of(service.name)) as log:
                log.write(line)
            text = line.decode(errors="replace").strip()
            if " INFO " not in text[:30]:
                service.last_words = text
            told = _TOLD.match(text)
            if told and service.name != "rank":
                service.last_words = told[2]
                self._tell(told[2])

    def _give_up(self, service: _Service, status: int) -> None:
        require_room(self._settings.state)
        name = service.name
        cause = service.last_words or f"exit status {status}"
        message = f"{name} keeps stopping ({cause}). Its log is {self._log_of(name)}."
        if name != "rank":
            raise UserError(f"{message}\nNothing is lost: the same command goes on.")
        del self._services[name]
        self._tell(f"{message} The crawl goes on without it.")

    def _log_of(self, name: str) -> Path:
        return self._settings.state / "logs" / f"{name}.log"
