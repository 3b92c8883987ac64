"""What a crawl is waiting for, in plain words."""

from collections.abc import Mapping

from spotcrawl.ops.status.presence import Run
from spotcrawl.ops.status.state import State, absent_stages
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.terminal import counted
from spotcrawl.topics.records import Wait

IS_ABSENT = ", which is not running"

_BEHIND = 400  # records
_MAX_NAMED = 3
_IN_PASSING = {
    State.STARTING: "the services to start",
    State.STOPPING: "the services to finish what they hold",
    State.EXTRACTING: "`reextract` or `ingest` to end",
}


def waiting_for(
    snapshot: Snapshot,
    running: Mapping[str, int] | None = None,
    state: State = State.CRAWLING,
    run: Run | None = None,
    place_flags: str = "",
) -> list[str]:
    """The most pressing first. `running` counts each stage's processes, where that is known."""
    if snapshot.done:
        return []
    if state in _IN_PASSING:
        return [_IN_PASSING[state]]
    stages = {name: stage for name, stage in snapshot.stages.items() if name != "rank"}
    absent = absent_stages(running, run)
    reasons = [f"{name}, which is {why}" for name, why in absent.items()]
    if state is State.NOT_RUNNING:
        reasons.insert(0, "the crawl to be started or resumed")
    reasons += [
        f"{topic}/{number}, where a transaction never ends: its last stable offset stays below "
        "its end. Kafka 4.3 and 4.4 can do this after a crash (KAFKA-20734)"
        for topic, number in snapshot.stuck[:1]
    ]
    reasons += [f"{name}: {stage.problem}" for name, stage in stages.items() if stage.problem]
    if snapshot.sum("offline"):
        reasons.append("the network: hosts that were answering have all stopped")
    if snapshot.sum("paused"):
        reasons.append(f"`spotcrawl resume{place_flags}`: the crawl is paused")
    if snapshot.sum("hosts_paused"):
        paused = [each.domain for each in snapshot.domains() if each.state == "paused"]
        named = _some(paused) or "some domains"
        reasons.append(f"`spotcrawl resume DOMAIN{place_flags}`: paused are {named}")
    reasons += [
        f"{name} to catch up with {stage.lag:,} records"
        for name, stage in stages.items()
        if stage.lag >= _BEHIND and name not in (*absent, "retry")
    ]
    if snapshot.sum("hosts_scheduled") or snapshot.sum("hosts_leased"):
        longest = sorted(snapshot.waits(), key=lambda wait: -wait.seconds)
        reasons += map(_wait_text, longest[:_MAX_NAMED])
    if retrying := snapshot.sum("retrying"):
        reasons.append(f"a retry of {counted(retrying, 'URL')}")
    if snapshot.sum("sweeping"):
        reasons.append("the frontier to go through the known URLs")
    hosts = snapshot.sum("hosts_scheduled") + snapshot.sum("hosts_leased")
    if hosts and not snapshot.sum("paused"):
        reasons.append(f"{counted(hosts, 'host')}, each asked at its own pace")
    if revisits := snapshot.sum("revisits"):
        reasons.append(
            f"the next revisit of {counted(revisits, 'URL')}; with --revisit it never ends"
        )
    held = stages["store"].held
    if not reasons and held and snapshot.is_quiet():
        reasons.append(f"store to write {counted(held, 'record')} (--flush-seconds)")
    return reasons or ["the stages to pass on their last records"]


def _wait_text(wait: Wait) -> str:
    seconds = f"{wait.seconds:,.3g}" if wait.seconds < 100 else f"{wait.seconds:,.0f}"
    return {
        "crawl-delay": f"the Crawl-delay of {wait.origin} ({seconds} s)",
        "retry-after": f"the Retry-After of {wait.origin} ({seconds} s)",
        "errors": f"a back-off after errors at {wait.origin} ({seconds} s)",
        "throttle": f"the throttle on {wait.origin} ({seconds} s)",
    }[wait.reason]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
