"""The figures behind a plan. The measured ones are those of docs/performance.md."""

from dataclasses import dataclass, field
from typing import Any

MEASURED = "measured"
LISTED = "list price"
GUESSED = "assumed"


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
