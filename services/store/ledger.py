"""The files of one topic partition, which are its commit log.

Invariants:
1. A file is named by the offset at which its predecessor ended, says where it ends itself, and is
   made only if that name is free. So whoever writes, zombies included, there is one chain of
   files, and each record is in one of them.
2. A file's companion exists before the next file does, and before `position` passes it.
3. The table's committed rows are the marks of the files below its checkpoint, and of any that an
   earlier topic left. The marks of held records are only pending.
"""

import logging
from bisect import bisect_left
from collections import deque
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal

from spotcrawl.services.corpus.files import packing, parquet
from spotcrawl.services.corpus.files.chain import Chain, start_in, topic_in
from spotcrawl.services.corpus.files.inventory import write_offs
from spotcrawl.services.corpus.files.packing import WriteOff
from spotcrawl.services.corpus.outputs.base import DamagedFileError, Output, reading
from spotcrawl.services.corpus.outputs.folder import disk_errors
from spotcrawl.services.store import counts, documents, mending, seen, warc
from spotcrawl.services.store.batch import Batch, SeedBatch, UrlBatch
from spotcrawl.services.store.downloads import AHEAD, Downloads
from spotcrawl.streams.state.rocks import RocksTable
from spotcrawl.topics.records import Document, Page, Settled

Kind = Literal["documents", "urls", "warc", "seeds"]

FILES_A_CALL = 2  # of `catch_up`, whose caller must keep polling

log = logging.getLogger(__name__)


class Ledger:
    """Any call may raise OutputError. Nothing is lost then, and the call can be made again.

    Only a ledger of documents uses its table, and needs it to itself.
    """

    def __init__(
        self,
        kind: Kind,
        topic_id: str,
        partition: int,
        output: Output,
        table: RocksTable,
        spool: Path,
        downloads: Downloads | None = None,
        gone_after: float | None = None,
    ) -> None:
        self._downloads = downloads
        self._output = output
        self._spool = spool
        self._table = table if kind == "documents" else None
        self._batch: Batch
        self._chain = Chain.of(kind, ".parquet", topic_id, partition)
        if kind == "documents":
            self._batch = documents.DocumentBatch(table, output, self._chain, spool, gone_after)
            self._chain = self._chain.beside("ledger", packing.SUFFIX)
        elif kind == "warc":
            self._batch = warc.WarcBatch(spool)
            self._chain = self._chain.beside("warc", warc.SUFFIX)
        elif kind == "seeds":
            self._batch = SeedBatch()
            self._chain = self._chain.beside(packing.SEEDS, packing.SUFFIX)
        else:
            self._batch = UrlBatch(gone_after)
        self._source = ""  # what the table is built from
        self._lost: list[WriteOff] = []
        self._unread: deque[str] | None = None
        self._offsets: list[int] = []  # of the records held
        self._end = 0  # of the chain
        self._last_files: set[str] = set()  # of each chain; only these can lack their companion
        self._earlier_ends: dict[str, int] = {}  # of the chains of earlier topics
        self.follows_another = False  # an earlier topic has left files, and this one none yet
        self.position = 0  # every record below this offset is in a file
        self.files = 0  # in the chain, as far as this owner knows

    @property
    def held(self) -> int:
        return len(self._offsets)

    @property
    def is_full(self) -> bool:
        return self._batch.is_full

    @property
    def memory(self) -> int:
        return self._batch.memory

    def counted(self) -> counts.Counts:
        """Of the files and the held records together."""
        return counts.to_tell(self._table) if self._table else counts.Counts()

    def catch_up(self, committed: int) -> bool:
        """Adopts some of the files of earlier owners. Call it until it returns True."""
        try:
            with disk_errors("write to", self._spool.parent):
                self._adopt_some(committed)
        except DamagedFileError as error:
            if error.name.endswith(".parquet"):  # its readers must know, so a repair notes it
                raise
            log.warning("%s is damaged, and is moved to %s/.", error.name, packing.LOST)
            self._output.set_aside(error.name)
            if self._output.exists(index := warc.index_of(error.name)):
                self._output.set_aside(index)
            self._unread = None
        if self._unread is None or self._unread:
            return False
        # Records that the group has committed beyond the chain's end are in an earlier --out.
        if not self._offsets:
            self.position = max(self.position, committed)
        return True

    def is_new(self, document: Document) -> bool:
        """Whether it has a text that is neither a copy nor a near copy. Ask before `add`."""
        assert isinstance(self._batch, documents.DocumentBatch)
        novelty = self._batch.judge(document)
        return novelty is not None and novelty.is_original

    def add(self, offset: int, record: Document | Settled | Page | None, body: bytes = b"") -> None:
        assert self._unread is not None and not self._unread, "catch_up comes first"
        if offset >= (self._offsets[-1] + 1 if self._offsets else self.position):
            with disk_errors("write to", self._spool):
                self._batch.add(offset, record, body)
            self._offsets.append(offset)

    def flush(self) -> None:
        """Writes the next file, or adopts it if it exists. Records beyond its end stay held."""
        if not self._offsets:
            return
        name = self._chain.name(self._end)
        with disk_errors("write to", self._spool.parent):
            file, contents = self._batch.write(name, self._offsets[-1] + 1)
            with file:
                created = self._output.create(name, file)
            self.files += 1
            if not created:
                self._adopt(name, is_last=True)
                return
            if contents.companion:
                self._output.create(contents.companion.name, contents.companion.make())
            self._commit(contents.end)

    def close(self) -> None:
        """Drops what is held: the next owner reads it from Kafka."""
        self._batch.close()
        self._offsets = []
        if self._downloads:
            self._downloads.abandon(self._unread or ())
        if self._table:
            self._table.rollback()

    def _adopt_some(self, committed: int) -> None:
        if self._unread is None:
            self._unread = deque(self._files_to_adopt())
        unread = self._unread
        for _ in range(min(FILES_A_CALL, len(unread))):
            if self._table and _is_of_marks(unread[0]):
                self._mend_before(unread)
            if self._is_awaited(unread):
                break
            self._adopt(unread[0], is_last=unread[0] in self._last_files)
            unread.popleft()
        may_lack_last = self._table and not unread and committed > self._end
        if may_lack_last and mending.mend(self._output, self._chain, self._end, committed, True):
            unread.append(self._chain.name(self._end))

    def _files_to_adopt(self) -> list[str]:
        chains = self._chain.files_by_topic(self._output)
        self._last_files = {names[-1] for names in chains.values()}
        chain = chains.pop(self._chain.topic, [])
        self.files = len(chain)
        self.follows_another = bool(chains) and not chain
        if not self._table:
            return chain[-1:]
        self._table.rollback()
        self._lost = write_offs(self._output, f"documents/{self._chain.partition:04}")
        self._source = f"{self._output.location}/{self._chain.name(0)}" + "+" * len(self._lost)
        checkpoint = self._table.checkpoint()
        is_usable = checkpoint.source == self._source and counts.are_kept(self._table)
        if is_usable and self._has_file_ending_at(checkpoint.offset, chain):
            self._end = checkpoint.offset
            self.position = checkpoint.offset
            return chain[bisect_left(chain, self._chain.name(checkpoint.offset)) :]
        self._table.wipe()
        self._end = 0
        self._earlier_ends = {}
        # Texts that an earlier topic left here are not stored again, unless they have been removed.
        kept = self._chain.beside("documents", ".parquet").files_by_topic(self._output)
        kept.pop(self._chain.topic, None)
        earlier = []
        for topic in kept:
            ledger = chains.get(topic, [])
            last_start = start_in(ledger[-1]) if ledger else 0
            earlier += ledger
            earlier += mending.texts_beyond(
                self._output, replace(self._chain, topic=topic), last_start
            )
        return earlier + chain

    def _is_awaited(self, unread: deque[str]) -> bool:
        """Has the next files fetched. True if the first of them is not here yet."""
        if not self._downloads or not self._table:
            return False
        self._downloads.begin(name for name in islice(unread, AHEAD) if _is_of_marks(name))
        return self._downloads.is_on_its_way(unread[0])

    def _has_file_ending_at(self, offset: int, chain: list[str]) -> bool:
        """Whether a file ends at this offset. If none does, the output has been replaced."""
        before = bisect_left(chain, self._chain.name(offset))
        if not before:
            return False
        with reading(self._output, chain[before - 1]) as file:
            return self._batch.read(chain[before - 1], file).end == offset

    def _mend_before(self, unread: deque[str]) -> None:
        """A file may be lost, or only missing from a listing that raced with its writer."""
        chain = replace(self._chain, topic=topic_in(unread[0]))
        end = self._end if chain == self._chain else self._earlier_ends.get(chain.topic, 0)
        if end < start_in(unread[0]):
            mending.mend(self._output, chain, end, start_in(unread[0]))
            unread.appendleft(chain.name(end))

    def _ids_lost_from(self, name: str) -> set[bytes]:
        """Not from a later file, which has the marks of the texts that a repair stored again."""
        lost = [each for each in self._lost if topic_in(each.name) == topic_in(name)]
        return {text_id for each in lost if start_in(name) < each.end for text_id in each.ids}

    def _adopt(self, name: str, is_last: bool) -> None:
        if self._table and not _is_of_marks(name):
            self._adopt_texts(name, self._table)
            return
        source = self._downloads or self._output
        with reading(self._output, name, source.open) as file:
            contents = self._batch.read(name, file)
            companion = contents.companion
            if is_last and companion and not self._output.exists(companion.name):
                self._output.create(companion.name, companion.make())
        if self._table:
            self._table.rollback()
            lost = self._ids_lost_from(name)
            for marks in contents.marks:
                if marks.id not in lost:
                    seen.remember(self._table, marks)
        if self._chain.holds(name):
            self._commit(contents.end)
        else:
            self._earlier_ends[topic_in(name)] = contents.end
            self._commit(0)

    def _adopt_texts(self, name: str, table: RocksTable) -> None:
        """An earlier topic may have ended between a file of documents and that of their marks."""
        table.rollback()
        with reading(self._output, name) as file:
            if parquet.end_of(file) > self._earlier_ends.get(topic_in(name), 0):
                for marks in documents.marks_in(file):
                    seen.remember(table, marks)
        self._commit(0)

    def _commit(self, end: int) -> None:
        if self._table:
            try:
                self._table.commit(self._source, end)
            except OSError:  # an adoption may have dropped the marks of the held records
                self._table.rollback()
                self._batch.keep_from(self.position)
                raise
        self._end = end
        self.position = max(self.position, end)
        del self._offsets[: bisect_left(self._offsets, self.position)]
        self._batch.keep_from(self.position)


def _is_of_marks(name: str) -> bool:
    return name.endswith(packing.SUFFIX)
