"""Worker processes, started when first needed. A thread drives each while it has a page."""

import math
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Self
from weakref import WeakSet

from spotcrawl.services.extract.channel import Channel
from spotcrawl.services.extract.turns import SPARE_WORKERS, Turn, Turns
from spotcrawl.services.settings.children import environment_for_child, without_secrets
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.text_reports import report_on
from spotcrawl.streams.errors import UsageError, UserError
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip

DEADLINE_SECONDS = 20.0  # of CPU, for one page
_WAIT_FACTOR = 3  # a page that hangs uses no CPU, so it is given up after so many deadlines
_START_SECONDS = 300  # a step may load a model
WORN_OUT = 75  # the exit status of a worker that has kept too much memory after a page


class Extracted(NamedTuple):
    """A record for `crawl.documents`, and one for the frontier if it asked for that."""

    key: str
    value: bytes
    report: bytes = b""

    @classmethod
    def of(cls, page: Page, document: Document, key: str) -> Self:
        report = report_on(page, document)
        return cls(key, codec.encode(document), codec.encode(report) if report else b"")


class Failed(NamedTuple):
    """The page raised an error in its worker, or killed it."""

    reason: str
    skip: Skip = Skip.UNREADABLE

    @classmethod
    def by(cls, step: str, deed: str) -> Self:
        """With no `step`, the page itself is to blame."""
        if step:
            return cls(f"{step} {deed}", Skip.STEP_FAILED)
        return cls(f"it {deed}")


class _Job(NamedTuple):
    page: Page
    value: bytes
    answer: Future[Extracted | Failed]


class Pool:
    def __init__(
        self,
        settings: Settings,
        size: int,
        deadline: float = DEADLINE_SECONDS,
        at_first: int | None = None,
    ) -> None:
        self._settings = without_secrets(settings)
        self._environment = environment_for_child(settings, makes_requests=bool(settings.step))
        self._size = size
        self._deadline = deadline
        self._threads = ThreadPoolExecutor(size + SPARE_WORKERS)
        self._lock = threading.Lock()
        self._turns = Turns[_Job](size, at_first)
        self._idle: list[_Worker] = []
        self._started: WeakSet[_Worker] = WeakSet()
        self._is_killed = False

    def warm_up(self) -> None:
        """Starts a worker now. Raises UsageError if it cannot load the user's steps."""
        self._put_back(self._take_worker())

    def submit(self, page: Page, value: bytes) -> Future[Extracted | Failed]:
        job = _Job(page, value, Future())
        with self._lock:
            self._turns.add(domain_of(page.task.url), job)
        self.start_due()
        return job.answer

    def start_due(self) -> None:
        """Call it now and then, so that spare workers take over from those with a slow page."""
        with self._lock:
            while not self._is_killed and (turn := self._turns.start_next(time.monotonic())):
                self._threads.submit(self._take, turn)

    def ready(self) -> int:
        """The pages that wait for a worker, but for those behind a slow page of their domain."""
        with self._lock:
            return self._turns.ready(time.monotonic())

    def close(self) -> None:
        """Waits for the pages that have begun, and ends the workers."""
        self._threads.shutdown()
        while self._idle:
            self._idle.pop().end()

    def kill(self) -> None:
        """Ends the workers at once, whatever they are doing."""
        with self._lock:
            self._is_killed = True
            for worker in self._started:
                worker.interrupt()
        self.close()

    def _take(self, turn: Turn[_Job]) -> None:
        try:
            turn.work.answer.set_result(self._extract(turn))
        except BaseException as error:
            turn.work.answer.set_exception(error)
        with self._lock:
            self._turns.finish(turn)
        self.start_due()

    def _extract(self, turn: Turn[_Job]) -> Extracted | Failed:
        deaths = 0
        longest_wait = _WAIT_FACTOR * self._deadline
        while True:
            # What has killed one worker, such as a lack of memory, may have killed the idle too.
            worker = self._take_worker(must_be_new=deaths > 0)
            turn.began = turn.began or time.monotonic()
            try:
                answer = worker.ask(turn.work.page, turn.work.value, longest_wait)
            except TimeoutError:
                worker.kill()
                return worker.failure(f"took more than {longest_wait:g} s")
            except (EOFError, ConnectionError):
                status = worker.end()
            else:
                self._put_back(worker)
                return answer
            if status == -signal.SIGPROF:
                return worker.failure(f"took more than {self._deadline:g} s of CPU")
            if status != WORN_OUT or not worker.has_answered:
                deaths += 1
            if deaths == 2:  # the first may have had another cause
                return worker.failure(f"killed its reader twice (exit status {status})")

    def _take_worker(self, must_be_new: bool = False) -> "_Worker":
        with self._lock:
            if self._idle and not must_be_new:
                return self._idle.pop()
            if self._is_killed:
                raise CancelledError
            worker = _Worker(self._environment)
            self._started.add(worker)
        try:
            worker.set_up(self._settings, self._deadline)
        except BaseException:
            worker.kill()
            raise
        return worker

    def _put_back(self, worker: "_Worker") -> None:
        with self._lock:
            if len(self._idle) < self._size:
                self._idle.append(worker)
                return
        worker.end()


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.has_answered = False
        self._step = ""  # of the user's, if the page has come to one
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        with theirs:
            module = "spotcrawl.services.extract.worker"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                env=environment,
                pass_fds=[theirs.fileno()],
            )

    def set_up(self, settings: Settings, deadline: float) -> None:
        try:
            self._channel.send((settings, deadline))
            refusal = self._receive(iter(range(_START_SECONDS)))
        except TimeoutError:
            raise UserError(f"An extract worker did not start in {_START_SECONDS} s.") from None
        except (EOFError, ConnectionError):
            hint = " Try to import the --step by itself." if settings.step else ""
            status = self.end()
            raise UserError(f"An extract worker did not start (status {status}).{hint}") from None
        if refusal:
            raise UsageError(refusal)

    def ask(self, page: Page, value: bytes, seconds: float) -> Extracted | Failed:
        self._step = ""
        self._channel.send(page, value)
        waits = iter(range(1, math.ceil(seconds)))
        answer: Extracted | Failed | str = self._receive(waits)
        while isinstance(answer, str):
            self._step = answer
            answer = self._receive(waits)
        self.has_answered = True
        return answer

    def _receive(self, waits: Iterator[int]) -> Any:
        """Waits a second at a time, so that the time for which the machine is frozen is free."""
        while not self._channel.has_message(1.0):
            if next(waits, None) is None:
                raise TimeoutError
        return self._channel.receive()[0]

    def failure(self, deed: str) -> Failed:
        return Failed.by(self._step, deed)

    def interrupt(self) -> None:
        """For another thread than the one that waits for it."""
        self._process.kill()

    def kill(self) -> None:
        self.interrupt()
        self.end()

    def end(self) -> int:
        self._channel.close()
        return self._process.wait()
