"""Names what went wrong with a request."""

import errno
import os
import ssl
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
from aiohttp.http import HttpProcessingError

from spotcrawl.services.fetch.dns.name_servers import LookUpFailed
from spotcrawl.services.fetch.http.connections import NoSuchName, PrivateAddress, Route
from spotcrawl.services.fetch.http.proxies import Proxy
from spotcrawl.topics.outcomes import Outcome

# ValueError: aiohttp refuses to send a URL or header, or to read one.
REQUEST_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)

_NO_NETWORK = (errno.ENETUNREACH, errno.ENETDOWN)
_LASTING_REFUSALS = (401, 403, 405, 407)


class Failure(NamedTuple):
    outcome: Outcome
    detail: str
    silent: bool = False
    no_route: bool = False
    final: bool = False  # a retry would meet the same


def failure_of(error: Exception, route: Route, answered: bool) -> Failure:
    """`answered`: the headers had arrived."""
    if isinstance(error, TimeoutError):
        detail = "timed out in the body" if answered else "timed out"
        if route.is_in_handshake:
            detail = "timed out in the TLS handshake"
        if route.proxy and not route.address:
            detail = f"timed out on the way through the proxy {route.proxy.url}"
        return Failure(Outcome.FAILED, detail, silent=not answered)
    if answered:
        return Failure(Outcome.FAILED, "the body was cut short")
    if route.proxy and isinstance(error, aiohttp.ClientHttpProxyError):
        return refusal_by(route.proxy, error.status)
    if route.proxy and isinstance(error, aiohttp.ClientConnectorError) and not route.reached_proxy:
        return _without_proxy(route.proxy, error, route)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return _before_connecting(error.certificate_error, route)
    if isinstance(error, aiohttp.ClientConnectorError):
        return _before_connecting(error.os_error, route)
    if isinstance(error, PrivateAddress):
        return _before_connecting(error, route)
    if isinstance(error, aiohttp.ClientResponseError | HttpProcessingError):  # its 400 is made up
        reason = error.message.strip().partition("\n")[0].rstrip(":")
        return Failure(Outcome.FAILED, f"the answer is not valid HTTP: {reason[:100]!a}")
    return Failure(Outcome.FAILED, str(error)[:200] or type(error).__name__)


def refusal_by(proxy: Proxy, status: int) -> Failure:
    """It says nothing of the page, so the URL goes to the DLQ, and can be tried again."""
    detail = f"the proxy {proxy.url} answers HTTP {status}"
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED and not proxy.headers:
        detail += ": it wants a login, as in --proxy http://USER:PASSWORD@HOST:PORT"
    elif status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.PROXY_AUTHENTICATION_REQUIRED):
        detail += ": it refuses the user or the password"
    return Failure(Outcome.FAILED, detail, final=status in _LASTING_REFUSALS)


def _without_proxy(proxy: Proxy, error: aiohttp.ClientConnectorError, route: Route) -> Failure:
    """Like a lost network, it is not the fault of the host."""
    cause = getattr(error, "certificate_error", None) or error.os_error
    reason = _before_connecting(cause, Route(route.hostname)).detail
    return Failure(Outcome.FAILED, f"the proxy {proxy.url}: {reason}", silent=True, no_route=True)


def _before_connecting(error: Exception, route: Route) -> Failure:
    if isinstance(error, PrivateAddress):
        detail = f"{error} is not a public address; --allow-network can allow it"
        return Failure(Outcome.PRIVATE_ADDRESS, detail)
    if isinstance(error, NoSuchName):
        return Failure(Outcome.FAILED, "no such host name")
    if isinstance(error, LookUpFailed):
        return Failure(Outcome.FAILED, error.args[-1], True, error.errno in _NO_NETWORK)
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        reason = getattr(error, "verify_message", "") or getattr(error, "reason", "") or str(error)
        reason = reason.replace("_", " ").lower()[:200]
        return Failure(Outcome.TLS_ERROR, f"the TLS handshake failed: {reason}")
    if route.is_in_handshake:
        return Failure(Outcome.FAILED, "the server hung up in the TLS handshake", silent=True)
    number = error.errno if isinstance(error, OSError) else None
    if number:
        reason = os.strerror(number).lower()
    else:
        reason = str(error)[:200] or "connection closed"
    # Many machines have no IPv6, so a host that has nothing else says nothing of the network.
    no_route = number in _NO_NETWORK and route.tried_ipv4
    return Failure(Outcome.FAILED, f"cannot connect: {reason}", True, no_route)
