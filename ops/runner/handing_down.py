"""How a command passes its settings to the processes that it starts: on their standard input.

The environment would not do. It is small, and every descendant inherits it, secrets and all.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

from spotcrawl.services.settings import Settings
from spotcrawl.streams.process.children import ProcessGroup


def start(
    group: ProcessGroup, module: str, words: Sequence[Any], settings: Settings, **how: Any
) -> subprocess.Popen[bytes]:
    """Runs a module that calls `handed_down`."""
    theirs, ours = os.pipe()

    def write() -> None:
        with contextlib.suppress(BrokenPipeError), open(ours, "wb") as pipe:
            pickle.dump(settings, pipe)

    threading.Thread(target=write, daemon=True).start()  # a pipe holds little until it is read
    try:
        return group.start([sys.executable, "-P", "-m", module, *words], stdin=theirs, **how)
    finally:
        os.close(theirs)


def handed_down() -> Settings:
    settings: Settings = pickle.load(sys.stdin.buffer)
    return settings
