"""The HTTP client: one request for one task, and a named outcome whatever the server does."""

import asyncio
import logging
import os
import re
import string
import time
import uuid
from collections.abc import Mapping
from http import HTTPStatus
from typing import Self
from urllib.parse import quote

from aiohttp import ClientResponse
from msgspec.structs import replace

from spotcrawl.services.fetch.dns.behind_proxy import NamesBehindProxy
from spotcrawl.services.fetch.dns.name_servers import (
    QUERY_SECONDS,
    LookUpFailed,
    NameServers,
    SystemNames,
)
from spotcrawl.services.fetch.dns.resolver import Resolver
from spotcrawl.services.fetch.http import private
from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.bodies import drain, read_body
from spotcrawl.services.fetch.http.body_budget import Claim
from spotcrawl.services.fetch.http.connections import Connections, Route
from spotcrawl.services.fetch.http.failures import REQUEST_ERRORS, Failure, failure_of, refusal_by
from spotcrawl.services.fetch.http.logins import Login, Logins
from spotcrawl.services.fetch.http.proxies import Proxies, Proxy, warn_of_environment
from spotcrawl.services.fetch.http.wanted import Refused, Wanted
from spotcrawl.services.settings import Settings
from spotcrawl.services.web.addresses import AddressGuard
from spotcrawl.services.web.barred import barred
from spotcrawl.services.web.checksum import prose_checksum
from spotcrawl.services.web.compression import Ending
from spotcrawl.services.web.consent import headers_opt_out
from spotcrawl.services.web.cookies import cookie_header, cookies_after
from spotcrawl.services.web.formats import PLAIN
from spotcrawl.services.web.http_dates import retry_after
from spotcrawl.services.web.robots import MAX_ROBOTS_BYTES, robots_text
from spotcrawl.services.web.tdmrep import reservations_text
from spotcrawl.services.web.urls import normalise
from spotcrawl.topics.keys import hostname_of, origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Result, Task

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_REDIRECTS = (300, 301, 302, 303, 307, 308)
_SENDABLE = re.compile(r"[ -~]{1,512}").fullmatch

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
            "If-None-Match": task.etag,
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
        _read_status(result, task, response)
        if result.outcome is Outcome.FETCHED and task.role == "robots":
            await _read_robots(result, response)
        elif result.outcome is Outcome.FETCHED:
            await self._read_page(attempt, task, response, route, any_type)
        elif result.outcome is Outcome.FAILED and self._needs_no_robots(task, result):
            result.outcome = Outcome.HTTP_ERROR
        if task.role == "page" and not any_type:
            self._heed_opt_out(attempt, task, response, route)

    def _needs_no_robots(self, task: Task, result: Result) -> bool:
        """A broken robots.txt forbids everything, but not where all of it is to be ignored."""
        if task.role != "robots" or result.retry_after or (result.status or 0) < 500:
            return False
        return "robots.txt" in self.sites.of(f"{task.waiting or origin_of(task.url)}/").ignore

    async def _read_page(
        self, attempt: Attempt, task: Task, response: ClientResponse, route: Route, any_type: bool
    ) -> None:
        result = attempt.result
        wanted = Wanted(task, response, result.content_type, self._settings.max_body, any_type)
        wanted.check_headers()
        is_sitemap = task.role == "sitemap"
        body, ending = await read_body(
            response, wanted.limit, wanted.check_start, not is_sitemap, attempt.claim
        )
        _require_intact(ending)
        if ending is Ending.TOO_LARGE:
            raise wanted.too_large()
        wanted.check_whole(body)
        result.is_listing = wanted.is_listing
        if wanted.is_listing:
            task = replace(task, role="sitemap")
        result.etag, result.last_modified = _validators(response)
        result.checksum = prose_checksum(body)
        attempt.body = body
        attempt.page = self._page(task, response, route, wanted.media_type)

    def _heed_opt_out(
        self, attempt: Attempt, task: Task, response: ClientResponse, route: Route
    ) -> None:
        """A header can come and go while the file, and so its validators, stay the same."""
        result = attempt.result
        if not result.outcome.is_page or result.is_listing:
            return
        page = attempt.page or self._page(task, response, route, PLAIN)
        if headers_opt_out(page.headers, page.agent, page.ignore):
            result.outcome = Outcome.FETCHED  # so that extract records the opt-out of a 304 too
            result.etag = ""
            result.last_modified = ""
            attempt.page = page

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


def _read_status(result: Result, task: Task, response: ClientResponse) -> None:
    """Fills in all that the status line and the headers say."""
    status = response.status
    result.status = status
    result.content_type = _text(_raw_header(response, "Content-Type")[:200])
    if 200 <= status < 300:
        result.outcome = Outcome.FETCHED
    elif status == 304 and (task.etag or task.last_modified):
        etag, last_modified = _validators(response)
        result.outcome = Outcome.NOT_MODIFIED
        result.etag = etag or task.etag
        result.last_modified = last_modified or task.last_modified
    elif status in _REDIRECTS:
        _read_redirect(result, task, response)
    else:
        may_pass = status in (408, 429) or 500 <= status < 600
        result.outcome = Outcome.FAILED if may_pass else Outcome.HTTP_ERROR
        result.detail = f"HTTP {status}"
        if wait := response.headers.get("Retry-After"):
            result.retry_after = retry_after(wait, time.time(), response.headers.get("Date", ""))


def _read_redirect(result: Result, task: Task, response: ClientResponse) -> None:
    raw = _raw_header(response, "Location")
    try:
        location = raw.decode()
    except UnicodeDecodeError:  # the server gets its own bytes back
        location = quote(raw, safe=string.punctuation)
    result.location = normalise(location, task.url) if location else None
    if result.location is None:
        result.outcome = Outcome.HTTP_ERROR
        target = repr(location[:100]) if location else "nowhere"
        result.detail = f"HTTP {response.status} redirects to {target}"
    elif rule := barred(result.location, task.url):
        result.outcome = Outcome.HTTP_ERROR
        result.detail = f"HTTP {response.status} redirects to {result.location} ({rule})"
        result.location = None
    else:
        result.outcome = Outcome.REDIRECTED
        result.cookies = cookies_after(task.cookies, task.url, _set_cookie(response), time.time())


async def _read_robots(result: Result, response: ClientResponse) -> None:
    # Twice the limit, for UTF-16; robots_text() makes the cut, at the end of a line.
    body, ending = await read_body(response, 2 * MAX_ROBOTS_BYTES + 8)
    _require_intact(ending)
    result.robots = robots_text(body, result.url)
    result.reservations = reservations_text(body)


def _require_intact(ending: Ending) -> None:
    if ending in (Ending.CUT, Ending.CORRUPT):
        raise Refused(Outcome.FAILED, f"the compressed body is {ending.value}")


def _validators(response: ClientResponse) -> tuple[str, str]:
    etag, modified = (response.headers.get(name, "") for name in ("ETag", "Last-Modified"))
    return etag if _SENDABLE(etag) else "", modified if _SENDABLE(modified) else ""


def _raw_header(response: ClientResponse, name: str) -> bytes:
    return response.headers.get(name, "").encode(errors="surrogateescape").strip()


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
