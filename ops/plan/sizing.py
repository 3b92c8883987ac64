"""The figures and prices that a plan assumes, and the fleet that follows from them."""

import math
from dataclasses import dataclass, field
from typing import Any

from spotcrawl.services.store.batch import FILE_BYTES

MEASURED = "measured"
LISTED = "list price"
GUESSED = "assumed"

_GIB = 1 << 30
_MONTH_HOURS = 730
_PAGE_READERS = 3  # extract, links and store
_FILES_A_FLUSH = 6  # documents, ledger, skipped, urls, WARC and its index
_FILES_OF_TEXT = 3  # documents, ledger and skipped
_FILES_OF_PAGES = 2  # WARC and its index
_CHANGELOG_TO_TABLE = 2  # a changelog is compacted late


def figure(default: float, source: str, text: str) -> Any:
    return field(default=default, metadata={"source": source, "text": text})


@dataclass(frozen=True)
class Assumptions:
    """List prices are Google Cloud's in us-central1, July 2026."""

    worker_ms: float = figure(22.9, MEASURED, "CPU for a page in all services, with zstd")
    state_share: float = figure(0.19, MEASURED, "of that, in frontier, store and rank")
    broker_ms: float = figure(4.1, MEASURED, "CPU for a page, in the broker")
    warc_kb: float = figure(44.3, MEASURED, "a page in a WARC file, and about so much in Kafka")
    text_kb: float = figure(3.5, MEASURED, "a page in Parquet")
    url_bytes: float = figure(112, MEASURED, "a known URL on the frontier's disk")
    text_bytes: float = figure(398, MEASURED, "a text in the seen-set on store's disk")
    urls_per_page: float = figure(18, MEASURED, "new URLs that a page leads to")
    sent_kb: float = figure(3, GUESSED, "sent to the internet for a page: request, TLS and ACKs")
    host_seconds: float = figure(2, GUESSED, "from one request to a host's next")
    vcpus: float = figure(2, GUESSED, "of a VM; the prices are for n2d-standard-2")
    busy: float = figure(0.6, GUESSED, "measured cores' worth of work from one vCPU")
    preempted: float = figure(0.05, GUESSED, "extra Spot VMs, for preemptions")
    vm_disk_gib: float = figure(30, GUESSED, "a VM's boot disk")
    broker_mb_s: float = figure(200, GUESSED, "what one broker VM takes in and sends out")
    replication: float = figure(1, GUESSED, "copies of each topic")
    buffer_hours: float = figure(1, GUESSED, "of pages that the brokers' disks can hold")
    flush_seconds: float = figure(900, GUESSED, "--flush-seconds, or its default in a large crawl")
    months: float = figure(1, GUESSED, "for which the output is kept")
    spot_hour: float = figure(0.0245, LISTED, "$ for a Spot VM")
    demand_hour: float = figure(0.0845, LISTED, "$ for a VM on demand")
    spot_ip_hour: float = figure(0.0025, LISTED, "$ for a Spot VM's external address")
    demand_ip_hour: float = figure(0.005, GUESSED, "$ for that of a VM on demand")
    disk_gib_month: float = figure(0.10, LISTED, "$ for balanced disk")
    gcs_gb_month: float = figure(0.02, LISTED, "$ for Cloud Storage")
    gcs_million_writes: float = figure(5, LISTED, "$")
    sent_gb: float = figure(0.12, GUESSED, "$ for traffic to the internet")


@dataclass(frozen=True)
class Fleet:
    pages_per_second: float
    hosts_at_once: int
    workers: int
    state_machines: int
    partitions: int
    brokers: int
    broker_in_mb_s: float
    broker_out_mb_s: float
    broker_disk_gib: float
    frontier_disk_gib: float
    store_disk_gib: float
    stored_gb: float
    writes: float


def fleet_for(pages: float, days: float, given: Assumptions, spot: bool) -> Fleet:
    seconds = days * 86_400
    rate = pages / seconds
    vm_cores = given.vcpus * given.busy
    spare = given.preempted if spot else 0
    service_vms = rate * given.worker_ms / 1000 / vm_cores
    state_vms = service_vms * given.state_share
    workers = math.ceil((service_vms - state_vms) * (1 + spare))
    state_machines = math.ceil(state_vms)
    page_bytes = (given.warc_kb + given.text_kb) * 1000
    written = rate * page_bytes / 1e6
    copies = given.replication
    into = written * copies
    out_of = written * (_PAGE_READERS + copies - 1)
    by_cpu = rate * given.broker_ms / 1000 * copies / vm_cores
    tables = pages * given.urls_per_page * given.url_bytes
    buffered = rate * page_bytes * min(given.buffer_hours * 3600, seconds)
    # A process without a partition is idle, and two each leave room to grow.
    partitions = max(4, 2 * workers, 2 * state_machines)
    flushes = partitions * seconds / given.flush_seconds
    full_kb = pages * (_FILES_OF_PAGES * given.warc_kb + _FILES_OF_TEXT * given.text_kb)
    return Fleet(
        pages_per_second=rate,
        hosts_at_once=math.ceil(rate * given.host_seconds),
        workers=workers,
        state_machines=state_machines,
        partitions=partitions,
        brokers=math.ceil(max(copies, by_cpu, (into + out_of) / given.broker_mb_s)),
        broker_in_mb_s=into,
        broker_out_mb_s=out_of,
        broker_disk_gib=copies * (buffered + _CHANGELOG_TO_TABLE * tables) / _GIB,
        frontier_disk_gib=tables / _GIB,
        store_disk_gib=pages * given.text_bytes / _GIB,
        stored_gb=pages * page_bytes / 1e9,
        writes=min(flushes, pages) * _FILES_A_FLUSH + full_kb * 1000 / FILE_BYTES,
    )


def dollars_for(pages: float, days: float, given: Assumptions, spot: bool) -> dict[str, float]:
    """Only workers can be Spot VMs. Disks are paid at their final size throughout."""
    fleet = fleet_for(pages, days, given, spot)
    hours = days * 24
    vm = given.spot_hour if spot else given.demand_hour
    address = given.spot_ip_hour if spot else given.demand_ip_hour
    boot_disks = (fleet.workers + fleet.state_machines + fleet.brokers) * given.vm_disk_gib
    disks = boot_disks + fleet.broker_disk_gib + fleet.frontier_disk_gib + fleet.store_disk_gib
    return {
        "workers": fleet.workers * vm * hours,
        "state machines": fleet.state_machines * given.demand_hour * hours,
        "brokers": fleet.brokers * given.demand_hour * hours,
        "addresses": fleet.workers * address * hours,
        "disks": disks * given.disk_gib_month * hours / _MONTH_HOURS,
        "traffic sent": pages * given.sent_kb / 1e6 * given.sent_gb,
        "GCS storage": fleet.stored_gb * given.gcs_gb_month * given.months,
        "GCS writes": fleet.writes / 1e6 * given.gcs_million_writes,
    }
