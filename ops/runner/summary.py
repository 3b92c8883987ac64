"""The last words of `crawl`, `reextract` and `ingest`."""

from spotcrawl.ops.status.report import dropped_line, pages_in
from spotcrawl.services.corpus import tally
from spotcrawl.services.corpus.tables import corpus
from spotcrawl.services.corpus.tally import RunCounts
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.terminal import counted, listed, printable
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.skips import meaning_of

_CHANGES = {"added": "new", "changed": "changed", "moved": "moved", "removed": "gone"}
# The view `urls` would sort the whole history, to find the latest row of these few.
_UNAUTHORIZED = """
    select count(*), min(url) from (
        from url_history where url in (select url from url_history where status = 401)
        qualify row_number() over (partition by url order by fetched_at desc) = 1
    ) where outcome = 'http-error' and status = 401
"""


def summarise(settings: Settings, snapshot: Snapshot, seconds: float) -> None:
    """Raises UserError, saying why, if nothing could be fetched."""
    outcomes = snapshot.outcomes()
    found = tally.finish(settings)
    if not pages_in(snapshot) and not found.changes:  # a site that has gone is a result too
        raise UserError("\n".join(["Nothing could be fetched.", *_causes(settings, snapshot)]))
    print_tally(found, pages_in(snapshot), seconds)
    print(f"Outcomes: {listed(outcomes)}")
    if queued := snapshot.sum("queued"):
        print(f"Left queued by the limits: {counted(queued, 'URL')}. Raise them to go on.")
    if dropped := snapshot.dropped():
        print(dropped_line(dict(dropped.most_common())))
    if outcomes[Outcome.HTTP_ERROR] and found.has_written:
        _print_missing_logins(settings)
    if any(outcomes[outcome] for outcome in Outcome if outcome.is_dead):
        print(f"What failed: spotcrawl dlq list{settings.place_flags}")
    print_whereabouts(settings)


def print_tally(found: RunCounts, pages: int, seconds: float) -> None:
    documents = counted(found.documents, "document")
    print(f"Done in {seconds:,.0f} s: {counted(pages, 'page')}, {documents}.")
    changes = ", ".join(f"{found.changes[name]:,} {word}" for name, word in _CHANGES.items())
    live = "" if found.live is None else f" Live now: {counted(found.live, 'page')}."
    print(f"This run: {changes}.{live}")
    if found.skips:
        print(f"No document from {counted(found.skips.total(), 'page')}:")
        for reason, count in found.skips.most_common():
            print(printable(f"  {count:,} {reason}: {meaning_of(reason)}"))


def print_whereabouts(settings: Settings) -> None:
    where = Settings(dir=settings.dir, out=settings.out).place_flags
    print(printable(f"The text is in {settings.output}/documents, as Parquet. For a look:"))
    print(f'  spotcrawl sql "select url, title from documents limit 10"{where}')


def _print_missing_logins(settings: Settings) -> None:
    with corpus(settings, "urls") as db:
        [(count, example)] = db.sql(_UNAUTHORIZED).fetchall()
    if count:
        print(printable(f"HTTP 401 from {counted(count, 'URL')}, such as {example}"))
        print("  A [[site]] rule in --config can give a login.")


def _causes(settings: Settings, snapshot: Snapshot) -> list[str]:
    with corpus(settings, "urls") as db:
        rows = db.sql("select url, outcome, status, detail from urls order by depth, url limit 5")
        examples = rows.fetchall()
    lines = [
        f"  {url}: {outcome} ({detail or f'HTTP {status}'})"
        for url, outcome, status, detail in examples
    ]
    lines += [each.advice for each in Outcome if each.advice and snapshot.outcomes()[each]]
    if snapshot.sum("queued"):
        lines.append("--max-pages, --max-pages-per-domain or --max-depth leaves no room for more.")
    return lines or ["There were no usable seeds."]
