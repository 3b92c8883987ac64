"""Child processes that end when this one does, however it ends."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_AFTER_PARENT = "trap '' INT TERM HUP; read line; kill -s KILL 0"
_AFTER_LOCK = """
import fcntl, os, signal, sys
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
try:
    fcntl.flock(os.open(sys.argv[1], os.O_RDWR), fcntl.LOCK_EX)
finally:
    os.killpg(0, signal.SIGKILL)
"""


class ProcessGroup:
    """A process group of its own, so that Ctrl-C reaches only the parent, who stops it in order.

    Its leader waits on a pipe from the parent, and kills the group when that closes. With
    `while_locked` it waits instead until no process holds a lock on that file. Members get
    `environment`, unless they are given another.
    """

    def __init__(
        self, environment: Mapping[str, str] | None = None, while_locked: Path | None = None
    ) -> None:
        self._environment = environment
        command = ["/bin/sh", "-c", _AFTER_PARENT]
        if while_locked:
            command = [sys.executable, "-I", "-S", "-c", _AFTER_LOCK, str(while_locked)]
        self._leader = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            process_group=0,
        )
        self._members: list[subprocess.Popen[bytes]] = []

    def start(self, command: Sequence[Any], **how: Any) -> subprocess.Popen[bytes]:
        how = {"stdin": subprocess.DEVNULL, "env": self._environment, **how}
        process = subprocess.Popen(command, process_group=self._leader.pid, **how)
        self._members = [*(each for each in self._members if each.poll() is None), process]
        return process

    def end(self) -> None:
        if self._leader.returncode is None:  # or its number may be another's by now
            with contextlib.suppress(ProcessLookupError, PermissionError):  # all have ended
                os.killpg(self._leader.pid, signal.SIGKILL)
            self._leader.communicate()
        for member in self._members:
            member.kill()
            member.wait()
