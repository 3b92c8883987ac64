"""Cloud Storage on loopback: fake-gcs-server, behind a proxy that misbehaves on request.

Import the `gcs` fixture into a test module or a conftest. Child processes inherit its address.
"""

import contextlib
import http.client
import http.server
import json
import math
import socket
import socketserver
import subprocess
import threading
import time

import pytest

from tests.support.tools import need

BUCKET = "corpus"


class FakeGcs:
    """Set `outage` to a status for every request, or append to `upload_faults` for the next ones:

    "lose-reply"  the upload is stored, and the connection is dropped
    "damage"      a byte of it changes on the way
    "stall"       half of it is passed on; `stalled` is set, and nothing more happens
    "forbid"      it gets a 403
    None          it passes

    Set `bytes_a_second` for a slow link.
    """

    location = f"gs://{BUCKET}/crawl"

    def __init__(self, program):
        self.outage, self.upload_faults = None, []
        self.bytes_a_second = math.inf
        self.stalled, self.closing = threading.Event(), threading.Event()
        self._proxy = _Server(("127.0.0.1", 0), _Handler)
        self._proxy.gcs = self
        address = f"127.0.0.1:{self._proxy.server_port}"
        self.url = f"http://{address}"
        options = ["-host", "127.0.0.1", "-scheme", "http", "-backend", "memory"]
        options += ["-external-url", self.url, "-public-host", address, "-log-level", "error"]
        for _ in range(5):  # another process may take the port first
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
            self._process = subprocess.Popen([program, *options, "-port", str(self.port)])
            if self._create_bucket():
                threading.Thread(target=self._proxy.serve_forever, args=[0.02], daemon=True).start()
                return
        raise RuntimeError("fake-gcs-server does not start")

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def close(self):
        self.closing.set()
        self._proxy.shutdown()
        self._proxy.server_close()
        self._process.kill()
        self._process.wait()

    def _create_bucket(self):
        while self._process.poll() is None:
            with contextlib.suppress(OSError), self.connect() as server:
                server.request("POST", "/storage/v1/b", json.dumps({"name": BUCKET}))
                return server.getresponse().status == 200
            time.sleep(0.01)
        return False


class _Server(http.server.ThreadingHTTPServer):
    def server_bind(self):  # the base class would ask the system's DNS for its own name
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request, client_address):
        pass  # clients get killed


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        gcs = self.server.gcs
        body = self.read_body()
        if gcs.outage:
            return self.answer(gcs.outage, [], b"{}")
        has_content = self.command == "PUT" or "uploadType=multipart" in self.path
        fault = gcs.upload_faults.pop(0) if has_content and gcs.upload_faults else None
        if fault == "forbid":
            return self.answer(403, [], b"{}")
        if fault == "damage":
            body = body[:-60] + bytes([body[-60] ^ 1]) + body[-59:]
        with gcs.connect() as server:
            sent = body[: len(body) // 2] if fault == "stall" else body
            server.request(self.command, self.path, sent, dict(self.headers))
            if fault == "stall":
                gcs.stalled.set()
                gcs.closing.wait()
                return None
            reply = server.getresponse()
            content = reply.read()
        if fault == "lose-reply":
            self.close_connection = True
            return None
        return self.answer(reply.status, reply.getheaders(), content)

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def read_body(self):
        size = int(self.headers.get("Content-Length", 0))
        body = bytearray()
        while piece := self.rfile.read(min(size - len(body), 1 << 18)):
            body += piece
            time.sleep(len(piece) / self.server.gcs.bytes_a_second)
        return bytes(body)

    def answer(self, status, headers, content):
        self.send_response(status)
        for name, value in headers:
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def gcs(monkeypatch):
    server = FakeGcs(need("fake-gcs-server"))
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.close()
