"""The latest texts and dead letters, read from the ends of their topics."""

import contextlib
import time
from collections import deque
from collections.abc import Iterator
from heapq import nlargest

import msgspec

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dashboard.view import MAX_TEXTS, View
from spotcrawl.ops.dlq.letters import Letters
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.dead_letters import DeadLetter
from spotcrawl.streams.kafka.inbox import SMALL_FETCHES
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.topics import codec
from spotcrawl.topics.records import Document

_SAMPLE_SECONDS = 3.0
_PARTITIONS_A_SAMPLE = 4
_SEARCHED_RECORDS = 1000  # while none is shown; trimming leaves so many

_READ_SECONDS = 1.0  # at a time, so that a long DLQ does not hold up the rest of the page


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


class RecentLetters:
    def __init__(self, view: View, connection: Connection) -> None:
        self._view = view
        self._connection = connection
        self._letters: Letters | None = None
        self._unread: Iterator[DeadLetter] | None = None

    @property
    def are_behind(self) -> bool:
        return self._unread is not None

    def refresh(self) -> None:
        unread = self._unread
        self._unread = None
        if self._letters is None or self._letters.are_outdated():
            self.close()
            self._letters = Letters(self._connection)
            self._view.forget_letters()
            unread = None
        unread = unread or self._letters.new()
        deadline = time.monotonic() + _READ_SECONDS
        for letter in unread:
            self._view.add_letter(letter)
            if time.monotonic() > deadline:
                self._unread = unread
                return

    def close(self) -> None:
        if self._letters:
            self._letters.close()
        self._letters = None
