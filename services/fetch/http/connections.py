"""aiohttp, set up to send one request as it is written, to an address that the guard allows.

A proxy is the user's own choice, so the guard judges not its address but that of the URL's host.
"""

import os
import socket
import ssl
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from yarl import URL

from spotcrawl.services.fetch.dns.resolver import NamesBehindProxy, Resolver
from spotcrawl.services.fetch.http.proxies import Proxy
from spotcrawl.services.fetch.http.response_heads import TolerantHandler
from spotcrawl.services.rules.urls.addresses import AddressGuard, parse_address
from spotcrawl.streams.errors import UserError

MAX_HEADER_BYTES = 128 * 1024
MAX_HEADERS = 512
IDLE_SECONDS = 15.0

# Of TLS 1.2. Browsers offer no DHE, so a server that prefers it is never asked for a weak group.
_CIPHERS = "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:kRSA+AESGCM:kRSA+AES:!AESCCM:!aNULL"
_OP_LEGACY_SERVER_CONNECT = 0x4  # for servers without RFC 5746; `ssl` names it from Python 3.12


class PrivateAddress(OSError):
    """The guard refused every address of the host."""


class NoSuchName(OSError):
    pass


@dataclass(slots=True)
class Route:
    """Where one request is going, for the parts of aiohttp that are not told."""

    hostname: str
    proxy: Proxy | None = None
    address: str = ""  # the one connected to
    tried_ipv4: bool = False
    is_secure: bool = False
    connected: bool = False  # by TCP, for this request
    reached_proxy: bool = False  # it has answered CONNECT, so what fails now is the site

    @property
    def is_in_handshake(self) -> bool:
        return self.is_secure and self.connected and not self.address


_route: ContextVar[Route] = ContextVar("route")


class Connections:
    """Create it in the running loop."""

    def __init__(
        self, resolver: Resolver, behind_proxy: NamesBehindProxy, guard: AddressGuard
    ) -> None:
        self._behind_proxy = behind_proxy
        self._guard = guard
        self._pool = _Pool(
            limit=0,
            ssl=client_context(),
            resolver=_AllowedAddresses(resolver, guard),
            use_dns_cache=False,
            socket_factory=self._socket,
            keepalive_timeout=IDLE_SECONDS,
        )
        self._session = aiohttp.ClientSession(
            connector=self._pool,
            timeout=aiohttp.ClientTimeout(),  # the caller's deadline covers the body too
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=[_send_once],
            response_class=_Response,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def get(self, url: str, headers: dict[str, str], route: Route) -> aiohttp.ClientResponse:
        """Returns once the headers are in. The caller releases the response."""
        address = parse_address(route.hostname)  # an address in the URL skips the resolver
        if address and not self._guard.allows(route.hostname, route.hostname):
            raise PrivateAddress(str(address))
        route.is_secure = url.startswith("https:")
        options: dict[str, Any] = {"headers": headers, "allow_redirects": False}
        if route.proxy:
            addresses = await self._behind_proxy.addresses_of(route.hostname)
            if refused := self._guard.refusal_behind_proxy(addresses, route.hostname):
                raise PrivateAddress(refused)
            options["proxy"] = route.proxy.url
            if route.is_secure:  # the site must not get the proxy's password through the tunnel
                options["proxy_headers"] = {
                    "User-Agent": headers["User-Agent"],
                    **route.proxy.headers,
                }
            else:
                options["headers"] = {**headers, **route.proxy.headers, "Connection": "close"}
        token = _route.set(route)
        try:
            target = URL(url, encoded=True)  # or yarl rewrites the escapes
            return await self._session.get(target, **options)
        finally:
            _route.reset(token)

    def release(self, origin: str) -> None:
        self._pool.close_idle(URL(origin, encoded=True))

    async def close(self) -> None:
        await self._session.close()

    def _socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection starts here, so no direct one can get round this check."""
        family, kind, protocol, _, (address, *_) = target
        route = _route.get()
        if not route.proxy and not self._guard.allows(str(address), route.hostname):
            raise PrivateAddress(str(address))
        route.tried_ipv4 |= family == socket.AF_INET
        return socket.socket(family, kind, protocol)


class _Pool(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory = self._handler  # type: ignore[assignment]

    def _handler(self) -> TolerantHandler:
        """Called once TCP has connected, before any TLS handshake."""
        _route.get().connected = True
        return TolerantHandler(self._loop)

    async def _start_tls_connection(self, *arguments: Any, **options: Any) -> Any:
        """Called once a proxy has opened its tunnel."""
        _route.get().reached_proxy = True
        return await super()._start_tls_connection(*arguments, **options)

    def _release(self, key: Any, protocol: Any, *, should_close: bool = False) -> None:
        """Some proxies hang up after each answer, unannounced. A tunnel can be used again."""
        is_forwarded = key.proxy is not None and not key.is_ssl
        super()._release(key, protocol, should_close=should_close or is_forwarded)

    def close_idle(self, origin: URL) -> None:
        """aiohttp has no public way to do this, and no cap on idle connections."""
        host = origin.raw_host
        rest = (origin.port, origin.scheme == "https")
        for key in [k for k in self._conns if k.host == host and (k.port, k.is_ssl) == rest]:
            for protocol, _ in self._conns.pop(key):
                protocol.abort()  # a TLS goodbye would keep the socket until the server replies


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        peer = connection.transport.get_extra_info("peername") if connection.transport else None
        _route.get().address = peer[0] if peer else ""
        return await super().start(connection)


class _AllowedAddresses(AbstractResolver):
    def __init__(self, resolver: Resolver, guard: AddressGuard) -> None:
        self._resolver = resolver
        self._guard = guard

    async def resolve(self, host: str, port: int = 0, family: Any = 0) -> list[ResolveResult]:
        addresses = await self._resolver.addresses_of(host)
        if not addresses:
            raise NoSuchName(host)
        is_proxy = _route.get().proxy is not None
        allowed = [each for each in addresses if is_proxy or self._guard.allows(each, host)]
        if not allowed:
            raise PrivateAddress(addresses[0])
        return [
            ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)
            for address in allowed
        ]

    async def close(self) -> None:
        pass


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """On these errors aiohttp would repeat the request at once, with no delay and no count."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError("the server closed the connection") from error


def client_context() -> ssl.SSLContext:
    """TLS as browsers accept it, whatever the defaults of this Python and its OpenSSL are.

    It always verifies the certificate and the host name.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(_CIPHERS)
    context.options |= _OP_LEGACY_SERVER_CONNECT | ssl.OP_NO_RENEGOTIATION
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["http/1.1"])
    _load_authorities(context)
    return context


def _load_authorities(context: ssl.SSLContext) -> None:
    if named := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(named)
        except OSError as error:
            raise UserError(
                f"SSL_CERT_FILE names {named}, which is not a readable file of PEM certificates."
            ) from error
        return
    context.load_default_certs()
    folder = ssl.get_default_verify_paths().capath  # its certificates are loaded only on demand
    has_folder = folder is not None and any(Path(folder).glob("*.0"))
    if not context.cert_store_stats()["x509"] and not has_folder:
        context.load_verify_locations(certifi.where())
