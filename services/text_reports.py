"""What extract tells the frontier of a page's text, in a few bytes."""

from heapq import nsmallest

from xxhash import xxh3_64_intdigest, xxh32_digest

from spotcrawl.topics.outcomes import Verdict
from spotcrawl.topics.records import Document, Page, TextReport
from spotcrawl.topics.skips import verdict_of_skip

_SKETCH_LINES = 8
_HEX_DIGITS = 8  # of one line's hash
_NEARLY_ALL = 0.75


def report_on(page: Page, document: Document) -> TextReport | None:
    """None unless the frontier asked for one. It goes to `crawl.frontier`, keyed by domain."""
    if not page.task.report_text or page.replayed_at is not None:
        return None
    report = TextReport(page.task.url, skipped=document.skipped)
    if document.skipped:
        verdict = document.verdict or verdict_of_skip(document.skipped)
        report.is_stand_in = verdict is Verdict.UNKNOWN or bool(document.target)
    if document.text:
        text = document.text.encode(errors="replace")
        report.digest = xxh3_64_intdigest(text) >> 1 or 1
        if document.canonical_url:
            report.canonical_url = document.canonical_url
            report.sketch = _sketch_of(text)
    return report


def shares_its_lines(sketch: str, other: str) -> bool:
    """Whether nearly all lines of one text are in the other, in whatever order."""
    lines = _hashes_in(sketch)
    return bool(lines) and len(lines & _hashes_in(other)) >= _NEARLY_ALL * len(lines)


def _sketch_of(text: bytes) -> str:
    """The lowest hashes of its lines, which is far cheaper than a MinHash of its words."""
    hashes = set(map(xxh32_digest, filter(None, text.split(b"\n"))))
    return b"".join(nsmallest(_SKETCH_LINES, hashes)).hex()


def _hashes_in(sketch: str) -> set[str]:
    return {sketch[at : at + _HEX_DIGITS] for at in range(0, len(sketch), _HEX_DIGITS)}
