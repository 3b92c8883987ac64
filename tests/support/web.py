"""A web on loopback: named sites on addresses of their own, a name server, and a request log."""

import contextlib
import hashlib
import http.server
import random
import socket
import socketserver
import ssl
import threading
import time
from dataclasses import dataclass, field

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

NETWORK = "127.3.0.0/16"
ABOUT_A_SITE = ("/robots.txt", "/.well-known/tdmrep.json", "/sitemap.xml")
_SENTENCE = (
    "the river mill was built of stone and timber by people who came from over those hills with "
    "their carts when grain had become dear in every market town along this quiet northern coast"
)
WORDS = _SENTENCE.split()


@dataclass
class Request:
    path: str
    headers: dict
    at: float
    nth: int
    peer: str = ""  # the address that it came from


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Answer(status=0)


def article(name, links=(), head=""):
    """A page whose text is its own, and holds `word_for(name)`."""
    pick = random.Random(name)
    text = "".join(f"<p>{' '.join(pick.choices(WORDS, k=60)).capitalize()}.</p>" for _ in range(4))
    anchors = "".join(f'<a href="{link}">next</a> ' for link in links)
    return Answer(
        f"<!doctype html><html><head>{head}<title>Mills</title></head><body><nav>{anchors}</nav>"
        f"<article><h1>Mills</h1><p>The parish register lists this mill as {word_for(name)} to "
        f"this day.</p>{text}</article></body></html>".encode()
    )


def word_for(name):
    return "mill" + hashlib.md5(name.encode()).hexdigest()[:10]


class Site:
    """`routes` maps a path to an Answer, or to a function from a Request to one."""

    def __init__(self, name, address):
        self.name, self.address = name, address
        self.routes, self.requests = {}, []
        self.otherwise = Answer(b"no such page", 404)
        self.server = _Server((address, 0), _Handler)
        self.server.site = self
        self.origin = f"http://{name}:{self.server.server_port}"

    def secure(self, authority):
        """From now on it speaks https, with a certificate of this trustme.CA."""
        self.server.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(self.name).configure_cert(self.server.tls)
        self.origin = self.origin.replace("http:", "https:")

    def url(self, path="/"):
        return self.origin + path

    def page(self, path, links=(), head=""):
        self.routes[path] = article(self.url(path), links, head)
        return self.routes[path]

    def tree(self, size, also=(), fanout=3):
        """`size` pages, each linking to its children and to the root. Returns their URLs."""
        paths = ["/", *(f"/p{n}" for n in range(1, size))]
        for n, path in enumerate(paths):
            self.page(path, [*paths[n * fanout + 1 : (n + 1) * fanout + 1], "/", *also])
        return [self.url(path) for path in paths]

    def robots(self, text):
        self.routes["/robots.txt"] = Answer(text.encode(), headers={"Content-Type": "text/plain"})

    def asked(self):
        """The paths requested, in order, but for those that any site is asked for."""
        return [request.path for request in self.requests if request.path not in ABOUT_A_SITE]


class _Server(http.server.ThreadingHTTPServer):
    tls = None

    def finish_request(self, request, client_address):
        if not self.tls:
            super().finish_request(request, client_address)
            return
        with self.tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def server_bind(self):  # the base class would ask the system's DNS for its own name
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request, client_address):
        pass  # crawlers hang up


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        nth = 1 + sum(request.path == self.path for request in site.requests)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, time.monotonic(), nth, self.client_address[0])
        site.requests.append(request)
        route = site.routes.get(self.path, site.otherwise)
        answer = route(request) if callable(route) else route
        if answer is HANG_UP:
            self.close_connection = True
            return
        self.send_response(answer.status)
        defaults = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(answer.body)}
        for name, value in {**defaults, **answer.headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(answer.body)

    def log_message(self, *arguments):
        pass


class Web:
    """Serves from the moment a site is added until `close()`."""

    def __init__(self):
        self.sites = {}
        self._dns = socket.socket(type=socket.SOCK_DGRAM)
        self._dns.bind(("127.0.0.1", 0))
        self.dns = f"127.0.0.1:{self._dns.getsockname()[1]}"
        self.options = ["--dns", self.dns, "--allow-network", NETWORK]
        threading.Thread(target=self._answer_look_ups, daemon=True).start()

    def site(self, name, address=None):
        n = len(self.sites)
        site = self.sites[name] = Site(name, address or f"127.3.{n // 200}.{n % 200 + 1}")
        threading.Thread(target=site.server.serve_forever, args=[0.02], daemon=True).start()
        return site

    def asked(self):
        return [site.url(path) for site in self.sites.values() for path in site.asked()]

    def close(self):
        stops = [threading.Thread(target=site.server.shutdown) for site in self.sites.values()]
        for stop in stops:
            stop.start()
        for stop, site in zip(stops, self.sites.values(), strict=True):
            stop.join()
            site.server.server_close()
        self._dns.close()

    def _answer_look_ups(self):
        with contextlib.suppress(OSError):
            while True:
                wire, client = self._dns.recvfrom(2048)
                query = dns.message.from_wire(wire)
                reply, question = dns.message.make_response(query), query.question[0]
                site = self.sites.get(question.name.to_text(omit_final_dot=True).lower())
                if site is None:
                    reply.set_rcode(dns.rcode.NXDOMAIN)
                elif question.rdtype == dns.rdatatype.A:
                    reply.answer = [dns.rrset.from_text(question.name, 60, "IN", "A", site.address)]
                self._dns.sendto(reply.to_wire(), client)
