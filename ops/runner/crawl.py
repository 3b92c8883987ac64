"""The `crawl` command: the broker and every service, until the crawl is done."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace

from spotcrawl.ops.broker import alarm
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.dlq.replaying import replay
from spotcrawl.ops.runner import seeding, signs
from spotcrawl.ops.runner.display import Display
from spotcrawl.ops.runner.foreground import (
    Stopped,
    Supervisor,
    claim_folder,
    in_thread,
    stop_on_signals,
)
from spotcrawl.ops.runner.recover import recovering
from spotcrawl.ops.runner.service import check_needs
from spotcrawl.ops.runner.steering import tell_frontier
from spotcrawl.ops.status.report import pages_in, progress_line
from spotcrawl.services.corpus import tally
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.replay import progress as replay_progress
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status.progress import Snapshot
from spotcrawl.streams.errors import UsageError
from spotcrawl.streams.process.files import replace_text
from spotcrawl.topics.keys import hostname_of
from spotcrawl.topics.names import SERVICES
from spotcrawl.topics.records import Round, Seed

_WORK_LEFT = ("hosts_leased", "hosts_scheduled", "hosts_paused", "retrying")
_SHORT_CRAWL_SECONDS = 10.0  # for so long, a second's delay in seeing the end would be felt


def crawl(settings: Settings, urls: list[str], unremarkable: tuple[str, ...] = ()) -> int:
    """Nothing is said if the options `unremarkable` differ from the last run's."""
    began = time.time()
    typed = seeding.typed_seeds(urls)
    if not (typed or settings.seeds or settings.brokers or _holds_a_crawl(settings)):
        raise UsageError(f"Give a URL or --seeds FILE: {settings.dir} holds no crawl to resume.")
    seeds = seeding.gather(typed, settings)
    check_needs(settings, "fetch")
    check_needs(settings, "extract")
    claim_folder(settings)
    settings = replace(settings, allow_hosts=_typed_hosts(settings, typed))
    open_output(settings.output).check_writable()
    display = Display()
    display.announce(last_run.remarks_on_crawl(settings, unremarkable))
    try:
        stop_on_signals()
        last = recovering(settings, typed, display, lambda: _run(settings, display, seeds, began))
    except Stopped as stop:
        display.close()
        display.tell("Stopped. The same command resumes the crawl.")
        return stop.exit_status
    finally:
        display.close()
    from spotcrawl.ops.runner.summary import summarise

    summarise(settings, last, time.time() - began)
    return 0


def _holds_a_crawl(settings: Settings) -> bool:
    return (settings.state / "kafka").exists() or (settings.dir / "urls").exists()


def _run(settings: Settings, display: Display, seeds: Iterator[Seed], began: float) -> Snapshot:
    display.show("Connecting to Kafka" if settings.brokers else "Starting Kafka")
    with connect(settings, may_create=True) as connection:
        alarm.check(connection)
        return _Run(settings, connection, display).until_done(seeds, began)


def _typed_hosts(settings: Settings, typed: list[Seed]) -> tuple[str, ...]:
    """Those of earlier runs too, so that a crawl can be resumed without its URLs."""
    saved = settings.state / "typed-hosts"
    earlier = saved.read_text().split() if saved.exists() else []
    hosts = sorted({*earlier, *(hostname_of(seed.url) for seed in typed)})
    if hosts != earlier:
        replace_text(saved, "\n".join(hosts))
    return tuple(hosts)


class _Run:
    def __init__(self, settings: Settings, connection: Connection, display: Display) -> None:
        self._settings = settings
        self._connection = connection
        self._display = display
        wanted = [name for name in SERVICES if name != "rank" or not settings.no_rank]
        self._supervisor = Supervisor(settings, connection, display, wanted)
        self._run_check = signs.RunCheck(connection)

    def until_done(self, seeds: Iterator[Seed], began: float) -> Snapshot:
        try:
            in_thread(lambda: signs.check_before_run(self._connection, self._settings)).result()
            in_thread(lambda: tally.begin(self._settings)).result()
            self._note_run()
            before = self._supervisor.look()  # which starts the services
            seeded = in_thread(lambda: self._seed(seeds, began, before))
            and_written = False
            while True:
                self._until_drained(seeded, and_written)
                last = self._supervisor.stop_and_look()
                if last.done:
                    return last
                and_written = bool(last.stages["store"].held)
        except Stopped:
            self._display.tell("Stopping: open requests get 15 s to finish.")
            raise
        finally:
            self._supervisor.end()

    def _note_run(self) -> None:
        # Only now, so that whoever sees a forgotten option and stops at once can still use --same.
        last_run.record(self._settings)
        if replay_progress.forget(self._settings):  # its pages in Kafka now get this run's options
            self._display.tell("A reextract or ingest is unfinished. Run it again afterwards.")

    def _seed(self, seeds: Iterator[Seed], began: float, before: Snapshot) -> None:
        connection = self._connection
        age = self._settings.recrawl_after
        if before.outcomes() and not pages_in(before):  # the last run may have had no network
            replay(connection)
        # Sent without a recrawl too. Until the frontier has read it, the crawl shows a lag, and
        # so is not taken for done by the totals that the last run left.
        tell_frontier(connection, Round(0.0 if age is None else began - age))
        seeding.send(connection, seeds)

    def _until_drained(self, seeded: Future[None], and_written: bool) -> None:
        began = time.monotonic()
        is_seeded = False
        while True:
            if not is_seeded:
                is_seeded = seeded.done() and seeded.result() is None
                self._supervisor.monitor.wake()
            snapshot = self._supervisor.look()
            self._run_check.check(snapshot)
            if is_seeded and (snapshot.done if and_written else snapshot.drained):
                return
            if is_seeded or not snapshot.done:  # or that is still the last run's end
                report = self._supervisor.monitor.report()
                self._display.show(progress_line(report), "".join(report.waiting_for[:1]))
            is_busy = any(map(snapshot.sum, _WORK_LEFT))
            is_short = time.monotonic() - began < _SHORT_CRAWL_SECONDS
            time.sleep(1.0 if is_busy and not is_short else 0.2)
