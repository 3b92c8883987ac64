"""Cases for the rows "Request", and for chains of redirects."""

import gzip

import brotli
import zstandard

from tests.ops.limits.cases import KIB, MIB, PLAIN, Expected, long_html, noise, prose, redirect
from tests.support.web import Answer, article

MAX_BODY = 10 * MIB
OWN_HEADERS = 4  # Server, Date, Content-Type and Content-Length
OWN_HEADER_BYTES = 150  # at most, in their names and values


def html_body(site):
    site.routes["/"] = Answer(long_html(site.url(), MAX_BODY))
    return Expected([site.url()])


def plain_body(site):
    site.routes["/"] = Answer(prose(site.url(), MAX_BODY), headers=PLAIN)
    return Expected([site.url()])


def body_of_one_line(site):
    site.routes["/"] = Answer(prose(site.url(), MAX_BODY, between=" "), headers=PLAIN)
    return Expected([site.url()])


def decoded_body(site):
    packers = {
        "gzip": lambda body: gzip.compress(body, 1),
        "br": lambda body: brotli.compress(body, quality=1),
        "zstd": zstandard.compress,
    }
    site.page("/", list(packers))
    for name, pack in packers.items():
        page = article(site.url(f"/{name}")).body
        body = b"<!--%b-->%b" % (noise(MAX_BODY - len(page) - 7), page)
        site.routes[f"/{name}"] = Answer(pack(body), headers={"Content-Encoding": name})
    return Expected([site.url(f"/{name}") for name in packers])


def body_as_sent_and_decoded(site):
    stored = gzip.compress(prose(site.url(), MAX_BODY - 2 * KIB), 0)
    site.routes["/"] = Answer(stored, headers=PLAIN | {"Content-Encoding": "gzip"})
    return Expected([site.url()])


def _with_headers(site, headers):
    """One page is kept. The other is opted out by the end of the last header."""
    site.page("/", ["/reserved"]).headers = headers
    *_, last = headers
    others = {name: value for name, value in headers.items() if name != last}
    opt_out = ", noai".rjust(len(headers[last]) + len(last) - len("X-Robots-Tag"), "x")
    site.page("/reserved").headers = others | {"X-Robots-Tag": opt_out}
    return Expected([site.url()], opted_out=[site.url("/reserved")])


def one_header(site):
    return _with_headers(site, {"X-Long": "x" * (128 * KIB - len("X-Long: \r\n"))})


def number_of_headers(site):
    return _with_headers(site, {f"X-{n}": "x" * 20 for n in range(512 - OWN_HEADERS)})


def all_headers(site):
    headers = {f"X-{n:03}": "x" * 515 for n in range(500)}
    left = 256 * KIB - OWN_HEADER_BYTES - 500 * 520
    return _with_headers(site, headers | {"X-Last": "x" * (left - len("X-Last"))})


def layers_of_compression(site):
    page = site.page("/")
    for pack in (gzip.compress, brotli.compress, zstandard.compress, gzip.compress):
        page.body = pack(page.body)
    page.headers["Content-Encoding"] = "gzip, br, zstd, gzip"
    return Expected([site.url()])


def members_and_frames(site):
    packers = {"gzip": gzip.compress, "zstd": zstandard.compress}
    site.page("/", list(packers))
    for name, pack in packers.items():
        text = prose(site.url(f"/{name}"), 256 * 100)
        body = b"".join(pack(text[at : at + 100]) for at in range(0, len(text), 100))
        site.routes[f"/{name}"] = Answer(body, headers=PLAIN | {"Content-Encoding": name})
    return Expected([site.url(f"/{name}") for name in packers])


def redirects(site):
    site.routes["/"] = redirect("/hop1")
    for n in range(1, 10):
        site.routes[f"/hop{n}"] = redirect(f"/hop{n + 1}")
    site.page("/hop10")
    return Expected([site.url("/hop10")])


def cookies(site):
    """Each of ten redirects sets two, and the page is given only for all of them."""
    pairs = [f"c{n}=".ljust(4096, "x") for n in range(20)]
    for n in range(10):
        two = {"Set-Cookie": pairs[2 * n], "set-cookie": pairs[2 * n + 1]}
        site.routes[f"/hop{n}"] = redirect(f"/hop{n + 1}", two)
    page = site.page("/hop10")
    site.routes["/hop10"] = lambda request: (
        page if request.headers.get("cookie") == "; ".join(pairs) else Answer(status=403)
    )
    return Expected([site.url("/hop10")], seed=site.url("/hop0"))


LONG_TEXTS = [html_body, plain_body, body_of_one_line, body_as_sent_and_decoded]
CASES = [
    *LONG_TEXTS,
    decoded_body,
    one_header,
    number_of_headers,
    all_headers,
    layers_of_compression,
    members_and_frames,
    redirects,
    cookies,
]
