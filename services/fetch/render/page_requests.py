"""Fetches what a page's scripts ask for, under the rules of any other request."""

import asyncio
import time
from collections.abc import Mapping
from typing import NamedTuple

from cachetools import TTLCache

from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.rules.responses.cookies import cookies_after
from spotcrawl.services.rules.robots.robots_txt import Robots
from spotcrawl.services.rules.robots.site_files import ROBOTS_PATH, SiteFiles, read_site_file
from spotcrawl.services.rules.urls.addresses import barred
from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.topics.keys import domain_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Result, Task

MAX_REQUESTS = 50  # for one page, redirects and robots.txt included
MAX_REDIRECTS = 5
CACHE_SECONDS = 600.0

_SCRIPT_CACHE_BYTES = 32 << 20
_ROBOTS_CACHE_CHARACTERS = 4 << 20
_ENTRY_SIZE = 1024
_OWN_HEADERS = ("user-agent", "accept-encoding", "host", "connection", "cookie", "sec-", "if-")


class Resource(NamedTuple):
    body: bytes
    content_type: str
    origin: str  # where the redirects ended
    shared_with: str  # Access-Control-Allow-Origin


class _Rules(NamedTuple):
    files: SiteFiles
    size: int


class Remembered:
    """What the pages of a site share, so that it is not fetched again for each of them."""

    def __init__(self) -> None:
        # By URL, and by the origin of the page if it may have used a login.
        self.scripts: TTLCache[tuple[str, str], Resource] = TTLCache(
            _SCRIPT_CACHE_BYTES, CACHE_SECONDS, getsizeof=lambda x: len(x.body) + _ENTRY_SIZE
        )
        self.rules: TTLCache[str, _Rules] = TTLCache(
            _ROBOTS_CACHE_CHARACTERS, CACHE_SECONDS, getsizeof=lambda x: x.size + _ENTRY_SIZE
        )


class PageRequests:
    """The requests of one page: one at a time, and none to a host that has just failed."""

    def __init__(self, page: Page, client: Client, remembered: Remembered) -> None:
        self._page = page
        self._client = client
        self._remembered = remembered
        set_cookie = [value for name, value in page.headers if name.lower() == "set-cookie"]
        self._cookies = cookies_after(page.task.cookies, page.task.url, set_cookie, time.time())
        self._turn = asyncio.Lock()
        self._left = MAX_REQUESTS
        self._failing: set[str] = set()
        # A stranger's page must not read with the crawl's logins, nor act with them.
        origin = origin_of(page.task.url)
        has_login = any(site.has_login for site in client.sites.at(origin))
        self._login_scope = origin if has_login else ""

    async def load(self, href: str, headers: Mapping[str, str], is_script: bool) -> Resource | None:
        """None if it is forbidden or cannot be had."""
        url = normalise(href)
        scripts = self._remembered.scripts
        if url is None or barred(url, self._page.task.url):
            return None
        key = (url, self._login_scope)
        async with self._turn:
            resource = scripts.get(key) or await self._follow(url, headers)
        if is_script:
            if resource and key not in scripts and len(resource.body) < scripts.maxsize / 4:
                scripts[key] = resource
            return resource
        # The browser sees no redirect, so it cannot tell whose data this is.
        own = origin_of(self._page.task.url)
        shared = resource and (resource.origin == own or resource.shared_with in ("*", own))
        return resource if shared else None

    async def _follow(self, url: str, headers: Mapping[str, str]) -> Resource | None:
        headers = {k: v for k, v in headers.items() if not k.lower().startswith(_OWN_HEADERS)}
        for _ in range(MAX_REDIRECTS + 1):
            if not await self._allowed(url):
                return None
            task = Task(url, self._page.task.seed, cookies=self._cookies)
            attempt = await self._request(task, headers)
            if attempt and (page := attempt.page):
                shared_with = page.header("access-control-allow-origin")
                return Resource(
                    attempt.body, attempt.result.content_type, origin_of(url), shared_with
                )
            if not attempt or not attempt.result.location:
                return None
            if origin_of(attempt.result.location) != origin_of(url):
                headers = {}  # they may hold a token
            url = attempt.result.location
            self._cookies = attempt.result.cookies
        return None

    async def _allowed(self, url: str) -> bool:
        ignore = self._client.sites.of(url).ignore
        if "robots.txt" in ignore:
            return True
        origin = origin_of(url)
        rules = self._remembered.rules.get(origin)
        if rules is None:
            read = await read_site_file(origin, ROBOTS_PATH, self._result_of)
            if read.failure:
                self._failing.add(origin)
                return False
            rules = _Rules(SiteFiles(Robots(read.text, self._page.agent)), len(read.text))
            self._remembered.rules[origin] = rules
        return not rules.files.ruling_on(url, ignore).refusal

    async def _result_of(self, task: Task) -> Result:
        attempt = await self._request(task, {})
        return attempt.result if attempt else Result(task.url, 0, Outcome.FAILED, 0.0)

    async def _request(self, task: Task, headers: Mapping[str, str]) -> Attempt | None:
        if not self._left or origin_of(task.url) in self._failing:
            return None
        self._left -= 1
        is_own = bool(self._login_scope) and domain_of(task.url) == domain_of(self._login_scope)
        attempt = await self._client.get_resource(task, headers, anonymously=not is_own)
        if attempt.silent or attempt.result.status in (429, 503):
            self._failing.add(origin_of(task.url))
        return attempt
