import math
from collections import Counter

import pytest

from spotcrawl.ops.bench import corpus, freshness, frontier
from spotcrawl.ops.bench.shapes import OpenWeb
from tests.support.web import article


def test_the_benchmark_crawls_a_folder_of_pages_and_reports_each_stage(crawl):
    for n in range(3):
        (crawl.folder / f"{n}.html").write_bytes(article(str(n), ["/inner", "http://x.test/"]).body)
    out = crawl.run("bench", crawl.folder, "--pages", 120, "--hosts", 4, "--latency", 0.1).out
    figures = {line.split()[0]: line.split()[1:] for line in out.splitlines()}
    assert all(int(figures[stage][1]) > 0 for stage in ("frontier", "fetch", "extract", "store"))
    assert float(figures["all"][0]) > 0 and figures["120"][0] == "pages;"
    assert "holds no .html files" in crawl.run("bench", crawl.dir, status=1).err


def test_the_open_web_has_large_and_small_dead_slow_and_shared_hosts_and_new_links():
    web = OpenWeb(5000, latency=0.1)
    assert web.hosts[0].size == 5000 * web.hosts[-1].size
    assert {host.latency for host in web.hosts} == {0.1, 5, math.inf}
    [(_, sharing)] = Counter(host.address for host in web.hosts).most_common(1)
    assert sharing == pytest.approx(1000, rel=0.1)
    assert sum(not host.listens for host in web.hosts) == pytest.approx(200, rel=0.2)
    links = {link for host in web.hosts[:500] for link in web.links(host, 3)}
    assert len(links) == pytest.approx(20 * 500, rel=0.01)


@pytest.mark.slow
def test_the_frontier_benchmark_admits_and_rebuilds_every_url(tmp_path, capsys):
    frontier.measure(2000, 50, tmp_path)
    out = capsys.readouterr().out
    assert "2,000 URLs are queued over 50 hosts" in out and "Rebuilt 2,000 from" in out


@pytest.mark.slow
def test_the_corpus_benchmark_counts_each_commands_lines(tmp_path):
    costs = corpus.measure(2000, 16, 100, tmp_path)
    lines = [cost.lines for cost in costs.values()]
    assert lines[:6] == [1, 5, 2000, 2000, 2000, 0] and lines[6] >= 1000


@pytest.mark.slow
def test_revisits_keep_a_mostly_still_site_fresher_than_as_many_requests_in_rounds(tmp_path):
    adaptive, rounds, with_lastmod, *_ = freshness.measure(
        40, 60, "43200..2592000", tmp_path
    ).values()
    assert adaptive.requests == pytest.approx(rounds.requests, rel=0.05)
    assert with_lastmod.stale < adaptive.stale < rounds.stale
