"""Tables in RocksDB: one database for a process, so that its memory is bounded as a whole."""

import logging
import shutil
import time
from bisect import bisect_left, insort
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from rocksdict import (
    BlockBasedIndexType,
    BlockBasedOptions,
    Cache,
    DBCompactionStyle,
    DBCompressionType,
    Options,
    Rdict,
    ReadOptions,
    WriteBatch,
)

_CHECKPOINTS = b"\xff"  # above every table's prefix
_FEW_ADDED = 0.05  # below this share, inserting keys one by one is quicker than sorting anew

log = logging.getLogger(__name__)


GRACE_SECONDS = 900.0  # covers a rolling update, or a preempted machine's replacement
_LOOK_SECONDS = 5.0


class Checkpoint(msgspec.Struct):
    """What a local table is a copy of, and up to where."""

    source: str = ""
    offset: int = 0
    at: float = 0.0


class Database:
    """Holds only copies, so one that is damaged is thrown away."""

    def __init__(self, folder: Path, cache_mib: int = 192, write_mib: int = 128) -> None:
        blocks = BlockBasedOptions()
        blocks.set_block_cache(Cache(cache_mib << 20))
        blocks.set_bloom_filter(10, False)
        # The index is paged through the cache. The filters stay in memory, at 1.25 bytes a key:
        # paged, they make each look-up of a new key many times as slow.
        blocks.set_index_type(BlockBasedIndexType.two_level_index_search())
        options = Options(raw_mode=True)
        options.create_if_missing(True)
        options.set_block_based_table_factory(blocks)
        options.set_write_buffer_size(write_mib << 20)
        options.set_max_write_buffer_number(2)
        options.set_memtable_prefix_bloom_ratio(0.05)
        options.set_memtable_whole_key_filtering(True)
        options.set_compression_type(DBCompressionType.lz4())
        # Keys are hashes, so each flush overlaps everything, and levels would rewrite it often.
        options.set_compaction_style(DBCompactionStyle.universal())
        options.set_level_zero_file_num_compaction_trigger(7)
        options.set_keep_log_file_num(2)
        options.set_target_file_size_base(256 << 20)
        options.set_max_open_files(512)
        self._compactor = ThreadPoolExecutor(1)
        path = folder / "rocksdb.v1"
        try:
            self._db = Rdict(str(path), options)
        except Exception as error:
            if "Corruption" not in str(error) and "No such file" not in str(error):
                raise OSError(f"Cannot open {path}: {error}") from None
            log.warning("%s is damaged (%s), and will be rebuilt.", path, error)
            shutil.rmtree(path)
            self._db = Rdict(str(path), options)

    def table(self, number: int) -> "RocksTable":
        return RocksTable(self._db, _prefix_of(number))

    def numbers(self) -> list[int]:
        """Of the tables that hold anything, since each write comes with a checkpoint."""
        keys: Iterator[Any] = self._db.keys(from_key=_CHECKPOINTS)
        return [int.from_bytes(key.removeprefix(_CHECKPOINTS)) for key in keys]

    def discard(self, numbers: list[int]) -> None:
        """Wipes these tables, and frees their disk in the background."""
        for number in numbers:
            self.table(number).wipe()
            bounds = (_prefix_of(number), _prefix_of(number + 1))
            self._compactor.submit(self._db.compact_range, *bounds)

    def close(self) -> None:
        self._compactor.shutdown()
        self._db.close()


class RocksTable:
    """A `Table` whose writes stay in memory until `commit`."""

    def __init__(self, db: Any, prefix: bytes) -> None:
        self._db = db
        self._prefix = prefix
        self._checkpoint_key = _CHECKPOINTS + prefix
        self.pending: dict[bytes, bytes | None] = {}
        self._sorted: list[bytes] = []  # the keys that `pending` had at the last scan

    def get(self, key: bytes) -> bytes | None:
        if key in self.pending:
            return self.pending[key]
        value: bytes | None = self._db.get(self._prefix + key)
        return value

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        stored = self._db.get([self._prefix + key for key in keys])
        return [self.pending.get(key, value) for key, value in zip(keys, stored, strict=True)]

    def put(self, key: bytes, value: bytes) -> None:
        self.pending[key] = value

    def delete(self, key: bytes) -> None:
        self.pending[key] = None

    def scan(self, start: bytes, end: bytes, limit: int) -> list[tuple[bytes, bytes]]:
        pending = self.pending
        rows = list(
            islice((row for row in self._stored(start, end) if row[0] not in pending), limit)
        )
        keys = self._pending_in_order()
        written = (keys[at] for at in range(bisect_left(keys, start), bisect_left(keys, end)))
        not_deleted = ((key, value) for key in written if (value := pending[key]) is not None)
        rows += islice(not_deleted, limit)
        return sorted(rows)[:limit]

    def checkpoint(self) -> Checkpoint:
        saved = self._db.get(self._checkpoint_key)
        if saved:
            return msgspec.json.decode(saved, type=Checkpoint)
        return Checkpoint()

    def commit(self, source: str, offset: int = 0) -> None:
        """Writes the pending rows and the checkpoint as one."""
        batch = WriteBatch(raw_mode=True)
        prefix = self._prefix
        for key in sorted(self.pending):  # RocksDB inserts them in half the time
            value = self.pending[key]
            if value is None:
                batch.delete(prefix + key)
            else:
                batch.put(prefix + key, value)
        batch.put(
            self._checkpoint_key, msgspec.json.encode(Checkpoint(source, offset, time.time()))
        )
        self._write(batch)

    def rollback(self) -> None:
        self.pending = {}
        self._sorted = []

    def wipe(self) -> None:
        batch = WriteBatch(raw_mode=True)
        batch.delete_range(self._prefix, _prefix_of(int.from_bytes(self._prefix) + 1))
        batch.delete(self._checkpoint_key)
        self._write(batch)

    def _write(self, batch: WriteBatch) -> None:
        try:
            self._db.write(batch)
        except Exception as error:  # rocksdict raises nothing more specific
            raise OSError(f"Cannot write to {self._db.path()}: {error}") from None
        self.rollback()

    def _stored(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        bounds = ReadOptions()
        bounds.set_iterate_upper_bound(self._prefix + end)  # stops before the deleted rows beyond
        cursor = self._db.iter(bounds)
        cursor.seek(self._prefix + start)
        while cursor.valid():
            yield cursor.key()[3:], cursor.value()
            cursor.next()
        cursor.status()

    def _pending_in_order(self) -> list[bytes]:
        added = list(islice(reversed(self.pending), len(self.pending) - len(self._sorted)))
        if len(added) < _FEW_ADDED * len(self._sorted):
            for key in added:
                insort(self._sorted, key)
        elif added:
            self._sorted = sorted(self._sorted + added)
        return self._sorted


def _prefix_of(number: int) -> bytes:
    return number.to_bytes(3, "big")


class Evictor:
    """Deletes the table of a partition that has moved away, unless it soon comes back.

    It finds the tables in the database, so it also evicts what an earlier process left.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._away_since: dict[int, float] = {}
        self._look_at = 0.0

    def step(self, owned: Collection[int], now: float) -> None:
        if not owned:  # it is cut off from Kafka, and will probably get the same partitions back
            self._away_since = {}
            return
        for number in self._away_since.keys() & owned:
            del self._away_since[number]
        if now < self._look_at:
            return
        self._look_at = now + _LOOK_SECONDS
        away = [number for number in self._database.numbers() if number not in owned]
        self._away_since = {number: self._away_since.get(number, now) for number in away}
        due = [number for number in away if now - self._away_since[number] >= GRACE_SECONDS]
        if due:
            log.info("Deleting the tables of partitions that have moved away: %s", due)
            self._database.discard(due)
