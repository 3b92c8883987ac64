"""A service's log: one line for each event on standard error, with journald's levels under it."""

import logging
import os

from spotcrawl.streams.terminal import printable

_SYSLOG = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


class _Lines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__(datefmt="%Y-%m-%d %H:%M:%S")
        self._service = service
        self._journal = _goes_to_journal()

    def format(self, record: logging.LogRecord) -> str:
        lines = [printable(line) for line in super().format(record).splitlines()]
        if self._journal:
            return "\n".join(f"<{_SYSLOG.get(record.levelno, 2)}>{line}" for line in lines)
        start = f"{self.formatTime(record, self.datefmt)} {record.levelname} {self._service}: "
        return start + "\n  ".join(lines)


class _Bare(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def set_up(service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(service))
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    logging.getLogger("spotcrawl").setLevel(logging.INFO)


def show_warnings() -> None:
    """For a command that runs a service's code itself."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Bare())
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    logging.getLogger("spotcrawl").setLevel(logging.WARNING)


def _goes_to_journal() -> bool:
    stream = os.fstat(2)
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
