"""Fetches pages one at a time with fetch's own client, under the rules of a crawl.

Someone is waiting, so nothing is retried, and only a host's second page waits for the delay.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from msgspec.structs import replace

from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.saved import IS_A_LISTING, NoTextError
from spotcrawl.services.rules.robots.robots_txt import Robots
from spotcrawl.services.rules.robots.site_files import (
    ROBOTS_PATH,
    TDMREP_PATH,
    Reservations,
    SiteFiles,
    read_site_file,
)
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.keys import hostname_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import MAX_HOPS, Page, Result, Seed, Task
from spotcrawl.topics.skips import Skip

Render = Callable[[Attempt], Awaitable[Attempt]]


class Fetching:
    def __init__(
        self, settings: Settings, client: Client, render: Render | None, tell: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._client = client
        self._render = render
        self._tell = tell
        self._site_files: dict[str, SiteFiles] = {}  # by origin
        self._opens_at: dict[str, float] = {}  # by host name

    async def page_at(self, url: str, hops: int = 0) -> tuple[Page, bytes]:
        """Follows redirects. Raises NoTextError."""
        task = Task(url, Seed(url), depth=1, hops=hops)  # as a page that a link leads to
        while task.hops <= MAX_HOPS:
            try:
                attempt = await self._attempt(task)
                if not attempt.result.location:
                    return _page_in(attempt), attempt.body
            except NoTextError as error:
                if task.url == url:
                    raise
                raise NoTextError(error.reason, f"at {task.url}: {error.detail}") from None
            target = attempt.result.location
            task = replace(task, url=target, hops=task.hops + 1, cookies=attempt.result.cookies)
        raise NoTextError(Outcome.REDIRECTED, f"more than {MAX_HOPS} times")

    async def _attempt(self, task: Task) -> Attempt:
        for pattern in self._settings.exclude:
            if re.search(pattern, task.url):
                raise NoTextError(Outcome.EXCLUDED, f"it matches --exclude {pattern}")
        origin = origin_of(task.url)
        files = self._site_files.get(origin) or await self._read_site_files(origin)
        ruling = files.ruling_on(task.url, self._settings.sites.of(task.url).ignore)
        if ruling.refusal:
            raise NoTextError(Outcome.ROBOTS_DISALLOWED, ruling.refusal)
        ruling.applied_to(task)

        hostname = hostname_of(origin)
        await self._wait_for(hostname)
        attempt = await self._client.get(task, lease=0)
        if self._render and attempt.page:
            attempt = await self._render(attempt)
        if attempt.page and attempt.result.detail:
            self._tell(f"{task.url}: {attempt.result.detail}")
        if not attempt.result.location:
            rest = max(self._delay_at(origin, files.robots), attempt.result.retry_after)
            self._opens_at[hostname] = time.monotonic() + rest
        return attempt

    async def _wait_for(self, hostname: str) -> None:
        seconds = self._opens_at.get(hostname, 0.0) - time.monotonic()
        if seconds > max(self._settings.delay, 1.0):
            self._tell(f"Waiting {seconds:,.0f} s before the next request to {hostname}.")
        await asyncio.sleep(max(seconds, 0.0))

    def _delay_at(self, origin: str, robots: Robots) -> float:
        sites = self._settings.sites
        delay = sites.delay_at(origin, self._settings.delay)
        if sites.ignores_crawl_delay(origin):
            return delay
        return max(delay, robots.crawl_delay)

    async def _read_site_files(self, origin: str) -> SiteFiles:
        async def request(task: Task) -> Result:
            return (await self._client.get(task, lease=0)).result

        read = await read_site_file(origin, ROBOTS_PATH, request)
        if read.failure:
            raise NoTextError(read.failure, f"robots.txt could not be read: {read.detail}")
        files = SiteFiles(Robots(read.text, self._settings.user_agent))
        if not files.robots.forbidding_line(origin + TDMREP_PATH):
            read = await read_site_file(origin, TDMREP_PATH, request)
            files = SiteFiles(files.robots, Reservations(read.reservations))
        self._site_files[origin] = files
        return files


@asynccontextmanager
async def open_fetching(settings: Settings, tell: Callable[[str], None]) -> AsyncIterator[Fetching]:
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(settings))
        render = None
        if settings.may_render:
            from spotcrawl.services.fetch.render.renderer import Renderer, check_renderer

            check_renderer(settings)
            render = (await stack.enter_async_context(Renderer(settings, client))).render
        yield Fetching(settings, client, render, tell)


def _page_in(attempt: Attempt) -> Page:
    result = attempt.result
    if result.is_listing:
        raise NoTextError(Skip.NO_TEXT, IS_A_LISTING)
    if attempt.page is None:
        raise NoTextError(result.outcome, result.detail or f"HTTP {result.status}")
    return attempt.page
