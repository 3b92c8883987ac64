"""What the page shows, bounded in size. Written by one thread and read by others."""

import heapq
import threading
import time
from collections import deque
from typing import Any

import msgspec

from spotcrawl.ops.dlq.letters import subject_of
from spotcrawl.ops.status.report import Report, reasons_to_show
from spotcrawl.streams.dead_letters import DeadLetter
from spotcrawl.streams.terminal import printable, readable, shortened
from spotcrawl.topics.records import Document
from spotcrawl.topics.skips import Skip

MAX_DOMAINS = 2000
MAX_LETTERS = 200
MAX_TEXTS = 5
SILENT_SECONDS = 10.0  # Kafka may take this long to start, or to choose new leaders
_MAX_POINTS = 900
_MAX_CHARACTERS = 500
_TEXT_CHARACTERS = 3000


class View:
    def __init__(self, name: str, place_flags: str = "") -> None:
        self._name = printable(name)
        self._place_flags = printable(place_flags)
        self._lock = threading.Lock()
        self._report: Report | None = None
        self._shown_at = 0.0
        self._problem = ""
        self._some_domains = False
        self._history: deque[tuple[float, float]] = deque(maxlen=_MAX_POINTS)
        # A heap by time and then arrival, since partitions are not read in the order of time.
        self._letters: list[tuple[float, int, dict[str, Any]]] = []
        self._letter_count = 0
        self._texts: deque[dict[str, Any]] = deque(maxlen=MAX_TEXTS)
        self._has_crawl = True

    def show(self, report: Report, some_domains: bool = False) -> None:
        """`some_domains` says that the report does not name every domain."""
        domains = [
            {**domain, "domain": _text(domain["domain"]), "last_error": _text(domain["last_error"])}
            for domain in _notable(report.domains)
        ]
        reasons = [*map(_text, reasons_to_show(report))]
        with self._lock:
            # The first report has no rate yet, and the chart of a finished crawl stands still.
            if self._report and not (self._report.done and report.done):
                self._history.append((round(report.at, 1), report.pages_per_second))
            self._report = msgspec.structs.replace(report, domains=domains, waiting_for=reasons)
            self._some_domains = some_domains or len(domains) < len(report.domains)
            self._shown_at = time.monotonic()
            self._problem = ""
            self._has_crawl = True

    def show_problem(self, problem: str) -> None:
        with self._lock:
            self._problem = _text(problem)
            self._has_crawl = True

    def show_no_crawl(self, notice: str) -> None:
        """Forgets the crawl that there was."""
        self.forget_letters()
        with self._lock:
            self._problem = _text(notice)
            self._has_crawl = False
            self._report = None
            self._history.clear()
            self._texts.clear()

    def add_letter(self, letter: DeadLetter) -> None:
        with self._lock:
            self._letter_count += 1
            if len(self._letters) == MAX_LETTERS:
                if letter.at < self._letters[0][0]:
                    return
                heapq.heappop(self._letters)
            shown = {
                "at": letter.at,
                "stage": _text(letter.stage),
                "subject": _text(subject_of(letter)),
                "reason": _text(letter.reason),
            }
            heapq.heappush(self._letters, (letter.at, self._letter_count, shown))

    def add_text(self, document: Document) -> None:
        """Unless the same text is shown already."""
        shown = {
            "url": _text(document.url),
            "title": readable((document.title or "")[:_MAX_CHARACTERS]),
            "language": _text(document.language or ""),
            "words": document.words,
            "text": readable(document.text[:_TEXT_CHARACTERS]),
            "is_cut": len(document.text) > _TEXT_CHARACTERS,
        }
        with self._lock:
            if all(each["text"] != shown["text"] for each in self._texts):
                self._texts.appendleft(shown)

    def has_text(self) -> bool:
        return bool(self._texts)

    def forget_letters(self) -> None:
        with self._lock:
            self._letters.clear()
            self._letter_count = 0

    def as_json(self) -> bytes:
        with self._lock:
            # A question to a broker that is gone takes longer to fail than a reader should wait.
            silent = self._report and time.monotonic() - self._shown_at > SILENT_SECONDS
            return msgspec.json.encode(
                {
                    "name": self._name,
                    "place_flags": self._place_flags,
                    "problem": self._problem or ("Kafka does not answer." if silent else ""),
                    "report": self._report,
                    "some_domains": self._some_domains,
                    "history": list(self._history),
                    "letters": [shown for _, _, shown in sorted(self._letters, reverse=True)],
                    "letter_count": self._letter_count,
                    "has_crawl": self._has_crawl,
                    "texts": list(self._texts),
                    "meanings": {skip.value: skip.meaning for skip in Skip},
                }
            )


def _notable(busiest: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The steered and the worst failing come before the rest of the busiest."""
    if len(busiest) <= MAX_DOMAINS:
        return busiest
    steered = [each for each in busiest if each["state"] or each["throttle"]]
    failing = sorted((each for each in busiest if each["errors"]), key=lambda e: -e["errors"])
    ranked = [*steered[: MAX_DOMAINS // 4], *failing[: MAX_DOMAINS // 4], *busiest]
    return list({each["domain"]: each for each in ranked}.values())[:MAX_DOMAINS]


def _text(text: str) -> str:
    return shortened(text, _MAX_CHARACTERS)
