"""A small HTTP server in a thread, and the metrics and health that each process serves by it."""

import http.server
import socket
import socketserver
import threading
from collections.abc import Callable
from typing import NamedTuple

import prometheus_client
from prometheus_client import Counter, Gauge

from spotcrawl.streams.errors import UserError

RECORDS_READ = Counter("spotcrawl_records_read", "Records read from Kafka")
RECORDS_SENT = Counter("spotcrawl_records_sent", "Records sent to Kafka")
DEAD_LETTERS = Counter("spotcrawl_dead_letters", "Records sent to the DLQ")
PARTITIONS = Gauge("spotcrawl_partitions", "Partitions owned", ["group"])


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class _Server(socketserver.ThreadingTCPServer):  # HTTPServer would look its own name up in DNS
    allow_reuse_address = True
    daemon_threads = True


def serve(listen: str, answer: Callable[[str, str], Response]) -> str:
    """Answers GET requests, by their path and Host header. Returns the address."""

    class Handler(http.server.BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            status, headers, body = answer(path, self.headers.get("Host", ""))
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(_Server):
        address_family = socket.AF_INET6 if listen.startswith("[") else socket.AF_INET

    host, _, port = listen.rpartition(":")
    try:
        server = Server((host.strip("[]"), int(port)), Handler)
    except OSError as error:
        raise UserError(f"Cannot listen on {listen}: {error.strerror}. Check --listen.") from None
    threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
    return f"{host}:{server.server_address[1]}"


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
