"""What `ingest` makes of the records that crawlers write."""

import gzip

import brotli
import pytest

from spotcrawl.services.replay.index import ArchiveIndex
from spotcrawl.services.replay.pages import replayed_by_rules
from spotcrawl.services.replay.records import DamagedError, records_in
from spotcrawl.services.replay.responses import response_in
from spotcrawl.services.replay.sources import sources_at
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.sites import Site
from tests.services.replay.warcs import HTML, chunked, digest, head, members, record, response
from tests.support.store import NOON
from tests.support.web import article

URL = "http://a.test/page"
ROBOTS = "http://a.test/robots.txt"
BODY = article("a").body
PACKED = gzip.compress(BODY)
CHUNKED = "Transfer-Encoding: chunked"
GZIPPED = "Content-Encoding: gzip"
MAX_BODY = 10_000


@pytest.fixture
def ingested(tmp_path):
    """Each call is one `ingest` of a new file into the same folder."""

    def verdicts(*records, site_rules=()):
        settings = Settings(max_body=MAX_BODY, site_rules=site_rules)
        path = tmp_path / f"{len(list(tmp_path.glob('*.gz')))}.warc.gz"
        path.write_bytes(members(records))
        [source] = sources_at(str(path))
        index = ArchiveIndex(tmp_path / "index", "spotcrawl", 2 * MAX_BODY)
        index.add(source, lambda offset: None)
        index.gather_originals()
        found = filter(None, map(response_in, records_in(source, 2 * MAX_BODY)))
        return list(filter(None, (replayed_by_rules(r, index, settings) for r in found)))

    return verdicts


WAYS_TO_KEEP_A_PAGE = {
    "wget's brackets": response(f"<{URL}>", BODY),
    "as on the wire": response(URL, chunked(PACKED), HTML, CHUNKED, GZIPPED),
    "brotli": response(URL, brotli.compress(BODY), HTML, "content-encoding: br"),
    "decoded under the old headers": response(URL, BODY, HTML, CHUNKED, GZIPPED),
    "Common Crawl": response(URL, BODY, HTML, f"X-Crawler-{CHUNKED}", f"X-Crawler-{GZIPPED}"),
    "Browsertrix": response(URL, BODY, f"x-orig-{GZIPPED}", Date="2026-01-01T12:00:00.000Z"),
    "after early hints": record("response", URL, head(status=103) + head(HTML) + BODY),
    "bare line feeds": record("response", URL, b"HTTP/2 200\nServer: old\n\n" + BODY),
    "a resource": record("resource", f"{URL}?utm_source=x#top", BODY),
}


@pytest.mark.parametrize("way", WAYS_TO_KEEP_A_PAGE)
def test_a_page_is_the_same_however_it_was_kept(ingested, way):
    [verdict] = ingested(WAYS_TO_KEEP_A_PAGE[way])
    page = verdict.page
    assert (page.task.url, page.fetched_at, page.media_type) == (URL, NOON, "text/html")
    assert verdict.body == BODY


NO_PAGE = {
    "gone": (response(URL, BODY, status=404), "http-error"),
    "moved": (response(URL, b"", "Location: /new", status=301), "redirected"),
    "an image": (response(URL, b"\x89PNG", "Content-Type: image/png"), "unsupported-type"),
    "a sitemap": (response(URL, b"<urlset></urlset>", "Content-Type: text/xml"), "fetched"),
    "at its crawler's limit": (response(URL, BODY, Truncated="length"), "too-large"),
    "a bomb": (response(URL, gzip.compress(BODY * 100), HTML, GZIPPED), "too-large"),
    "disconnected": (response(URL, BODY, Truncated="disconnect"), "failed"),
    "short": (response(URL, BODY, HTML, "Content-Length: 9999"), "failed"),
    "cut in a chunk": (response(URL, chunked(BODY)[:-99], HTML, CHUNKED), "failed"),
    "cut after a chunk": (response(URL, chunked(BODY)[:26], HTML, CHUNKED), "failed"),
    "cut gzip": (response(URL, PACKED[:-99], HTML, GZIPPED), "failed"),
    "Heritrix's 304": (record("revisit", URL, b"", Profile="/server-not-modified"), "not-modified"),
}


@pytest.mark.parametrize("case", NO_PAGE)
def test_a_response_that_gives_no_page_has_an_outcome(ingested, case):
    kept, outcome = NO_PAGE[case]
    [verdict] = ingested(kept)
    assert (verdict.result.outcome, verdict.page) == (outcome, None)


def test_records_that_say_nothing_of_a_page_are_passed_over(ingested):
    assert not ingested(
        record("response", "dns:a.test", b"20260101120000\na.test. 60 IN A 192.0.2.1"),
        record("resource", f"urn:pageinfo:{URL}", b"{}"),
        record("resource", "metadata://gnu.org/software/wget/warc/wget.log", b"A log"),
        record("metadata", URL, b"fetchTimeMs: 9"),
        response(f"{URL}?utm_source=x", b"", f"Location: {URL}", status=301),
    )


def test_the_answer_to_a_post_is_not_the_page(ingested):
    post = b"POST /page HTTP/1.1\r\n\r\n"
    [verdict] = ingested(
        record("request", URL, b"GET /page HTTP/1.1\r\n\r\n", Record_ID="<get>"),
        response(URL, BODY, Concurrent_To="<get>"),
        response(URL, b"{}", "Content-Type: application/json", Record_ID="<answer>"),
        record("request", URL, post, 1, Concurrent_To="<answer>"),  # in Browsertrix's order
        record("request", URL, post, 2, Record_ID="<post>"),  # and in wget's
        response(URL, b"Thank you", second=2, Concurrent_To="<post>"),
    )
    assert verdict.body == BODY


def revisit(url, block, **fields):
    return record("revisit", url, block, 9, Payload_Digest=digest(PACKED), **fields)


@pytest.mark.parametrize("block", [head(HTML), b""], ids=["with headers", "without"])
def test_a_revisit_takes_its_payload_from_any_file(ingested, block):
    elsewhere = {"Refers_To_Target_URI": "http://b.test/"}
    assert ingested(revisit(URL, block))[0].result.outcome == "not-modified"
    assert ingested(revisit(URL, block, **elsewhere))[0].result.outcome == "failed"
    original = response("http://b.test/", PACKED, HTML, GZIPPED)
    [early, _] = ingested(revisit(URL, block, Truncated="length"), original)
    [late] = ingested(revisit(URL, block, **elsewhere))
    for verdict in (early, late):
        assert (verdict.page.task.url, verdict.page.fetched_at) == (URL, NOON + 9)
        assert verdict.body == BODY


def test_the_latest_robots_txt_rules_even_on_the_pages_before_it(ingested):
    forbidding = response(ROBOTS, b"User-agent: *\nDisallow: /page", second=5)
    outage = response(ROBOTS, b"", status=503, second=6)
    [page, other] = ingested(response(URL, BODY), forbidding, outage, response(URL[:-1], BODY))
    assert (page.result.outcome, page.result.at) == ("robots-disallowed", NOON + 5)
    assert other.result.outcome == "fetched"
    [page] = ingested(response(ROBOTS, b"", status=404, second=7), response(URL, BODY))
    assert page.result.outcome == "fetched"


def test_the_opt_outs_of_robots_txt_and_of_the_headers_reach_extract(ingested):
    verdicts = ingested(
        response(ROBOTS, b"User-agent: *\nContent-Signal: ai-train=no"),
        response(URL, BODY),
        response("http://b.test/", BODY, HTML, "X-Robots-Tag: noai"),
        response("http://c.test/", BODY),
    )
    assert [bool(consent_of(v.page, v.body).opt_out) for v in verdicts] == [True, True, False]


@pytest.mark.parametrize(
    ("kept", "problem"),
    [
        (record("response", URL, BODY), "no HTTP response"),
        (response(URL, BODY, Date="yesterday"), "not a date"),
    ],
    ids=["no head", "no date"],
)
def test_a_response_that_cannot_be_understood_is_damage(ingested, kept, problem):
    with pytest.raises(DamagedError, match=problem):
        ingested(kept)


@pytest.mark.parametrize(
    ("path", "rules", "said"),
    [
        ("/.well-known/tdmrep.json", b'[{"location": "/", "tdm-reservation": 1}]', "tdmrep.json"),
        ("/robots.txt", b"User-agent: *\nContent-Usage: train-ai=n", "Content-Usage"),
    ],
)
def test_a_site_file_after_the_page_opts_it_out(ingested, path, rules, said):
    [verdict] = ingested(response(URL, BODY), response(f"http://a.test{path}", rules))
    assert said in consent_of(verdict.page, verdict.body).opt_out


def test_a_robots_txt_counts_behind_a_redirect(ingested):
    [verdict] = ingested(
        response(ROBOTS, b"", "Location: /static/rules", status=301),
        response("http://a.test/static/rules", b"User-agent: *\nDisallow: /", "Server: old"),
        response(URL, BODY),
    )
    assert verdict.result.outcome == "robots-disallowed"


def test_a_page_that_robots_txt_redirects_to_is_a_page(ingested):
    [verdict] = ingested(response(ROBOTS, b"", f"Location: {URL}", status=302), response(URL, BODY))
    assert verdict.body == BODY


def test_a_header_of_a_304_opts_the_page_out(ingested):
    [verdict] = ingested(response(URL, b"", "X-Robots-Tag: noindex", status=304))
    assert consent_of(verdict.page, verdict.body).opt_out


def test_what_a_site_rule_ignores_is_let_in_and_recorded(ingested):
    robots = response(ROBOTS, b"User-agent: *\nDisallow: /", "Content-Type: text/plain")
    page = response(URL, BODY, HTML, "X-Robots-Tag: noindex", "Set-Cookie: session=hush")
    rule = Site("http://a.test/", ignore=("robots.txt", "noindex"))
    [verdict] = ingested(robots, page, site_rules=(rule,))
    assert (
        verdict.result.detail
        == "ignored by [[site]]: robots.txt line 2: Disallow: /; noindex (header)"
    )
    assert (verdict.body, verdict.page.header("set-cookie")) == (BODY, "")


def test_a_file_is_read_once_for_all_the_revisits_that_name_it(tmp_path, monkeypatch):
    bodies = [BODY + b"%d" % n for n in range(20)]
    records = [response(f"{URL}{n}", body) for n, body in enumerate(bodies)]
    records += [record("revisit", URL, b"", Payload_Digest=digest(body)) for body in bodies]
    (path := tmp_path / "whole.warc.gz").write_bytes(gzip.compress(b"".join(records)))
    [source] = sources_at(str(path))
    index = ArchiveIndex(tmp_path / "index", "spotcrawl", MAX_BODY)
    index.add(source, lambda offset: None)
    revisits = list(map(response_in, records_in(source, MAX_BODY)))[20:]
    index.gather_originals()
    path.unlink()
    assert [index.original_of(revisit).payload for revisit in revisits] == bodies
