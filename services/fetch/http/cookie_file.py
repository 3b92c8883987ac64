"""A file of cookies in Netscape's format, as curl, wget and browsers' add-ons write it.

`http.cookiejar` refuses a whole file for one odd line of any site, or for a missing first line.
"""

from collections.abc import Iterator
from pathlib import Path

import webencodings

from spotcrawl.services.rules.responses.cookies import covers
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.keys import hostname_of
from spotcrawl.topics.records import Cookie

_FLAGS = {"TRUE": True, "FALSE": False}


def read_cookies(path: str, origin: str, now: float) -> tuple[Cookie, ...]:
    """Those that may be sent to the origin. Raises UsageError if there is none."""
    hostname = hostname_of(origin)
    found = list(_cookies_for(hostname, path))
    if not found:
        raise UsageError(f"{path} has no cookie for {hostname}. Log in there, and save it again.")
    cookies = tuple(cookie for cookie, expires in found if not 0 < expires <= now)
    if not cookies:
        raise UsageError(
            f"{path}: the cookies for {hostname} have expired. Log in there, and save it again."
        )
    if origin.startswith("http:") and all(cookie.secure for cookie in cookies):
        raise UsageError(f"{path}: the cookies for {hostname} are for https only, not {origin}.")
    return cookies


def _cookies_for(hostname: str, path: str) -> Iterator[tuple[Cookie, float]]:
    """Each with its expiry. Another site's line is not even parsed."""
    try:
        text, _ = webencodings.decode(Path(path).read_bytes(), "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot read the cookie file {path}: {error.strerror}.") from None
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        # Spaces may stand for the tabs, as after a copy from a terminal.
        fields = line.split("\t", 6) if "\t" in line else line.split(maxsplit=6)
        domain = _domain_in(fields[0].strip())
        is_cookie = len(fields) > 1 and fields[1].upper() in _FLAGS
        if is_cookie and not covers(f".{domain.lstrip('.')}", hostname):
            continue
        try:
            cookie, expires = _cookie_in(domain, [field.strip() for field in fields[1:]])
        except (ValueError, KeyError):  # the message must not repeat the line
            raise UsageError(
                f"{path}, line {number}: this is not a cookie in Netscape's format. It has seven "
                "fields between tabs: domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name "
                "and value. `curl --cookie-jar` writes such a file."
            ) from None
        if covers(cookie.domain, hostname):
            yield cookie, expires


def _domain_in(field: str) -> str:
    """Without the port that wget adds."""
    if field.count(":") > 1 and not field.startswith("["):
        field = f"[{field}]"
    return hostname_of(f"http://{field.lower()}/")


def _cookie_in(domain: str, fields: list[str]) -> tuple[Cookie, float]:
    subdomains, folder, secure, expires, name, *value = fields
    if not "".join([name, *value]).isprintable():
        raise ValueError
    if _FLAGS[subdomains.upper()] and not domain.startswith("["):
        domain = "." + domain.lstrip(".")
    return Cookie(name, "".join(value), domain, folder, _FLAGS[secure.upper()]), float(expires or 0)
