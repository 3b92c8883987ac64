"""From the words of a command line to an exit status."""

import contextlib
import io
import os
import signal
import sys
from typing import NoReturn

import click

from spotcrawl.ops.cli.commands import spotcrawl
from spotcrawl.streams.errors import UsageError, UserError
from spotcrawl.streams.terminal import printable

_FAILED = 1
_MISUSED = 2
_SIGNALLED = 128  # plus the signal's number, as a shell reports it


def main() -> NoReturn:
    if isinstance(sys.stdout.buffer, io.RawIOBase):  # under PYTHONUNBUFFERED, a write may be short
        buffer = io.BufferedWriter(sys.stdout.buffer)
        sys.stdout = io.TextIOWrapper(buffer, sys.stdout.encoding, sys.stdout.errors, None, True)
    status = status_of(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # tearing down Kafka's clients can block, or crash under a running thread


def status_of(words: list[str]) -> int:
    try:
        status = _run(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:  # as in `spotcrawl sql … | head`
        return _SIGNALLED + signal.SIGPIPE
    except (UserError, OSError) as error:
        for line in str(error).splitlines():
            print(printable(line), file=sys.stderr)
        return _MISUSED if isinstance(error, UsageError) else _FAILED
    return status


def _run(words: list[str]) -> int:
    """Not click's own `main`, which gives 1 for Ctrl-C and for a closed pipe."""
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    try:
        with spotcrawl.make_context("spotcrawl", words) as context:
            return spotcrawl.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        error.show()
        return _MISUSED
