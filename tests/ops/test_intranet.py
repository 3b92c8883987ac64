"""docs/intranet.md: a whole crawl of a site behind a login, by https through a real proxy."""

import gzip
import json

import trustme

from tests.support.guides import follow_guide
from tests.support.proxy import OUTGOING_ADDRESS, PASSWORD, tinyproxy
from tests.support.tools import need
from tests.support.web import Answer, article

TOKEN, SESSION = "tok51d0c9e7a3", "ses8b2f6a4d1e"
FRONT = b"""<meta name=robots content=noindex><a href=/app>App</a><a href=/away>Away</a>
<main><p>The front page.<p class=banner>A banner."""
APP = b"""<main></main><script>fetch('/text').then(answer => answer.text())
.then(text => document.querySelector('main').textContent = text)</script>"""


def locked(answer):
    def route(request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Answer(status=401)
        if SESSION not in request.headers.get("cookie", ""):
            return Answer(b"", 302, {"Location": request.path, "Set-Cookie": f"id={SESSION}"})
        return Answer(answer.body, answer.status, {**answer.headers, "Set-Cookie": f"id={SESSION}"})

    return route


def test_a_wiki_is_crawled_by_https_through_a_proxy_and_no_secret_is_kept(crawl, web, tmp_path):
    need("chromium")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(crawl.folder / "company-ca.pem")
    (crawl.folder / "wiki-token.txt").write_text(f"{TOKEN}\n")
    wiki, stranger = (web.site(address, address) for address in ("127.3.0.8", "127.3.0.9"))
    wiki.secure(authority)
    stranger.routes["/"] = Answer(article("stranger").body + b"<a href=/locked>More</a>")
    stranger.routes["/locked"] = Answer(status=401)
    wiki.robots("User-agent: *\nDisallow: /")
    wiki.routes["/"] = locked(Answer(FRONT))
    wiki.routes["/app"] = locked(Answer(APP))
    wiki.routes["/text"] = locked(Answer(b"Written by a script."))
    wiki.routes["/away"] = locked(Answer(b"", 302, {"Location": stranger.url()}))
    crawl.settings["scope"] = "web"
    crawl.dir = crawl.folder / "wiki"

    with tinyproxy(tmp_path) as proxy:
        variables = {"https_proxy": proxy, "http_proxy": proxy, "no_proxy": "other.test"}
        addresses = {"https://wiki.example.com": wiki.origin}
        without_token = {"spotcrawl reextract --": "WIKI_TOKEN= spotcrawl reextract --"}
        guide = follow_guide("intranet.md", crawl, addresses | without_token, variables)

    assert "The front page.\n\nA banner." in [row["text"] for row in crawl.rows("documents")]
    exported = map(json.loads, (crawl.folder / "wiki.jsonl").read_text().splitlines())
    texts = {row["url"]: row["text"] for row in exported}
    assert texts[wiki.url()] == "The front page."
    assert texts[wiki.url("/app")] == "Written by a script."
    assert stranger.url() in texts
    assert {request.peer for request in wiki.requests + stranger.requests} == {OUTGOING_ADDRESS}
    assert not any({"authorization", "cookie"} & set(each.headers) for each in stranger.requests)
    assert "ignored by [[site]]: robots.txt line 2: Disallow: /; noindex (meta tag)" in guide.out
    assert f"HTTP 401 from 1 URL, such as {stranger.url('/locked')}" in guide.out
    assert guide.out.startswith("The front page.")

    kept = [guide.out.encode(), guide.err.encode()]
    kept += [path.read_bytes() for path in crawl.dir.rglob("*") if path.is_file()]
    kept += [gzip.decompress(path.read_bytes()) for path in crawl.dir.rglob("*.warc.gz")]
    for topic in crawl.cluster.partition_counts():
        if topic.startswith(crawl.names.prefix):
            kept += [repr((each.headers, each.value)).encode() for each in crawl.records(topic)]
    assert not [
        secret for secret in (TOKEN, SESSION, PASSWORD) if secret.encode() in b"".join(kept)
    ]
