"""A recovery, step by step. One that is stopped or killed leaves the alarm, and begins anew."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spotcrawl.ops.broker import alarm, clearing, topic_admin
from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.runner import seeding
from spotcrawl.ops.runner.display import Display
from spotcrawl.services.corpus.files import repair
from spotcrawl.services.corpus.files.chain import recovery_note
from spotcrawl.services.corpus.outputs.folder import disk_errors
from spotcrawl.services.corpus.tables import Tables, literal, open_tables
from spotcrawl.services.replay.recovery import known_urls, seeds
from spotcrawl.services.replay.recovery.archive import read_archive
from spotcrawl.services.replay.recovery.known_urls import partitions_of_output
from spotcrawl.services.replay.recovery.sending import Recovered, Sender
from spotcrawl.services.seeds.files import read_seeds
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.retrying import patiently
from spotcrawl.streams.terminal import counted
from spotcrawl.topics.records import Seed


def rebuild(settings: Settings, given: Iterator[Seed], display: Display) -> list[str]:
    """Returns what there is to tell. `given` are seeds besides those in the output."""
    folder = settings.state / "recovery"
    with disk_errors("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
    if settings.brokers or clearing.folder_broker_runs(settings):
        with connect(settings) as connection:
            _stop_services(connection, display)
    with open_tables(settings) as tables:
        # All is read before Kafka is emptied, so that an error in the output costs nothing.
        _read_output(settings, tables, given, folder, display)
        if not settings.brokers:
            with disk_errors("write to", settings.state):
                clearing.wipe_folder(settings)
        display.show("Making the topics anew")
        with connect(settings, may_create=True) as connection:
            _stop_services(connection, display)
            _renew_topics(connection, settings, tables)
            display.show("Sending the known URLs and their links")
            sender = Sender(connection.cluster, connection.names, connection.partitions(), tables)
            sender.send_all()
            sender.send_unextracted(settings)
            seeding.send(connection, seeds.all_seeds(tables.db))
            _declare_whole(connection, tables)
    shutil.rmtree(folder, ignore_errors=True)
    return _account(sender.tally)


def seeds_in_files(settings: Settings) -> Iterator[Seed]:
    """For `crawl`, which reads them too and reports their faults. A pipe can be read only once."""
    for source in settings.seeds:
        if Path(source).expanduser().is_file():
            yield from read_seeds(source, lambda problem: None)


def _stop_services(connection: Connection, display: Display) -> None:
    patiently(lambda: alarm.raise_alarm(connection.cluster, connection.names))
    clearing.wait_for_services(connection, display.show)


def _read_output(
    settings: Settings, tables: Tables, given: Iterator[Seed], folder: Path, display: Display
) -> None:
    tables.bound_memory()
    tables.db.execute(f"set temp_directory = {literal(str(folder / 'spill'))}")
    display.announce(list(repair.write_off(tables.output)))
    archive = read_archive(settings, folder, display.show)
    display.show("Reading the tables")
    seeds.load(tables.db, chain(seeds.stored_seeds(tables.output), given))
    known_urls.gather(tables, archive)


def _declare_whole(connection: Connection, tables: Tables) -> None:
    note = recovery_note(connection.cluster.topic_id(connection.names.urls))
    tables.output.create(note, io.BytesIO())
    clearing.delete_topics(connection, [connection.names.needs_recovery])
    if connection.broker:
        connection.broker.witness.forget_loss()


def _renew_topics(connection: Connection, settings: Settings, tables: Tables) -> None:
    settings = clearing.as_topics_are(connection, settings)
    partitions = partitions_of_output(tables, settings.partitions)
    clearing.delete_crawl(connection)
    topic_admin.create(connection, replace(settings, partitions=partitions))


def _account(tally: Recovered) -> list[str]:
    return [
        f"Recovered {counted(tally.whole, 'URL')} with a whole record, and the queue from links. "
        f"To fetch again: {tally.again:,}. To extract from WARC files: {tally.unextracted:,}.",
        "Blocks, pauses and throttles are kept. An unfinished `recrawl` must be given again.",
        *(["The crawl is paused until `spotcrawl resume`."] if tally.is_paused else []),
    ]
