"""Tells whether the folder's own broker has lost records, from notes that are kept beside it.

Kafka acknowledges a record before it is on disk, and after a power loss it goes on with whatever
its logs still hold. These give that away:
- The machine has booted since the broker was started, and the broker was never stopped.
- A log is shorter than it was seen to be.
- The folder has a crawl's output, and no broker.

A killed broker loses nothing, and shows none of them.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import psutil

from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.process.files import replace_text, try_lock
from spotcrawl.topics.names import Names

_LEAST_REST_SECONDS = 0.2
_REST_FOR_EACH_LOOK = 200  # so that looking takes half a percent of a core
_WRITE_SECONDS = 0.05
_BOOT_TIME_DRIFT = 5.0  # it is derived from the clock, which is adjusted now and then

_Ends = dict[str, tuple[str, int]]  # by partition, the name and size of its newest segment


class LossDetector:
    def __init__(self, settings: Settings) -> None:
        state = settings.state
        self._url_files = settings.dir / "urls"
        self._lock = state / "kafka" / "lock"
        self._data = state / "kafka" / "data"
        self._folder = state / "kafka-witness"
        self._boot = self._folder / "boot"
        self._ends = self._folder / "ends.json"
        self._loss = self._folder / "loss"

    def loss(self) -> str:
        """What was found, in words. It stays until `forget`."""
        return self._loss.read_text() if self._loss.exists() else ""

    def examine(self) -> None:
        """Call it before new records can fill the gaps."""
        if not self.loss() and (sign := self._no_data() or self._reboot() or self._shorter_log()):
            self.note_loss(sign)

    @contextlib.contextmanager
    def broker_kept_down(self) -> Iterator[bool]:
        """False if it is running."""
        lock = try_lock(self._lock)
        try:
            yield lock is not None
        finally:
            if lock is not None:
                os.close(lock)

    def note_loss(self, sign: str) -> None:
        _write_durably(self._loss, sign)

    def forget_loss(self) -> None:
        self._loss.unlink(missing_ok=True)

    def forget_logs(self) -> None:
        self._boot.unlink(missing_ok=True)
        self._ends.unlink(missing_ok=True)

    def note_start(self) -> None:
        _write_durably(self._boot, str(psutil.boot_time()))

    def watch(self, is_alive: Callable[[], bool]) -> None:
        """For as long as this process of the broker lives. One command at a time keeps notes."""
        threading.Thread(target=self._wait_and_note, args=[is_alive], daemon=True).start()

    def was_shut_down(self) -> bool:
        """It last ended in order, by Kafka's own account."""
        return (self._data / ".kafka_cleanshutdown").exists()

    def note_stop(self) -> None:
        """After this, a loss of power takes nothing."""
        with contextlib.suppress(OSError):
            if not self.was_shut_down():
                for segment in self._data.glob("*/*.log"):
                    with segment.open("rb") as file:
                        os.fsync(file.fileno())
            self._boot.unlink(missing_ok=True)

    def _no_data(self) -> str:
        if self._data.exists():
            return ""
        if self._ends.exists() or any(self._url_files.glob("*/*.parquet")):
            return "its data is gone"
        return ""

    def _reboot(self) -> str:
        with contextlib.suppress(FileNotFoundError, ValueError):
            if abs(float(self._boot.read_text()) - psutil.boot_time()) > _BOOT_TIME_DRIFT:
                return "its machine went down while it ran"
        return ""

    def _shorter_log(self) -> str:
        try:
            seen = msgspec.json.decode(self._ends.read_bytes(), type=_Ends)
        except (FileNotFoundError, msgspec.DecodeError):
            return ""
        found = self._look()
        shorter = [name for name, end in seen.items() if found.get(name, ("", 0)) < end]
        return f"its log of {min(shorter)} is shorter than it was" if shorter else ""

    def _wait_and_note(self, is_alive: Callable[[], bool]) -> None:
        with contextlib.suppress(OSError):
            while (lock := try_lock(self._folder / "lock")) is None:
                time.sleep(_LEAST_REST_SECONDS)
                if not is_alive():
                    return
            try:
                self._keep_noting(is_alive)
            finally:
                os.close(lock)

    def _keep_noting(self, is_alive: Callable[[], bool]) -> None:
        noted = None
        while True:
            began = time.thread_time()
            ends = self._look()
            rest = (time.thread_time() - began) * _REST_FOR_EACH_LOOK
            time.sleep(_WRITE_SECONDS)
            if not is_alive():  # a write that its death cut short was never acknowledged
                return
            if ends and ends != noted:
                with contextlib.suppress(OSError):
                    replace_text(self._ends, msgspec.json.encode(ends).decode())
                    noted = ends
            time.sleep(max(rest, _LEAST_REST_SECONDS))

    def _look(self) -> _Ends:
        """Only the newest segment counts, since older ones are compacted and deleted."""
        ends = {}
        for folder in self._data.glob("*-*[0-9]"):
            if folder.name.startswith("__cluster_metadata"):  # Kafka syncs this one itself
                continue
            if Names("").needs_recovery in folder.name:  # it is made to be deleted
                continue
            with contextlib.suppress(OSError, ValueError):  # it may be deleted just now
                newest = max(name for name in os.listdir(folder) if name.endswith(".log"))
                ends[folder.name] = (newest, (folder / newest).stat().st_size)
        return ends


def _write_durably(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_text(path, text)
    for each in (path, path.parent, path.parent.parent):
        descriptor = os.open(each, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
