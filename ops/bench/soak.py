"""`bench --soak`: real crawls, whose processes are killed and frozen at random.

After a fault every site must move again. Each crawl's last fault comes as its sites end. Then it
must end by itself, with every page stored once and archived.
"""

import contextlib
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from spotcrawl.ops.bench.endless_web import NETWORK, EndlessWeb
from spotcrawl.ops.bench.pipeline import stage_of
from spotcrawl.ops.runner.services import CHILD
from spotcrawl.services.corpus.tables import corpus
from spotcrawl.services.replay.recovery.archive import pages_in
from spotcrawl.services.settings import children
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.children import ProcessGroup
from spotcrawl.topics.records import MAX_DEPTH

_SITES = 4
_DELAY = 0.3
_FAULTS_A_CRAWL = 10
_STAGES = ("frontier", "fetch", "extract", "worker", "links", "store", "rank", "crawl")
_VICTIMS = (*_STAGES, *2 * ("broker", "all"))  # these two reach every client
_LONGEST_FAULT = 30.0
_LONGEST_CALM = 5.0
_SHARE_IN_QUICK_SUCCESSION = 0.25  # of the faults, which come before the crawl has recovered
_PAGES_TO_MOVE = 5  # more than are queued, so links and the frontier must work too
_PATIENCE = 120.0


class Fault(NamedTuple):
    victim: str
    is_kill: bool
    seconds: float  # of a freeze, or until a killed `crawl` is run again
    calm: float  # seconds before it
    is_followed_at_once: bool

    def __str__(self) -> str:
        if self.is_kill:
            return f"kill {self.victim}"
        return f"freeze {self.victim} for {self.seconds:.0f} s"


@dataclass
class _Figures:
    waits: list[float] = field(default_factory=list)  # until every site had moved
    pages: int = 0
    repeats: int = 0


def faults_of(seed: int, count: int) -> list[Fault]:
    pick = random.Random(seed)
    return [
        Fault(
            victim=pick.choice(_VICTIMS),
            is_kill=pick.choice([True, False]),
            seconds=pick.uniform(1, _LONGEST_FAULT),
            calm=pick.uniform(0, _LONGEST_CALM),
            is_followed_at_once=pick.random() < _SHARE_IN_QUICK_SUCCESSION,
        )
        for _ in range(count)
    ]


def soak(settings: Settings, faults: list[Fault]) -> None:
    """Raises UserError at the first broken promise, and keeps that crawl's folder."""
    figures = _Figures()
    for at in range(0, len(faults), _FAULTS_A_CRAWL):
        folder = Path(tempfile.mkdtemp(prefix="spotcrawl-soak-"))
        with contextlib.closing(_Crawl(settings, folder, figures)) as crawl:
            crawl.endure(faults[at : at + _FAULTS_A_CRAWL])
        shutil.rmtree(folder)
    kills = sum(fault.is_kill for fault in faults)
    print(f"{len(faults):,} faults: {kills:,} kills and {len(faults) - kills:,} freezes")
    print(f"{figures.pages:,} pages, each stored once; {figures.repeats:,} requests were repeated")
    if waits := figures.waits:
        print(
            f"All sites moved after {median(waits):.0f} s at the median, {max(waits):.0f} at most"
        )


class _Crawl:
    def __init__(self, settings: Settings, folder: Path, figures: _Figures) -> None:
        self._web = EndlessWeb(_SITES)
        self._folder = folder
        self._figures = figures
        seeds = folder / "seeds.txt"
        seeds.write_text("\n".join(self._web.seeds))
        self._settings = replace(
            settings,
            dir=folder,
            out="",
            brokers="",
            seeds=(str(seeds),),
            dns=(self._web.dns,),
            allow_network=(NETWORK,),
            proxy="none",
            delay=_DELAY,
            max_depth=MAX_DEPTH,
        )
        self._group = ProcessGroup()
        self._process = self._start()

    def endure(self, faults: list[Fault]) -> None:
        self._wait_for_every_site()
        *earlier, last = faults
        for fault in earlier:
            self._inflict(fault)
            if not fault.is_followed_at_once:
                self._figures.waits.append(self._wait_for_every_site())
                print(f"  every site has moved after {self._figures.waits[-1]:.0f} s", flush=True)
        self._web.close()
        self._inflict(last)
        self._wait_until(lambda: self._process.poll() == 0, "The crawl does not end")
        self._check_output()

    def close(self) -> None:
        _send(signal.SIGKILL, self._processes("all"))
        self._group.end()

    def _start(self) -> subprocess.Popen[bytes]:
        with (self._folder / "crawl.log").open("ab") as log:
            how = {"stdout": log, "stderr": log}
            return children.start(self._group, CHILD, ["crawl"], self._settings, **how)

    def _inflict(self, fault: Fault) -> None:
        time.sleep(fault.calm)
        victims = self._processes(fault.victim)
        if not victims:  # it has not started yet, or has ended
            fault = fault._replace(victim="all")
            victims = self._processes("all")
        print(fault, flush=True)
        if not fault.is_kill:
            _send(signal.SIGSTOP, victims)
            time.sleep(fault.seconds)
            _send(signal.SIGCONT, victims)
            return
        _send(signal.SIGKILL, victims)
        if fault.victim in ("crawl", "all"):
            time.sleep(fault.seconds)
            if self._process.wait() == -signal.SIGKILL:
                self._process = self._start()

    def _processes(self, victim: str) -> list[psutil.Process]:
        if self._process.poll() is not None:
            return []
        parent = psutil.Process(self._process.pid)
        found = []
        for process in [parent, *parent.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                if victim in ("all", stage_of(process.cmdline())):
                    found.append(process)
        return found

    def _wait_for_every_site(self) -> float:
        began = time.monotonic()
        before = self._web.reached()

        def all_have_moved() -> bool:
            now = self._web.reached()
            return all(now[host] >= pages + _PAGES_TO_MOVE for host, pages in before.items())

        self._wait_until(all_have_moved, "A site stands still")
        return time.monotonic() - began

    def _wait_until(self, condition: Callable[[], bool], complaint: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while True:
            status = self._process.poll()
            if condition():
                return
            if status is not None:
                raise self._failure(f"The crawl ended with status {status}")
            if time.monotonic() > deadline:
                raise self._failure(f"{complaint} after {_PATIENCE:.0f} s")
            time.sleep(0.1)

    def _check_output(self) -> None:
        urls = self._web.urls()
        with corpus(self._settings, "documents") as db:
            stored = Counter(url for (url,) in db.sql("select url from documents").fetchall())
        files = self._folder.glob("warc/*/*.warc.gz")
        archived = {response.url for file in files for response in pages_in(str(file))}
        for url in urls:
            if stored[url] != 1:
                raise self._failure(f"{url} is stored {stored[url]} times")
            if url not in archived and not self._settings.no_warc:
                raise self._failure(f"{url} is not archived")
        requests = sum(pages.total() for pages in self._web.requests.values())
        self._figures.pages += len(urls)
        self._figures.repeats += requests - len(urls)
        print(f"The crawl has ended, with all its {len(urls):,} pages.", flush=True)

    def _failure(self, what: str) -> UserError:
        return UserError(f"{what}. The crawl and its logs are in {self._folder}.")


def _send(number: signal.Signals, processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)
