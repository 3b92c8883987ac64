"""Which files an output has, and which it lacks.

Each file of a chain says where the next one begins, and `ledger/` tells how far `documents/` must
reach. So only the loss of the last file of `urls/` leaves no trace, except in a cursor.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from spotcrawl.services.corpus.files import packing, parquet
from spotcrawl.services.corpus.files.chain import Chain, start_in
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.files.packing import LOST, LedgerFile, WriteOff
from spotcrawl.services.corpus.outputs.base import REPAIR, Output, OutputError, reading

REEXTRACTED = "ledger/reextracted"  # has an empty file for each `reextract` that came to its end
REPAIRED = ".repaired"  # an empty file beside a write-off
_THREADS = 16  # for a bucket, which takes long to answer each request
_MAX_NAMED = 10

log = logging.getLogger(__name__)


class Link(NamedTuple):
    """What a file says of its chain. A file of no chain says nothing."""

    end: int = 0
    texts: int = 0
    has_companion: bool = False


class Gap(NamedTuple):
    name: str  # of the first file that is missing there
    end: int


class Inventory:
    def __init__(
        self, output: Output, tables: Collection[str] = TABLES, known: Mapping[str, Link] = {}
    ) -> None:
        """Lists these tables. The files that are `known` are not opened."""
        self._output = output
        self.links: dict[str, Link] = {}  # of the tables, and of what was read of `ledger/`
        self.gaps: list[Gap] = []
        # Each is listed before those that it implies, since a crawl may be writing.
        ledger = output.names("ledger") if {"skipped", "documents"} & set(tables) else []
        notes = [name for name in ledger if name.startswith(REEXTRACTED)]
        self.links |= dict.fromkeys(notes, Link())
        self._known = known if known.keys() >= set(notes) else {}  # a repair uses names again
        for table in filter(tables.__contains__, TABLES):
            self._read([name for name in output.names(table) if name.endswith(".parquet")])
        self._written_off = write_offs(output)
        ends = self._follow_chains()
        for chain, names in _by_chain(ledger).items():
            if "documents" in tables:
                self._check_texts(chain.beside("documents", ".parquet"), names, ends)
            if "skipped" in tables:
                self._check_companions(names)

    @property
    def files(self) -> list[str]:
        """Of the tables."""
        return sorted(name for name in self.links if name.endswith(".parquet"))

    def check(self, expected: Collection[str] = ()) -> None:
        """Raises OutputError unless it is whole, and has these files too."""
        location = self._output.location
        missing = sorted({*(gap.name for gap in self.gaps), *(set(expected) - set(self.links))})
        if missing:
            lines = [f"{location}/{name} is missing." for name in missing[:_MAX_NAMED]]
            if len(missing) > _MAX_NAMED:
                lines.append(f"So are {len(missing) - _MAX_NAMED:,} more files.")
            raise OutputError("\n".join([*lines, REPAIR]))
        for each in self._written_off:
            if not self._output.exists(name_of(each) + REPAIRED):
                raise OutputError(
                    f"{location}/{each.name} is lost, and its repair is unfinished. "
                    "Run `spotcrawl reextract --same` to its end."
                )

    def _follow_chains(self) -> dict[Chain, int]:
        """Notes the gaps. Returns where each chain of texts or URLs ends."""
        ends = {}
        spans = defaultdict(list)
        for name, end in [
            *((name, link.end) for name, link in self.links.items()),
            *((each.name, each.end) for each in self._written_off),
        ]:
            chain = Chain.containing(name)
            if chain and chain.kind in ("documents", "urls"):
                spans[chain].append((start_in(name), end))
        for chain, found in spans.items():
            reached = 0
            for start, end in sorted(found):
                reached = self._reach(chain, reached, start)
                if reached < start:
                    self.gaps.append(Gap(chain.name(reached), start))
                reached = max(reached, end)
            ends[chain] = reached
        return ends

    def _reach(self, chain: Chain, reached: int, goal: int) -> int:
        """A listing that races with a writer can lack a file, and yet show the one after it."""
        while reached < goal and self._output.exists(name := chain.name(reached)):
            self._read([name])
            reached = max(self.links[name].end, reached + 1)
        return reached

    def _check_texts(self, chain: Chain, ledger: list[str], ends: dict[Chain, int]) -> None:
        reached = ends.get(chain, 0)
        beyond = [name for name in ledger if start_in(name) >= reached]
        self._read(beyond)
        if with_texts := [name for name in beyond if self.links[name].texts]:
            self.gaps.append(Gap(chain.name(reached), self.links[with_texts[-1]].end))

    def _check_companions(self, ledger: list[str]) -> None:
        """Makes those that are missing. Store may be about to, if it is the last."""
        alone = [name for name in ledger if packing.companion_of(name) not in self.links]
        self._read(alone)
        for name in filter(lambda name: self.links[name].has_companion, alone):
            companion = packing.companion_of(name)
            try:
                content = packing.read(self._output, name, LedgerFile).companion()
                if self._output.create(companion, content):
                    log.warning("%s was missing, and is made anew from %s.", companion, name)
            except OutputError:
                if name != ledger[-1]:
                    self.gaps.append(Gap(companion, self.links[name].end))
            else:
                self._read([companion])

    def _read(self, names: list[str]) -> None:
        self.links |= {name: self._known[name] for name in names if name in self._known}
        unread = [name for name in names if name not in self.links]
        with ThreadPoolExecutor(_THREADS if "://" in self._output.location else 1) as threads:
            self.links |= zip(unread, threads.map(self._link_of, unread), strict=True)

    def _link_of(self, name: str) -> Link:
        chain = Chain.containing(name)
        if chain is None or chain.kind == "skipped":
            return Link()
        if chain.kind == "ledger":
            batch = packing.read(self._output, name, LedgerFile)
            return Link(batch.end, sum(bool(each.id) for each in batch.marks), bool(batch.skipped))
        with reading(self._output, name) as file:
            return Link(*parquet.end_and_rows(file))


def write_offs(output: Output, below: str = "") -> list[WriteOff]:
    names = output.names(f"{LOST}/{below}".rstrip("/"))
    return [packing.read(output, name, WriteOff) for name in names if name.endswith(packing.SUFFIX)]


def name_of(write_off: WriteOff) -> str:
    return f"{LOST}/{write_off.name}.{write_off.end}{packing.SUFFIX}"


def verify(output: Output, name: str) -> None:
    """Raises DamagedFileError. Cloud Storage checks what it keeps by itself."""
    if "://" not in output.location:
        with reading(output, name) as file:
            parquet.verify(file)


def _by_chain(names: list[str]) -> dict[Chain, list[str]]:
    chains = defaultdict(list)
    for name in names:
        if chain := Chain.containing(name):
            chains[chain].append(name)
    return chains
