"""Passes a few of the newest texts on `crawl.documents` to the view, however many there are."""

import contextlib
import time
from heapq import nlargest

import msgspec

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dashboard.view import MAX_TEXTS, View
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.kafka.inbox import SMALL_FETCHES
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.topics import codec

_SAMPLE_SECONDS = 3.0
_PARTITIONS_A_SAMPLE = 4


class RecentTexts:
    def __init__(self, view: View, connection: Connection) -> None:
        self._view = view
        self._topic = connection.names.documents
        group = connection.names.group("dashboard")
        self._reader = Reader(connection.cluster, group, {}, SMALL_FETCHES)
        self._passed: dict[TopicPartition, int] = {}
        self._sampled_at = float("-inf")

    def refresh(self, snapshot: Snapshot) -> None:
        if time.monotonic() - self._sampled_at < _SAMPLE_SECONDS:
            return
        ends = {tp: end for tp, end in snapshot.ends.items() if tp.topic == self._topic}
        news = {tp: end - self._passed.get(tp, 0) for tp, end in ends.items()}
        busiest = [tp for tp in nlargest(_PARTITIONS_A_SAMPLE, news, news.__getitem__) if news[tp]]
        self._reader.move_to({tp: ends[tp] - min(news[tp], MAX_TEXTS) for tp in busiest})
        documents = []
        for record in self._reader.until({tp: ends[tp] for tp in busiest}):
            if record.offset < ends[record.tp]:
                with contextlib.suppress(msgspec.DecodeError):
                    documents.append(codec.document(record.value))
        self._reader.move_to({})
        for document in sorted(documents, key=lambda each: each.fetched_at):
            if document.text and not document.skipped:
                self._view.add_text(document)
        self._passed = ends
        self._sampled_at = time.monotonic()

    def close(self) -> None:
        self._reader.close()
