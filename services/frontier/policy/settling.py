"""The end of a URL."""

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import freshness
from spotcrawl.services.frontier.tables.rows import Entry, Host
from spotcrawl.streams.dead_letters import DeadLetter
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Found, Result, RobotsRead, Settled

MAX_ERROR_LENGTH = 200


def settle(
    partition: Partition,
    host: Host | None,
    entry: Entry,
    outcome: Outcome,
    detail: str,
    result: Result | None = None,
) -> None:
    """The entry is queued at `host`, or is in no queue and not counted as retrying."""
    if host and entry.slot:
        partition.queues.remove(host, entry)
    if entry.waiting:
        end_robots(partition, entry, RobotsRead(entry.waiting, failure=outcome, detail=detail))
        return
    if entry.guessed and not outcome.is_page:
        partition.urls.forget(entry)
        if host and outcome is not Outcome.REDIRECTED:
            host.guessed_wrong = True
        return
    names = partition.names
    domain = partition.domains.get(domain_of(entry.url))
    if entry.charged and not entry.requested:
        partition.budget.refund(domain, entry)
    if outcome is Outcome.ALIAS:
        twin = Found([detail], entry.seed, entry.depth, entry.parent, entry.role)
        partition.send(names.frontier, domain.name, twin)
    settled = Settled(entry.url, domain.name, entry.depth, outcome, partition.now, entry.parent)
    history = [f"attempt {n}: {failure}" for n, failure in enumerate(entry.failures, 1)]
    settled.detail = "; ".join(filter(None, [detail, *history]))
    settled.attempts = len(entry.failures)
    if outcome is Outcome.ALIAS:
        settled.target = detail
    if result:
        freshness.note_result(partition, entry, result)
        settled.status = result.status
        settled.target = result.location or ""
        settled.content_type = result.content_type
        if outcome is not Outcome.FAILED:  # a failure is in the history already
            settled.attempts += 1
    partition.send(names.urls, domain.name, settled)
    if outcome.is_dead:
        letter = DeadLetter("fetch", settled.detail, partition.now, entry.url)
        partition.send(names.dlq, domain.name, letter)
    if outcome.is_error:
        domain.last_error = _cause(entry, outcome, detail, settled.status)[:MAX_ERROR_LENGTH]
    if outcome is not Outcome.REDIRECTED:
        entry.cookies = ()
    entry.is_revisit = False
    entry.guessed = False
    entry.put_last = False
    partition.urls.settle(entry, outcome, partition.now)
    freshness.plan(partition, entry)
    partition.urls.save(entry)


def _cause(entry: Entry, outcome: Outcome, detail: str, status: int | None) -> str:
    if outcome is Outcome.HTTP_ERROR and status:
        return f"HTTP {status}"
    if entry.failures and not detail:
        return entry.failures[-1]
    return detail or outcome.value


def end_robots(partition: Partition, entry: Entry, next_step: RobotsRead | Found) -> None:
    """Entries of a robots.txt are not remembered: each one leads on to a hop or to the verdict."""
    partition.urls.forget(entry)
    if isinstance(next_step, Found):
        target = next_step.urls[0]
    else:
        target = next_step.origin
    partition.send(partition.names.frontier, domain_of(target), next_step)
