"""How fast one frontier process admits new URLs, in how much memory, and how soon it is rebuilt.

    python -m spotcrawl.ops.bench.frontier URLS [HOSTS]

The real service runs on one core, against the embedded broker on the others. The URLs wait on
`crawl.frontier` before it starts, ten of one host in each record, host after host. With as
many hosts as URLs, each record has one URL, of a new domain.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from spotcrawl.ops.broker import topic_admin
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.runner.services import CHILD
from spotcrawl.ops.runner.steering import tell_frontier
from spotcrawl.services.settings import children
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import Watcher
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.process.children import ProcessGroup
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics import codec
from spotcrawl.topics.records import Found, Round, Seed

_IN_A_RECORD = 10


def measure(urls: int, hosts: int, folder: Path) -> None:
    with connect(Settings(dir=folder), may_create=True) as connection:
        settings = replace(Settings(dir=folder), brokers=connection.cluster.brokers)
        topic_admin.create(connection, settings)
        _fill(connection, urls, hosts)
        seconds, cpu, mib, queued = _run_until_read(connection, settings)
        print(f"{queued:,} URLs are queued over {hosts:,} hosts, after {seconds:.1f} s")
        print(f"Admitted: {queued / seconds:,.0f} a second, {queued / cpu:,.0f} a CPU second")
        [table] = settings.state.rglob("rocksdb.*")
        size = sum(file.stat().st_size for file in table.iterdir())
        print(f"Peak memory: {mib} MiB; on disk: {size / queued:.0f} bytes a URL")
        shutil.rmtree(table)
        seconds, _, mib, queued = _run_until_read(connection, settings)
        print(f"Rebuilt {queued:,} from the changelog in {seconds:.1f} s, within {mib} MiB")


def _fill(connection: Connection, urls: int, hosts: int) -> None:
    outbox = Outbox(connection.cluster)
    in_a_record = max(1, min(_IN_A_RECORD, urls // hosts))
    for record in range(urls // in_a_record):
        domain = f"site{record % hosts}.test"
        origin = f"https://www.{domain}"
        paths = (f"/news/{record}/the-title-of-story-{n}.html" for n in range(in_a_record))
        found = Found([origin + path for path in paths], Seed(f"{origin}/"), 1, f"{origin}/news/")
        outbox.send(connection.names.frontier, domain, codec.encode(found))
    outbox.flush()


def _run_until_read(connection: Connection, settings: Settings) -> tuple[float, float, int, int]:
    """Seconds from its start, CPU seconds, peak memory in MiB, and the URLs that it has queued."""
    tell_frontier(connection, Round())
    watcher = Watcher(connection.cluster, connection.names)
    began = time.monotonic()
    group = ProcessGroup()
    words = ["run", "frontier"]
    started = children.start(group, CHILD, words, settings, stderr=subprocess.DEVNULL)
    frontier = psutil.Process(started.pid)
    try:
        frontier.cpu_affinity(frontier.cpu_affinity()[-1:])
        peak = 0
        while (snapshot := patiently(watcher.look)).stages["frontier"].lag:
            assert started.poll() is None, "the frontier has stopped"
            peak = max(peak, frontier.memory_info().rss >> 20)
            time.sleep(0.25)
        seconds = time.monotonic() - began
        cpu = sum(frontier.cpu_times()[:2])
    finally:
        started.terminate()
        started.wait()
        group.end()
        watcher.close()
    return seconds, cpu, peak, snapshot.sum("queued")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(prefix="spotcrawl-bench-") as scratch:
        counts = [int(float(text)) for text in (*sys.argv[1:], "100000")]
        measure(counts[0], counts[1], Path(scratch))
