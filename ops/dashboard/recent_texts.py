"""Passes a few of the newest texts on `crawl.documents` to the view, however many there are."""

import contextlib
import time
from collections import deque
from heapq import nlargest

import msgspec

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dashboard.view import MAX_TEXTS, View
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.kafka.inbox import SMALL_FETCHES
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.topics import codec
from spotcrawl.topics.records import Document

_SAMPLE_SECONDS = 3.0
_PARTITIONS_A_SAMPLE = 4
_SEARCHED_RECORDS = 1000  # while none is shown; trimming leaves so many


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
        documents = self._texts_in(
            {tp: ends[tp] - min(news[tp], MAX_TEXTS) for tp in busiest}, ends
        )
        for tp in busiest:
            if not documents and not self._view.has_text():  # as after a round without changes
                start = ends[tp] - min(news[tp], _SEARCHED_RECORDS)
                documents = self._texts_in({tp: start}, ends)
        for document in sorted(documents, key=lambda each: each.fetched_at):
            self._view.add_text(document)
        self._passed = ends
        self._sampled_at = time.monotonic()

    def close(self) -> None:
        self._reader.close()

    def _texts_in(
        self, starts: dict[TopicPartition, int], ends: dict[TopicPartition, int]
    ) -> list[Document]:
        """The last few."""
        documents: deque[Document] = deque(maxlen=MAX_TEXTS * len(starts))
        self._reader.move_to(starts)
        for record in self._reader.until({tp: ends[tp] for tp in starts}):
            if record.offset < ends[record.tp]:
                with contextlib.suppress(msgspec.DecodeError):
                    document = codec.document(record.value)
                    if document.text and not document.skipped:
                        documents.append(document)
        self._reader.move_to({})
        return list(documents)
