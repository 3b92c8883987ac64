"""The commands `reextract` and `ingest`. They run neither frontier nor fetch."""

import contextlib
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from confluent_kafka import KafkaException

from spotcrawl.ops.broker import clearing
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.runner.display import Display
from spotcrawl.ops.runner.foreground import (
    Stopped,
    Supervisor,
    claim_folder,
    in_thread,
    stop_on_signals,
)
from spotcrawl.ops.runner.service import check_needs
from spotcrawl.ops.runner.steering import tell_frontier
from spotcrawl.services.corpus import tally
from spotcrawl.services.corpus.files import repair
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.replay import progress as progress_file
from spotcrawl.services.replay.feeder import Feeder
from spotcrawl.services.replay.progress import Progress
from spotcrawl.services.replay.sources import Source, sources_at
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.lag import note_of
from spotcrawl.streams.kafka.partitions import TopicPartition, partitions_of
from spotcrawl.streams.process.files import open_log
from spotcrawl.streams.retrying import patiently
from spotcrawl.streams.terminal import counted, listed, printable
from spotcrawl.topics.names import LARGEST_RECORD
from spotcrawl.topics.records import Round

# Links passes these pages by, but a topic is trimmed only behind all of its readers.
_SERVICES = ["extract", "links", "store"]
_LOOK_SECONDS = 0.3

Offsets = dict[TopicPartition, int]


def reextract(settings: Settings) -> int:
    has_kafka = settings.brokers or (settings.state / "kafka").exists()
    if not has_kafka and not open_output(settings.output).names("urls"):
        _own_files(settings)  # a mistake shows before Kafka is started
    # These pages have passed the --max-body of their time.
    return _replay(replace(settings, max_body=LARGEST_RECORD), [], "reextract")


def _own_files(settings: Settings, may_be_none: bool = False) -> list[Source]:
    folder = f"{open_output(settings.output).location}/warc/"
    is_there = folder.startswith("gs://") or Path(folder).is_dir()
    sources = sources_at(folder) if is_there else []
    if not sources and not may_be_none:
        raise UserError(
            f"There are no WARC files in {folder}. Check --dir and --out. A crawl with --no-warc "
            "keeps none, and `ingest` copies none: run it again with the new options."
        )
    return sources


def ingest(settings: Settings, places: list[str]) -> int:
    sources = []
    for place in places:
        found = sources_at(place)
        if not found:
            raise UserError(f"There is no .warc, .warc.gz or .wacz file in {place}.")
        sources += found
    return _replay(settings, list(dict.fromkeys(sources)), "ingest")


def _replay(settings: Settings, given: list[Source], command: str) -> int:
    """With no files `given`, it reads the crawl's own."""
    began = time.time()
    check_needs(settings, "extract")
    claim_folder(settings)
    open_output(settings.output).check_writable()
    display = Display()
    display.announce(last_run.remarks(settings, last_run.OF_REPLAY))
    try:
        stop_on_signals()
        display.show("Connecting to Kafka" if settings.brokers else "Starting Kafka")
        with connect(settings, may_create=True) as connection:
            is_repair = not given and _write_off(settings, connection, display)
            progress = progress_file.resume_or_begin(settings, given, began)
            if progress.began != began:
                display.announce([f"Going on after {counted(progress.pages, 'page')}."])
            _Run(settings, connection, display, progress, command).until_stored(given, is_repair)
    except Stopped as stop:
        display.close()
        display.tell("Stopped. The same command goes on from here.")
        return stop.exit_status
    finally:
        display.close()
    progress_file.forget(settings)
    _summarise(settings, progress, command, began, is_repair)
    return 0


def _write_off(settings: Settings, connection: Connection, display: Display) -> bool:
    """Returns whether there is anything to repair."""
    display.show("Checking the output's files")
    output = open_output(settings.output)
    if findings := list(repair.write_off(output)):
        progress_file.forget(settings)
    try:
        tally.begin(settings)
    except OutputError as error:  # which the end of this run clears
        findings = findings or str(error).splitlines()[:-1]
    display.announce(findings)
    if lost := repair.unfinished(output):  # a store that runs would go on taking them for stored
        clearing.wait_for_services(connection, display.show, ["store"])
    return bool(findings or lost)


def _summarise(
    settings: Settings, progress: Progress, command: str, began: float, is_repair: bool
) -> None:
    from spotcrawl.ops.runner import summary  # DuckDB loads slowly

    found = tally.finish(settings)
    damage = (
        f"Skipped as damaged: {counted(progress.damaged, 'record')}. "
        f"They are listed in {_log_of(settings, command)}."
    )
    if not (
        progress.pages or progress.outcomes or progress.rendered or progress.refused or is_repair
    ):
        nothing = "The files hold no HTTP response. WET, WAT and ARC files are not read."
        raise UserError(f"{nothing}\n{damage}" if progress.damaged else nothing)
    summary.print_tally(found, progress.pages, time.time() - began)
    if progress.outcomes:
        print(f"Outcomes: {listed(Counter(progress.outcomes))}")
    if progress.rendered:
        pages = counted(progress.rendered, "rendered page")
        print(f"Passed over: {pages}. WARC files hold what the server sent, and no DOM.")
    if progress.refused:
        records = counted(progress.refused, "record")
        print(f"Passed over: {records} of pages that have since opted out or been blocked.")
    if progress.damaged:
        print(printable(damage))
    if is_repair:
        print("The output is whole again. The next round fetches what the WARC files did not hold.")
    summary.print_whereabouts(settings)


def _log_of(settings: Settings, command: str) -> Path:
    return settings.state / "logs" / f"{command}.log"


class _Run:
    """It waits for offsets, and not for quiet, since a fleet may be crawling beside it."""

    def __init__(
        self,
        settings: Settings,
        connection: Connection,
        display: Display,
        progress: Progress,
        command: str,
    ) -> None:
        self._settings = settings
        self._connection = connection
        self._display = display
        self._progress = progress
        self._log = _log_of(settings, command)
        self._supervisor = Supervisor(settings, connection, display, _SERVICES)
        self._feeder = Feeder(
            settings,
            connection.cluster,
            connection.names,
            progress,
            self._report,
            command == "reextract",
        )
        self._total_bytes = 1

    def until_stored(self, given: list[Source], is_repair: bool) -> None:
        try:
            sources = given or self._archived(is_repair)
            self._total_bytes = max(1, sum(source.size for source in sources))
            if given:
                tally.begin(self._settings)
            last_run.record(self._settings, last_run.OF_REPLAY)
            progress_file.save(self._settings, self._progress)
            fed = in_thread(lambda: self._feeder.run(sources))
            while not fed.done():
                self._look()
            fed.result()
            self._drain()
            if is_repair:  # or a 304 would keep a text lost that no WARC file has
                tell_frontier(self._connection, Round(distrust_before=time.time()))
            if not given:
                repair.finish(open_output(self._settings.output))
        finally:
            self._supervisor.end()

    def _archived(self, is_repair: bool) -> list[Source]:
        """A crawl that was killed has left pages in Kafka that are in no WARC file yet."""
        pages = self._ends(self._connection.names.pages)
        if not self._progress.file and not self._has_read("store", pages, and_written=True):
            self._drain()
        output = open_output(self._settings.output)
        if not is_repair and not output.names("warc") and output.names("urls"):
            repair.finish(output)  # a consumer's cursor may know of a lost file
        return _own_files(self._settings, may_be_none=is_repair)

    def _drain(self) -> None:
        """Until all that came of the pages in Kafka is in the output. It stops the services."""
        names = self._connection.names
        pages = self._ends(names.pages)
        while not all(self._has_read(service, pages) for service in _SERVICES):
            self._look()
        rows = self._ends(names.documents, names.urls)
        while not self._has_read("store", rows):
            self._look()
        self._supervisor.stop_and_look()
        while not self._has_read("store", pages | rows, and_written=True):  # another machine's
            self._look()

    def _look(self) -> None:
        snapshot = self._supervisor.look()
        share = f"{self._feeder.bytes_read / self._total_bytes:.0%}"
        if self._feeder.is_surveying:
            self._display.show(f"Looking for robots.txt and revisits: {share} of the files")
        else:
            extracted = max(0, self._progress.pages - snapshot.stages["extract"].lag)
            headline = f"{counted(extracted, 'page')} extracted, {share} of the files read"
            self._display.show(headline, snapshot.stages["store"].problem)
        time.sleep(_LOOK_SECONDS)

    def _ends(self, *topics: str) -> Offsets:
        count = self._connection.partitions()
        tps = [tp for topic in topics for tp in partitions_of(topic, count)]
        return in_thread(lambda: patiently(lambda: self._connection.cluster.ends(tps))).result()

    def _has_read(self, service: str, ends: Offsets, and_written: bool = False) -> bool:
        group = self._connection.names.group(service)
        try:
            committed = in_thread(lambda: self._connection.cluster.committed(group, ends)).result()
        except KafkaException:
            return False
        if and_written:
            return all(committed.get(tp, (0, ""))[0] >= end for tp, end in ends.items())
        return all(note_of(committed.get(tp)).read >= end for tp, end in ends.items())

    def _report(self, problem: str) -> None:
        self._display.tell(problem)
        with contextlib.suppress(OSError), open_log(self._log) as log:
            log.write(printable(problem).encode() + b"\n")
