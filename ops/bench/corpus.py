"""What the commands that read the output cost on a large one, in CPU time and peak memory.

    python -m spotcrawl.ops.bench.corpus DOCUMENTS FILES [--text-bytes N] [--only NAME]

It writes a synthetic output with store's Parquet writer: FILES files of each table, in 16
partitions. Each command then runs in a process of its own, and its lines are counted.
"""

import argparse
import hashlib
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spotcrawl.services.corpus.files import parquet
from spotcrawl.services.corpus.files.chain import Chain
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.topics.keys import partition_of
from spotcrawl.topics.outcomes import Outcome, Verdict
from spotcrawl.topics.skips import Skip

_PARTITIONS = 16
_DOMAINS = 10_000
_COPY_EVERY = 10  # one text in so many has a second URL
_ROUNDS = (1000, 100_000)  # pages that a later round touches, if the corpus has enough
_BEGAN = 1_767_225_600.0
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    lines: int
    seconds: float
    cpu_seconds: float
    peak_mib: int


class _Writer:
    """Page `n` is on a domain whose partition is `n % _PARTITIONS`, where its texts are too."""

    def __init__(self, folder: Path, text_bytes: int) -> None:
        self._folder = folder
        self._text_bytes = text_bytes
        self._starts: Counter[Chain] = Counter()
        pick = random.Random(0)
        self._words = " ".join(f"w{pick.randrange(50_000)}" for _ in range(1 << 20))

    def first_round(self, documents: int, files: int) -> None:
        each_partition = max(1, files // _PARTITIONS)
        for partition in range(_PARTITIONS):
            pages = range(partition, documents, _PARTITIONS)
            for file in range(each_partition):
                start = len(pages) * file // each_partition
                end = len(pages) * (file + 1) // each_partition
                self._fetched(partition, pages[start:end])

    def later_round(self, pages: Sequence[int], day: int) -> None:
        """Half of the pages have a new text, and the others are gone."""
        for partition in range(_PARTITIONS):
            ours = [n for n in pages if n % _PARTITIONS == partition]
            self._write("documents", partition, (self._document(n, day) for n in ours[::2]))
            rows = [_settled(n, day, Outcome.FETCHED, 200) for n in ours[::2]]
            rows += [_settled(n, day, Outcome.HTTP_ERROR, 404) for n in ours[1::2]]
            self._write("urls", partition, rows)

    def _fetched(self, partition: int, pages: range) -> None:
        self._write("documents", partition, (self._document(n, 0) for n in pages))
        self._write("skipped", partition, (_copy(n) for n in pages[::_COPY_EVERY]))
        rows = (_settled(n, 0, Outcome.FETCHED, 200) for n in pages)
        self._write("urls", partition, rows)

    def _document(self, n: int, day: int) -> dict[str, object]:
        content_hash = _hash_of(n, day)
        start = int(content_hash[:8], 16) % (len(self._words) - self._text_bytes)
        return {
            "id": content_hash[:32],
            "url": _url_of(n),
            "text": self._words[start : start + self._text_bytes],
            "title": f"The title of story {n}",
            "language": "en",
            "fetched_at": parquet.moment(_time_of(n, day)),
            "content_hash": content_hash,
            "warc_record_id": f"urn:uuid:{content_hash[28:]}",
            "canonical_url": _url_of(n),
        }

    def _write(self, table: str, partition: int, rows: Iterable[parquet.Row]) -> None:
        chain = Chain.of(table, ".parquet", "bench", partition)
        path = self._folder / chain.name(self._starts[chain])
        self._starts[chain] += 1
        path.parent.mkdir(parents=True, exist_ok=True)
        file = parquet.write(TABLES[table], rows, self._starts[chain])
        file.seek(0)
        path.write_bytes(file.read())


@cache
def _domains_of(partition: int) -> list[str]:
    domains = (f"site{n}.test" for n in range(_DOMAINS))
    return [domain for domain in domains if partition_of(domain, _PARTITIONS) == partition]


def _domain_of(n: int) -> str:
    domains = _domains_of(n % _PARTITIONS)
    return domains[n // _PARTITIONS % len(domains)]


def _url_of(n: int) -> str:
    return f"https://www.{_domain_of(n)}/news/2026/the-title-of-story-{n}.html"


def _hash_of(n: int, day: int) -> str:
    return hashlib.sha256(f"{n} {day}".encode()).hexdigest()


def _time_of(n: int, day: int) -> float:
    return _BEGAN + day * 86_400 + n / 10_000


def _copy(n: int) -> parquet.Row:
    at = parquet.moment(_time_of(n, 0) + 1)
    row = {"url": f"{_url_of(n)}?print", "reason": Skip.DUPLICATE, "verdict": Verdict.TEXT}
    return row | {"duplicate_of": _hash_of(n, 0)[:32], "fetched_at": at}


def _settled(n: int, day: int, outcome: Outcome, status: int) -> parquet.Row:
    row = {"url": _url_of(n), "domain": _domain_of(n), "depth": 2, "parent": _url_of(n // 2)}
    return row | {
        "outcome": outcome,
        "status": status,
        "fetched_at": parquet.moment(_time_of(n, day)),
    }


def _cost_of(output: Path, *words: str) -> Cost:
    began = time.monotonic()
    command = [sys.executable, "-P", "-m", "spotcrawl", *words, "--dir", str(output)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        lines = 0
        while chunk := process.stdout.read(1 << 20):
            lines += chunk.count(b"\n")
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"spotcrawl {' '.join(words)} failed.")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(lines, time.monotonic() - began, cpu, usage.ru_maxrss * _RSS_UNIT >> 20)


def measure(
    documents: int, files: int, text_bytes: int, folder: Path, only: Sequence[str] = ()
) -> dict[str, Cost]:
    """`only` names the commands to run, if not all."""
    output = folder / "output"
    writer = _Writer(output, text_bytes)
    writer.first_round(documents, files)
    costs = {}

    def run(name: str, *words: str) -> None:
        if not only or words[0] in only:
            cost = costs[name] = _cost_of(output, *words)
            print(
                f"{name:28}{cost.lines:12,} lines{cost.seconds:8.1f} s"
                f"{cost.cpu_seconds:8.1f} s of CPU{cost.peak_mib:7,} MiB",
                flush=True,
            )

    changes = ("changes", "--cursor", str(folder / "cursor"))
    run("count(*)", "sql", "select count(*) from documents", "--format", "json")
    run("why", "why", _url_of(documents // 2))
    run("export", "export", "-")
    run("export --live", "export", "-", "--live")
    run("changes, the first time", *changes)
    run("changes, nothing new", *changes)
    for day, pages in enumerate(_ROUNDS, 1):
        if pages <= documents // 2:
            writer.later_round(random.Random(day).sample(range(documents), pages), day)
            run(f"changes, {pages:,} pages new", *changes)
    if (folder / "cursor").exists():
        print(f"The cursor takes {(folder / 'cursor').stat().st_size // documents} bytes a page.")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the commands that read the output.")
    parser.add_argument("documents", type=float, help="such as 10e6")
    parser.add_argument("files", type=int, help="of each table")
    parser.add_argument("--text-bytes", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=["sql", "why", "export", "changes"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="spotcrawl-bench-") as scratch:
        measure(int(given.documents), given.files, given.text_bytes, Path(scratch), given.only)


if __name__ == "__main__":
    main()
