"""Servers that misbehave below the level of a status: framing, stalls, TLS."""

import asyncio
import errno
import gzip
import random
import socket
import ssl
import time
import zlib
from datetime import datetime

import certifi
import pytest
import trustme
import uvloop

from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.http.connections import client_context
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.outcomes import Outcome
from tests.support.pages import task_for
from tests.support.raw_server import ADDRESS, RawServer, refusing_port
from tests.support.web import NETWORK

OK = b"HTTP/1.1 200 OK\r\n"
HTML = OK + b"Content-Type: text/html\r\n"
PAGE = HTML + b"Content-Length: 8\r\n\r\n<p>Mills"
CHUNKED = HTML + b"Transfer-Encoding: chunked\r\n\r\n"
NOISE = random.Random(1).randbytes(8000)


def get(url, run=uvloop.run, **options):
    async def attempt():
        async with Client(Settings(allow_network=(NETWORK,), **options)) as client:
            return await client.get(task_for(url), 0)

    return run(attempt())


def answered(answer, **options):
    with RawServer(answer) as server:
        attempt = get(server.url, **options)
    assert len(server.requests) == 1
    return attempt


def then_stall(data):
    return lambda connection: connection.sendall(data)


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.0 200 OK\r\n\r\n<p>Mills",
        b"HTTP/1.1 200\nContent-Length: 8\n\n<p>Mills",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + PAGE,
        b"HTTP/1.1 200 Tr\xe8s bien\r\nX-Folded: a\r\n b\r\n\r\n<p>Mills",
        CHUNKED + b"3\r\n<p>\r\n5;x=y\r\nMills\r\n0\r\n\r\n",
        PAGE.replace(OK, OK + b"X-Long: " + b"x" * 100_000 + b"\r\n"),
        PAGE.replace(OK, OK + b"Set-Cookie: a=b\r\n" * 400),
        PAGE.replace(OK, OK + b"Content-Type: text/html\r\nServer: a\r\nServer: b\r\n"),
        PAGE + b"\r\n",
        PAGE + b"<!-- after the stated length -->",
        CHUNKED + b"8\r\n<p>Mills\r\n0\r\n\r\n<!-- after the last chunk -->",
        PAGE.replace(OK, OK + b"Content-Length: 8\r\n"),
        PAGE.replace(OK, OK + b"Bad Name: 1\r\nno colon\r\n: no name\r\nX: \0\r\n"),
        HTML + b"Content-Length: many\r\n\r\n<p>Mills",
        CHUNKED.replace(OK, OK + b"Content-Length: 3\r\n") + b"8\r\n<p>Mills\r\n0\r\n\r\n",
    ],
    ids=range(15),
)
def test_odd_but_readable_answers_are_read(answer):
    attempt = answered(answer)
    assert (attempt.result.detail, attempt.body) == ("", b"<p>Mills")


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (b"", None),
        (b"SSH-2.0-OpenSSH\r\n", None),
        (NOISE, None),
        (OK + b"Content-Le", None),
        (OK + b"X-Long: " + b"x" * 500_000 + b"\r\n\r\n", None),
        (PAGE.replace(OK, OK + b"Content-Length: 5\r\n"), None),
        (PAGE[:-3], 200),
        (CHUNKED + b"3\r\n<p>\r\n", 200),
    ],
    ids=range(8),
)
def test_broken_answers_fail_with_no_made_up_status(answer, status):
    attempt = answered(answer)
    assert (attempt.result.outcome, attempt.result.status) == (Outcome.FAILED, status)
    assert attempt.result.detail.isprintable() and attempt.result.detail and not attempt.page


@pytest.mark.parametrize("size", [1, 7, 40])
def test_a_head_is_mended_however_it_is_split(size):
    head = PAGE.replace(OK, OK + b"Bad Name: 1\r\nContent-Length: 8\r\n")
    answer = b"HTTP/1.1 103 Early Hints\r\nno colon\r\n\r\n" + head

    def dribble(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for at in range(0, len(answer), size):
            connection.sendall(answer[at : at + size])
            time.sleep(0.001)

    assert answered(dribble).body == b"<p>Mills"


def test_a_server_that_says_nothing_is_silent():
    with RawServer(then_stall(b"")) as server:
        attempt = get(server.url, timeout=0.1)
    assert (attempt.result.outcome, attempt.result.detail) == (Outcome.FAILED, "timed out")
    assert attempt.silent and not attempt.no_route


def test_the_timeout_covers_the_body():
    with RawServer(then_stall(HTML + b"\r\n<p>")) as server:
        result = get(server.url, timeout=0.3).result
    assert result.outcome is Outcome.FAILED and result.detail.startswith("timed out")


def test_an_endless_body_ends_at_the_limit():
    def pour(connection):
        connection.sendall(HTML + b"\r\n")
        while True:
            connection.sendall(b"<p>more" * 1000)

    assert answered(pour, max_body=100_000).result.outcome is Outcome.TOO_LARGE


def unfinished_gzip(data):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize(
    ("start", "outcome"),
    [
        (OK + b"Content-Type: video/mp4\r\n\r\n", "unsupported-type"),
        (OK + b"Content-Type: application/octet-stream\r\n\r\n" + NOISE, "unsupported-type"),
        (HTML + b"\r\nPK\x03\x04" + NOISE, "unsupported-type"),
        (HTML + b"Content-Encoding: gzip\r\n\r\n" + unfinished_gzip(NOISE), "unsupported-type"),
        (OK + b"\r\n" + gzip.compress(NOISE)[:-99], "unsupported-type"),
        (HTML + b"Content-Length: 99999999999\r\n\r\n", "too-large"),
        (HTML + (b"X-Long: " + b"x" * 100_000 + b"\r\n") * 3 + b"\r\n", "too-large"),
        (b"HTTP/1.1 404 Gone\r\nContent-Length: 10\r\n\r\n", "http-error"),
    ],
    ids=range(8),
)
def test_an_unwanted_body_is_not_waited_for(start, outcome):
    assert answered(then_stall(start)).result.outcome == outcome


def test_a_refused_connection_is_silent():
    with refusing_port() as url:
        attempt = get(url)
    assert attempt.result.detail == "cannot connect: connection refused"
    assert attempt.silent and not attempt.no_route


def test_a_machine_without_a_network_says_so(monkeypatch):
    def unreachable(self, address):
        raise OSError(errno.ENETUNREACH, "Network is unreachable")

    with refusing_port() as url:
        monkeypatch.setattr(socket.socket, "connect", unreachable)
        attempt = get(url, run=asyncio.run)
    assert attempt.result.outcome is Outcome.FAILED and attempt.silent and attempt.no_route


@pytest.fixture
def authority(tmp_path, monkeypatch):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return trusted


def serving(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


@pytest.mark.parametrize("secure", [False, True])
def test_one_connection_serves_a_host_until_it_is_released(authority, secure):
    async def run(server):
        async with Client(Settings(allow_network=(NETWORK,))) as client:
            for _ in range(3):
                assert (await client.get(task_for(server.url), 0)).page.address == ADDRESS
            assert (server.connections, server.ended.is_set()) == (1, False)
            client.release(server.origin)
            assert await asyncio.to_thread(server.ended.wait, 10)
            assert (await client.get(task_for(server.url), 0)).page

    tls = serving(authority.issue_cert(ADDRESS)) if secure else None
    with RawServer(then_stall(PAGE), tls) as server:
        uvloop.run(run(server))


def test_a_bad_certificate_is_a_named_outcome(authority):
    expired = {"not_before": datetime(2001, 1, 1), "not_after": datetime(2002, 1, 1)}
    for certificate, reason in [
        (trustme.CA().issue_cert(ADDRESS), "issuer"),
        (authority.issue_cert("other.test"), "mismatch"),
        (authority.issue_cert(ADDRESS, **expired), "expired"),
    ]:
        with RawServer(PAGE, serving(certificate)) as server:
            result = get(server.url).result
        assert result.outcome is Outcome.TLS_ERROR and reason in result.detail
        assert not server.requests


@pytest.mark.parametrize(("answer", "outcome"), [(PAGE, "tls-error"), (b"", "failed")])
def test_plain_http_in_a_handshake_lasts_and_a_hang_up_may_pass(authority, answer, outcome):
    with RawServer(answer) as server:
        result = get(server.url.replace("http:", "https:")).result
    assert result.outcome == outcome and "TLS handshake" in result.detail


def test_a_stalled_handshake_says_tls(authority):
    with RawServer(then_stall(b"")) as server:
        result = get(server.url.replace("http:", "https:"), timeout=0.5).result
    assert result.detail == "timed out in the TLS handshake"


@pytest.mark.parametrize(
    ("cipher", "outcome"),
    [
        ("AES128-GCM-SHA256", "fetched"),
        ("AES256-SHA", "fetched"),
        ("ECDHE-RSA-AES128-SHA", "fetched"),
        ("NULL-SHA256", "tls-error"),
    ],
)
def test_tls_1_2_has_the_ciphers_of_a_browser(authority, cipher, outcome):
    context = serving(authority.issue_cert(ADDRESS, key_type=trustme.KeyType.RSA))
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(f"{cipher}:@SECLEVEL=0")
    with RawServer(PAGE, context) as server:
        assert get(server.url).result.outcome == outcome


def test_a_python_without_authorities_gets_those_of_certifi(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "")
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert not ssl.create_default_context().get_ca_certs()
    wanted = ssl.create_default_context(cafile=certifi.where()).get_ca_certs()
    assert len(client_context().get_ca_certs()) == len(wanted) > 100


def test_a_missing_certificate_file_is_told_plainly(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    with refusing_port() as url, pytest.raises(UserError, match="SSL_CERT_FILE"):
        get(url)
