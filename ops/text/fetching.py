"""Fetches pages one at a time with fetch's own client, under the rules that hold for a seed.

Someone is waiting, so nothing is retried, and only a host's second page waits for the delay.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from spotcrawl.ops.text.errors import NoTextError
from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.frontier.policy.robots import may_follow
from spotcrawl.services.settings import Settings
from spotcrawl.services.web.robots import Robots
from spotcrawl.services.web.tdmrep import TDMREP_PATH, Reservations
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
        self._site_files: dict[str, Result] = {}  # by URL
        self._opens_at: dict[str, float] = {}  # by host name

    async def page_at(self, url: str, hops: int = 0) -> tuple[Page, bytes]:
        """Follows redirects. Raises NoTextError."""
        task = Task(url, Seed(url), hops=hops)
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
            task = Task(target, Seed(target), hops=task.hops + 1, cookies=attempt.result.cookies)
        raise NoTextError(Outcome.REDIRECTED, f"more than {MAX_HOPS} times")

    async def _attempt(self, task: Task) -> Attempt:
        for pattern in self._settings.exclude:
            if re.search(pattern, task.url):
                raise NoTextError(Outcome.EXCLUDED, f"it matches --exclude {pattern}")
        origin = origin_of(task.url)
        robots = await self._robots_of(origin)
        if line := robots.forbidding_line(task.url):
            task.forbidden_by = f"robots.txt {line}"
            if "robots.txt" not in self._settings.sites.of(task.url).ignore:
                raise NoTextError(Outcome.ROBOTS_DISALLOWED, task.forbidden_by)
        if line := robots.reservation(task.url):
            task.reserved_by = f"{line} (robots.txt)"
        elif (await self._reservations_of(origin, robots)).reserves(task.url):
            task.reserved_by = f"tdm-reservation ({TDMREP_PATH})"
        task.reserved = bool(task.reserved_by)

        hostname = hostname_of(origin)
        await self._wait_for(hostname)
        attempt = await self._client.get(task, lease=0)
        if self._render and attempt.page:
            attempt = await self._render(attempt)
        if attempt.page and attempt.result.detail:
            self._tell(f"{task.url}: {attempt.result.detail}")
        if not attempt.result.location:
            rest = max(self._delay_at(origin, robots), attempt.result.retry_after)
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

    async def _robots_of(self, origin: str) -> Robots:
        """RFC 9309, 2.3.1: a file that is missing allows all, and one that fails allows nothing."""
        result = await self._site_file(origin, "/robots.txt")
        if result.outcome is Outcome.FAILED:
            raise NoTextError(result.outcome, f"robots.txt could not be read: {result.detail}")
        if result.outcome in (Outcome.PRIVATE_ADDRESS, Outcome.TLS_ERROR):
            raise NoTextError(result.outcome, result.detail)
        return Robots(result.robots, self._settings.user_agent)

    async def _reservations_of(self, origin: str, robots: Robots) -> Reservations:
        if robots.forbidding_line(origin + TDMREP_PATH):
            return Reservations("")
        return Reservations((await self._site_file(origin, TDMREP_PATH)).reservations)

    async def _site_file(self, origin: str, path: str) -> Result:
        url = origin + path
        task = Task(url, Seed(url), role="robots", waiting=origin)
        while url not in self._site_files:
            result = (await self._client.get(task, lease=0)).result
            if result.location and may_follow(task.url, task.hops, result.location):
                task.url = result.location
                task.hops += 1
                task.cookies = result.cookies
            else:
                self._site_files[url] = result
        return self._site_files[url]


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
        raise NoTextError(Skip.NO_TEXT, "it is a sitemap or a feed, which `crawl` takes as a seed")
    if attempt.page is None:
        raise NoTextError(result.outcome, result.detail or f"HTTP {result.status}")
    return attempt.page
