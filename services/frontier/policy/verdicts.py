"""What a request has yielded: a hit is new text, or a link that led to some. The rest are misses.

Each URL counts once for its forms, but a miss can still turn into a hit.
"""

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import sampling
from spotcrawl.services.frontier.tables import set_aside
from spotcrawl.services.frontier.tables.rows import Entry, Host, Yield
from spotcrawl.services.text_reports import shares_its_lines
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.outcomes import GONE_STATUSES, Outcome
from spotcrawl.topics.records import Credit, Result, TextReport
from spotcrawl.topics.skips import Skip

_MAX_HITS = 20
_MAX_STEPS = 5  # pages without text that share in a hit
_WEAK = 0.25  # of a miss: real pages often stand among such URLs
# These pages had a text, and the next of their form may be wanted.
_BY_THE_USER = (Skip.LANGUAGE, Skip.DROPPED, Skip.STEP_FAILED)
# Any other skip says nothing of the page's form.
_MISS_OF_A_SKIP: dict[str, float] = {
    Skip.OPTED_OUT: 1.0,
    Skip.NO_TEXT: 0.5,
    Skip.NOT_FOUND: _WEAK,
}


def on_result(partition: Partition, host: Host, entry: Entry, result: Result) -> None:
    """The caller saves the entry."""
    if partition.settings.exhaustive or entry.role != "page":
        return
    if result.is_listing or _redirects_to_a_known_page(partition, result):
        _note_miss(partition, host, entry, 1.0)
    elif result.outcome is not Outcome.FETCHED:
        _note_miss(partition, host, entry, _miss_of(result))


def on_text(partition: Partition, host: Host, entry: Entry, report: TextReport) -> None:
    """Saves the entry."""
    if partition.settings.exhaustive:
        hand_back(partition, host, entry)
    elif report.digest and _is_copy(partition, host, report):
        _note_miss(partition, host, entry, 1.0)
    elif not report.digest and report.skipped not in _BY_THE_USER:
        _note_miss(partition, host, entry, _MISS_OF_A_SKIP.get(report.skipped, 0.0))
    elif not entry.is_hit:
        _note_hit(partition, host, entry)
        credit(partition, entry.parent, host.domain, 0)
    partition.urls.save(entry)


def credit(partition: Partition, url: str, domain: str, steps: int) -> None:
    """This URL has led to new text. `domain` is one of this partition's."""
    while url and steps < _MAX_STEPS:
        if domain_of(url) != domain:
            partition.send(partition.names.frontier, domain_of(url), Credit(url, steps))
            return
        entry = partition.urls.get(url)
        host = partition.hosts.get(origin_of(url))
        if not entry or not host or entry.is_hit:
            return
        _note_hit(partition, host, entry)
        url = entry.parent
        steps += 1


def hand_back(partition: Partition, host: Host, entry: Entry) -> None:
    """No verdict will come of its lease. The caller saves the entry."""
    _note_miss(partition, host, entry, 0.0)


def _redirects_to_a_known_page(partition: Partition, result: Result) -> bool:
    if result.outcome is not Outcome.REDIRECTED or not result.location:
        return False
    target = partition.urls.get(result.location)
    return target is not None and target.is_hit


def _miss_of(result: Result) -> float:
    if result.outcome in (Outcome.REDIRECTED, Outcome.UNSUPPORTED_TYPE):
        return _WEAK
    # A dead link leads nowhere, so it cannot be part of a trap.
    if result.outcome is Outcome.HTTP_ERROR and result.status not in GONE_STATUSES:
        return _WEAK
    return 0.0


def _is_copy(partition: Partition, host: Host, report: TextReport) -> bool:
    """Of equal texts, that of the shortest URL is the original, whichever comes first."""
    subject = f"text {report.digest}"
    shortest = partition.marks.get(host, subject)
    if shortest is not None and int(shortest) <= len(report.url):
        return True
    partition.marks.put(host, subject, str(len(report.url)))
    return _is_variant(partition, host, report)


def _is_variant(partition: Partition, host: Host, report: TextReport) -> bool:
    """It names another URL as canonical, and has nearly the lines of a page that named it too.

    The name alone proves nothing: some sites give their home page as every page's canonical.
    """
    canonical = report.canonical_url
    if not canonical or not report.sketch:
        return False
    subject = f"canonical {canonical}"
    sketch = partition.marks.get(host, subject)
    if sketch is None or canonical == report.url:
        partition.marks.put(host, subject, report.sketch)
        return False
    is_home = canonical == f"{origin_of(canonical)}/"
    return not is_home and shares_its_lines(report.sketch, sketch)


def _note_hit(partition: Partition, host: Host, entry: Entry) -> None:
    for counts in _answered(partition, host, entry):
        counts.hits = min(counts.hits + 1, _MAX_HITS)
        counts.misses = 0.0
        counts.samples = 0
        if counts.has_set_aside:
            counts.has_set_aside = False
            partition.summary.reviving[host.origin] = set_aside.first_key(host)
    entry.is_hit = True
    partition.urls.save(entry)


def _note_miss(partition: Partition, host: Host, entry: Entry, weight: float) -> None:
    if entry.is_hit or entry.is_miss:
        weight = 0.0
    if not weight and not entry.is_awaited:
        return
    answered = _answered(partition, host, entry)
    # In `?id=7&do=edit`, an `id` that has given text is not what is to blame.
    for counts in [each for each in answered if not each.hits] or answered:
        counts.misses += weight
    if weight:
        entry.is_miss = True


def _answered(partition: Partition, host: Host, entry: Entry) -> list[Yield]:
    """The counts of the URL's forms, which wait for it no longer."""
    yields = partition.yields.of(host)
    known = list(filter(None, map(yields.get, sampling.forms_at(partition, host, entry.url))))
    for counts in known:
        if entry.is_awaited and counts.awaited:
            counts.awaited -= 1
            counts.heard_at = partition.now
    entry.is_awaited = False
    host.awaits_until = 0.0
    return known
