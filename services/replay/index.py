"""What `ingest` must know before it sends a page, which a first pass over the files gathers.

A robots.txt can come after the pages that it rules on, as wget's does, and so can a tdmrep.json. A
revisit record can name a payload in any file. Only a request record, before or after its response,
tells that it was a POST. The notes are kept, so a later `ingest` can rely on earlier files too.
"""

import contextlib
import json
import pickle
import sqlite3
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from isal import isal_zlib

from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.replay.records import DamagedError, Record, records_in
from spotcrawl.services.replay.responses import Response, response_in, responses_in
from spotcrawl.services.replay.sources import Position, Source
from spotcrawl.services.rules.content.compression import Ending
from spotcrawl.services.rules.content.media import HTML, declared_type, never_text
from spotcrawl.services.rules.responses.status import read_site_file_body
from spotcrawl.services.rules.robots.robots_txt import Robots
from spotcrawl.services.rules.robots.site_files import (
    ROBOTS_PATH,
    TDMREP_PATH,
    Reservations,
    SiteFiles,
    next_hop,
    reading_of,
)
from spotcrawl.topics.keys import origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import MAX_HOPS

_ORIGINS_IN_MEMORY = 256
_PAIRING_FIELDS = ("WARC-Record-ID", "WARC-Concurrent-To")
_SCHEMA = """
    create table if not exists files (number integer primary key, source text unique);
    create table if not exists site_files (url text primary key, at real, text text, location text);
    create index if not exists site_files_by_location on site_files (location);
    create table if not exists payloads (
        digest text, file integer, offset integer, number integer, primary key (digest, file)
    ) without rowid;
    create table if not exists not_get (record_id text primary key) without rowid;
    create table if not exists revisited (
        file integer, digest text, primary key (file, digest)
    ) without rowid;
    create temp table given (file integer primary key);
    create temp table originals (digest text primary key, response blob);
"""
_NOTE_SITE_FILE = """
    insert into site_files values (?, ?, ?, ?) on conflict do update
    set at = excluded.at, text = excluded.text, location = excluded.location where excluded.at >= at
"""
_NOTE_NOT_GET = "insert or ignore into not_get values (?)"
# The payloads that the given files' revisit records name, by the file that has them.
_WANTED = """
    select source, offset, payloads.number, digest from payloads join files on file = files.number
    where digest in (select digest from revisited join given using (file))
    order by file desc, offset, payloads.number
"""


class ArchiveIndex:
    def __init__(self, path: Path, agent: str, limit: int) -> None:
        """`limit` is the most that is read of a record."""
        self._db = sqlite3.connect(path)
        self._db.executescript(_SCHEMA)
        self._agent = agent
        self._limit = limit
        self.files_of = lru_cache(_ORIGINS_IN_MEMORY)(self._files_of)

    def add(self, source: Source, reached: Callable[[int], None]) -> None:
        """A file is noted whole or not at all, and once. The second pass reports its damage."""
        name = json.dumps(source)
        with self._db:
            new = self._db.execute("insert or ignore into files values (null, ?)", [name])
            self._db.execute("insert into given select number from files where source = ?", [name])
            for record in records_in(source, self._limit) if new.rowcount else ():
                reached(record.position.offset)
                if not isinstance(record, Record):
                    continue
                if _is_other_than_get(record):
                    self._db.executemany(_NOTE_NOT_GET, zip(_ids_in(record)))
                with contextlib.suppress(DamagedError):
                    self._note(response_in(record), new.lastrowid)

    def gather_originals(self) -> None:
        """In one pass over each file, since a packed one can be read only from its start."""
        for name, rows in groupby(self._db.execute(_WANTED), key=itemgetter(0)):
            wanted = [row for row in rows if not self._original(row[-1])]
            digests = {digest for *_, digest in wanted}
            # The file of an earlier `ingest` may be gone, or be another by now.
            with contextlib.suppress(OutputError, KeyError):
                if wanted:
                    self._keep(Source(*json.loads(name)), Position(*wanted[0][1:3]), digests)

        self._db.commit()

    def _keep(self, source: Source, start: Position, digests: set[str]) -> None:
        for response in responses_in(source, self._limit, start):
            digest = _digest_of(response)
            if digest in digests and not response.is_revisit:
                digests.remove(digest)
                packed = isal_zlib.compress(pickle.dumps(response), 1)
                self._db.execute("insert into originals values (?, ?)", [digest, packed])
            if not digests:
                return

    def _original(self, digest: str) -> list[tuple[bytes]]:
        return self._db.execute(
            "select response from originals where digest = ?", [digest]
        ).fetchall()

    def answers_a_get(self, response: Response) -> bool:
        """A browser archives the answers to a page's POSTs too, often under the page's own URL."""
        query = "select 1 from not_get where record_id = ?"
        ids = _ids_in(response.record)
        return not any(self._db.execute(query, [each]).fetchall() for each in ids)

    def is_site_file(self, response: Response) -> bool:
        """A robots.txt or a tdmrep.json, or what one redirects to, unless that is a page."""
        if response.url.removeprefix(origin_of(response.url)) in (ROBOTS_PATH, TDMREP_PATH):
            return True
        if response.is_success and declared_type(response.header("content-type")) == HTML:
            return False
        query = "select 1 from site_files where location = ? limit 1"
        return bool(self._db.execute(query, [response.url]).fetchall())

    def original_of(self, revisit: Response) -> Response | None:
        """A response with the payload that the revisit record leaves out."""
        for (packed,) in self._original(_digest_of(revisit)):
            original: Response = pickle.loads(isal_zlib.decompress(packed))
            return original
        return None

    def _note(self, response: Response | None, file: int | None) -> None:
        if response is None:
            return
        digest = _digest_of(response)
        if response.is_revisit:
            self._db.execute("insert or ignore into revisited values (?, ?)", (file, digest))
        elif self.is_site_file(response):
            self._note_site_file(response)
        elif digest and not never_text(response.header("content-type"), response.url):
            row = (digest, file, *response.record.position)
            self._db.execute("insert or ignore into payloads values (?, ?, ?, ?)", row)

    def _note_site_file(self, response: Response) -> None:
        result = response.result()
        if result.outcome is Outcome.FETCHED:
            body, ending = response.body(self._limit)
            if ending is not Ending.WHOLE:
                return
            read_site_file_body(result, body)
        read = reading_of("", result)
        if not read.failure and result.outcome is not Outcome.NOT_MODIFIED:  # these lift no rule
            row = (response.url, response.at, read.reservations or read.text, next_hop(0, result))
            self._db.execute(_NOTE_SITE_FILE, row)

    def _files_of(self, origin: str) -> tuple[SiteFiles, float]:
        """The latest that any file holds for it, and when its robots.txt was fetched."""
        at, robots = self._site_file(origin + ROBOTS_PATH)
        _, reservations = self._site_file(origin + TDMREP_PATH)
        return SiteFiles(Robots(robots, self._agent), Reservations(reservations)), at

    def _site_file(self, url: str) -> tuple[float, str]:
        """When it was fetched and its text, after any redirects."""
        for _ in range(MAX_HOPS + 1):
            query = "select at, text, location from site_files where url = ?"
            at, text, url = self._db.execute(query, [url]).fetchone() or (0.0, "", "")
            if not url:
                break
        return at, text


def _is_other_than_get(record: Record) -> bool:
    method = record.block.lstrip().partition(b" ")[0]
    return record.field("WARC-Type") == "request" and method not in (b"", b"GET")


def _ids_in(record: Record) -> list[str]:
    """A request and its response have one of these in common."""
    return [record.field(name) for name in _PAIRING_FIELDS if record.field(name)]


def _digest_of(response: Response) -> str:
    return response.record.field("WARC-Payload-Digest").lower()
