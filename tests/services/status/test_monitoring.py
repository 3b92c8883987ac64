import http.server
import json
import queue
import socketserver
import threading
from types import SimpleNamespace

import pytest

from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status import housekeeping
from spotcrawl.services.status.monitoring import METRIC, BacklogSeries
from spotcrawl.topics import codec
from spotcrawl.topics.records import Totals

HANG_UP = 0


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.writes.put((self.path, body))
        if status != HANG_UP:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"{}" if status == 200 else b'{"message":\n "Permission denied"}')

    def log_message(self, *arguments):
        pass


@pytest.fixture
def monitoring(monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), _Handler) as server:
        server.writes, server.statuses = queue.Queue(), []
        address = f"http://127.0.0.1:{server.server_address[1]}"
        monkeypatch.setenv("MONITORING_EMULATOR_HOST", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_the_series_is_named_for_the_crawl_and_not_for_its_writer(monitoring):
    BacklogSeries("example", "crawl").publish(7, 86_400.5)
    point = {
        "interval": {"endTime": "1970-01-02T00:00:00.500000+00:00"},
        "value": {"int64Value": "7"},
    }
    series = {
        "metric": {"type": METRIC, "labels": {"crawl": "crawl"}},
        "resource": {"type": "global", "labels": {"project_id": "example"}},
        "metricKind": "GAUGE",
        "valueType": "INT64",
        "points": [point],
    }
    path = "/v3/projects/example/timeSeries"
    assert monitoring.writes.get_nowait() == (path, {"timeSeries": [series]})


@pytest.mark.parametrize(
    ("status", "cause"),
    [(403, '403 {"message": "Permission denied"}'), (HANG_UP, "ConnectionError")],
)
def test_a_failure_is_logged_once_and_so_is_its_end(monitoring, caplog, status, cause):
    monitoring.statuses += [status, status]
    series = BacklogSeries("example", "crawl")
    for at in range(4):
        series.publish(1, at)
    failure, end = caplog.messages
    assert cause in failure
    assert end == "The backlog is published again."


def test_only_the_owner_of_partition_0_publishes_the_fleets_backlog(crawl, monitoring, monkeypatch):
    crawl.run("topics", "create")
    for partition, due in enumerate((10, 200)):
        totals = codec.encode(Totals(hosts_scheduled=due, hosts_due=due))
        crawl.produce(crawl.names.status, totals, str(partition), partition)
    for _ in range(3):
        crawl.produce(crawl.names.pages, b"unread", "mill.test")
    monkeypatch.setattr(housekeeping, "_ROUND_SECONDS", 0)
    stopping, rounds = threading.Event(), [False, True, False]

    def is_first():
        if len(rounds) == 1:
            stopping.set()
        return rounds.pop(0)

    context = SimpleNamespace(
        settings=Settings(monitoring_project="example"),
        cluster=crawl.cluster,
        names=crawl.names,
        retry_tiers=2,
        lifecycle=SimpleNamespace(stopping=stopping),
    )
    crawl.status()  # waits until a new broker can tell the groups' offsets
    housekeeping.keep_house(context, is_first)
    ((_, body),) = monitoring.writes.queue
    (series,) = body["timeSeries"]
    assert series["metric"]["labels"] == {"crawl": crawl.names.prefix}
    assert series["points"][0]["value"] == {"int64Value": "213"}
