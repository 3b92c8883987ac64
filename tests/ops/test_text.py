import json
import subprocess

import pytest

from spotcrawl.ops.cli.program import status_of
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS
from spotcrawl.services.rules.robots.site_files import TDMREP_PATH
from tests.support.crawls import COMMAND
from tests.support.web import Answer, article, word_for

pytestmark = pytest.mark.slow


@pytest.fixture
def text(web, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert status_of(["text", "--delay", "0", "--dns", web.dns, *words]) == status
        return capsys.readouterr()

    return run


def redirect(target, **headers):
    return Answer(status=302, headers={"Location": target, **headers})


def test_redirects_and_refreshes_lead_to_the_page(web, text, tmp_path):
    site = web.site("a.test")
    site.routes["/"] = redirect("/stub", **{"Set-Cookie": "seen=1"})
    site.routes["/stub"] = Answer(b'<meta http-equiv=refresh content="0; url=/page">Moved')
    site.page("/page", ["/other"])
    row = json.loads(text(site.url(), "--json").out)
    assert list(row) == list(DOCUMENT_COLUMNS)
    assert (row["url"], row["domain"]) == (site.url("/page"), "a.test")
    assert word_for(site.url("/page")) in row["text"]
    paths = [request.path for request in site.requests]
    assert paths == ["/robots.txt", TDMREP_PATH, "/", "/stub", "/page"]
    assert site.requests[3].headers["cookie"] == "seen=1"
    assert list(tmp_path.iterdir()) == []


def test_it_says_why_a_page_gives_no_text_and_prints_the_others(web, text):
    site, broken, private = map(web.site, ("a.test", "broken.test", "private.test"))
    broken.routes["/robots.txt"] = Answer(status=503)
    site.routes |= {
        "/robots.txt": redirect("/rules"),
        "/rules": Answer(b"User-agent: *\nDisallow: /secret"),
        TDMREP_PATH: Answer(b'[{"location": "/reserved", "tdm-reservation": 1}]'),
        "/to-secret": redirect("/secret"),
        "/inward": redirect(private.url()),
        "/loop": redirect("/loop"),
        "/stubs": Answer(b'<meta http-equiv=refresh content="0; url=/back">'),
        "/back": redirect("/stubs"),
        "/a.png": Answer(b"\x89PNG", headers={"Content-Type": "image/png"}),
        "/feed": Answer(b"<rss><channel/></rss>", headers={"Content-Type": "application/rss+xml"}),
    }
    site.page("/noindex", head='<meta name="robots" content="noindex">')
    site.page("/reserved")
    site.page("/good")
    causes = {
        site.url("/secret"): "robots-disallowed (robots.txt line 2: Disallow: /secret)",
        site.url("/to-secret"): f"robots-disallowed (at {site.url('/secret')}: robots.txt line 2",
        site.url("/inward"): "private-address",
        site.url("/loop"): "redirected (more than 10 times)",
        site.url("/stubs"): "redirected (more than 10 times)",
        site.url("/missing"): "http-error (HTTP 404)",
        site.url("/a.png"): "unsupported-type (image/png)",
        site.url("/feed"): "no-text (it is a sitemap or a feed",
        site.url("/noindex"): "opted-out (noindex",
        site.url("/reserved"): "opted-out (tdm-reservation",
        site.url("/tag/a"): "excluded (it matches --exclude /tag/)",
        broken.url(): "failed (robots.txt could not be read: HTTP 503)",
    }
    out, err = text(*causes, site.url("/good"), "--exclude", "/tag/", status=1)
    for (url, cause), line in zip(causes.items(), err.splitlines(), strict=True):
        assert line.startswith(f"{url} gives no text: {cause}")
    assert out.startswith(f"==> {site.url('/good')} <==\n# Mills\n")
    assert "/secret" not in site.asked()
    assert (broken.asked(), private.requests) == ([], [])


def test_site_rules_steps_and_the_delay_hold(web, text, tmp_path, monkeypatch):
    site = web.site("a.test")
    site.robots("User-agent: *\nDisallow: /")
    site.page("/a", ["/b"], head='<meta name="robots" content="noindex">')
    site.page("/b")
    monkeypatch.setenv("TOKEN", "0123456789")
    (tmp_path / "rules.toml").write_text(f"""
        [[site]]
        match = "{site.url()}"
        headers = {{ X-Token = "${{TOKEN}}" }}
        ignore = ["robots.txt", "noindex"]
        keep = "nav"
        delay = 1.5
    """)
    (tmp_path / "steps.py").write_text(
        "def sign(document, page):\n print('noise')\n document.text += '!'\n return document"
    )
    options = ("--config", "rules.toml", "--step", "steps.py:sign", "--keep-links", "--json")
    out, _ = text(site.url("/a"), site.url("/b"), *options, status=1)
    assert json.loads(out)["text"] == f"[next]({site.url('/b')})!"
    first, second = site.requests[-2:]
    assert first.headers["x-token"] == "0123456789"
    assert second.at - first.at >= 1.5


def test_a_file_gives_the_same_text_however_it_was_saved(text, tmp_path):
    html = article("a").body.decode().replace("Mills", "Mühlen").replace("<p>", "\n<p>")
    saved = {
        "plain.html": html.encode(),
        "marked page.HTM": html.replace("\n", "\r\n").encode("utf-8-sig"),
        "wide": html.encode("utf-16"),
    }
    for name, body in saved.items():
        (tmp_path / name).write_bytes(body)
    rows = list(map(json.loads, text(*saved, "--json").out.splitlines()))
    assert [row["url"] for row in rows] == [(tmp_path / name).as_uri() for name in saved]
    piped = subprocess.check_output([*COMMAND, "text", "-"], input=saved["wide"]).decode()
    assert piped.startswith("# Mühlen\n")
    assert {(row["text"], row["domain"]) for row in rows} == {(piped.removesuffix("\n"), None)}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.html"], "There is no file missing.html"),
        (["./missing"], "There is no file ./missing"),
        (["."], "is a folder"),
        (["ftp://a.test/"], "is not an http or https URL"),
        (["http://a.test/", "--step", "missing.py:label"], "there is no Python file"),
    ],
)
def test_a_wrong_argument_is_refused(text, words, message):
    assert message in text(*words, status=2).err


def test_no_library_adds_a_warning():
    command = [*COMMAND, "text", "-", "--extractor", "trafilatura"]
    done = subprocess.run(command, input=article("a").body, capture_output=True, check=True)
    assert word_for("a").encode() in done.stdout and done.stderr == b""
