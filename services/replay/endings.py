"""What a crawl's WARC files do not say: which of their pages have since gone or been refused.

`ingest` takes that from the tables beside the files, or those pages would come back.
"""

import time
from collections.abc import Iterator
from typing import Any

from spotcrawl.services.corpus.files.chain import Chain
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.replay.sources import Source
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.process.disk_set import DiskSet
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Outcome, Verdict
from spotcrawl.topics.records import Document, Settled
from spotcrawl.topics.skips import Skip

# A page that the crawl's options left without a text may get one under this run's.
_ENDINGS = f"""
    select url, pages.state, reason, is_extracted, endings.time / 1e6, target
    from pages left join endings using (url) where pages.state in ('gone', 'refused')
    union all
    select url, verdict, reason, is_extracted, time / 1e6, target from history
    semi join (from history where is_extracted = 1) using (url)
    anti join (from pages where state <> 'dropped') using (url)
    where verdict <> '{Verdict.UNKNOWN}'
    qualify 1 = row_number() over (partition by url order by time desc, replayed desc)
        and (verdict = '{Verdict.REFUSED}' or reason = '{Skip.NOT_FOUND}'
            or (verdict = '{Verdict.GONE}' and is_extracted = 0))
"""


def output_of(source: Source) -> str | None:
    """The output that holds this file, if it is named as store names its own."""
    root, *parts = source.location.rsplit("/", 3)
    return root if Chain.containing("/".join(parts)) and parts[0] == "warc" else None


class Endings:
    def __init__(self) -> None:
        self._refused = DiskSet()
        self._blocked: set[str] = set()

    def refuses(self, url: str) -> bool:
        """So its text is not even stored."""
        return url in self._refused or domain_of(url) in self._blocked

    def read(self, location: str) -> Iterator[Document | Settled]:
        """Yields a record for each page of that output that is no longer live."""
        from spotcrawl.services.corpus import history, state  # DuckDB loads slowly
        from spotcrawl.services.corpus.files.steering import steering_in
        from spotcrawl.services.corpus.tables import open_tables, rows_of

        blocked = steering_in(open_output(location)).blocked
        self._blocked |= blocked
        with open_tables(Settings(out=location)) as tables:
            tables.bound_memory()
            history.read(tables, tables.files())
            state.decide(tables.db, blocked)
            for url, ending, reason, is_extracted, at, target in rows_of(tables.db.sql(_ENDINGS)):
                verdict = Verdict(ending)
                if verdict is Verdict.REFUSED:
                    self._refused.add(url)
                domain = domain_of(url)
                if domain in blocked:
                    reason, is_extracted, at = Outcome.BLOCKED, False, time.time()
                said: dict[str, Any] = {"verdict": verdict}
                if target:
                    said["target"] = target
                if is_extracted:
                    yield Document(url, at, f"urn:ending:{at}", skipped=reason, **said)
                else:
                    yield Settled(url, domain, 0, Outcome(reason), at, location, **said)
