"""A web of any size on loopback, made of saved pages.

Each page gets words of its own, so that no two texts are alike. Links within its site lead to
pages of its new host, and the shape of the web adds more.
"""

import asyncio
import math
import random
import re
import socket
import threading
from pathlib import Path

import uvloop
from aiohttp import web
from isal import igzip

from spotcrawl.ops.bench.shapes import EvenSites, Host, OpenWeb
from spotcrawl.ops.demo import serve_names
from spotcrawl.streams.errors import UserError

NETWORK = "127.0.0.0/8"

_MAX_FILES = 2000
_CLOSED_PORT = 8099
_INNER_LINK = re.compile(rb"""(<a\s[^>]*?href=["'])(?![a-z]+:|//|#)[^"']*""", re.IGNORECASE)
_WORD_GOES_AFTER = re.compile(rb"(?<= the )|(?=</p>)")
_BASE = re.compile(rb"<base\s[^>]*>", re.IGNORECASE)


class SavedWeb:
    def __init__(self, folder: Path, shape: EvenSites | OpenWeb) -> None:
        files = sorted(path for path in folder.rglob("*.htm*") if path.is_file())[:_MAX_FILES]
        if not files:
            raise UserError(f"{folder} holds no .html files.")
        self._shape = shape
        self._hosts = {host.name: host for host in shape.hosts}
        self._templates = [self._template(path.read_bytes()) for path in files]
        self.served = 0
        self.bytes_served = 0
        addresses = {host.address for host in shape.hosts if host.listens}
        sockets = {at: socket.create_server((at, 0), backlog=4096) for at in addresses}
        self._ports = {at: each.getsockname()[1] for at, each in sockets.items()}
        self.dns = serve_names({host.name: host.address for host in shape.hosts if host.address})
        self.seeds = [f"{self._origin(host)}/0" for host in shape.seeds]
        threading.Thread(
            target=uvloop.run, args=[self._serve([*sockets.values()])], daemon=True
        ).start()

    def _origin(self, host: Host) -> str:
        return f"http://{host.name}:{self._ports.get(host.address, _CLOSED_PORT)}"

    def _template(self, html: bytes) -> list[bytes]:
        pick = random.Random(len(html)).randrange
        html = _INNER_LINK.sub(
            lambda link: link[1] + b"/%d" % pick(self._shape.inner_pages), _BASE.sub(b"", html)
        )
        return _WORD_GOES_AFTER.split(html)

    async def _serve(self, sockets: list[socket.socket]) -> None:
        server = web.Server(self._answer, access_log=None, handler_cancellation=True)
        for each in sockets:
            await asyncio.get_running_loop().create_server(server, sock=each, backlog=4096)
        await asyncio.Event().wait()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        host = self._hosts[request.host.partition(":")[0]]
        if host.latency == math.inf:
            await asyncio.Event().wait()
        await asyncio.sleep(host.latency)
        if request.path == "/robots.txt":
            return web.Response(text="User-agent: *\nDisallow: /new/\n")
        if not request.path[1:].isdecimal() or (n := int(request.path[1:])) >= host.size:
            return web.Response(status=404)
        self.served += 1
        links = [self._origin(to) + path for to, path in self._shape.links(host, n)]
        menu = "".join(f'<a href="{link}"></a>' for link in links).encode()
        body = (b" w%d " % self.served).join(self._templates[self.served % len(self._templates)])
        if b"</body>" in body:
            body = body.replace(b"</body>", menu + b"</body>")
        else:
            body += menu
        self.bytes_served += len(body)
        headers = {"Content-Type": "text/html", "Content-Encoding": "gzip"}
        return web.Response(body=igzip.compress(body, 1), headers=headers)
