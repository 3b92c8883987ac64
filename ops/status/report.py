"""A crawl's state as one document, for `status`, the dashboard and the progress line."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import msgspec

from spotcrawl.ops.status.presence import Run
from spotcrawl.ops.status.state import State, StateTracker, marks_of
from spotcrawl.ops.status.waiting import IS_ABSENT, waiting_for
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.services.status.reader import RATE_SECONDS
from spotcrawl.streams.terminal import counted
from spotcrawl.topics.outcomes import Outcome


class StageReport(msgspec.Struct):
    lag: int
    rate: float  # records a second
    running: int | None
    mark: str = ""  # why it holds up the crawl, in a few words


class Report(msgspec.Struct):
    v: int
    at: float
    done: bool
    pages: int
    pages_per_second: float
    errors: int
    queued: int
    leased: int
    retrying: int
    outcomes: dict[str, int]
    stages: dict[str, StageReport]
    backlog: int
    waiting_for: list[str]
    domains: list[dict[str, Any]]  # the busiest first
    dropped_links: dict[str, int] = {}  # by rule
    state: State = State.CRAWLING
    documents: int = 0
    languages: dict[str, int] = {}  # of the documents
    skipped: dict[str, int] = {}  # the pages that gave no document, by reason


class Reporter:
    """The stages' rates are over the last ten seconds of the snapshots that it has been shown."""

    def __init__(self, place_flags: str = "") -> None:
        self._place_flags = place_flags
        self._recent: deque[Snapshot] = deque()
        self._judge = StateTracker()

    def report(
        self, now: Snapshot, running: Mapping[str, int] | None = None, run: Run | None = None
    ) -> Report:
        self._recent.append(now)
        while len(self._recent) > 2 and now.at - self._recent[1].at >= RATE_SECONDS:
            self._recent.popleft()
        then = self._recent[0]

        def rate(after: int, before: int) -> float:
            return round(max(0, after - before) / max(now.at - then.at, 0.001), 1)

        outcomes = now.outcomes()
        domains = sorted(now.domains(), key=lambda each: -each.queued - each.requested)
        state = self._judge.state_of(now, running, run)
        marks = marks_of(state, now, running, run)
        stages = {
            name: StageReport(
                lag=stage.lag,
                rate=rate(stage.read, then.stages[name].read),
                running=(running or {}).get(name),
                mark=marks.get(name, ""),
            )
            for name, stage in now.stages.items()
        }
        return Report(
            v=1,
            at=now.at,
            done=now.done,
            pages=pages_in(now),
            pages_per_second=0.0 if now.done else round(now.pages_per_second, 1),
            errors=sum(outcomes[outcome] for outcome in Outcome if outcome.is_error),
            queued=now.sum("queued"),
            leased=now.sum("leased"),
            retrying=now.sum("retrying"),
            outcomes=dict(outcomes.most_common()),
            stages=stages,
            backlog=now.backlog(),
            waiting_for=waiting_for(now, running, state, run, self._place_flags),
            domains=[msgspec.structs.asdict(domain) for domain in domains],
            dropped_links=dict(now.dropped().most_common()),
            state=state,
            documents=now.texts.total(),
            languages=dict(now.texts.most_common()),
            skipped=dict(now.skips.most_common()),
        )


def pages_in(snapshot: Snapshot) -> int:
    outcomes = snapshot.outcomes()
    return sum(outcomes[outcome] for outcome in Outcome if outcome.is_page)


def dropped_line(by_rule: Mapping[str, int]) -> str:
    return "Links dropped: " + ", ".join(f"{n:,} {rule}" for rule, n in by_rule.items())


def reasons_to_show(report: Report) -> list[str]:
    """That no service is running need not be said of each."""
    if report.state is State.NOT_RUNNING:
        return [why for why in report.waiting_for if not why.endswith(IS_ABSENT)]
    return report.waiting_for


def progress_line(report: Report) -> str:
    return (
        f"{report.state.label}: {counted(report.pages, 'page')}, "
        f"{counted(report.documents, 'document')}, {report.pages_per_second:,.1f}/s, "
        f"{report.queued:,} queued, {counted(report.errors, 'error')}"
    )
