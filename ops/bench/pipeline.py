"""The `bench` command: a real `crawl` of saved pages, with each process's CPU and memory."""

import contextlib
import math
import os
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low

import psutil
from confluent_kafka import KafkaException

from spotcrawl import compiled
from spotcrawl.ops.bench.saved_web import NETWORK, SavedWeb
from spotcrawl.ops.bench.shapes import ANY_HOST, EvenSites, OpenWeb
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.runner.services import CHILD
from spotcrawl.services.settings import children
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.partitions import partitions_of
from spotcrawl.streams.process.children import ProcessGroup
from spotcrawl.streams.process.files import allow_open_files
from spotcrawl.topics.names import SERVICES

_STAGES = (*(name for name in SERVICES if name != "retry"), "broker", "crawl")  # it runs in links
_MAX_OPEN_FILES = 1 << 20  # each host has a listening socket and a connection
_LAG_SECONDS = 3.0
_WARM_UP = 0.2  # of the pages; the use of the cores is measured from there to 95%


@dataclass
class Sample:
    at: float
    pages: int
    cpu: Counter[str]
    memory: Counter[str]
    frontier_lag: int | None = None


def bench(
    settings: Settings,
    folder: str,
    pages: float,
    hosts: int,
    latency: float,
    open_web: bool = False,
) -> None:
    allow_open_files(_MAX_OPEN_FILES)
    if open_web:
        web = SavedWeb(Path(folder), OpenWeb(hosts, latency))
        settings = replace(settings, scope="web", include=(ANY_HOST,), max_pages=int(pages))
    else:
        size = math.ceil(pages / hosts)
        web = SavedWeb(Path(folder), EvenSites(hosts, size, latency, apart=settings.delay > 0))
    with tempfile.TemporaryDirectory(prefix="spotcrawl-bench-") as scratch:
        seeds = Path(scratch, "seeds.txt")
        seeds.write_text("\n".join(web.seeds))
        settings = replace(settings, dir=Path(scratch), out="", seeds=(str(seeds),))
        samples = _watch(replace(settings, dns=(web.dns,), allow_network=(NETWORK,)), web)
        stored = {name: _size_of(Path(scratch, name)) for name in ("documents", "warc", "state")}
    _report(samples, web)
    each = ", ".join(f"{name} {size / web.served / 1000:.1f}" for name, size in stored.items())
    print(f"KB a page: served {web.bytes_served / web.served / 1000:.0f}, {each}")
    print("With compiled modules" if compiled.is_in_use() else "With nothing compiled")


def _watch(settings: Settings, web: SavedWeb) -> list[Sample]:
    group = ProcessGroup()
    crawl = children.start(group, CHILD, ["crawl"], settings, stdout=subprocess.DEVNULL)
    parent = psutil.Process(crawl.pid)
    cpu: dict[tuple[str, int], float] = {}  # kept after a process has ended
    samples: list[Sample] = []
    lag = _FrontierLag(settings)
    # The last retries of an open web's dead hosts would be minutes of waiting.
    enough = settings.max_pages or math.inf
    try:
        while crawl.poll() is None and web.served < enough:
            sample = Sample(time.monotonic(), web.served, Counter(), Counter())
            for process in [parent, *parent.children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    if stage := stage_of(process.cmdline()):
                        stage = "extract" if stage == "worker" else stage
                        cpu[stage, process.pid] = sum(process.cpu_times()[:2])
                        sample.memory[stage] += process.memory_info().rss >> 20
            for (stage, _), seconds in cpu.items():
                sample.cpu[stage] += round(seconds * 1000)
            if samples and sample.pages > samples[-1].pages:  # so the broker is up
                sample.frontier_lag = lag.read()
            samples.append(sample)
            time.sleep(0.25)
    finally:
        lag.close()
        if crawl.poll() is None:
            crawl.terminate()
        crawl.wait()
        group.end()
    if crawl.returncode and web.served < enough:
        raise UserError("The crawl failed, so there is nothing to report.")
    return samples


class _FrontierLag:
    """The records that the frontier has not read yet."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stack = contextlib.ExitStack()
        self._connection: Connection | None = None
        self._read_at = 0.0

    def read(self) -> int | None:
        if time.monotonic() - self._read_at < _LAG_SECONDS:
            return None
        self._read_at = time.monotonic()
        self._connection = self._connection or self._stack.enter_context(connect(self._settings))
        cluster = self._connection.cluster
        names = self._connection.names
        tps = partitions_of(names.frontier, self._settings.partitions)
        try:
            ends = cluster.ends(tps)
            committed = cluster.committed(names.group("frontier"), tps)
        except KafkaException:
            return None
        return sum(max(0, end - committed.get(tp, (0, ""))[0]) for tp, end in ends.items())

    def close(self) -> None:
        self._stack.close()


def stage_of(command: list[str]) -> str | None:
    if "spotcrawl.services.extract.worker" in command:
        return "worker"
    if "kafka.Kafka" in command:
        return "broker"
    if command and command[-1] in _STAGES:
        return command[-1]
    return None


def _report(samples: list[Sample], web: SavedWeb) -> None:
    first = next(sample for sample in samples if sample.pages >= _WARM_UP * web.served)
    steady = next(sample for sample in samples if sample.pages >= 0.95 * web.served)
    last = samples[-1]
    if steady is first:
        raise UserError("The crawl was too short to measure. Give more --pages.")
    print(f"{'stage':<10}{'ms a page':>10}{'peak MiB':>10}")
    started = [sample for sample in samples if not sample.pages][-1]  # leaves start-up out
    pages = last.pages
    cpu = last.cpu - started.cpu
    for stage in _STAGES:
        print(f"{stage:<10}{cpu[stage] / pages:>10.2f}{max(s.memory[stage] for s in samples):>10}")
    print(f"{'all':<10}{cpu.total() / pages:>10.2f}{max(s.memory.total() for s in samples):>10}")
    seconds = steady.at - first.at
    cores = (steady.cpu - first.cpu).total() / 1000 / seconds
    rate = last.pages / (last.at - started.at)
    print(f"{web.served:,} pages; {rate:,.0f} a second, on {cores:.2f} of {os.cpu_count()} cores")
    lags = [sample.frontier_lag for sample in samples if sample.frontier_lag is not None]
    if lags:
        print(
            f"The frontier was {median_low(lags):,} records behind at the median, "
            f"{max(lags):,} at most and {lags[-1]:,} at last"
        )


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
