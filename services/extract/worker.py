"""A process that makes documents of pages, and that is killed if one takes too much."""

import contextlib
import gc
import os
import signal
import socket
import sys

from spotcrawl.services.extract.channel import Channel
from spotcrawl.services.extract.document import document_of
from spotcrawl.services.extract.pool import WORN_OUT, Extracted, Failed
from spotcrawl.services.extract.step_loading import load_step
from spotcrawl.services.extract.steps import StepError, after_steps
from spotcrawl.services.rules.content.fingerprint import content_key
from spotcrawl.streams.errors import UsageError
from spotcrawl.streams.process.memory import MemoryCap, give_back_free_memory
from spotcrawl.topics.skips import Skip

# What one page may take, beyond what the worker needs to start.
_PAGE_MEMORY = 640 << 20
_MEMORY_A_BYTE = 16  # of its body, so that a larger --max-body gets more
_KEPT_MEMORY = 256 << 20  # the allocator seldom gives back what a costly page took
_LARGE_PAGE = 1 << 20


def serve(channel: Channel) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):  # it ends when its channel closes
        signal.signal(number, signal.SIG_IGN)
    os.nice(5)  # the other services are quick, and each wait of theirs leaves a host idle
    (settings, deadline), _ = channel.receive()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a step prints is no output of ours
    sys.stdout = sys.stderr
    try:
        steps = list(map(load_step, settings.step))
    except UsageError as refusal:
        channel.send(str(refusal))
        return
    entered: list[str] = []

    def entering(step: str) -> None:
        entered.append(step)
        channel.send(step)  # so that the pool can name it, if it never returns

    gc.freeze()
    gc.set_threshold(20_000)
    memory = MemoryCap()
    channel.send(None)
    while memory.grown() < _KEPT_MEMORY:
        page, value = channel.receive()
        allowed = _PAGE_MEMORY + _MEMORY_A_BYTE * len(value)
        memory.allow(allowed)
        signal.setitimer(signal.ITIMER_PROF, deadline)  # CPU time, so a busy machine is no fault
        answer: Extracted | Failed
        entered[:] = [""]
        try:
            document = document_of(page, value, settings)
            document = after_steps(steps, document, page, value, entering)
            key = content_key(document.text) if document.text else page.task.url
            answer = Extracted.of(page, document, key)
        except MemoryError:
            answer = Failed.by(entered[-1], f"took more than {allowed >> 20} MiB of memory")
        except StepError as error:
            answer = Failed(str(error), Skip.STEP_FAILED)
        except Exception as error:
            answer = Failed(f"{type(error).__name__}: {error}")
        memory.allow(None)
        channel.send(answer)
        if len(value) > _LARGE_PAGE:
            give_back_free_memory()
    os._exit(WORN_OUT)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Channel(socket.socket(fileno=int(sys.argv[1]))))
    os._exit(0)  # a step may have left threads
