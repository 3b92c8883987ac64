"""Progress on standard error: one live line on a terminal, and a plain line now and then if not."""

import contextlib
import sys
import time

from rich.console import Console
from rich.live import Live
from rich.text import Text

from spotcrawl.streams.terminal import printable

_LINE_SECONDS = 5.0
_SAME_LINE_SECONDS = 60.0
_MAX_NOTICES = 20  # a minute; the logs have them all


class Display:
    def __init__(self) -> None:
        console = Console(stderr=True)
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._is_live = sys.stderr.isatty() and console.is_interactive
        self._line = ""
        self._line_at = 0.0
        self._notices: dict[str, float] = {}

    def show(self, headline: str, waiting: str = "") -> None:
        waiting = printable(waiting)
        if self._is_live:
            self._live.start()
            detail = f"\nWaiting for {waiting}" if waiting else ""
            self._live.update(Text.assemble((headline, "bold"), (detail, "dim")), refresh=True)
            return
        line = f"{headline}; waiting for {waiting}" if waiting else headline
        pause = _SAME_LINE_SECONDS if line == self._line else _LINE_SECONDS
        if time.monotonic() - self._line_at >= pause:
            self._line = line
            self._line_at = time.monotonic()
            self._print(line)

    def tell(self, notice: str) -> None:
        now = time.monotonic()
        self._notices = {text: at for text, at in self._notices.copy().items() if now - at < 60}
        if notice not in self._notices and len(self._notices) < _MAX_NOTICES:
            self._notices[notice] = now
            self._print(printable(notice))

    def announce(self, lines: list[str]) -> None:
        """Unlike notices, these are never left out."""
        for line in lines:
            self._print(printable(line))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._live.stop()

    def _print(self, line: str) -> None:
        # A closed terminal must not keep the crawl from stopping.
        with contextlib.suppress(OSError):
            print(line, file=sys.stderr, flush=True)
