"""Prometheus metrics and the health check of one process."""

from collections.abc import Callable

import prometheus_client
from prometheus_client import Counter, Gauge

from spotcrawl.streams.process.http import Response, serve

RECORDS_READ = Counter("spotcrawl_records_read", "Records read from Kafka")
RECORDS_SENT = Counter("spotcrawl_records_sent", "Records sent to Kafka")
DEAD_LETTERS = Counter("spotcrawl_dead_letters", "Records sent to the DLQ")
PARTITIONS = Gauge("spotcrawl_partitions", "Partitions owned", ["group"])


def serve_metrics(listen: str, problem: Callable[[], str]) -> str:
    def answer(path: str, host: str) -> Response:
        if path == "/metrics":
            kind = {"Content-Type": prometheus_client.CONTENT_TYPE_LATEST}
            return Response(200, kind, prometheus_client.generate_latest())
        if path == "/healthz":
            if found := problem():
                return Response(503, {}, f"{found}\n".encode())
            return Response(200, {}, b"ok\n")
        return Response(404, {}, b"Try /metrics or /healthz\n")

    return serve(listen, answer)
