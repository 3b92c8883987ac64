"""Which files an output has, and which it lacks.

Each file of a chain says where the next one begins, and `ledger/` tells how far `documents/` must
reach. So only the loss of the last file of `urls/` leaves no trace, except in a cursor.
"""

import logging
from bisect import bisect_right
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
        spans = self._spans()
        ends = {chain: self._follow(chain, found) for chain, found in spans.items()}
        for chain, names in _by_chain(ledger).items():
            texts = chain.beside("documents", ".parquet")
            if "documents" in tables:
                self._check_last_texts(texts, names, ends.get(texts, 0), spans[texts])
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

    def _spans(self) -> defaultdict[Chain, list[tuple[int, Link]]]:
        """Of each chain of texts or URLs, the start and the link of each file or write-off."""
        spans = defaultdict(list)
        notes = [(each.name, Link(each.end, len(each.ids))) for each in self._written_off]
        for name, link in [*self.links.items(), *notes]:
            chain = Chain.containing(name)
            if chain and chain.kind in ("documents", "urls"):
                spans[chain].append((start_in(name), link))
        return spans

    def _follow(self, chain: Chain, spans: list[tuple[int, Link]]) -> int:
        """Notes its gaps, and returns its end."""
        reached = 0
        for start, link in sorted(spans):
            # A listing that races with a writer can lack a file, and yet show the one after it.
            while reached < start and self._output.exists(name := chain.name(reached)):
                self._read([name])
                spans.append((reached, self.links[name]))
                reached = max(self.links[name].end, reached + 1)
            if reached < start:
                self.gaps.append(Gap(chain.name(reached), start))
            reached = max(reached, link.end)
        return reached

    def _check_last_texts(
        self, chain: Chain, ledger: list[str], reached: int, spans: list[tuple[int, Link]]
    ) -> None:
        """The ledger's files around and beyond the chain's end must count no more than it has."""
        last = ledger[max(0, bisect_right(ledger, reached, key=start_in) - 1) :]
        self._read(last)
        with_texts = [
            name for name in last if self.links[name].texts and self.links[name].end > reached
        ]
        if with_texts:
            stored = sum(link.texts for _, link in spans if link.end > start_in(with_texts[0]))
            if stored < sum(self.links[name].texts for name in with_texts):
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
    """But for those whose file has been restored since."""
    names = output.names(f"{LOST}/{below}".rstrip("/"))
    notes = [
        packing.read(output, name, WriteOff) for name in names if name.endswith(packing.SUFFIX)
    ]
    return [note for note in notes if not _is_restored(output, note)]


def _is_restored(output: Output, note: WriteOff) -> bool:
    """A new file that has taken the name ends later."""
    if not output.exists(note.name):
        return False
    with reading(output, note.name) as file:
        return parquet.end_of(file) <= note.end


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
