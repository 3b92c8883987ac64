"""A sample web on loopback, with a name server of its own.

Four sites of made-up field notes, with what a crawler meets elsewhere: a forbidden folder, a
redirect, a dead link, a page that fails once, a reprint, and a page that opts out.
`python -m spotcrawl.ops.demo` serves it for services that run on their own.
"""

import random
import socket
import threading
from collections.abc import Mapping
from dataclasses import replace

import dns.exception
import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

from spotcrawl.ops.runner.crawl import crawl
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.http import Response, serve

NETWORK = "127.0.0.1/32"
SITES = ("rivers.test", "orchards.test", "harbours.test", "moors.test")
NOTES = 25  # of each site

_HTML = {"Content-Type": "text/html; charset=utf-8"}
_PARTS = (
    "Before sunrise|By midday|After the rain|Late in the autumn|On the third day|Towards evening",
    "the surveyors|two of the wardens|our neighbours|the students|the oldest of the guides",
    "measured|sketched|photographed|cleared|walked along|marked out|came back to",
    "the northern bank|a row of young willows|the old stone wall|the lower meadow|a flooded track",
    "and found it much as the old maps show|although the wind made the work slow|"
    "while the others waited at the bridge|because nobody had done so since the spring",
)


class DemoWeb:
    def __init__(self, port: int = 0) -> None:
        self._failed: set[str] = set()
        try:
            address = serve(f"127.0.0.1:{port}", self._answer)
        except UserError:
            address = serve("127.0.0.1:0", self._answer)
        self.port = int(address.rpartition(":")[2])
        self.seed = f"http://{SITES[0]}:{self.port}/"
        self.dns = serve_names(dict.fromkeys(SITES, "127.0.0.1"))

    def _answer(self, path: str, host: str) -> Response:
        site = host.partition(":")[0]
        number = path.removeprefix("/notes/")
        if path == "/robots.txt":
            return Response(
                200, {"Content-Type": "text/plain"}, b"User-agent: *\nDisallow: /drafts/\n"
            )
        if path == "/":
            others = [f"http://{name}:{self.port}/" for name in SITES]
            odd = ["/drafts/plan", "/latest", "/lost", "/busy", "/reprint", "/members"]
            return Response(
                200, _HTML, _page(f"Field notes of {site}", [*others, *odd, "/notes/1"])
            )
        if path == "/latest":
            return Response(302, {"Location": f"/notes/{NOTES}"}, b"")
        if path == "/busy" and site not in self._failed:
            self._failed.add(site)
            return Response(500, _HTML, b"Try again")
        if path == "/busy":
            return Response(200, _HTML, _page(f"Opening hours of {site}", []))
        if path == "/reprint":
            return Response(200, _HTML, _page("A letter to all wardens", []))
        if path == "/members":
            return Response(
                200,
                _HTML,
                _page(f"Members of {site}", [], '<meta name="robots" content="noai">'),
            )
        if number.isdecimal() and 1 <= (n := int(number)) <= NOTES:
            links = [f"/notes/{k}" for k in range(3 * n - 1, 3 * n + 2) if k <= NOTES]
            return Response(200, _HTML, _page(f"Note {n} from {site}", ["/", *links]))
        return Response(404, _HTML, b"No such page")


def _page(title: str, links: list[str], head: str = "") -> bytes:
    pick = random.Random(title).choice
    sentences = [" ".join(pick(part.split("|")) for part in _PARTS) + "." for _ in range(16)]
    text = "".join(f"<p>{' '.join(sentences[at : at + 4])}</p>" for at in range(0, 16, 4))
    menu = " ".join(f'<a href="{link}">{link}</a>' for link in links)
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>{head}</head><body>'
        f"<nav>{menu}</nav><article><h1>{title}</h1>{text}</article>"
        "<footer>A sample site of spotcrawl</footer></body></html>"
    ).encode()


def serve_names(addresses: Mapping[str, str]) -> str:
    """Answers from a thread. Returns what to give to --dns."""
    channel = socket.socket(type=socket.SOCK_DGRAM)
    channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    channel.bind(("127.0.0.1", 0))
    threading.Thread(target=_answer, args=[channel, addresses], daemon=True).start()
    return f"127.0.0.1:{channel.getsockname()[1]}"


def _answer(channel: socket.socket, addresses: Mapping[str, str]) -> None:
    while True:
        wire, client = channel.recvfrom(2048)
        try:
            query = dns.message.from_wire(wire)
            reply = dns.message.make_response(query)
            question = query.question[0]
        except (dns.exception.DNSException, IndexError):
            continue
        address = addresses.get(question.name.to_text(omit_final_dot=True).lower())
        if address is None:
            reply.set_rcode(dns.rcode.NXDOMAIN)
        elif question.rdtype == dns.rdatatype.A:
            reply.answer.append(dns.rrset.from_text(question.name, 3600, "IN", "A", address))
        channel.sendto(reply.to_wire(), client)


def demo(settings: Settings) -> int:
    saved = settings.state / "demo-port"  # so that a second demo resumes the first
    try:
        web = DemoWeb(int(saved.read_text()))
    except (OSError, ValueError):
        web = DemoWeb()
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text(str(web.port))
    settings = replace(settings, dns=(web.dns,), allow_network=(NETWORK,))
    return crawl(settings, [web.seed], unremarkable=("dns",))  # its port is new each time


if __name__ == "__main__":
    web = DemoWeb()
    print(
        f"SEED={web.seed}\nSPOTCRAWL_DNS={web.dns}\nSPOTCRAWL_ALLOW_NETWORK={NETWORK}", flush=True
    )
    threading.Event().wait()
