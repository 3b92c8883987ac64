"""The real command on real Kafka, run as a user would."""

import contextlib
import json
import os
import subprocess
import sys
import time
import uuid
from collections import Counter

import psutil
import pyarrow.parquet

from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.reading import Reader
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics.names import Names
from tests.support.web import word_for

COMMAND = [sys.executable, "-m", "spotcrawl"]
SERVICES = ("frontier", "fetch", "extract", "links", "retry", "store")


def wait_for(condition, seconds=120):
    """Returns the condition's first true value. The time is only a guard against a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Process:
    """A command that runs in the background, with its output in files."""

    def __init__(self, command, log, environment, **how):
        self._out, self._err = log.with_suffix(".out"), log.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            how = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, **how}
            self.popen = subprocess.Popen(command, env=environment, **how)

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def is_running(self):
        return self.popen.poll() is None

    def until(self, condition, seconds=120):
        wait_for(lambda: condition() or not self.is_running(), seconds)
        assert condition(), f"it ended with {self.popen.returncode}:\n{self.err}"

    def finish(self, status=0, seconds=180):
        assert self.popen.wait(seconds) == status, self.err
        return self

    def family(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.is_running():
                parent = psutil.Process(self.popen.pid)
                return [parent, *parent.children(recursive=True)]
        return []

    def signal_all(self, number):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def kill(self):
        family = self.family()
        self.signal_all(9)
        self.popen.wait()
        wait_for(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Crawl:
    """One crawl of a test web: a folder, and a topic prefix on a broker (or else its own broker).

    `settings` reach every command through the environment, so arguments override them.
    """

    def __init__(self, folder, web, brokers=""):
        self.folder, self.dir, self.processes = folder, folder / "crawl", []
        folder.mkdir(parents=True, exist_ok=True)
        self.names = Names(f"test{uuid.uuid4().hex[:8]}" if brokers else "crawl")
        self.settings = {
            "dir": self.dir,
            "brokers": brokers,
            "topic_prefix": self.names.prefix,
            "partitions": 2,
            "dns": web.dns,
            "allow_network": web.options[-1],
            "delay": 0,
            "retry_delays": "0.2,0.4",
            "workers": 1,
            "no_rank": "true",
        }
        self.cluster = Cluster(brokers) if brokers else None

    def environment(self):
        kept = {name: text for name, text in os.environ.items() if "SPOTCRAWL_" not in name}
        return kept | {f"SPOTCRAWL_{k.upper()}": str(v) for k, v in self.settings.items()}

    def start(self, *arguments, environment=None, **how):
        log = self.folder / f"{len(self.processes)}-{arguments[0]}"
        command = [*COMMAND, *map(str, arguments)]
        self.processes.append(
            Process(command, log, self.environment() | (environment or {}), **how)
        )
        return self.processes[-1]

    def run(self, *arguments, status=0):
        return self.start(*arguments).finish(status)

    def start_services(self, *services, machine="machine"):
        """As on one machine of a fleet. The output stays in `self.dir`."""
        where = ["--dir", self.folder / machine, "--out", self.settings.get("out", self.dir)]
        return {name: self.start("run", name, *where) for name in services or SERVICES}

    def status(self):
        return json.loads(self.run("status", "--json").out)

    def letters(self):
        return list(map(json.loads, self.run("dlq", "list", "--json").out.splitlines()))

    def rows(self, table):
        files = sorted((self.dir / table).rglob("*.parquet"))
        return [
            row for file in files for row in pyarrow.parquet.ParquetFile(file).read().to_pylist()
        ]

    def outcomes(self):
        rows = sorted(self.rows("urls"), key=lambda row: row["fetched_at"])
        return {row["url"]: row["outcome"] for row in rows}

    def times_stored(self, urls):
        """For each of these pages of the test web, how many documents hold its text."""
        words = Counter(word for row in self.rows("documents") for word in set(row["text"].split()))
        return [words[word_for(url)] for url in urls]

    def produce(self, topic, value, key=None, partition=-1, headers=None):
        outbox = Outbox(self.cluster)
        outbox.send(topic, key, value, partition, headers)
        outbox.flush(60)

    def places(self, topic):
        return [(topic, n) for n in range(self.cluster.partition_counts()[topic])]

    def records(self, topic):
        ends = patiently(lambda: self.cluster.ends(self.places(topic), stable=True))
        reader = Reader(self.cluster, "test", dict.fromkeys(ends, 0))
        with contextlib.closing(reader):
            return list(reader.until(ends))

    def close(self):
        for process in self.processes:
            process.kill()
