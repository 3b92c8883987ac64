"""The HTTP client: one request for one task, and a named outcome whatever the server does."""

import asyncio
import logging
import os
import string
import time
import uuid
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from itertools import chain
from typing import Self
from urllib.parse import quote

from aiohttp import ClientResponse
from msgspec.structs import replace

from spotcrawl.services.fetch.dns.name_servers import (
    QUERY_SECONDS,
    LookUpFailed,
    NameServers,
    SystemNames,
)
from spotcrawl.services.fetch.dns.resolver import NamesBehindProxy, Resolver
from spotcrawl.services.fetch.http import private
from spotcrawl.services.fetch.http.attempt import Attempt, Claim
from spotcrawl.services.fetch.http.bodies import drain, read_body
from spotcrawl.services.fetch.http.connections import Connections, Route
from spotcrawl.services.fetch.http.failures import REQUEST_ERRORS, Failure, failure_of, refusal_by
from spotcrawl.services.fetch.http.logins import Login, Logins
from spotcrawl.services.fetch.http.proxies import Proxies, Proxy, warn_of_environment
from spotcrawl.services.rules.content.media import PLAIN
from spotcrawl.services.rules.responses.cookies import cookie_header, cookies_after
from spotcrawl.services.rules.responses.status import (
    heed_opt_out,
    if_none_match,
    prose_checksum,
    read_site_file_body,
    read_status,
    validators_in,
)
from spotcrawl.services.rules.responses.wanted import Refused, Wanted, require_intact
from spotcrawl.services.rules.robots.robots_txt import MAX_ROBOTS_BYTES
from spotcrawl.services.rules.urls.addresses import AddressGuard
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.keys import hostname_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Result, Task

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
MAX_ALL_HEADERS_BYTES = 256 * 1024

log = logging.getLogger(__name__)


class Client:
    """An async context manager. It sets no limit on connections and follows no redirect."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        query_seconds = min(QUERY_SECONDS, settings.timeout / 3)  # leaves time to fail over
        names = NameServers(settings.dns, query_seconds) if settings.dns else SystemNames()
        self._resolver = Resolver(names.look_up)
        self._guard = AddressGuard(settings.allow_network, settings.allow_hosts)
        self._behind_proxy = NamesBehindProxy(self._resolver, query_seconds)
        self._proxies = Proxies(settings.proxy, os.environ)
        self._logins = Logins(settings, os.environ)
        self._is_proxy_lost = False
        self.sites = settings.sites
        warn_of_environment(settings.proxy, os.environ)

    async def __aenter__(self) -> Self:
        self._connections = Connections(self._resolver, self._behind_proxy, self._guard)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._connections.close()
        await self._resolver.close()

    async def address_of(self, hostname: str) -> str | None:
        """The same one of a host's addresses each time, in whatever order DNS lists them."""
        if self._proxies.are_used_for(hostname):
            return min(await self._behind_proxy.addresses_of(hostname), default=None)
        try:
            async with asyncio.timeout(self._settings.timeout):
                return min(await self._resolver.addresses_of(hostname), default=None)
        except (LookUpFailed, TimeoutError):
            return None

    def release(self, origin: str) -> None:
        """Closes the origin's idle connection."""
        self._connections.release(origin)

    async def get(self, task: Task, lease: int, claim: Claim | None = None) -> Attempt:
        login = self._logins.of(task.url)
        return await self._attempt(
            task, lease, {"Accept": _ACCEPT}, login, any_type=False, claim=claim
        )

    async def get_resource(
        self, task: Task, headers: Mapping[str, str], anonymously: bool = False
    ) -> Attempt:
        """Like `get`, for a browser: with its headers, and for a body of any type."""
        login = self._logins.of(task.url, anonymously)
        return await self._attempt(task, 0, headers, login, any_type=True)

    async def _attempt(
        self,
        task: Task,
        lease: int,
        headers: Mapping[str, str],
        login: Login | None,
        any_type: bool,
        claim: Claim | None = None,
    ) -> Attempt:
        began = time.monotonic()
        result = Result(
            url=task.url, lease=lease, outcome=Outcome.FAILED, at=0.0, waiting=task.waiting
        )
        attempt = Attempt(result, claim=claim)
        route = Route(hostname_of(task.url), self._proxies.of(task.url))
        response = None
        try:
            async with asyncio.timeout(self._settings.timeout) as deadline:
                if claim:
                    claim.deadline = deadline
                sent = self._headers_for(task, headers, login)
                response = await self._connections.get(task.url, sent, route)
                if route.proxy and response.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
                    _fail(attempt, refusal_by(route.proxy, response.status))
                else:
                    await self._read(attempt, task, response, route, any_type)
            await drain(response)
        except Refused as refusal:
            result.outcome = refusal.outcome
            result.detail = refusal.detail
        except REQUEST_ERRORS as error:
            _fail(attempt, failure_of(error, route, answered=response is not None))
        finally:
            if response is not None:
                response.release()  # closes the connection if the body is unread
        if login or result.status == HTTPStatus.UNAUTHORIZED:
            private.heed_refusal(attempt, task, login, self.sites)
        if login:
            private.keep_secrets(attempt, task, login, _set_cookie(response))
        if route.proxy:
            self._note_proxy(attempt, route.proxy, route.is_secure)
        result.at = time.time()
        result.seconds = time.monotonic() - began
        return attempt

    def _headers_for(
        self, task: Task, given: Mapping[str, str], login: Login | None
    ) -> dict[str, str]:
        own = {
            "User-Agent": self._settings.agent_header,
            "Accept-Encoding": "gzip, deflate, br, zstd",
            "If-None-Match": if_none_match(task.etag),
            "If-Modified-Since": task.last_modified,
            "Cookie": cookie_header(task.cookies, task.url) if task.cookies else "",
        }
        if login:
            own |= login.headers_for(task.url, task.cookies)
        own = {name: value for name, value in own.items() if value}
        taken = {name.lower() for name in own}
        return {name: value for name, value in given.items() if name.lower() not in taken} | own

    def _note_proxy(self, attempt: Attempt, proxy: Proxy, is_tunnelled: bool) -> None:
        if attempt.result.status == HTTPStatus.UNAUTHORIZED and proxy.headers and not is_tunnelled:
            # Some say it with 401, which looks like the site's own answer.
            attempt.result.detail += f"; or else the proxy {proxy.url} refuses its password"
        if attempt.no_route and not self._is_proxy_lost:
            log.warning("No request gets past %s. Check --proxy.", attempt.result.detail)
        self._is_proxy_lost = attempt.no_route

    async def _read(
        self, attempt: Attempt, task: Task, response: ClientResponse, route: Route, any_type: bool
    ) -> None:
        result = attempt.result
        is_conditional = bool(task.etag or task.last_modified)
        now = time.time()
        read_status(result, response.status, partial(_header, response), now, is_conditional)
        if result.outcome is Outcome.REDIRECTED:
            result.cookies = cookies_after(task.cookies, task.url, _set_cookie(response), now)
        elif result.outcome is Outcome.FETCHED and task.role == "robots":
            # Twice the limit, for UTF-16. The text is cut later, at the end of a line.
            body, ending = await read_body(response, 2 * MAX_ROBOTS_BYTES + 8)
            require_intact(ending)
            read_site_file_body(result, body)
        elif result.outcome is Outcome.FETCHED:
            await self._read_page(attempt, task, response, route, any_type)
        elif result.outcome is Outcome.FAILED and self._needs_no_robots(task, result):
            result.outcome = Outcome.HTTP_ERROR
        if task.role == "page" and result.outcome.is_page and not (any_type or result.is_listing):
            page = attempt.page or self._page(task, response, route, PLAIN)
            if heed_opt_out(result, page):
                attempt.page = page

    def _needs_no_robots(self, task: Task, result: Result) -> bool:
        """A broken robots.txt forbids everything, but not where all of it is to be ignored."""
        if task.role != "robots" or result.retry_after or (result.status or 0) < 500:
            return False
        return "robots.txt" in self.sites.of(f"{task.waiting or origin_of(task.url)}/").ignore

    async def _read_page(
        self, attempt: Attempt, task: Task, response: ClientResponse, route: Route, any_type: bool
    ) -> None:
        result = attempt.result
        length = response.content_length or 0
        wanted = Wanted(task, result.content_type, self._settings.max_body, length, any_type)
        wanted.check_headers()
        if sum(map(len, chain(*response.raw_headers))) > MAX_ALL_HEADERS_BYTES:
            raise Refused(Outcome.TOO_LARGE, f"headers of over {MAX_ALL_HEADERS_BYTES} bytes")
        is_sitemap = task.role == "sitemap"
        body, ending = await read_body(
            response, wanted.limit, wanted.check_start, not is_sitemap, attempt.claim
        )
        wanted.check_whole(body, ending)
        result.is_listing = wanted.is_listing
        if wanted.is_listing:
            task = replace(task, role="sitemap")
        result.etag, result.last_modified = validators_in(partial(_header, response))
        result.checksum = prose_checksum(body)
        attempt.body = body
        attempt.page = self._page(task, response, route, wanted.media_type)

    def _page(self, task: Task, response: ClientResponse, route: Route, media_type: str) -> Page:
        return Page(
            task=task,
            id=uuid.uuid4().urn,
            fetched_at=time.time(),
            media_type=media_type,
            status=response.status,
            headers=[(_text(name), _text(value)) for name, value in response.raw_headers],
            address="" if route.proxy else route.address,
            agent=self._settings.agent_header,
            ignore=self.sites.of(task.url).ignore,
        )


def _fail(attempt: Attempt, failure: Failure) -> None:
    attempt.result.outcome = failure.outcome
    attempt.result.detail = failure.detail
    attempt.result.final = failure.final
    attempt.silent = failure.silent
    attempt.no_route = failure.no_route


def _header(response: ClientResponse, name: str) -> str:
    raw = response.headers.get(name, "").encode(errors="surrogateescape").strip()
    if name != "location":
        return _text(raw)
    try:
        return raw.decode()
    except UnicodeDecodeError:  # the server gets its own bytes back
        return quote(raw, safe=string.punctuation)


def _set_cookie(response: ClientResponse | None) -> list[str]:
    if response is None:
        return []
    return list(map(_mended, response.headers.getall("Set-Cookie", ())))


def _mended(value: str) -> str:
    """Without the lone surrogates that aiohttp makes of stray bytes, which JSON cannot carry."""
    return _text(value.encode(errors="surrogateescape"))


def _text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
