"""Results from fetch, reports from extract, and retries that have fallen due."""

from msgspec.structs import replace

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import (
    admission,
    freshness,
    pacing,
    robots,
    settling,
    sitemaps,
    twins,
    verdicts,
)
from spotcrawl.services.frontier.tables.rows import Entry, Host
from spotcrawl.services.rules.robots.site_files import TDMREP_PATH
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import MAX_HOPS, Found, Result, Retry, TextReport


def on_result(partition: Partition, result: Result) -> None:
    """A success counts whoever reports it; a failure only under the lease that is out."""
    host = partition.hosts.get(origin_of(result.url))
    entry = partition.urls.get(result.url, result.waiting)
    if not host or not entry or entry.outcome:
        return
    is_current = bool(host.lease and entry.slot) and result.lease == host.lease
    if result.outcome is Outcome.FAILED and not is_current:
        return
    if is_current:
        partition.leases.note_result(host)
    if entry.slot:
        partition.queues.remove(host, entry)
    else:
        partition.urls.end_retry()
    if result.status is not None:
        partition.summary.offline = False
    pacing.note_result(host, result, not entry.failures, partition.now)
    domain = partition.domains.get(host.domain)
    domain.requested += 1
    if result.outcome is not Outcome.PRIVATE_ADDRESS:
        entry.requested = True
    if entry.role == "page" and entry.requested and not entry.charged:
        partition.budget.charge(domain, entry)
    verdicts.on_result(partition, host, entry, result)
    if result.outcome is Outcome.FAILED:
        _fail(partition, host, entry, result)
    elif entry.waiting:
        robots.on_answer(partition, entry, result)
    else:
        _succeed(partition, host, entry, result)


def on_text(partition: Partition, report: TextReport) -> None:
    entry = partition.urls.get(report.url)
    host = partition.hosts.get(origin_of(report.url))
    if entry and host:
        entry.is_stand_in = report.is_stand_in
        freshness.note_text(partition, entry, report)
        verdicts.on_text(partition, host, entry, report)


def on_retry(partition: Partition, retry: Retry) -> None:
    entry = partition.urls.get(retry.url, retry.waiting)
    if entry and not entry.slot and not entry.outcome and len(entry.failures) == retry.attempts:
        partition.urls.end_retry()
        admission.reopen(partition, entry)


def _succeed(partition: Partition, host: Host, entry: Entry, result: Result) -> None:
    detail = result.detail
    if result.outcome.is_page:
        partition.summary.page_responses += 1
    if result.outcome is Outcome.FETCHED:
        entry.etag = result.etag
        entry.last_modified = result.last_modified
        entry.checksum = result.checksum
        may_render = partition.settings.render_at(entry.url) != "never"
        entry.is_static = may_render and not result.is_scripted
        if result.is_listing:
            entry.role = "sitemap"
        if host.twins and entry.checksum:
            twins.compare(partition, host, entry)
    elif result.outcome is Outcome.REDIRECTED and result.location:
        detail = f"to {result.location}"
        if entry.hops >= MAX_HOPS:
            detail += f", which is not followed after {MAX_HOPS} redirects"
        elif not entry.guessed or sitemaps.may_be_one(result.location):
            seed = entry.seed
            if entry.depth == 0:  # a seed that redirects takes its scope along
                seed = replace(seed, url=result.location)
            hop = Found([result.location], seed, entry.depth, entry.url, entry.role, entry.hops + 1)
            hop.cookies = result.cookies
            hop.guessed = entry.guessed
            hop.level = entry.level
            partition.send(partition.names.frontier, domain_of(result.location), hop)
    settling.settle(partition, host, entry, result.outcome, detail, result)
    if admission.was_too_narrow(partition, entry):
        admission.reopen_for_links(partition, entry)


def _fail(partition: Partition, host: Host, entry: Entry, result: Result) -> None:
    domain = partition.domains.get(host.domain)
    delays = partition.settings.retry_delays
    cause = (result.detail or f"HTTP {result.status}")[: settling.MAX_ERROR_LENGTH]
    # Some sites answer 500 for any path that they do not know.
    is_unnamed = entry.guessed or (bool(entry.waiting) and entry.url.endswith(TDMREP_PATH))
    is_final = result.final or (is_unnamed and result.status == 500)
    if not is_unnamed:
        domain.last_error = cause
    entry.failures += (cause,)
    attempts = len(entry.failures)
    if attempts > len(delays) or is_final:
        settling.settle(
            partition, host, entry, Outcome.FAILED, cause if entry.waiting else "", result
        )
    else:
        partition.urls.begin_retry(entry)
        retry = Retry(entry.url, partition.now + delays[attempts - 1], attempts, entry.waiting)
        partition.send(
            partition.names.retry(min(attempts, partition.options.retry_tiers)), domain.name, retry
        )
    if entry.waiting or attempts > 1:
        return
    # A dead host must not cost a timeout for each of its URLs, nor a short outage kill it.
    if host.silences == pacing.SILENCES_TO_DOUBT:
        robots.ask(partition, host, entry)
    elif host.silences >= pacing.SILENCES_TO_GIVE_UP:
        last_chance = host.silent_since + sum(delays)
        if partition.now < last_chance:
            host.quiet_until = max(host.quiet_until, last_chance)
        else:
            why = f"the host is given up after {host.silences} URLs failed in a row: {cause}"
            robots.give_up(partition, host, Outcome.FAILED, why)
