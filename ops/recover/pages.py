"""Pages that were archived and not yet extracted go to extract from their WARC files."""

import time

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.corpus.tables import Tables
from spotcrawl.ops.recover import survey
from spotcrawl.ops.recover.archive import responses_in
from spotcrawl.ops.replay.verdicts import verdict_on
from spotcrawl.services.settings import Settings
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.topics import codec
from spotcrawl.topics.names import LARGEST_RECORD
from spotcrawl.topics.records import PAGE_HEADER

_FLUSH_SECONDS = 120.0


def send_unextracted(connection: Connection, settings: Settings, tables: Tables) -> int:
    """Returns how many there were."""
    outbox = Outbox(connection.cluster)
    began = time.time()
    count = 0
    for file, ids in survey.unextracted(tables.db):
        wanted = set(ids)
        for response in responses_in(file):
            if response.record.field("WARC-Record-ID") not in wanted:
                continue
            verdict = verdict_on(response, response, LARGEST_RECORD)
            if page := verdict.page:
                page.agent = settings.agent_header
                page.ignore = settings.sites.of(response.url).ignore
                page.replayed_at = began
                headers = [(PAGE_HEADER, codec.encode(page))]
                outbox.send(connection.names.pages, response.url, verdict.body, headers=headers)
                count += 1
        outbox.flush(_FLUSH_SECONDS)
    return count
