"""The cookies of one chain of redirects, by RFC 6265. They travel with the URL and end with it."""

import re
from collections.abc import Iterable

from spotcrawl.services.rules.content.headers import parse_date
from spotcrawl.topics.keys import domain_of, hostname_of, origin_of
from spotcrawl.topics.records import Cookie

MAX_COOKIES = 20
MAX_COOKIE_LENGTH = 4096

_SENDABLE = re.compile(r"[ -~]+").fullmatch
_NOT_POSITIVE = re.compile(r"-\d+|0+").fullmatch


def cookies_after(
    cookies: tuple[Cookie, ...], url: str, set_cookie: Iterable[str], now: float
) -> tuple[Cookie, ...]:
    """The chain's cookies once `url` has answered. Setting one again changes nothing."""
    jar = {(cookie.name, cookie.domain, cookie.path): cookie for cookie in cookies}
    for header in set_cookie:
        pair, *rest = header.split(";")
        settings = (part.partition("=") for part in rest)
        attributes = {name.strip().lower(): value.strip() for name, _, value in settings}
        if len(header) <= MAX_COOKIE_LENGTH and (cookie := _cookie(pair.strip(), attributes, url)):
            key = (cookie.name, cookie.domain, cookie.path)
            jar[key] = cookie
            if _expired(attributes, now):
                del jar[key]
    return tuple(jar.values())[-MAX_COOKIES:]


def cookie_header(cookies: tuple[Cookie, ...], url: str) -> str:
    """The value of the Cookie header for this URL; empty if none applies."""
    hostname = hostname_of(url)
    path = _path_of(url)
    return "; ".join(
        f"{cookie.name}={cookie.value}"
        for cookie in sorted(cookies, key=lambda cookie: -len(cookie.path))
        if covers(cookie.domain, hostname)
        and (path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/"))
        and (url.startswith("https:") or not cookie.secure)
    )


def _cookie(pair: str, attributes: dict[str, str], url: str) -> Cookie | None:
    name, equals, value = pair.partition("=")
    if not (name and equals and _SENDABLE(pair)):
        return None
    domain = hostname_of(url)
    if wider := attributes.get("domain", "").lower().lstrip("."):
        if not (covers(f".{wider}", domain) and covers(f".{domain_of(url)}", wider)):
            return None  # another site's, or a public suffix
        domain = f".{wider}"
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = _path_of(url).rpartition("/")[0] or "/"
    return Cookie(name.strip(), value.strip(), domain, path, "secure" in attributes)


def _expired(attributes: dict[str, str], now: float) -> bool:
    if "max-age" in attributes:
        return bool(_NOT_POSITIVE(attributes["max-age"]))
    expires = parse_date(attributes.get("expires", ""))
    return expires is not None and expires <= now


def covers(domain: str, hostname: str) -> bool:
    """Whether a cookie of this domain is for this host."""
    if domain.startswith("."):
        return f".{hostname}".endswith(domain)
    return hostname == domain


def _path_of(url: str) -> str:
    return url[len(origin_of(url)) :].partition("?")[0]
