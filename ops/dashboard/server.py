"""The `dashboard` command, and what it answers to whom."""

import contextlib
import ipaddress
import os
import re
import signal
import socket
import sys
import threading
import time
import zlib
from importlib.resources import files
from typing import NoReturn

from spotcrawl.ops.dashboard.feed import Feed
from spotcrawl.ops.dashboard.view import View
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.http import Response, serve

_STOP_SECONDS = 10.0
_OWN_PORTS = range(10_000, 20_000)  # below the embedded broker's, and outgoing connections'
_PORTS_TO_TRY = 10
_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[^:\[\]]+)(?::\d*)?")
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_GUARDS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, view: View, listen: str) -> None:
        self._view = view
        self._name = listen.rpartition(":")[0].lower()
        self.is_private = _is_loopback(self._name) or _resolves_to_loopback(self._name)
        self._files = {
            f"/{file.name}": (kind, file.read_bytes())
            for file in (files("spotcrawl.ops.dashboard") / "static").iterdir()
            if (kind := _TYPES.get(file.name.rpartition(".")[2]))
        }
        self._files["/"] = self._files.pop("/index.html")

    def answer(self, path: str, host: str) -> Response:
        if self.is_private and not self._is_ours(host):
            return _answer(403, "text/plain", b"Open this page as localhost or by its address.\n")
        if path == "/state.json":
            return _answer(200, "application/json", self._view.as_json())
        if path in self._files:
            return _answer(200, *self._files[path])
        return _answer(404, "text/plain", b"No such page.\n")

    def _is_ours(self, host: str) -> bool:
        """Any site can point a name of its own at 127.0.0.1. Any port will do, for tunnels."""
        parts = _HOST.fullmatch(host.lower())
        return parts is not None and (parts[1] == self._name or _is_loopback(parts[1]))


def dashboard(settings: Settings) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    name = settings.topic_prefix if settings.brokers else settings.dir.resolve().name
    view = View(name, settings.place_flags)
    site = Site(view, settings.listen)
    stopping = threading.Event()
    address = _serve(settings, site)
    feeder = threading.Thread(target=Feed(view, settings, stopping).run, daemon=True)
    feeder.start()
    status = 1
    try:
        print(f"The dashboard is at http://{address}/", flush=True)
        if not site.is_private:
            print("It has no login: whoever reaches that address can read it.", file=sys.stderr)
        while feeder.is_alive():
            time.sleep(0.5)
    except KeyboardInterrupt:
        status = 0
        stopping.set()
        feeder.join(_STOP_SECONDS)  # it stops the folder's broker, unless others are using that
    finally:
        os._exit(status)  # a question to a broker that is gone would hold up an ordinary exit


def _serve(settings: Settings, site: Site) -> str:
    """Port 0 is any free one, but always the same for a crawl, so an open page finds it again."""
    host, _, port = settings.listen.rpartition(":")
    if int(port) == 0:
        crawl = f"{settings.brokers or settings.dir.resolve()} {settings.topic_prefix}"
        first = zlib.crc32(os.fsencode(crawl))
        for n in range(first, first + _PORTS_TO_TRY):
            with contextlib.suppress(UserError):
                return serve(f"{host}:{_OWN_PORTS[n % len(_OWN_PORTS)]}", site.answer)
    return serve(settings.listen, site.answer)


def _answer(status: int, kind: str, body: bytes) -> Response:
    return Response(status, {"Content-Type": f"{kind}; charset=utf-8", **_GUARDS}, body)


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name == "localhost"


def _resolves_to_loopback(name: str) -> bool:
    try:
        return not name.startswith("[") and _is_loopback(socket.gethostbyname(name))
    except (OSError, UnicodeError):
        return False
