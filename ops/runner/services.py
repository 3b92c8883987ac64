"""The services as child processes, started again when they exit, as systemd would."""

import contextlib
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from spotcrawl.ops.runner.handing_down import GUEST_VARIABLE, to_hand_down
from spotcrawl.services.settings import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.children import ProcessGroup
from spotcrawl.streams.process.disk import require_room
from spotcrawl.streams.process.files import open_log
from spotcrawl.streams.process.lifecycle import STOP_SECONDS

# room for a few records that kill their reader
_MAX_EXITS = 10
_EXIT_WINDOW = 60.0
_CHECK_SECONDS = 0.2
_HEAD_START = 0.5  # seconds
# Without a budget, rank only changes the order, which a crawl as short as this does not need.
_SECONDS_WITHOUT_RANK = 20.0
# Retry has little to do, and a process of its own would take 40 MiB.
_GUESTS = {"links": "retry"}
_TOLD = re.compile(r"\S+ \S+ (WARNING|ERROR) (\w+: .*)")


@dataclass
class _Child:
    process: subprocess.Popen[bytes]
    exits: list[float] = field(default_factory=list)
    last_words: str = ""


def _wait_for(children: Iterable[_Child], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for child in children:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0.0, deadline - time.monotonic()))


class Services:
    """They are watched from a thread of their own, which never waits for Kafka."""

    def __init__(self, settings: Settings, wanted: list[str], tell: Callable[[str], None]) -> None:
        self._settings = settings
        self._tell = tell
        self._guests = {
            host: guest for host, guest in _GUESTS.items() if host in wanted and guest in wanted
        }
        self._wanted = [name for name in wanted if name not in self._guests.values()]
        self._children: dict[str, _Child] = {}
        self._group = ProcessGroup()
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

    def _watch(self) -> None:
        try:
            while not self._stopping.is_set():
                self._start_missing()
                self._stopping.wait(_CHECK_SECONDS)
        except Exception as error:
            self._failure = error

    def _start_missing(self) -> None:
        for name in list(self._wanted):
            child = self._children.get(name)
            if child and child.process.poll() is None:
                continue
            now = time.monotonic()
            if name == "rank" and now < self._rank_due:
                continue
            exits = [at for at in child.exits if now - at < _EXIT_WINDOW] if child else []
            if child and name != "rank":
                self._tell(f"{name} has stopped, and is started again. See {self._log_of(name)}.")
            if child and len(exits) >= _MAX_EXITS:
                self._give_up(name, child)
            else:
                self._start(name, [*exits, now] if child and not self._excused else exits)

    def stop(self) -> None:
        """Nearly at once: what one leaves for another stays in Kafka."""
        self._stopping.set()
        if self._watching and self._watching.is_alive():
            self._watching.join()
        self._watching = None
        children = self._children
        for name, child in children.items():
            if name == "rank":  # it has nothing to finish, and is slow to stop
                child.process.kill()
            elif name != "store":
                child.process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        if store := children.get("store"):  # its last files take memory that the others give up
            _wait_for([each for each in children.values() if each is not store], _HEAD_START)
            store.process.terminate()
        _wait_for(children.values(), deadline - time.monotonic())
        for child in children.values():
            child.process.kill()
        self._children = {}

    def end(self) -> None:
        self.stop()
        self._group.end()

    def _start(self, name: str, exits: list[float]) -> None:
        environment = {**os.environ, **to_hand_down(self._settings)}
        environment.setdefault("MALLOC_ARENA_MAX", "2")  # or glibc gives each thread a heap
        environment.pop("NOTIFY_SOCKET", None)
        environment[GUEST_VARIABLE] = self._guests.get(name, "")
        process = self._group.start(
            [sys.executable, "-P", "-m", "spotcrawl", "run", name],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        child = _Child(process, exits)
        self._children[name] = child
        threading.Thread(
            target=self._listen, args=[name, child, process.stdout], daemon=True
        ).start()

    def _listen(self, name: str, child: _Child, output: IO[bytes]) -> None:
        for line in output:
            with contextlib.suppress(OSError), open_log(self._log_of(name)) as log:
                log.write(line)
            text = line.decode(errors="replace").strip()
            if " INFO " not in text[:30]:
                child.last_words = text
            told = _TOLD.match(text)
            if told and name != "rank":
                child.last_words = told[2]
                self._tell(told[2])

    def _give_up(self, name: str, child: _Child) -> None:
        require_room(self._settings.state)
        cause = child.last_words or f"exit status {child.process.returncode}"
        message = f"{name} keeps stopping ({cause}). Its log is {self._log_of(name)}."
        if name != "rank":
            raise UserError(f"{message}\nNothing is lost: the same command goes on.")
        self._wanted.remove(name)
        self._tell(f"{message} The crawl goes on without it.")

    def _log_of(self, name: str) -> Path:
        return self._settings.state / "logs" / f"{name}.log"
