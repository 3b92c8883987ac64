"""Skips a URL pattern (a form) after N requests in a row gave no new text.

Such a form is barren. Its URLs go to the end of the queue, where a few are sampled and the others
are set aside as `low-yield`. Any later new text of the form brings them back, so the order of
events does not matter.
"""

from enum import Enum, auto
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.policy import settling
from spotcrawl.services.frontier.tables.rows import Entry, Host, Yield
from spotcrawl.services.frontier.tables.yields import Yields
from spotcrawl.services.rules.urls import forms
from spotcrawl.services.rules.urls.forms import Form
from spotcrawl.topics.outcomes import Outcome

REPORT_SECONDS = 20.0  # how long a host waits for extract's reports before it goes on without
_TRIED = 2  # requests; a URL is not judged by one parameter while another is new
_PROVEN = 3  # hits, from which no report is waited for
_MAX_COUNTED = 100  # requests; beyond that, a sound form's row need not be written again


class _Patience(NamedTuple):
    misses: int  # in a row, for a form without a hit
    spacing: int  # each sample is so many URLs further from the last than the one before


_FOR_A_VIEW = _Patience(6, 5)  # it names nothing that the page that links to it does not
_FOR_A_PART = _Patience(12, 4)  # its query names what that page does, and something else
_FOR_A_PAGE = _Patience(30, 1)
_FOR_A_NEXT_PAGE = _Patience(100, 1)  # all the later pages hang on it


class Choice(Enum):
    REQUEST = auto()
    WAIT = auto()  # until `Host.awaits_until`, or a report
    MOVED = auto()  # it has been put last, or set aside


class _Suspect(NamedTuple):
    """A form that is barren, or will be if all that is awaited of it turns out a miss."""

    form: Form
    counts: Yield
    is_barren: bool
    spacing: int


def choose(partition: Partition, host: Host, entry: Entry) -> Choice:
    """For a queued URL that has not been charged. After REQUEST, the caller leases it."""
    if partition.settings.exhaustive or entry.role != "page" or not entry.depth:
        return Choice.REQUEST
    own_forms = forms_at(partition, host, entry.url)
    suspect = _suspect_among(own_forms, partition, host, entry)
    if suspect and not suspect.is_barren:
        host.awaits_until = suspect.counts.heard_at + REPORT_SECONDS
        return Choice.WAIT
    if suspect and not entry.put_last:
        entry.put_last = True
        partition.queues.add(host, entry)
        return Choice.MOVED
    if suspect and not _takes_sample(suspect):
        _set_aside(partition, host, entry, suspect)
        return Choice.MOVED
    _note_request(own_forms, partition, host, entry)
    return Choice.REQUEST


def stays_aside(partition: Partition, host: Host, entry: Entry) -> bool:
    if partition.settings.exhaustive:
        return False
    suspect = _suspect_among(forms_at(partition, host, entry.url), partition, host, entry)
    if not suspect or not suspect.is_barren:
        return False
    suspect.counts.has_set_aside = True  # it may be another form than at first
    return True


def forms_at(partition: Partition, host: Host, url: str) -> list[Form]:
    unordered = forms.in_any_order(url)
    if unordered and partition.marks.get(host, unordered) not in (None, _digest_of(url)):
        return [(*forms.path_form(url), forms.REORDERED)]
    return forms.forms_of(url)


def _suspect_among(
    own_forms: list[Form], partition: Partition, host: Host, entry: Entry
) -> _Suspect | None:
    if not entry.depth or entry.hops or "sitemap" in entry.listings:
        return None
    yields = partition.yields.of(host)
    known = []
    for form in map(yields.generalised, own_forms):
        counts = yields.by_form.get(form)
        if counts is None or counts.requests < _TRIED:
            return None
        known.append((form, counts))
    patience = _patience_for(entry, own_forms, yields)
    awaited = None
    for form, counts in known:
        limit = _misses_allowed(patience, counts.hits)
        if counts.misses >= limit:
            return _Suspect(form, counts, True, patience.spacing)
        is_heard = partition.now < counts.heard_at + REPORT_SECONDS
        if is_heard and counts.hits < _PROVEN and counts.misses + counts.awaited >= limit:
            awaited = _Suspect(form, counts, False, patience.spacing)
    return awaited


def _misses_allowed(patience: _Patience, hits: int) -> int:
    """It grows fast: among a file's many versions, the one that differs may come late."""
    return patience.misses * (1 + 2 * hits) ** 2


def _patience_for(entry: Entry, own_forms: list[Form], yields: Yields) -> _Patience:
    if own_forms[0][-1] == forms.REORDERED:
        return _FOR_A_VIEW
    if forms.is_next_page(entry.url, entry.parent):
        return _FOR_A_NEXT_PAGE
    named = []  # the words in each place that varies
    for form in own_forms:
        for token, general in zip(form, yields.generalised(form), strict=True):
            if token != general:
                named.append(forms.words_in(token.removesuffix(general[1:])))
    in_parent = forms.words_in(entry.parent)
    parent_path = entry.parent.partition("?")[0]
    is_about_parent = bool(named) or entry.url.startswith(f"{parent_path}?")
    if is_about_parent and all(name <= in_parent for name in named):
        return _FOR_A_VIEW
    if "?" in entry.url and any(name <= in_parent for name in named):
        return _FOR_A_PART
    return _FOR_A_PAGE


def _takes_sample(suspect: _Suspect) -> bool:
    counts = suspect.counts
    if counts.passed_over < suspect.spacing * (counts.samples + 1):
        counts.passed_over += 1
        return False
    counts.passed_over = 0
    counts.samples += 1
    return True


def _set_aside(partition: Partition, host: Host, entry: Entry, suspect: _Suspect) -> None:
    suspect.counts.has_set_aside = True
    partition.set_aside.add(host, entry)
    detail = (
        f"URLs like {''.join(suspect.form)} keep giving no new text and leading to none, so they "
        "are only sampled; --exhaustive requests them all"
    )
    settling.settle(partition, host, entry, Outcome.LOW_YIELD, detail)


def _note_request(own_forms: list[Form], partition: Partition, host: Host, entry: Entry) -> None:
    unordered = forms.in_any_order(entry.url)
    if unordered and partition.marks.get(host, unordered) is None:
        partition.marks.put(host, unordered, _digest_of(entry.url))
    yields = partition.yields.of(host)
    entry.is_awaited = True
    for form in own_forms:
        if counts := yields.add(form):
            counts.requests = min(counts.requests + 1, _MAX_COUNTED)
            if counts.hits < _PROVEN:
                if not counts.awaited:
                    counts.heard_at = partition.now
                counts.awaited += 1


def _digest_of(url: str) -> str:
    return xxh32_hexdigest(url.encode())
