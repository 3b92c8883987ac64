"""The process behind `spotcrawl.crawl`. It gets settings and seeds, and sends back any failure."""

import contextlib
import os
import signal
import sys
import tempfile
import threading
from dataclasses import replace
from multiprocessing.connection import Connection

from spotcrawl.ops.runner.crawl import crawl
from spotcrawl.ops.runner.seeding import typed_seeds
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError, UserError

# A longer list is data, like a file of seeds, so its hosts may not have private addresses.
_MAX_TYPED = 1000


def serve(channel: Connection) -> None:
    settings, urls = channel.recv()
    threading.Thread(target=_stop_with_the_caller, args=[channel], daemon=True).start()
    try:
        if _crawl(settings, urls):
            raise UserError("A signal stopped the crawl. The same call resumes it.")
    except UsageError as error:
        channel.send(UsageError(str(error)))
    except (UserError, OSError) as error:
        channel.send(UserError(str(error)))
    else:
        channel.send(None)


def _crawl(settings: Settings, urls: list[str]) -> int:
    if len(urls) <= _MAX_TYPED:
        return crawl(settings, urls)
    with tempfile.NamedTemporaryFile("w", prefix="spotcrawl-", suffix=".txt") as file:
        file.writelines(f"{seed.url}\n" for seed in typed_seeds(urls))
        file.flush()
        return crawl(replace(settings, seeds=(*settings.seeds, file.name)), [])


def _stop_with_the_caller(channel: Connection) -> None:
    channel.poll(None)  # nothing more is sent, so this returns when the caller has gone
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
    os._exit(0)  # as the command does, for Kafka's clients
