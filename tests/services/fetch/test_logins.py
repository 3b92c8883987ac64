import msgspec
import pytest
import uvloop

from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.http.cookie_file import read_cookies
from spotcrawl.services.fetch.http.logins import Logins
from spotcrawl.services.fetch.render.page_requests import PageRequests, Remembered
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.sites import Site
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Cookie
from tests.support.pages import NOW, page_at, task_for
from tests.support.web import NETWORK, Answer, article

TOKEN, SESSION = "tok51d0c9e7a3", "ses8b2f6a4d1e"
BEARER = (("Authorization", "Bearer ${TOKEN}"),)
LINE = f"a.test\tFALSE\t/\tFALSE\t0\tsession\t{SESSION}"


@pytest.fixture
def with_client(web, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)

    async def run(steps, *site_rules):
        settings = Settings(dns=(web.dns,), allow_network=(NETWORK,), site_rules=site_rules)
        async with Client(settings) as client:
            return await steps(client)

    return lambda *arguments: uvloop.run(run(*arguments))


def getting(*urls, **task):
    async def steps(client):
        return [await client.get(task_for(url, **task), 0) for url in urls]

    return steps


def as_sent_on(attempt):
    return msgspec.json.encode([attempt.result, attempt.page]).decode() + attempt.body.decode()


def test_a_secret_goes_only_to_its_own_origin_and_path(web, with_client):
    site = web.site("a.test")
    site.otherwise = Answer(b"<p>Mills", headers={"Set-Cookie": f"session={SESSION}; Path=/"})
    subdomain = web.site("b.a.test")
    paths = ["/wiki", "/wiki/a", "/wiki?a", "/wikis", "/"]
    urls = [*map(site.url, paths), subdomain.url("/wiki")]
    with_client(getting(*urls), Site(site.url("/wiki/"), BEARER))
    sent = [request.headers for request in site.requests + subdomain.requests]
    assert [each.get("authorization") for each in sent] == [f"Bearer {TOKEN}"] * 3 + [None] * 3
    assert ["cookie" in each for each in sent[:4]] == [False, True, True, False]


def test_a_session_that_the_site_opens_is_used_and_never_passed_on(web, with_client):
    site = web.site("a.test")
    opening = {"Location": "/", "Set-Cookie": f"session={SESSION}; Domain=a.test"}
    page = Answer(article("a").body, headers={"Set-Cookie": f"again={SESSION}"})
    site.routes["/"] = lambda r: page if "cookie" in r.headers else Answer(b"", 302, opening)
    first, second = with_client(getting(site.url(), site.url()), Site(site.url(), BEARER))
    assert first.result.cookies  # or the frontier would not go back
    assert second.result.outcome is Outcome.FETCHED
    assert SESSION not in as_sent_on(first) + as_sent_on(second)


def test_a_secret_that_the_site_repeats_is_masked_but_no_plain_word_is(web, with_client):
    site = web.site("a.test")
    body = f"<p>{TOKEN} {SESSION} Administrator Ann.Smith2020 password"
    site.routes["/"] = Answer(body.encode(), headers={"X-Seen": TOKEN, "ETag": TOKEN})
    site.routes["/away"] = Answer(b"", 302, {"Location": f"http://b.test/?token={TOKEN}"})
    cookie = ("Cookie", f"session={SESSION}; auth_role=Administrator; user=Ann.Smith2020")
    rule = Site(site.url(), (("X-Api-Key", "${TOKEN}"), cookie), basic_auth="ann:password")
    page, redirect = with_client(getting(site.url(), site.url("/away")), rule)
    assert page.body == b"<p>************* ************* Administrator Ann.Smith2020 password"
    assert TOKEN not in as_sent_on(page) + as_sent_on(redirect)
    assert (redirect.result.outcome, redirect.result.location) == (Outcome.FAILED, None)


def test_a_variable_is_secret_whatever_its_header_and_a_preference_is_not(web, with_client):
    site = web.site("a.test")
    preference = {"Set-Cookie": "sidebar=getting-started"}
    site.routes["/"] = Answer(f"<p>{TOKEN} getting-started".encode(), headers=preference)
    [page] = with_client(getting(site.url()), Site(site.url(), (("X-Wiki-Access", "${TOKEN}"),)))
    assert page.body == b"<p>************* getting-started"


@pytest.mark.parametrize(
    ("headers", "outcome", "words"),
    [((), Outcome.HTTP_ERROR, "needs a login"), (BEARER, Outcome.FAILED, "is refused")],
)
def test_a_401_points_to_the_rule(web, with_client, headers, outcome, words):
    site = web.site("a.test")
    site.otherwise = Answer(status=401)
    rule = Site(site.url(), headers)
    [page] = with_client(getting(site.url()), rule)
    [robots] = with_client(getting(site.url("/robots.txt"), role="robots"), rule)
    assert (page.result.outcome, robots.result.outcome) == (outcome, Outcome.HTTP_ERROR)
    assert words in page.result.detail
    assert "[[site]]" in page.result.detail


def test_a_401_names_a_rule_that_just_misses(web, with_client):
    site = web.site("a.test")
    site.otherwise = Answer(status=401)
    [page] = with_client(getting(site.url()), Site("https://www.a.test/", BEARER))
    assert "rule for https://www.a.test/ does not match" in page.result.detail


FORM = "<form><input name=user><input type=Password></form>"


@pytest.mark.parametrize(
    ("path", "hops", "markup", "is_refused"),
    [
        ("/Mills", 0, '<title>Anmeldung</title><body class="ns--1 mw-special-Badtitle">', True),
        ("/Mills", 0, f"<title>Sign in · Wiki</title>{FORM}", True),
        ("/login.action?next=/Mills", 1, f"<title>Connexion</title>{FORM}", True),
        ("/login.action", 0, f"<title>Log in</title>{FORM}", False),
        ("/docs/login/", 1, "<title>Log in</title>Use your badge.", False),
        ("/help", 0, f"<title>Log in</title>{FORM}{'Use your badge. ' * 70}", False),
        ("/Mills", 0, f"<title>Mills</title>{FORM}<code>mw-special-Badtitle</code>", False),
    ],
    ids=range(7),
)
def test_a_login_page_in_place_of_the_page_is_a_refusal(
    web, with_client, path, hops, markup, is_refused
):
    site = web.site("a.test")
    site.otherwise = Answer(markup.encode())
    [attempt] = with_client(getting(site.url(path), hops=hops), Site(site.url(), BEARER))
    assert attempt.result.outcome is (Outcome.FAILED if is_refused else Outcome.FETCHED)
    assert (attempt.page is None) == is_refused


def test_only_a_page_of_a_site_with_a_login_has_its_scripts_fetched_with_one(web, with_client):
    site = web.site("a.test")
    site.routes["/app.js"] = lambda r: Answer(r.headers.get("authorization", "none")[:6].encode())
    german = Site("http://german.test/", (("Accept-Language", "de"),))

    async def steps(client):
        remembered = Remembered()
        loads = [
            PageRequests(page_at(url), client, remembered).load(site.url("/app.js"), {}, True)
            for url in (site.url(), "http://stranger.test/", german.match)
        ]
        return [(await load).body for load in loads]

    assert with_client(steps, Site(site.url(), BEARER), german) == [b"Bearer", b"none", b"none"]


@pytest.mark.parametrize(
    ("environment", "words"),
    [({}, "TOKEN is not set"), ({"TOKEN": "hush\nX: 1"}, "has a line break")],
)
def test_a_variable_that_will_not_do_is_named_but_not_shown(environment, words):
    with pytest.raises(UsageError, match=words) as refusal:
        Logins(Settings(site_rules=(Site("http://a.test/", BEARER),)), environment)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    "saved",
    [
        f"# Netscape HTTP Cookie File\n\n{LINE}\n".encode(),
        f"{LINE}\r\n".encode("utf-8-sig"),
        f"{LINE}\r\n".encode("utf-16"),
        f"#HttpOnly_{LINE}".encode(),
        LINE.replace("\t", "    ").encode(),
        LINE.replace("\t0\t", "\t\t").encode(),  # as Python writes a session's cookie
        LINE.replace("\t0\t", "\t1900000000.25\t").replace("a.test", "a.test:8080").encode(),
        f"{LINE}\n{LINE.replace('a.test', 'b.test')}\na.test\tFALSE\t/\tFALSE\t5\told\t1".encode(),
    ],
    ids=range(8),
)
def test_a_cookie_file_is_read_however_it_was_saved(tmp_path, saved):
    (tmp_path / "jar").write_bytes(saved)
    cookies = read_cookies(str(tmp_path / "jar"), "http://a.test", NOW)
    assert cookies == (Cookie("session", SESSION, "a.test"),)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"session={SESSION}", "line 1: this is not a cookie"),
        (LINE.replace("a.test", "b.test"), "no cookie for a.test"),
        (LINE.replace("\t0\t", "\t5\t"), "have expired"),
        (LINE.replace("FALSE\t0", "TRUE\t0"), "for https only"),
    ],
)
def test_a_cookie_file_that_cannot_log_in_is_refused(tmp_path, text, words):
    (tmp_path / "jar").write_text(text)
    with pytest.raises(UsageError, match=words) as refusal:
        read_cookies(str(tmp_path / "jar"), "http://a.test", NOW)
    assert SESSION not in str(refusal.value)


def test_another_sites_line_in_a_cookie_file_does_not_count(tmp_path):
    others = "b.test\tFALSE\t/Shared Documents\tFALSE\t0\tview mode\tlist\nc.test\tTRUE\t?\n"
    (tmp_path / "jar").write_text(others + LINE.replace("\t/\t", "\t/My Files\t"))
    cookies = read_cookies(str(tmp_path / "jar"), "http://a.test", NOW)
    assert cookies == (Cookie("session", SESSION, "a.test", "/My Files"),)
