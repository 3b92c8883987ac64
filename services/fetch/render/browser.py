"""One Chromium, which runs one page at a time and has no network of its own."""

import asyncio
import contextlib
import html
import logging
import os
import shutil
import signal
from collections.abc import Awaitable
from pathlib import Path

from playwright import async_api as playwright

from spotcrawl.services.fetch.render.page_requests import PageRequests, Resource
from spotcrawl.services.settings.children import environment_for_child
from spotcrawl.services.settings.options import Settings

START_SECONDS = 30.0
CLOSE_SECONDS = 3.0
QUIET_SECONDS = 0.5  # without a request, after which a page counts as finished
LATE_TEXT_SECONDS = 2.0  # for a page that is still blank when its requests have ended

log = logging.getLogger(__name__)

# Requests are answered by a route. Whatever no route sees (WebSockets, prefetches, the browser's
# own traffic) is sent to a proxy whose name, like every name and address, does not resolve.
_ARGUMENTS = [
    "--host-resolver-rules=MAP * ^NOTFOUND",  # with "~", the resolver still probes for IPv6
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
]
# Even when it may send nothing, WebRTC probes the routes to the internet.
_NO_WEBRTC = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection;"
_LOOK_SECONDS = 0.125
_IS_LOADING = "() => document.readyState == 'loading'"
_HAS_TEXT = "() => document.body && document.body.innerText.trim().length > 100"


class RenderFailed(Exception):
    pass


def executable(driver: playwright.Playwright) -> str | None:
    own = driver.chromium.executable_path
    if Path(own).exists():
        return own
    return chromium_on_path()


def chromium_on_path() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


async def is_installed() -> bool:
    async with playwright.async_playwright() as driver:
        return executable(driver) is not None


class Browser:
    """Starts when it is first needed, and again after it has hung or crashed."""

    def __init__(self, settings: Settings) -> None:
        self._agent = settings.agent_header
        self._seconds = settings.timeout
        self._environment = environment_for_child(settings)
        self._driver: playwright.Playwright | None = None
        self._chromium: playwright.Browser | None = None
        self.pid: int | None = None

    async def dom_of(self, url: str, markup: str, requests: PageRequests) -> str:
        context = None
        visit = _Visit(markup, requests)
        try:
            async with asyncio.timeout(START_SECONDS):
                chromium = await self._running()
            async with asyncio.timeout(self._seconds):
                context = await chromium.new_context(
                    user_agent=self._agent, service_workers="block", accept_downloads=False
                )
                return await visit.run(context, url, self._seconds)
        except TimeoutError as error:
            raise RenderFailed("the browser timed out") from error
        except Exception as error:  # a lost driver raises a bare Exception
            raise RenderFailed(str(error).partition("\n")[0][:200]) from error
        finally:
            visit.end()
            if context is None or not await _ends_in_time(context.close()):
                await self.close()

    async def close(self) -> None:
        driver = self._driver
        chromium = self._chromium
        pid = self.pid
        self._driver = None
        self._chromium = None
        self.pid = None
        if pid and chromium and chromium.is_connected():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)  # it has nothing to save, and may be frozen
        if driver:
            await _ends_in_time(driver.stop())

    async def _running(self) -> playwright.Browser:
        if self._chromium and self._chromium.is_connected():
            return self._chromium
        await self.close()
        self._driver = await playwright.async_playwright().start()
        try:
            chromium = await _launch(self._driver, self._environment, sandbox=True)
        except playwright.Error:  # as root, and in most containers
            chromium = await _launch(self._driver, self._environment, sandbox=False)
            log.warning("Chromium's sandbox does not work here, so pages run without it.")
        self._chromium = chromium
        session = await chromium.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self.pid = next(process["id"] for process in processes if process["type"] == "browser")
        return chromium


async def _launch(
    driver: playwright.Playwright, environment: dict[str, str], sandbox: bool
) -> playwright.Browser:
    return await driver.chromium.launch(
        executable_path=executable(driver),
        args=_ARGUMENTS,
        env={**environment},
        chromium_sandbox=sandbox,
    )


async def _ends_in_time(closing: Awaitable[None]) -> bool:
    try:
        await asyncio.wait_for(closing, CLOSE_SECONDS)
    except Exception:  # a lost driver raises a bare Exception
        return False
    return True


class _Visit:
    """One page in the browser. Its markup is the one already fetched."""

    def __init__(self, markup: str, requests: PageRequests) -> None:
        self._markup: str | None = markup
        self._requests = requests
        self._loads: set[asyncio.Task[Resource | None]] = set()
        self._asked = False
        self._ended = False
        self._leaves_for = ""

    async def run(self, context: playwright.BrowserContext, url: str, seconds: float) -> str:
        await context.add_init_script(_NO_WEBRTC)
        await context.route("**/*", self._answer)
        tab = await context.new_page()
        self._tab = tab
        await tab.goto(url, wait_until="commit", timeout=0)
        with contextlib.suppress(TimeoutError):  # some pages never stop asking
            async with asyncio.timeout(seconds / 2):
                await self._settle(tab)
        dom = await tab.content()
        if self._leaves_for:  # as a refresh, the frontier checks it and follows it
            dom += f'<meta http-equiv="refresh" content="0; url={html.escape(self._leaves_for)}">'
        return dom

    def end(self) -> None:
        """No request may outlast the visit, since the host's delay starts now."""
        self._ended = True
        for load in self._loads:
            load.cancel()

    async def _settle(self, tab: playwright.Page) -> None:
        # Playwright's "networkidle" never comes once a page has tried to leave.
        quiet = 0.0
        while quiet < QUIET_SECONDS or (
            quiet < LATE_TEXT_SECONDS and not self._leaves_for and not await tab.evaluate(_HAS_TEXT)
        ):
            self._asked = False
            await asyncio.sleep(_LOOK_SECONDS)
            busy = self._loads or self._asked or await tab.evaluate(_IS_LOADING)
            quiet = 0.0 if busy else quiet + _LOOK_SECONDS

    async def _answer(self, route: playwright.Route) -> None:
        request = route.request
        with contextlib.suppress(playwright.Error):  # the tab has closed meanwhile
            if request.is_navigation_request():
                await self._navigate(route)
            elif request.resource_type == "stylesheet":  # some apps wait for theirs to load
                await route.fulfill(content_type="text/css", body="")
            elif resource := await self._load(request):
                headers = {"Content-Type": resource.content_type} if resource.content_type else {}
                await route.fulfill(headers=headers, body=resource.body)
            else:
                await route.abort()

    async def _navigate(self, route: playwright.Route) -> None:
        if self._markup is not None:
            markup = self._markup
            self._markup = None
            await route.fulfill(content_type="text/html; charset=utf-8", body=markup)
            return
        with contextlib.suppress(playwright.Error):  # a pop-up has no frame yet
            if route.request.frame is self._tab.main_frame and route.request.method == "GET":
                self._leaves_for = route.request.url
        await route.abort("aborted")  # this reason leaves the current document in place

    async def _load(self, request: playwright.Request) -> Resource | None:
        kind = request.resource_type
        if self._ended or request.method != "GET" or kind not in ("script", "xhr", "fetch"):
            return None
        load = asyncio.create_task(
            self._requests.load(request.url, request.headers, is_script=kind == "script")
        )
        self._loads.add(load)
        await asyncio.wait([load])
        self._loads.remove(load)
        self._asked = True
        return None if load.cancelled() else load.result()
