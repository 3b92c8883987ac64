"""`spotcrawl.crawl`. The command runs in a child, which may take over signals and exit."""

import contextlib
import logging
import os
import subprocess
import sys
from collections.abc import Iterable
from multiprocessing import Pipe

from spotcrawl.library import corpus
from spotcrawl.library.options import OptionValue, settings_of, values_in
from spotcrawl.streams.errors import UserError

log = logging.getLogger("spotcrawl")


def crawl(
    urls: str | Iterable[str] = (), /, *, same: bool = False, **options: OptionValue
) -> corpus.Corpus:
    """Crawls from these seeds, or resumes the crawl in `dir`, and returns once it is done.

    Options are those of `spotcrawl crawl`, as in `dir="crawl", max_pages=100`. It prints nothing:
    progress goes to the logger "spotcrawl", as INFO. An interrupt stops the crawl in order before
    it is passed on, and the same call resumes it.

    Raises UsageError for a wrong option or seed, and UserError if the crawl fails.
    """
    settings = settings_of(options, same)
    seeds = [str(url) for url in values_in(urls)]
    channel, theirs = Pipe()
    with channel:
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,  # Ctrl-C is for the caller to handle
            )
        try:
            with contextlib.suppress(ConnectionError):
                channel.send((settings, seeds))
            last_line = _log_output(child)
        except BaseException:
            child.terminate()
            raise
        finally:
            child.communicate()
        try:
            failure = channel.recv()
        except (EOFError, ConnectionError):
            failure = UserError(f"The crawl ended with status {child.returncode}: {last_line}")
    if failure:
        raise failure
    return corpus.open(settings.output)


def _log_output(child: subprocess.Popen[bytes]) -> str:
    """Until it ends. Returns its last line."""
    assert child.stdout
    line = ""
    for raw in child.stdout:
        line = raw.decode(errors="replace").rstrip()
        log.info("%s", line)
    return line
