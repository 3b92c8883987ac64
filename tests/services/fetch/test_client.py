"""Statuses, redirects, types and the guard, against well-behaved servers."""

import asyncio
import gzip
import io
import random
import uuid
import zipfile

import msgspec
import pytest

from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.rules.content.media import DOCX, PPTX
from spotcrawl.services.rules.robots.robots_txt import MAX_ROBOTS_BYTES, Robots
from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Result
from tests.support.pages import task_for
from tests.support.web import HANG_UP, NETWORK, Answer, article

OUTSIDE = "127.4.0.1"  # on loopback, but not in the allowed network


def get(web, task, **options):
    async def run():
        settings = Settings(dns=(web.dns,), allow_network=(NETWORK,), **options)
        async with Client(settings) as client:
            return await client.get(task, 7)

    attempt = asyncio.run(run())
    assert msgspec.json.decode(msgspec.json.encode(attempt.result), type=Result) == attempt.result
    return attempt


def answered(web, answer, max_body=1 << 20, **task):
    site = web.site("a.test")
    site.otherwise = answer
    attempt = get(web, task_for(site.url(), **task), max_body=max_body)
    assert len(site.requests) == 1
    return attempt


def test_a_page_comes_with_all_that_later_services_need(web):
    site, body = web.site("a.test"), article("a").body
    headers = {"Content-Encoding": "gzip", "ETag": '"1"', "Last-Modified": "then", "X-Odd": "\xe9"}
    site.routes["/a%26b?c=%27"] = Answer(gzip.compress(body), headers=headers)
    task = task_for(site.url("/a%26b?c=%27"), waiting="http://b.test")
    attempt = get(web, task, user_agent="mill/1", contact="https://mill.test")
    result, page = attempt.result, attempt.page
    assert (result.outcome, result.status, result.lease) == (Outcome.FETCHED, 200, 7)
    assert (result.etag, result.last_modified, result.waiting) == ('"1"', "then", "http://b.test")
    assert result.checksum and result.at and result.seconds
    assert (attempt.body, page.media_type, page.address) == (body, "text/html", site.address)
    assert page.task == task and page.header("x-odd") == "é" and uuid.UUID(page.id).urn == page.id
    assert site.requests[0].headers["user-agent"] == page.agent == "mill/1 (+https://mill.test)"


@pytest.mark.parametrize("role", ["page", "robots"])
def test_the_status_decides_the_outcome(web, role):
    site = web.site("a.test")
    lasting, passing = (304, 400, 401, 403, 404, 410, 999), (408, 429, 500, 503)
    for status in (*lasting, *passing):
        site.otherwise = Answer(status=status)
        attempt = get(web, task_for(site.url(), role=role))
        outcome = Outcome.FAILED if status in passing else Outcome.HTTP_ERROR
        assert (attempt.result.outcome, attempt.result.status) == (outcome, status)
        assert not attempt.page and not attempt.silent


@pytest.mark.parametrize("when", ["40", "Thu, 01 Jan 2026 09:00:40 GMT"])
def test_retry_after_is_passed_on(web, when, monkeypatch):
    now = "Thu, 01 Jan 2026 09:00:00 GMT"
    monkeypatch.setattr("http.server.BaseHTTPRequestHandler.date_time_string", lambda _: now)
    assert answered(web, Answer(status=429, headers={"Retry-After": when})).result.retry_after == 40


def test_a_dropped_connection_is_not_asked_again(web):
    assert answered(web, HANG_UP).result.outcome is Outcome.FAILED


def test_known_validators_are_sent_as_conditions(web):
    result = answered(web, Answer(status=304), etag='"1"', last_modified="then").result
    sent = web.sites["a.test"].requests[0].headers
    assert (sent["if-none-match"], sent["if-modified-since"]) == ('"1"', "then")
    assert result.outcome == "not-modified"


def test_an_etag_that_apache_has_extended_is_sent_in_both_forms(web):
    answered(web, Answer(status=304), etag='W/"5c1-gzip"')
    assert web.sites["a.test"].requests[0].headers["if-none-match"] == 'W/"5c1-gzip", W/"5c1"'


def test_a_redirect_is_reported_and_not_followed(web):
    site = web.site("a.test")
    targets = {
        "../to#part": site.url("/to"),
        "?page=2": site.url("/?page=2"),
        "//B.test": "http://b.test/",
        "/a b": site.url("/a%20b"),
        "/ż".encode().decode("latin-1"): site.url("/%C5%BC"),
        "/caf\xe9": site.url("/caf%E9"),
        "http://bücher.test".encode().decode("latin-1"): "http://xn--bcher-kva.test/",
        "/a%26b": site.url("/a%26b"),
        **dict.fromkeys(["", "http://[broken", "ftp://b.test/", "/" + "x" * 3000]),
    }
    for status, (location, url) in zip(
        [301, 302, 303, 307, 308] * 3, targets.items(), strict=False
    ):
        site.otherwise = Answer(status=status, headers={"Location": location})
        result = get(web, task_for(site.url())).result
        assert (result.outcome, result.location) == ("redirected" if url else "http-error", url)
    assert site.asked() == ["/"] * len(targets)


def test_cookies_last_for_their_chain_only(web):
    site, bounce = web.site("a.test"), Answer(b"", 302, {"Location": "/", "Set-Cookie": "ok=1"})
    site.otherwise = lambda request: article("a") if "cookie" in request.headers else bounce

    async def run():
        async with Client(Settings(dns=(web.dns,), allow_network=(NETWORK,))) as client:
            first = (await client.get(task_for(site.url()), 0)).result
            assert (await client.get(task_for(first.location, cookies=first.cookies), 0)).page
            assert not (await client.get(task_for(site.url()), 0)).page

    asyncio.run(run())


@pytest.mark.parametrize(
    ("label", "body", "role", "media_type"),
    [
        ("", b"<html>Mills", "page", "text/html"),
        ("application/octet-stream", b"%PDF-1.4", "page", "application/pdf"),
        ("application/json", b"{}", "page", None),
        ("text/html", random.Random(1).randbytes(500), "page", None),
        ("application/zip", gzip.compress(b"<urlset>"), "sitemap", "application/gzip"),
        ("image/png", b"<?xml version='1.0'?><urlset>", "sitemap", "application/xml"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_body_is_kept_for_what_it_is(web, label, body, role, media_type):
    attempt = answered(web, Answer(body, headers={"Content-Type": label}), role=role)
    assert attempt.result.outcome == ("fetched" if media_type else "unsupported-type")
    assert (attempt.page and attempt.page.media_type) == media_type


@pytest.mark.parametrize(
    ("member", "media_type"),
    [("word/document.xml", DOCX), ("ppt/presentation.xml", PPTX), ("xl/workbook.xml", None)],
)
def test_an_unlabelled_office_file_is_told_by_its_end(web, member, media_type):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("[Content_Types].xml", bytes(5000))
        archive.writestr(member, "")
    answer = Answer(packed.getvalue(), headers={"Content-Type": "application/octet-stream"})
    attempt = answered(web, answer)
    assert (attempt.page and attempt.page.media_type) == media_type


@pytest.mark.parametrize("status", [200, 304])
@pytest.mark.parametrize(("said", "opts_out"), [("noai", True), ("otherbot: noindex", False)])
def test_a_header_opts_out_an_unchanged_page_and_can_be_taken_back(web, status, said, opts_out):
    answer = Answer(b"", status=status, headers={"X-Robots-Tag": said, "ETag": '"1"'})
    attempt = answered(web, answer, etag='"0"')
    assert bool(attempt.page and consent_of(attempt.page, attempt.body).opt_out) is opts_out
    assert attempt.result.etag == ("" if opts_out or status == 304 else '"1"')


@pytest.mark.parametrize(
    ("label", "body"),
    [
        ("text/xml", b"<?xml version='1.0'?><!--" + b" " * 2000 + b"--><urlset></urlset>"),
        ("application/rss+xml", b"<br /><b>Warning</b>: in feed.php\n<?xml ?><rss></rss>"),
    ],
    ids=["comment", "warning"],
)
def test_a_sitemap_or_feed_is_known_behind_a_comment_or_a_warning(web, label, body):
    assert answered(web, Answer(body, headers={"Content-Type": label})).result.is_listing


def test_a_body_that_inflates_is_too_large(web):
    bomb = Answer(gzip.compress(b" " * (5 << 20)), headers={"Content-Encoding": "gzip"})
    assert answered(web, bomb).result.outcome is Outcome.TOO_LARGE


def test_a_cut_compressed_body_is_retried_and_leaves_no_validator(web):
    headers = {"Content-Encoding": "gzip", "ETag": '"1"'}
    result = answered(web, Answer(gzip.compress(article("a").body)[:200], headers=headers)).result
    assert (result.outcome, result.etag) == (Outcome.FAILED, "")


def test_a_huge_robots_txt_is_cut_whatever_its_label_and_max_body(web):
    body = b"Sitemap: /map\nUser-agent: *\nDisallow: /x\n" + b"# padding\n" * 300_000
    answer = Answer(body, headers={"Content-Type": "image/png"})
    attempt = answered(web, answer, max_body=100, role="robots")
    site, rules = web.sites["a.test"], Robots(attempt.result.robots, "spotcrawl")
    assert (attempt.result.outcome, attempt.page) == (Outcome.FETCHED, None)
    assert abs(len(attempt.result.robots) - MAX_ROBOTS_BYTES) < 100
    assert rules.forbidding_line(site.url("/x")) and rules.sitemaps == [site.url("/map")]


def test_no_name_or_spelling_reaches_a_server_outside_the_allowed_network(web):
    inner = web.site("inner.test", OUTSIDE)
    for host in ("inner.test", OUTSIDE, "0x7f040001", "127.4.1", f"[::ffff:{OUTSIDE}]"):
        attempt = get(web, task_for(normalise(inner.url().replace("inner.test", host))))
        assert attempt.result.outcome is Outcome.PRIVATE_ADDRESS
        assert OUTSIDE in attempt.result.detail
    assert not inner.requests


def test_an_allowed_host_is_reached_by_its_name_only(web):
    inner = web.site("inner.test", OUTSIDE)
    inner.page("/")
    by_address = inner.url().replace("inner.test", OUTSIDE)
    assert get(web, task_for(inner.url()), allow_hosts=("inner.test",)).page
    assert not get(web, task_for(by_address), allow_hosts=("inner.test",)).page


def test_a_missing_name_may_pass_and_is_no_sign_of_a_lost_network(web):
    attempt = get(web, task_for("http://missing.test/"))
    assert (attempt.result.outcome, attempt.result.detail) == ("failed", "no such host name")
    assert not attempt.silent


def test_address_of_gives_the_address_or_none(web):
    site = web.site("a.test")

    async def run():
        async with Client(Settings(dns=(web.dns,))) as client:
            return [await client.address_of(name) for name in ("a.test", "[::1]", "missing.test")]

    assert asyncio.run(run()) == [site.address, "::1", None]


URLSET = b"<?xml version='1.0'?><!-- made today --><urlset><url><loc>/a</loc></url>"
RDF = b'<rdf:RDF xmlns="http://purl.org/rss/1.0/">'


@pytest.mark.parametrize(
    ("content_type", "body", "task", "role"),
    [
        ("application/rss+xml", b"<rss version='2.0'>", {"depth": 3}, "sitemap"),
        ("text/html", b"<feed xmlns='http://www.w3.org/2005/Atom'>", {"depth": 3}, "sitemap"),
        ("application/rdf+xml", RDF, {}, "sitemap"),
        ("application/gzip", gzip.compress(URLSET), {}, "sitemap"),
        ("text/xml", URLSET.decode().encode("utf-16"), {}, "sitemap"),
        ("text/plain", b"http://a.test/1\nhttp://a.test/2\n", {}, "sitemap"),
        ("text/plain", b"http://a.test/1\nhttp://a.test/2\n", {"depth": 1}, "page"),
        ("text/plain", b"http://a.test/1 moved", {}, "page"),
        ("application/rdf+xml", b"<rdf:RDF xmlns='http://xmlns.com/foaf/0.1/'>", {}, None),
        ("text/xml", URLSET, {"depth": 1, "no_sitemaps": True}, None),
        ("text/html", b"<html>Home", {"role": "sitemap", "guessed": True}, None),
    ],
    ids=range(11),
)
def test_a_sitemap_or_feed_is_known_by_its_first_bytes(web, content_type, body, task, role):
    attempt = answered(web, Answer(body, headers={"Content-Type": content_type}), **task)
    assert (attempt.page and attempt.page.task.role) == role
    assert attempt.result.is_listing is (role == "sitemap")


@pytest.mark.slow
@pytest.mark.parametrize("role", ["page", "sitemap"])
@pytest.mark.parametrize(("mib", "outcome"), [(49, "fetched"), (51, "too-large")])
def test_a_sitemap_may_be_as_large_as_its_protocol_allows(web, role, mib, outcome):
    answer = Answer(URLSET + b" " * (mib << 20), headers={"Content-Type": "text/xml"})
    assert answered(web, answer, role=role).result.outcome == outcome


@pytest.mark.parametrize("target", ["http://b.test:25/", "http://mills.onion/"])
def test_a_redirect_is_not_followed_where_a_browser_would_refuse(web, target):
    result = answered(web, Answer(status=302, headers={"Location": target})).result
    assert (result.outcome, result.location) == ("http-error", None) and target in result.detail
