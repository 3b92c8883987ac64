"""The state in one word, which `status`, the dashboard and the progress line share."""

import pytest

from spotcrawl.ops.status.presence import Run, _present
from spotcrawl.ops.status.report import Reporter, progress_line
from spotcrawl.services.status.progress import STAGES, Stage
from spotcrawl.topics.names import SERVICES
from spotcrawl.topics.records import Totals
from tests.ops.test_waiting import snapshot

ALL = dict.fromkeys(STAGES, 1)
NONE = dict.fromkeys(STAGES, 0)
NO_FETCH = ALL | {"fetch": 0}
OUT = "out of its group"
ONE_PAUSED = snapshot(Totals(hosts_paused=1))
DISK_FULL = snapshot(stages={"store": Stage(problem="The disk is full")})


def run_of(phase, services=SERVICES, at=0, starting=SERVICES):
    return Run(phase, at, list(services), ["ours"], list(starting))


@pytest.mark.parametrize(
    ("state", "marks", "seen", "running", "run"),
    [
        ("crawling", {}, snapshot(), ALL | {"rank": 0}, None),
        ("crawling", {}, snapshot(Totals(hosts_paused=1, hosts_leased=1)), ALL, None),
        ("paused", {"frontier": "paused"}, snapshot(Totals(paused=True)), None, None),
        ("paused", {"frontier": "every domain is paused"}, ONE_PAUSED, ALL, None),
        ("held-up", {"store": "cannot write"}, DISK_FULL, None, None),
        ("held-up", {"fetch": "no network"}, snapshot(Totals(offline=True)), ALL, None),
        ("held-up", {"fetch": "not running"}, snapshot(), NO_FETCH, None),
        ("starting", {}, snapshot(), NO_FETCH, run_of("running")),
        ("starting", {}, snapshot(), NONE, run_of("running")),
        ("held-up", {"fetch": OUT}, snapshot(), NO_FETCH, run_of("running", starting=["store"])),
        ("held-up", {"seeds": OUT}, snapshot(), ALL | {"seeds": 0}, run_of("running", starting=[])),
        ("held-up", {"store": OUT}, snapshot(), NONE, run_of("running", ["store"], starting=[])),
        ("extracting", {}, snapshot(), NO_FETCH, run_of("running", ["extract"])),
        ("stopping", {}, snapshot(), ALL, run_of("stopping")),
        ("not-running", {}, snapshot(Totals(paused=True)), NONE, None),
        ("done", {}, snapshot(done=True), NO_FETCH, run_of("stopping")),
    ],
)
def test_the_state_and_the_stages_that_are_marked(state, marks, seen, running, run):
    report = Reporter().report(seen, running, run)
    assert report.state == state
    assert {name: stage.mark for name, stage in report.stages.items() if stage.mark} == marks
    assert progress_line(report).startswith(report.state.label)


def test_a_fleet_that_starts_or_stops_service_by_service_raises_no_alarm():
    reporter = Reporter()
    for at, running, state in [
        (0, NONE, "not-running"),
        (9, NO_FETCH, "starting"),
        (10, ALL, "crawling"),
        (12, NO_FETCH, "crawling"),
        (13, NONE, "not-running"),
        (14, NO_FETCH, "starting"),
        (60, NO_FETCH, "held-up"),
    ]:
        seen = snapshot()
        seen.at = at
        assert reporter.report(seen, running).state == state, at


@pytest.mark.parametrize(
    ("members", "run", "now", "broker_up_since", "running", "phase"),
    [
        (["ours-1"], run_of("running"), 1, 0, 1, "running"),
        (["ours-1"], run_of("running"), 9, 0, 1, None),  # it was killed
        (["ours-1"], run_of("stopping"), 1, 0, 1, "stopping"),
        (["ours-1", "theirs-1"], run_of("stopping"), 1, 0, 2, None),
        (["ours-1", "theirs-1"], run_of("stopped"), 1, 0, 1, None),
        (["ours-1"], run_of("stopped"), 900, 899, 0, None),  # the broker remembers it
        (["ours-2"], run_of("stopped"), 900, 0, 1, None),  # `run` has taken its name
    ],
)
def test_a_member_that_has_stopped_is_not_counted(
    members, run, now, broker_up_since, running, phase
):
    counts, current = _present({"fetch": members}, run, now, broker_up_since)
    assert counts["fetch"] == running
    assert (current and current.phase) == phase
