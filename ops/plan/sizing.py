"""From pages and days to machines and dollars, in one zone."""

import math
from dataclasses import dataclass

from spotcrawl.ops.plan.assumptions import Assumptions
from spotcrawl.services.store.batch import FILE_BYTES

_GIB = 1 << 30
_MONTH_HOURS = 730
_PAGE_READERS = 3  # extract, links and store
_FILES_A_FLUSH = 6  # documents, ledger, skipped, urls, WARC and its index
_FILES_OF_TEXT = 3  # documents, ledger and skipped
_FILES_OF_PAGES = 2  # WARC and its index
_CHANGELOG_TO_TABLE = 2  # a changelog is compacted late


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
