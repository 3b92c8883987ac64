"""Getting a robots.txt: the request, its redirects, and the verdict. RFC 9309, 2.3.1.

A host's pages wait from `ask` until the verdict. In between, the request is always an entry of
some host, or a record on its way to the frontier. A tdmrep.json is got in the same way, after it.
"""

from itertools import chain, islice

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import pacing, refusals, rules, settling, sitemaps
from spotcrawl.services.frontier.tables.rows import CHARGED, LAST, NEW, REVISITS, Entry, Host
from spotcrawl.services.rules.robots.site_files import TDMREP_PATH, next_hop, reading_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Found, Result, RobotsRead

_ASK_AGAIN_SECONDS = 3600.0


def ask(partition: Partition, host: Host, cause: Entry, path: str = "/robots.txt") -> None:
    if host.robots_asked:
        return
    host.robots_asked = True
    host.tdmrep_asked = path == TDMREP_PATH
    url = host.origin + path
    if not partition.urls.get(url, host.origin):
        partition.queues.add(
            host, Entry(url, cause.seed, 0, "", role="robots", waiting=host.origin)
        )


def ask_if_stale(partition: Partition, host: Host, cause: Entry) -> bool:
    """Returns whether this URL has to wait for one of the two files."""
    if not rules.are_fresh(partition, host):
        ask(partition, host, cause)
    elif cause.role == "page" and not rules.is_tdmrep_fresh(partition, host):
        if partition.robots.rules_of(host).forbidding_line(host.origin + TDMREP_PATH):
            host.tdmrep_at = partition.now
        else:
            ask(partition, host, cause, TDMREP_PATH)
    return host.robots_asked


def on_answer(partition: Partition, entry: Entry, result: Result) -> None:
    if url := next_hop(entry.hops, result):
        hop = Found([url], entry.seed, role="robots", hops=entry.hops + 1)
        hop.waiting = entry.waiting
        hop.cookies = result.cookies
        settling.end_robots(partition, entry, hop)
    else:
        settling.end_robots(partition, entry, reading_of(entry.waiting, result))


def on_verdict(partition: Partition, verdict: RobotsRead) -> None:
    host = partition.hosts.get(verdict.origin)
    if not host or not host.robots_asked:
        return
    host.robots_asked = False
    if host.tdmrep_asked:
        _on_tdmrep(partition, host, verdict)
    elif verdict.failure is None:
        host.down = None
        host.guessed_wrong = False
        host.robots_at = partition.now
        partition.robots.keep(host, verdict.text)
        _send_sitemaps(partition, host)
        _drop_forbidden(partition, host)
    elif verdict.failure is Outcome.PRIVATE_ADDRESS:
        give_up(partition, host, verdict.failure, verdict.detail)
    elif verdict.failure is Outcome.BLOCKED and partition.domains.get(host.domain).blocked:
        pass  # its URLs end as blocked, and it is asked anew if the block is lifted
    elif host.robots_at and host.silences < pacing.SILENCES_TO_DOUBT:
        # 2.4: an old copy may serve while the file is unreachable.
        host.robots_at = rules.oldest_valid(partition, rules.FRESH_SECONDS - _ASK_AGAIN_SECONDS)
    else:
        outcome = verdict.failure if verdict.failure.is_dead else Outcome.FAILED
        give_up(partition, host, outcome, f"robots.txt could not be read: {verdict.detail}")


def give_up(partition: Partition, host: Host, outcome: Outcome, detail: str) -> None:
    host.down = outcome
    host.down_detail = detail
    host.down_at = partition.now
    host.silences = 0
    partition.domains.get(host.domain).last_error = detail[: settling.MAX_ERROR_LENGTH]


def _on_tdmrep(partition: Partition, host: Host, verdict: RobotsRead) -> None:
    """If the file cannot be had, the old copy serves, and the pages do not wait for it."""
    host.tdmrep_asked = False
    if verdict.failure is None:
        host.tdmrep_at = partition.now
        partition.robots.keep_reservations(host, verdict.reservations)
    elif not refusals.of_host(partition, host, partition.domains.get(host.domain)):
        host.tdmrep_at = rules.oldest_valid(partition, rules.FRESH_SECONDS - _ASK_AGAIN_SECONDS)


def _send_sitemaps(partition: Partition, host: Host) -> None:
    heads = [partition.queues.first(host, lane) for lane in (CHARGED, NEW, REVISITS, LAST)]
    if host.first_page:
        heads.append(partition.urls.get(host.first_page))
        host.first_page = ""
    first = min(filter(None, heads), key=lambda entry: entry.depth, default=None)
    if first and first.role == "page":  # not for a host that only keeps another's sitemap
        sitemaps.send(partition, host, first.seed, first.depth)


def _drop_forbidden(partition: Partition, host: Host) -> None:
    """So that a host does not wait out a long Crawl-delay only to find its URLs forbidden."""
    domain = partition.domains.get(host.domain)
    if host.robots_digest and not host.lease:
        front = chain(
            partition.queues.entries(host, CHARGED, 8), partition.queues.entries(host, NEW, 8)
        )
        for entry in islice(front, min(pacing.MAX_TASKS, rules.checks_at_a_time(host))):
            if refusal := refusals.at_host(partition, host, domain, entry):
                settling.settle(partition, host, entry, *refusal)
