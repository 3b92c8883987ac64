"""How far a `reextract` or an `ingest` has come, so that the same command can go on from there."""

import hashlib
import json
from pathlib import Path

import msgspec

from spotcrawl.services.replay.sources import Position, Source
from spotcrawl.services.settings.last_run import OF_REPLAY
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.process.files import replace_text


class Progress(msgspec.Struct):
    """Kafka has everything before `position` in `file`, and all of the files before it."""

    job: str  # a digest of the files and the options
    began: float  # every page's `replayed_at`, by which store knows one that is sent twice
    file: str = ""
    position: Position = Position()
    outcomes: dict[str, int] = msgspec.field(default_factory=dict)
    pages: int = 0
    rendered: int = 0  # pages that were passed over, since their text came from a browser
    damaged: int = 0
    refused: int = 0  # records of pages that their crawl has since been refused

    def files_done(self, sources: list[Source]) -> int:
        names = list(map(str, sources))
        return names.index(self.file) if self.file in names else 0


def resume_or_begin(settings: Settings, given: list[Source], now: float) -> Progress:
    """With other files or options it begins anew, and what it sends then counts as later.

    `reextract` is given no files, so it goes on even if a fleet has archived more meanwhile.
    """
    options = [getattr(settings, name) for name in (*OF_REPLAY, "max_body", "user_agent")]
    job = hashlib.sha256(json.dumps([given, options]).encode()).hexdigest()
    try:
        saved = msgspec.json.decode(_path(settings).read_bytes(), type=Progress)
    except (FileNotFoundError, msgspec.DecodeError):
        return Progress(job, now)
    return saved if saved.job == job else Progress(job, now)


def save(settings: Settings, progress: Progress) -> None:
    replace_text(_path(settings), msgspec.json.encode(progress).decode())


def forget(settings: Settings) -> bool:
    """Whether there was anything to forget."""
    existed = _path(settings).exists()
    _path(settings).unlink(missing_ok=True)
    return existed


def _path(settings: Settings) -> Path:
    return settings.state / "replay.json"
