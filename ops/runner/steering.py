"""The commands that steer a crawl: pause, resume, block, throttle and recrawl."""

import sys
import time
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.services.corpus.files.steering import record_command
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.rules.urls.normal import seed_url
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError, UserError
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.retrying import patiently, wait_until
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, partition_of
from spotcrawl.topics.records import EVERY_DOMAIN, Command, Round

_CONFIRM_SECONDS = 4.0


def pause(settings: Settings, domain: str | None) -> None:
    command = Command("pause", _registered(domain))
    _steer(settings, command, f"Paused {_named(command)}.")


def resume(settings: Settings, domain: str | None) -> None:
    command = Command("resume", _registered(domain))
    _steer(settings, command, f"Resumed {_named(command)}.")


def block(settings: Settings, domain: str) -> None:
    command = Command("block", _registered(domain))
    _steer(settings, command, f"Blocked {_named(command)}.")
    print(f"Exports from {settings.output} leave it out.")


def throttle(settings: Settings, domain: str, seconds: float) -> None:
    command = Command("throttle", _registered(domain), seconds)
    pace = f"one request in {command.seconds:g} s" if command.seconds else "the usual pace"
    _steer(settings, command, f"Set {_named(command)} to {pace}.")


def recrawl(settings: Settings) -> None:
    age = settings.recrawl_after or 0.0
    told = f"URLs older than {age:g} s" if age else "all known URLs"
    _steer(settings, Round(time.time() - age), f"Started a new round over {told}.")


def tell_frontier(connection: Connection, record: Command | Round) -> dict[TopicPartition, int]:
    """Returns the offset of the record in each partition that it went to."""
    partitions = connection.partitions()
    outbox = Outbox(connection.cluster)
    domain = record.domain if isinstance(record, Command) else EVERY_DOMAIN
    offsets: dict[TopicPartition, int] = {}

    def delivered(error: KafkaError | None, message: Any) -> None:
        if error:
            raise KafkaException(error)
        offsets[TopicPartition(message.topic(), message.partition())] = message.offset()

    numbers = list(range(partitions))
    if domain != EVERY_DOMAIN:
        numbers = [partition_of(domain, partitions)]
    for each in numbers:
        outbox.send(connection.names.frontier, domain, codec.encode(record), each, then=delivered)
    outbox.flush(60)
    return offsets


def _steer(settings: Settings, record: Command | Round, done: str) -> None:
    with connect(settings) as connection:
        connection.partitions()
        if isinstance(record, Command):
            _record(settings, record)
        offsets = tell_frontier(connection, record)
        print(done, flush=True)
        if not _is_read(connection, offsets):
            print("The frontier has not read this yet. It takes effect as soon as that runs.")


def _is_read(connection: Connection, offsets: dict[TopicPartition, int]) -> bool:
    group = connection.names.group("frontier")
    if connection.broker and connection.broker.process:  # nothing was running
        return False

    def is_read() -> bool:
        committed = patiently(lambda: connection.cluster.committed(group, offsets))
        return all(committed.get(tp, (0, ""))[0] > at for tp, at in offsets.items())

    return wait_until(is_read, _CONFIRM_SECONDS)


def _record(settings: Settings, command: Command) -> None:
    """In the output, where `export` and `recover` find it."""
    output = open_output(settings.output)
    is_named = settings.out or not settings.brokers or last_run.is_recorded(settings)
    try:
        if not (is_named or output.names("ledger") or output.names("urls")):
            raise UsageError(f"{output.location} is no crawl's output. Give the crawl's --out.")
        record_command(output, command)
    except UserError as error:
        if command.action == "block":
            raise
        print(f"{error} Exports and recoveries do not learn of this command.", file=sys.stderr)


def _registered(text: str | None) -> str:
    if text is None:
        return EVERY_DOMAIN
    try:
        return domain_of(seed_url(text.removeprefix("*.")))
    except ValueError:
        raise UsageError(f'"{text}" is not a domain. Give one such as example.com.') from None


def _named(command: Command) -> str:
    if command.domain == EVERY_DOMAIN:
        return "the crawl"
    return f"{command.domain} (all its hosts)"
