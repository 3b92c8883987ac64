"""Walks over all hosts or all URLs, a little in each step: for changed options, and for rounds."""

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import admission, freshness, site_changes
from spotcrawl.services.frontier.tables import hosts, urls
from spotcrawl.services.frontier.tables.rows import Entry
from spotcrawl.topics.keys import domain_of, hostname_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Round

_ROWS_IN_A_STEP = 5000
_HOSTS_IN_A_STEP = 5


def notice_options(partition: Partition) -> None:
    summary = partition.summary
    options = partition.options
    has_run_before = summary.serial or summary.outcomes
    changed = options.changed_filters(summary.filters)
    if has_run_before and changed - {"allow_hosts"}:
        summary.filters_at = partition.now
        summary.host_cursor = hosts.FIRST_KEY
        begin_url_sweep(partition)
    if has_run_before and summary.limits != options.limits:
        summary.host_cursor = hosts.FIRST_KEY
    if has_run_before and options.revisit and summary.revisit != partition.settings.revisit:
        begin_url_sweep(partition)
    if "allow_hosts" in changed and summary.outcomes.get(Outcome.PRIVATE_ADDRESS):
        for hostname in partition.settings.allow_hosts:
            _allow(partition, hostname)
    is_newly_exhaustive = partition.settings.exhaustive and not summary.exhaustive
    if is_newly_exhaustive and summary.outcomes.get(Outcome.LOW_YIELD):
        begin_url_sweep(partition)
    if site_changes.notice(partition) and has_run_before:
        summary.host_cursor = hosts.FIRST_KEY
        begin_url_sweep(partition)
    summary.exhaustive = partition.settings.exhaustive
    summary.revisit = partition.settings.revisit
    summary.filters = options.filters
    summary.limits = options.limits


def on_round(partition: Partition, record: Round) -> None:
    summary = partition.summary
    summary.distrust_before = max(summary.distrust_before, record.distrust_before)
    before = min(record.before, partition.now)
    if before > summary.round_before:
        summary.round_before = before
        begin_url_sweep(partition)


def begin_url_sweep(partition: Partition) -> None:
    partition.summary.url_cursor = urls.FIRST_KEY


def is_under_way(partition: Partition) -> bool:
    summary = partition.summary
    return bool(summary.host_cursor or summary.url_cursor or summary.reviving)


def step(partition: Partition) -> None:
    summary = partition.summary
    if summary.host_cursor:
        summary.host_cursor = partition.hosts.touch_slice(summary.host_cursor, _ROWS_IN_A_STEP)
    elif summary.url_cursor:
        entries, summary.url_cursor = partition.urls.slice(summary.url_cursor, _ROWS_IN_A_STEP)
        for entry in entries:
            _look_again(partition, entry)
    for origin in list(summary.reviving)[:_HOSTS_IN_A_STEP]:
        _revive_some(partition, origin)


def _allow(partition: Partition, hostname: str) -> None:
    """Typing a host's URL lifts the address guard for it, which matters only if it was refused."""
    for host in partition.hosts.of_domain(domain_of(f"http://{hostname}/")):
        if host.down is Outcome.PRIVATE_ADDRESS and hostname_of(host.origin) == hostname:
            host.down = None
            begin_url_sweep(partition)


def _revive_some(partition: Partition, origin: str) -> None:
    """A form of this host that had URLs set aside has had a hit."""
    reviving = partition.summary.reviving
    cursor = reviving.pop(origin)
    host = partition.hosts.get(origin)
    if host is None:
        return
    keys, cursor = partition.set_aside.slice(host, cursor, _ROWS_IN_A_STEP // _HOSTS_IN_A_STEP)
    if cursor:
        reviving[origin] = cursor
    for entry in partition.urls.at_each(keys):
        if entry and admission.may_return(partition, entry):
            admission.reopen(partition, entry)


def _look_again(partition: Partition, entry: Entry) -> None:
    summary = partition.summary
    if entry.outcome is None or entry.outcome is Outcome.ALIAS:
        return
    is_of_old_round = entry.settled_at < summary.round_before
    is_of_old_filters = entry.outcome.is_up_to_filters and entry.settled_at < summary.filters_at
    if entry.outcome is Outcome.PRIVATE_ADDRESS:
        is_of_old_filters |= hostname_of(entry.url) in partition.settings.allow_hosts
    if entry.outcome.is_reversible:
        if admission.may_return(partition, entry):
            admission.reopen(partition, entry)
    elif site_changes.is_outdated(partition, entry):
        entry.again = True  # so that it is asked for without validators
        admission.reopen_afresh(partition, entry)
    elif admission.was_too_narrow(partition, entry):
        admission.reopen_for_links(partition, entry)
    elif is_of_old_round or is_of_old_filters:
        admission.reopen_afresh(partition, entry)
    elif partition.options.revisit:
        planned_before = entry.revisit_ms
        freshness.plan(partition, entry)
        if entry.revisit_ms != planned_before:
            partition.urls.save(entry)
