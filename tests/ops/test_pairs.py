"""Features in pairs, from outside: what is exported for a URL is what that page last said."""

import json
import shutil
import subprocess

import spotcrawl
from spotcrawl.topics import codec
from tests.support.crawls import wait_for
from tests.support.tools import need
from tests.support.web import Answer, article, word_for

FREE = "https://creativecommons.org/licenses/by/4.0/"
ROUND = ("crawl", "--same", "--recrawl-after", 0)
NOTICE = (
    b"<meta name=robots content=noindex><title>Down for maintenance</title><h1>Down for maintenance"
)
STEP = "def label(document, page):\n    document.extra['seen'] = True\n    return document\n"


def lines(crawl, *command):
    return {row["url"]: row for row in map(json.loads, crawl.run(*command).out.splitlines())}


def told(crawl):
    found = lines(crawl, "changes", "--cursor", crawl.folder / "cursor")
    return {url: row["change"] for url, row in found.items()}


def conditional(answer):
    def route(request):
        if request.headers.get("if-none-match") == '"1"':
            return Answer(status=304)
        return Answer(answer.body, headers={"ETag": '"1"'})

    return route


def test_crawl_text_extract_and_ingest_agree_on_one_site(crawl, web):
    site = web.site("127.3.0.7", "127.3.0.7")
    files = {
        "/urls.txt": ("text/plain", b"https://a.test/1\nhttps://a.test/2\n"),
        "/notes.md": ("application/octet-stream", b"# Notes\n\nOn the mills of the coast."),
        "/feed": ("text/plain", b"<rss><channel></channel></rss>"),
        "/picture": ("image/png", b"\x89PNG"),
        "/shy": ("text/html", article("shy", head="<meta name=robots content=noai>").body),
        "/notice": ("text/html", NOTICE),
    }
    by_status = {"/gone": 404, "/busy": 503}
    by_robots = ["/private", "/reserved"]
    paths = [*files, *by_status, *by_robots]
    site.robots("User-agent: *\nDisallow: /private\nContent-Usage: /reserved train-ai=n\n")
    for path, (label, body) in files.items():
        site.routes[path] = Answer(body, headers={"Content-Type": label})
    site.routes |= {path: Answer(status=status) for path, status in by_status.items()}
    for path in by_robots:
        site.page(path)
    files["/"] = ("text/html", site.page("/", paths).body)
    urls = [site.url(path) for path in ["/", *paths]]

    def results(folder):
        query = """
            select url, coalesce(text, reason, 'no-text') from urls
            left join (select url, reason from fetches) using (url)
            left join documents using (url)
        """
        return dict(spotcrawl.open(folder).sql(query).fetchall())

    crawl.run("crawl", site.url())
    crawled = results(crawl.dir)
    assert [crawled[url] for url in urls[3:]] == [
        *("no-text", "unsupported-type", "opted-out", "outage", "http-error", "failed"),
        *("robots-disallowed", "opted-out"),
    ]

    shown = crawl.run("text", *urls, "--json", status=1)
    texts = {row["url"]: row["text"] for row in map(json.loads, shown.out.splitlines())}
    reasons = {line.split()[0]: line.split()[4] for line in shown.err.splitlines()}
    assert texts | reasons == crawled

    for path, (label, body) in files.items():
        try:
            result = spotcrawl.extract(body, site.url(path), content_type=label).text
        except spotcrawl.NoTextError as error:
            result = error.reason
        assert result == crawled[site.url(path)]

    wget = [need("wget"), "-q", "--no-proxy", "--no-config", "--tries=1", "-O", "/dev/null"]
    subprocess.run([*wget, "--warc-file=theirs", site.url("/robots.txt"), *urls], cwd=crawl.folder)
    crawl.settings |= {"dir": crawl.folder / "ingested", "topic_prefix": crawl.names.prefix + "i"}
    crawl.run("ingest", crawl.folder / "theirs.warc.gz")
    assert results(crawl.folder / "ingested") == crawled


def test_a_round_sees_new_data_behind_a_shell_that_is_not_modified(crawl, web):
    need("chromium")
    site = web.site("app.test")
    script = (
        b"<body><script>fetch('/data').then(r => r.text()).then(t => document.body.innerHTML = t)"
    )
    site.routes["/"] = conditional(Answer(script + b"</script>"))
    site.routes["/data"] = article("old", ["/plain"])
    site.routes["/plain"] = conditional(article("plain"))
    crawl.run("crawl", site.url(), "--render", "auto")
    told(crawl)

    site.routes["/data"] = Answer(status=503)
    crawl.run(*ROUND)
    assert told(crawl) == {}
    assert crawl.outcomes()[site.url("/plain")] == "not-modified"

    site.routes["/data"] = article("new", ["/plain"])
    crawl.run(*ROUND)
    assert word_for("new") in lines(crawl, "export", "-", "--live")[site.url()]["text"]


def test_a_passing_fault_removes_no_page_until_gone_after(crawl, web):
    members, closed, blank = sites = [web.site(f"{name}.test") for name in ("in", "shut", "blank")]
    pages = [url for site in sites for url in site.tree(2)]
    config = crawl.folder / "crawl.toml"
    config.write_text(f'[[site]]\nmatch = "{members.url()}"\nheaders = {{Cookie = "id=1"}}\n')
    crawl.run("crawl", *(site.url() for site in sites), "--config", config)
    assert told(crawl) == dict.fromkeys(pages, "added")

    members.routes = dict.fromkeys(members.routes, Answer(b"", 302, {"Location": "/login"}))
    members.routes["/login"] = Answer(b"<title>Sign in</title><input type=password>")
    closed.routes = dict.fromkeys(closed.routes, conditional(Answer(NOTICE)))
    blank.routes = dict.fromkeys(blank.routes, Answer(b""))
    crawl.run(*ROUND, "--gone-after", 0)
    assert told(crawl) == {}
    assert "6 gone" in crawl.run(*ROUND).out
    assert told(crawl) == dict.fromkeys(pages, "removed")


def test_a_page_that_comes_again_is_no_copy_to_rank(crawl, web):
    site = web.site("mills.test")
    site.tree(4, also=["/copy"])
    site.routes["/copy"] = site.routes["/p1"]
    crawl.settings["max_pages"] = 99
    crawl.run("crawl", site.url())
    crawl.run(*ROUND)
    batches = [codec.signals(record.value) for record in crawl.records(crawl.names.signals)]
    assert len(site.asked()) == 10
    assert sum(signal.copies for batch in batches for signal in batch.domains) <= 1


def test_ingest_of_a_crawls_own_files_brings_no_page_back(crawl, web):
    site, blocked = web.site("mills.test"), web.site("blocked.test")
    front, _, gone, _ = site.tree(4)
    blocked.page("/")
    out = crawl.folder / "out"
    crawl.run("crawl", site.url(), blocked.url(), "--out", out)
    site.page("/p1", head="<meta name=robots content=noai>")
    del site.routes["/p2"]
    site.robots("User-agent: *\nDisallow: /p3\n")
    crawl.run(*ROUND)
    crawl.run("block", "blocked.test")

    crawl.settings |= {"dir": crawl.folder / "other", "topic_prefix": crawl.names.prefix + "i"}
    crawl.run("ingest", out / "warc")
    assert set(lines(crawl, "export", "-", "--live")) == {front}
    stored = spotcrawl.open(crawl.folder / "other").sql("select url from documents").fetchall()
    assert sorted(stored) == [(front,), (gone,)]


def test_reextract_repairs_the_output_and_the_next_round_fetches_the_rest(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(4)
    site.page("/p1", head="<meta name=robots content=noarchive>")
    site.page("/p2", head=f'<link rel=license href="{FREE}">')
    site.routes = {path: conditional(answer) for path, answer in site.routes.items()}
    crawl.run("crawl", site.url())
    told(crawl)
    lost = next(crawl.dir.glob("documents/*/*")).name
    shutil.rmtree(crawl.dir / "documents")
    for command in (["crawl"], ["export", "-"], ["changes", "--cursor", crawl.folder / "cursor"]):
        assert f"{lost} is missing" in crawl.run(*command, status=1).err

    (crawl.folder / "steps.py").write_text(STEP)
    crawl.run("reextract", "--step", f"{crawl.folder}/steps.py:label")
    assert set(lines(crawl, "export", "-")) == set(pages) - {site.url("/p1")}
    crawl.run(*ROUND)
    assert crawl.times_stored(pages) == [1] * 4
    assert told(crawl) == dict.fromkeys(pages, "changed")

    crawl.run("reextract")
    live = lines(crawl, "export", "-", "--live")
    assert [live[url]["extra"] for url in pages] == [None, '{"seen": true}', None, None]
    assert live[site.url("/p2")]["license"] == FREE


def test_a_recovery_after_a_kill_keeps_pauses_and_throttles(lone_crawl, web):
    crawl = lone_crawl
    paused, throttled = web.site("paused.test"), web.site("slow.test")
    for site in (paused, throttled):
        site.tree(500)
    first = crawl.start(
        "crawl", paused.url(), throttled.url(), "--delay", 0.2, "--flush-seconds", 1
    )
    first.until(lambda: crawl.rows("urls") and list(crawl.dir.glob("ledger/seeds/*/*")))
    crawl.run("pause", "paused.test")
    crawl.run("throttle", "slow.test", 1)
    first.kill()
    shutil.rmtree(crawl.dir / "state/kafka")

    before = len(paused.requests), len(throttled.requests)
    second = crawl.start("crawl")
    wait_for(lambda: len(throttled.requests) >= before[1] + 5)
    assert "Recovering from the output" in second.err
    assert len(paused.requests) == before[0]
    assert throttled.requests[-1].at - throttled.requests[-2].at >= 1
