"""`reextract` and `ingest` from outside, on real Kafka."""

import gzip
import json
import subprocess
from collections import Counter

from tests.services.replay.warcs import chunked, members, response
from tests.support.tools import need
from tests.support.web import Answer, article

POLISH = "Biblioteka miejska została ponownie otwarta po długiej i bardzo deszczowej zimie. "


def live(crawl):
    lines = crawl.run("export", "-", "--live").out.splitlines()
    return {json.loads(line)["url"] for line in lines}


def pages_extracted(crawl):
    group = crawl.names.group("extract")
    committed = crawl.cluster.committed(group, crawl.places(crawl.names.pages))
    return sum(max(0, offset) for offset, _ in committed.values())


def test_reextract_applies_new_options_even_to_pages_that_a_killed_crawl_left(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(4, also=["/pl"])
    site.page("/p3", ["/p4"])
    site.routes["/pl"] = Answer(f'<html lang="pl"><body><p>{POLISH * 9}</p></body></html>'.encode())
    assert "no WARC files" in crawl.run("reextract", "--brokers", "", status=1).err
    site.routes["/p4"] = Answer(status=503, headers={"Retry-After": "600"})  # so it does not end
    first = crawl.start("crawl", site.url(), "--language", "en", "--flush-seconds", 600)
    first.until(lambda: "/p4" in site.asked())
    first.until(lambda: pages_extracted(crawl) == 5)
    first.kill()
    requests = len(site.requests)

    again = crawl.run("reextract")
    assert "--language: was en, now not given" in again.err
    assert "5 pages, 5 documents" in again.out
    assert live(crawl) == {*pages, site.url("/pl")}
    assert len(site.requests) == requests
    [polish] = [row for row in crawl.rows("documents") if row["replayed_at"]]
    assert polish["replayed_at"] > polish["fetched_at"]
    assert "read from a WARC file" in crawl.run("why", polish["url"]).out
    assert sum(len(path.read_text().splitlines()) for path in crawl.dir.rglob("*.cdxj")) == 5


def test_ingest_reads_what_wget_wrote_in_two_rounds(crawl, web):
    site = web.site("mills.test")
    site.tree(4, also=["/packed", "/shy", "/private"])
    site.page("/shy", head='<meta name="robots" content="noai">')
    site.page("/private")
    site.robots("User-agent: spotcrawl\nDisallow: /private\n")
    headers = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked", "Content-Length": None}
    site.routes["/packed"] = Answer(chunked(gzip.compress(article("z").body)), headers=headers)
    origin = f"http://{site.address}:{site.server.server_port}"
    wget = [need("wget"), "-q", "--no-proxy", "--no-config", "-r", "--delete-after", f"{origin}/"]
    subprocess.run([*wget, "--warc-file=one", "--warc-cdx"], cwd=crawl.folder, check=True)
    site.page("/p1", ["/p0"])
    site.routes["/p0"] = site.routes["/p2"]
    subprocess.run([*wget, "--warc-file=two", "--warc-dedup=one.cdx"], cwd=crawl.folder, check=True)
    second = crawl.folder / "two.warc.gz"
    assert b"WARC-Type: revisit" in gzip.decompress(second.read_bytes())
    requests = len(site.requests)

    out = crawl.run("ingest", second, crawl.folder / "one.warc.gz").out
    assert "Outcomes: 13 fetched, 2 robots-disallowed" in out
    assert "1 opted-out: the page opts out" in out and "5 new" in out
    assert len(crawl.rows("documents")) == 5 and len(site.requests) == requests
    assert f"Ingested from {second}" in crawl.run("why", f"{origin}/packed").out


def test_ingest_names_damage_and_goes_on_after_a_kill(crawl):
    urls = [f"http://mills.test/{n}" for n in range(300)]
    records = [members([response(url, article(url).body)]) for url in urls]
    warc = crawl.folder / "theirs.warc.gz"
    warc.write_bytes(b"".join([records[0], records[1][:-200], *records[2:]]))
    first = crawl.start("ingest", warc, "--backlog", 10)
    progress = crawl.dir / "state" / "replay.json"
    first.until(lambda: progress.exists() and json.loads(progress.read_text())["pages"] > 50)
    first.kill()
    assert f"{warc}, byte {len(records[0]):,}: a damaged record is skipped" in first.err

    second = crawl.run("ingest", warc)
    assert "Going on after" in second.err
    assert "299 pages, 299 documents" in second.out and "Skipped as damaged: 1 record" in second.out
    assert Counter(crawl.times_stored(urls)) == {1: 299, 0: 1}
    assert len(crawl.records(crawl.names.pages)) <= 299 + 10
    assert not crawl.rows("skipped")
