"""A crawl's state in one word, and the stages that hold it up."""

from collections.abc import Mapping
from enum import StrEnum

from spotcrawl.ops.status.presence import Run
from spotcrawl.services.status.progress import Snapshot

_NEEDED = ("frontier", "fetch", "extract", "links", "retry", "store")
_FINDING_URLS = ("seeds", "frontier", "links")
_OUT_OF_GROUP = "out of its group"
_START_SECONDS = 30.0  # for all services of a fleet to follow the first
_GAP_SECONDS = 5.0  # for a service to be restarted, or for the rest to stop as well


class State(StrEnum):
    STARTING = "starting"
    CRAWLING = "crawling"
    EXTRACTING = "extracting"
    PAUSED = "paused"
    HELD_UP = "held-up"
    STOPPING = "stopping"
    NOT_RUNNING = "not-running"
    DONE = "done"

    @property
    def label(self) -> str:
        return self.replace("-", " ").capitalize()


class StateTracker:
    """Remembers when it last saw no service, and all, since they do not come and go at once."""

    def __init__(self) -> None:
        self._saw_none_at = float("-inf")
        self._saw_all_at = float("-inf")

    def state_of(
        self, snapshot: Snapshot, running: Mapping[str, int] | None, run: Run | None
    ) -> State:
        absent = absent_stages(running, run)
        if not absent:
            self._saw_all_at = snapshot.at
        elif len(absent) == len(_NEEDED):
            self._saw_none_at = snapshot.at
        if snapshot.done:
            return State.DONE
        if run and run.phase == "stopping":
            return State.STOPPING
        if run and _OUT_OF_GROUP in absent.values():
            return State.HELD_UP
        if run and absent:
            return State.STARTING if "frontier" in run.services else State.EXTRACTING
        if len(absent) == len(_NEEDED):
            return State.NOT_RUNNING
        if absent:
            is_first_start = self._saw_none_at > self._saw_all_at
            if is_first_start and snapshot.at - self._saw_none_at < _START_SECONDS:
                return State.STARTING
            if snapshot.at - self._saw_all_at >= _GAP_SECONDS:
                return State.HELD_UP
        if _troubles(snapshot):
            return State.HELD_UP
        if not snapshot.totals:  # the frontier has not spoken yet
            return State.STARTING
        return State.PAUSED if _is_paused(snapshot) else State.CRAWLING


def marks_of(
    state: State, snapshot: Snapshot, running: Mapping[str, int] | None, run: Run | None
) -> dict[str, str]:
    """By stage, why the crawl is in this state."""
    if state is State.PAUSED:
        return {"frontier": "paused" if snapshot.sum("paused") else "every domain is paused"}
    if state is State.HELD_UP:
        return _troubles(snapshot) | absent_stages(running, run)
    return {}


def absent_stages(running: Mapping[str, int] | None, run: Run | None) -> dict[str, str]:
    """The needed stages that have no member, and why. Any that a run has lost are named alone."""
    if not running:
        return {}
    absent = [name for name in _NEEDED if not running[name]]
    started = set(run.services) - set(run.starting) if run else set()
    dropped = [name for name in absent if name in started]
    if "frontier" in started and running["frontier"] and not running["seeds"]:  # a part of it
        dropped.append("seeds")
    return dict.fromkeys(dropped, _OUT_OF_GROUP) or dict.fromkeys(absent, "not running")


def _troubles(snapshot: Snapshot) -> dict[str, str]:
    troubles = {}
    if snapshot.sum("offline"):
        troubles["fetch"] = "no network"
    for name, stage in snapshot.stages.items():
        if stage.problem:
            troubles[name] = "cannot write"
        if stage.is_stuck:
            troubles[name] = "behind an open transaction"
    return troubles


def _is_paused(snapshot: Snapshot) -> bool:
    """As a whole, or every domain that has work left."""
    if snapshot.sum("paused"):
        return True
    if not snapshot.sum("hosts_paused"):
        return False
    if snapshot.sum("hosts_scheduled") or snapshot.sum("hosts_leased"):
        return False
    if all(domain.state for domain in snapshot.domains()):
        return True
    more_may_come = any(snapshot.stages[name].lag for name in _FINDING_URLS)
    return not more_may_come and not snapshot.sum("retrying")
