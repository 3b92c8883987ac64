"""The `status` command."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import msgspec
from confluent_kafka import KafkaException

from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.status.monitor import Monitor
from spotcrawl.ops.status.report import Report, dropped_line, progress_line, reasons_to_show
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.retrying import patiently
from spotcrawl.streams.terminal import counted, listed, printable, printable_json

_LOOK_SECONDS = 1.0
_TELL_SECONDS = 15.0
_MAX_DOMAINS = 5


def status(settings: Settings, as_json: bool, wait: bool) -> None:
    with connect(settings) as connection:
        connection.partitions()
        with closing(Monitor(connection)) as monitor:
            report = _first_report(monitor)
            if wait:
                report = _until_done(connection, monitor, report)
    if as_json:
        print(printable_json(msgspec.json.encode(report).decode()))
    else:
        print(*map(printable, _lines(report)), sep="\n")


def _first_report(monitor: Monitor) -> Report:
    """Rates take two looks, and so does being done."""
    patiently(monitor.look)
    while True:
        time.sleep(_LOOK_SECONDS)
        patiently(monitor.look)
        if not monitor.is_undecided():
            return monitor.report()


def _until_done(connection: Connection, monitor: Monitor, report: Report) -> Report:
    told_at = 0.0
    while not report.done:
        if time.monotonic() - told_at >= _TELL_SECONDS:
            told_at = time.monotonic()
            line = f"{progress_line(report)}; waiting for {report.waiting_for[0]}"
            print(printable(line), file=sys.stderr)
        time.sleep(_LOOK_SECONDS)
        try:
            connection.keep_up()
            monitor.look()
            report = monitor.report()
        except KafkaException:
            report.waiting_for = [f"Kafka at {connection.cluster.brokers} to answer"]
    return report


def _lines(report: Report) -> Iterator[str]:
    yield f"{progress_line(report)}, {report.retrying:,} retrying"
    for title, counts in (
        ("Outcomes", report.outcomes),
        ("Languages", report.languages),
        ("No document", report.skipped),
    ):
        if counts:
            yield f"{title}: {listed(Counter(counts))}"
    if report.dropped_links:
        yield dropped_line(report.dropped_links)
    yield from (f"Waiting for {reason}" for reason in reasons_to_show(report))
    yield ""
    yield f"{'stage':<10}{'running':>8}{'lag':>12}{'records/s':>12}"
    for name, stage in report.stages.items():
        figures = f"{stage.running or 0:>8}{stage.lag:>12,}{stage.rate:>12,.1f}"
        yield f"{name:<10}{figures}  {stage.mark}".rstrip()
    failing = sorted((d for d in report.domains if d["errors"]), key=lambda d: -d["errors"])
    steered = [domain for domain in report.domains if domain["state"] or domain["throttle"]]
    yield from ("", "Busiest domains") if report.domains else ()
    for domain in report.domains[:_MAX_DOMAINS]:
        yield f"  {domain['domain']:<30} {domain['fetched']:,} fetched, {domain['queued']:,} queued"
    yield from ("", "Failing domains") if failing else ()
    for domain in failing[:_MAX_DOMAINS]:
        errors = counted(domain["errors"], "error")
        yield f"  {domain['domain']:<30} {errors}; the last: {domain['last_error']}"
    yield from ("", "Steered domains") if steered else ()
    for domain in steered:
        how = domain["state"] or f"throttled to one request in {domain['throttle']:g} s"
        yield f"  {domain['domain']:<30} {how}"
