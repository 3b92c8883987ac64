"""Sends the pages of WARC files to `crawl.pages`, as fetch would, and no faster than they are read.

The progress is saved only after Kafka has acknowledged what lies before it. So a kill loses
nothing, and store drops what is sent again.
"""

import contextlib
import sqlite3
import time
from collections.abc import Callable
from functools import partial

from confluent_kafka import KafkaError, KafkaException

from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.replay import progress as progress_file
from spotcrawl.services.replay.endings import Endings, output_of
from spotcrawl.services.replay.index import ArchiveIndex
from spotcrawl.services.replay.pages import Replayed, replayed, replayed_by_rules
from spotcrawl.services.replay.progress import Progress
from spotcrawl.services.replay.records import Damage, DamagedError, Record, records_in
from spotcrawl.services.replay.responses import MAX_HEAD_BYTES, Response, response_in
from spotcrawl.services.replay.sources import Position, Source
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.housekeeping import trim
from spotcrawl.services.status.progress import Watcher
from spotcrawl.services.store.warc_records import NOT_EXTRACTED_FIELD, RENDERED
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.terminal import printable
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.records import PAGE_HEADER, Result, Settled

_BATCH_RECORDS = 250
_BATCH_BYTES = 32 << 20
_WAIT_SECONDS = 0.2
_TRIM_SECONDS = 10.0
_MAX_DETAIL = 500
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class Feeder:
    """Of the crawl's own files (`are_ours`) only the pages are sent. The frontier has settled
    their URLs, under the robots.txt of the time.
    """

    def __init__(
        self,
        settings: Settings,
        cluster: Cluster,
        names: Names,
        progress: Progress,
        report: Callable[[str], None],
        are_ours: bool,
    ) -> None:
        self._settings = settings
        self._cluster = cluster
        self._names = names
        self._progress = progress
        self._report = report
        self._are_ours = are_ours
        self._limit = settings.max_body + MAX_HEAD_BYTES
        self._outbox = Outbox(cluster)
        self._watcher = Watcher(cluster, names)
        self._index: ArchiveIndex | None = None
        self._refusal: KafkaError | None = None
        self._unsaved_records = 0
        self._unsaved_bytes = 0
        self._trimmed_at = time.monotonic()
        # For the line of progress, which another thread shows.
        self.is_surveying = not are_ours
        self.bytes_read = 0

    def run(self, sources: list[Source]) -> None:
        """Once only."""
        with contextlib.closing(self._watcher):
            self._feed(sources)

    def _feed(self, sources: list[Source]) -> None:
        progress = self._progress
        if not self._are_ours:
            self._endings = Endings()
            self._send_endings(sources)
            self._make_index(sources)
        first = progress.files_done(sources)
        before = sum(source.size for source in sources[:first])
        for source in sources[first:]:
            if progress.file != str(source):
                progress.file = str(source)
                progress.position = Position()
            for record in records_in(source, self._limit, progress.position):
                self.bytes_read = before + record.position.offset
                if self._unsaved_records >= self._batch_size() and isinstance(record, Record):
                    self._save(record.position)
                self._handle(source, record)
            before += source.size
        self.bytes_read = before
        self._save(Position(sources[-1].size if sources else 0))

    def _send_endings(self, sources: list[Source]) -> None:
        own = open_output(self._settings.output).location
        for location in sorted(set(filter(None, map(output_of, sources)))):
            if not open_output(location).names("urls"):
                self._report(
                    f"{location} has a crawl's WARC files without its tables, so pages that have "
                    "since been deleted, blocked or opted out cannot be told from the others."
                )
            for record in self._endings.read(location):
                if location != own and not self._progress.file:
                    topic = (
                        self._names.urls if isinstance(record, Settled) else self._names.documents
                    )
                    self._outbox.send(topic, domain_of(record.url), codec.encode(record))

    def _make_index(self, sources: list[Source]) -> None:
        path = self._settings.state / "ingested.sqlite"
        before = 0

        def reached(offset: int) -> None:
            self.bytes_read = before + offset

        try:
            self._index = ArchiveIndex(path, self._settings.agent_header, self._limit)
            for source in sources:
                self._index.add(source, reached)
                before += source.size
            self._index.gather_originals()
        except sqlite3.Error as error:
            raise UserError(f"Cannot use {path}: {error}. If it is damaged, delete it.") from error
        self.bytes_read = 0
        self.is_surveying = False

    def _batch_size(self) -> int:
        if self._unsaved_bytes >= _BATCH_BYTES:
            return 0
        return min(_BATCH_RECORDS, self._settings.backlog)

    def _handle(self, source: Source, record: Record | Damage) -> None:
        if isinstance(record, Damage):
            self._damaged(source, record.position, record.problem)
        elif why := record.field(NOT_EXTRACTED_FIELD):
            if why == RENDERED:
                self._progress.rendered += 1
        else:
            try:
                response = response_in(record)
            except DamagedError as error:
                self._damaged(source, record.position, str(error))
                return
            if response and (found := self._replayed(response)):
                self._send(source, found)

    def _replayed(self, response: Response) -> Replayed | None:
        if self._index is None:
            return replayed(response, response, self._settings)
        if self._endings.refuses(response.url):
            self._progress.refused += 1
            return None
        return replayed_by_rules(response, self._index, self._settings)

    def _damaged(self, source: Source, position: Position, problem: str) -> None:
        self._progress.damaged += 1
        where = f"byte {position.offset:,}"
        if position.number:
            where += f", record {position.number + 1:,}"
        self._report(f"{source}, {where}: a damaged record is skipped: {problem}.")

    def _send(self, source: Source, found: Replayed) -> None:
        self._unsaved_records += 1
        result, page, body = found
        if page:
            page.replayed_at = self._progress.began
            self._progress.pages += 1
            self._unsaved_bytes += len(body)
            # Keyed by URL, since no site is asked: one site's pages then use every partition.
            headers = [(PAGE_HEADER, codec.encode(page))]
            then = partial(self._delivered, result.url)
            self._outbox.send(self._names.pages, result.url, body, headers=headers, then=then)
        if not self._are_ours:
            outcomes = self._progress.outcomes
            outcomes[result.outcome] = outcomes.get(result.outcome, 0) + 1
            settled = _settled(source, result)
            self._outbox.send(self._names.urls, settled.domain, codec.encode(settled))

    def _delivered(self, url: str, error: KafkaError | None, message: object) -> None:
        if error and error.code() in _TOO_LARGE:
            self._progress.pages -= 1
            self._report(f"{url} is skipped: it is larger than Kafka lets a record be.")
        else:
            self._refusal = self._refusal or error

    def _save(self, position: Position) -> None:
        self._outbox.flush()
        if self._refusal:
            raise KafkaException(self._refusal)
        self._progress.position = position
        progress_file.save(self._settings, self._progress)
        self._unsaved_records = 0
        self._unsaved_bytes = 0
        while not self._has_room():
            time.sleep(_WAIT_SECONDS)

    def _has_room(self) -> bool:
        """Trims the topics as well, which in a crawl the frontier does."""
        with contextlib.suppress(KafkaException, UserError):  # the supervisor tells of an outage
            if time.monotonic() - self._trimmed_at >= _TRIM_SECONDS:
                trim(self._cluster, self._names, retry_tiers=0)
                self._trimmed_at = time.monotonic()
            snapshot = self._watcher.look()
            unread = max(snapshot.pages_lag, snapshot.stages["store"].lag)
            return unread < self._settings.backlog * snapshot.partitions
        return False


def _settled(source: Source, result: Result) -> Settled:
    return Settled(
        url=result.url,
        domain=domain_of(result.url),
        depth=0,
        outcome=result.outcome,
        at=result.at,
        parent=printable(str(source)),
        detail=(f"to {result.location}" if result.location else result.detail)[:_MAX_DETAIL],
        status=result.status,
        attempts=1,
        content_type=result.content_type,
        target=result.location or "",
    )
