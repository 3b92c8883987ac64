import asyncio
import contextlib
import json
import os
import select
import signal
import socket

import psutil
import pytest
import uvloop

from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.render import browser
from spotcrawl.services.fetch.render.page_requests import MAX_REQUESTS, PageRequests, Remembered
from spotcrawl.services.fetch.render.renderer import Renderer, check_renderer, needs_scripts
from spotcrawl.services.links.discovery import links_of
from spotcrawl.services.rules.content.markup import html_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from tests.support.pages import NOW, page_at, task_for
from tests.support.tools import need
from tests.support.web import NETWORK, Answer, article, word_for

TEXT = article("written", ["/next"]).body.decode()
WRITE = f"document.body.innerHTML = {json.dumps(TEXT)};"
WORD = word_for("written")


def shell(script):
    return Answer(f"<body><script>{script}</script>".encode())


def script(source):
    return Answer(source.encode(), headers={"Content-Type": "text/javascript"})


def settings_for(web, **options):
    return Settings(dns=(web.dns,), allow_network=(NETWORK,), **options)


@pytest.fixture
def rendering(web):
    """Runs `steps(visit, renderer)`, where `visit(url)` fetches and renders."""
    need("chromium")

    async def run(steps, render="auto"):
        settings = settings_for(web, render=render)
        async with Client(settings) as client, Renderer(settings, client) as renderer:

            async def visit(url):
                return await renderer.render(await client.get(task_for(url), 0))

            return await steps(visit, renderer)

    return lambda *arguments: uvloop.run(run(*arguments))


def dom(attempt):
    assert attempt.page.rendered, attempt.result.detail
    return html_of(attempt.page, attempt.body)


@pytest.mark.parametrize(
    ("markup", "needed"),
    [
        ("<div id=app></div><script src=/app.js></script>", True),
        (f"<nav>{TEXT}</nav><noscript>{'Turn it on. ' * 50}</noscript><script></script>", True),
        (f"{TEXT}<script src=/app.js></script>", False),
        ("<p>Short, and all there is.<script type=application/ld+json>{}</script>", False),
        ("<frameset></frameset>", False),
    ],
    ids=range(5),
)
def test_only_an_empty_page_with_scripts_needs_them(markup, needed):
    assert needs_scripts(markup.encode()) == needed


def test_scripts_write_text_and_links_and_nothing_needless_is_loaded(web, rendering):
    site = web.site("app.test")
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/plain")
    site.routes["/"] = site.routes["/again"] = sent = Answer(
        b"<link rel=stylesheet href=/a.css><body><img src=/a.png><video src=/a.mp4></video>"
        b"<iframe src=/frame></iframe><script src=/private.js></script><script src=/app></script>"
    )
    site.routes["/app"] = Answer(status=302, headers={"Location": "/app.js"})
    site.routes["/app.js"] = script(
        "fetch('/form', {method: 'POST'}); new FontFace('a', 'url(/font)').load(); alert(1);"
        "fetch('/data').then(r => r.text()).then(text => document.body.innerHTML = text)"
    )
    site.routes["/data"] = Answer(TEXT.encode())
    site.routes["/leave"] = shell("location.replace('/elsewhere')")

    async def steps(visit, renderer):
        assert not (await visit(site.url("/plain"))).page.rendered
        assert not any(each.pid for each in renderer.browsers)
        attempt = await visit(site.url())
        assert WORD in dom(attempt) and attempt.page.received(attempt.body) == sent.body
        assert links_of(attempt.page, attempt.body, NOW).pages == [site.url("/next")]
        assert WORD in dom(await visit(site.url("/again")))
        attempt = await visit(site.url("/leave"))
        assert links_of(attempt.page, attempt.body, NOW).refresh == site.url("/elsewhere")

    rendering(steps)
    assert site.asked() == ["/plain", "/", "/app", "/app.js", "/data", "/again", "/data", "/leave"]


def test_the_browser_reaches_nothing_by_itself(web, rendering):
    site = web.site("app.test")
    with socket.create_server(("127.4.0.1", 0)) as listener:
        inner = f"127.4.0.1:{listener.getsockname()[1]}"
        site.routes["/hop"] = Answer(status=302, headers={"Location": f"http://{inner}/"})
        site.routes["/"] = shell(
            f"""const url = 'http://{inner}/';
            fetch(url); fetch('/hop'); navigator.sendBeacon(url); new EventSource(url); open(url);
            new WebSocket('ws://{inner}/');
            new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://{inner}/')`])));
            const frame = document.body.appendChild(document.createElement('iframe'));
            if (window.RTCPeerConnection || frame.contentWindow.RTCPeerConnection) throw 'WebRTC';
            document.head.innerHTML = `<link rel=preconnect href=${{url}}>
                <link rel=prefetch href=${{url}}>`;
            {WRITE}"""
        )
        assert WORD in dom(rendering(lambda visit, _: visit(site.url()), "always"))
        assert select.select([listener], [], [], 0)[0] == []


def test_a_hung_or_crashed_browser_costs_one_page(web, rendering, monkeypatch):
    site, pids = web.site("app.test"), []
    site.routes["/"] = shell(WRITE)
    site.routes["/spin"] = shell("for (;;);")
    site.routes["/crash"] = Answer(b"<script src=/kill></script>")
    site.routes["/kill"] = lambda _: os.kill(pids[-1], signal.SIGKILL) or Answer()

    async def steps(visit, renderer):
        used = renderer.browsers[-1]

        async def next_page_is_rendered():
            assert WORD in dom(await visit(site.url()))
            pids.append(used.pid)

        async def visit_briefly(path):
            with monkeypatch.context() as patch:
                patch.setattr(used, "_seconds", 1.5)
                patch.setattr(browser, "CLOSE_SECONDS", 0.5)
                return await visit(site.url(path))

        await next_page_is_rendered()
        await visit_briefly("/spin")
        await next_page_is_rendered()
        crashed = await visit(site.url("/crash"))
        assert crashed.body == site.routes["/crash"].body and not crashed.page.rendered
        await next_page_is_rendered()
        os.kill(used.pid, signal.SIGSTOP)
        assert (await visit_briefly("/")).result.detail == "not rendered: the browser timed out"
        await next_page_is_rendered()

    rendering(steps)
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(pid).wait(30)


def load(web, page_url, hrefs, is_script=False):
    async def run():
        async with Client(settings_for(web)) as client:
            requests = PageRequests(page_at(page_url), client, Remembered())
            return [bool(await requests.load(href, {}, is_script)) for href in hrefs]

    return asyncio.run(run())


def test_each_hop_of_a_script_obeys_its_own_hosts_robots_txt(web):
    site, closed, broken = map(web.site, ["app.test", "closed.test", "broken.test"])
    closed.routes["/robots.txt"] = Answer(status=301, headers={"Location": "/rules"})
    closed.routes["/rules"] = Answer(b"User-agent: spotcrawl\nDisallow: /")
    broken.routes["/robots.txt"] = Answer(status=500)
    site.routes["/a.js"] = Answer(status=302, headers={"Location": closed.url("/a.js")})
    assert not any(load(web, site.url(), [site.url("/a.js"), broken.url("/b.js")], is_script=True))
    assert (closed.asked(), broken.asked()) == (["/rules"], [])


def test_a_page_reads_another_hosts_data_only_if_it_is_shared(web):
    site, other = web.site("app.test"), web.site("other.test")
    other.routes["/own"] = Answer(b"secret")
    other.routes["/open"] = Answer(b"news", headers={"Access-Control-Allow-Origin": "*"})
    assert load(web, site.url(), [other.url("/own"), other.url("/open")]) == [False, True]


@pytest.mark.parametrize(("status", "requests"), [(200, MAX_REQUESTS), (429, 2)])
def test_a_page_asks_only_so_much_and_stops_when_told(web, status, requests):
    site = web.site("app.test")
    site.robots("")
    site.otherwise = Answer(status=status)
    load(web, site.url(), [site.url(f"/{n}") for n in range(MAX_REQUESTS + 9)])
    assert len(site.requests) == requests


def test_what_is_missing_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(UserError, match="playwright install chromium"):
        check_renderer(Settings(render="auto"))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"spotcrawl\[render\]"):
        check_renderer(Settings(render="auto"))
    check_renderer(Settings())


def test_a_bot_check_is_not_run(web, rendering):
    site = web.site("a.test")
    site.routes["/"] = Answer(
        b"<title>Just a moment...</title><p>Checking your browser before accessing a.test."
        b"<script src=/solve.js></script>"
    )
    attempt = rendering(lambda visit, _: visit(site.url()), "always")
    assert not attempt.page.rendered and site.asked() == ["/"]
