"""A file of cookies in Netscape's format, as curl, wget and browsers' add-ons write it."""

import re
from pathlib import Path

import webencodings

from spotcrawl.services.web.cookies import covers
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.keys import hostname_of
from spotcrawl.topics.records import Cookie

# Spaces may stand for the tabs, as after a copy from a terminal.
_LINE = re.compile(
    r"""(?:\#HttpOnly_)? (?P<domain>\S+?) (?::\d+)? \s+ (?P<subdomains>TRUE|FALSE) \s+
    (?P<path>\S+) \s+ (?P<secure>TRUE|FALSE) \s+ (?:(?P<expires>-?\d+)(?:\.\d+)? \s+)?
    (?P<name>[^\s\0-\x1f]+) (?:\s+ (?P<value>[^\0-\x1f\x7f]*))?""",
    re.IGNORECASE | re.VERBOSE,
).fullmatch


def read_cookies(path: str, origin: str, now: float) -> tuple[Cookie, ...]:
    """Those that may be sent to the origin. Raises UsageError if there is none."""
    hostname = hostname_of(origin)
    lines = [line for line in _lines(path) if covers(_domain_of(line), hostname)]
    if not lines:
        raise UsageError(f"{path} has no cookie for {hostname}. Log in there, and save it again.")
    lines = [line for line in lines if not 0 < int(line["expires"] or 0) <= now]
    if not lines:
        raise UsageError(
            f"{path}: the cookies for {hostname} have expired. Log in there, and save it again."
        )
    cookies = [_cookie_of(line) for line in lines]
    if origin.startswith("http:") and all(cookie.secure for cookie in cookies):
        raise UsageError(f"{path}: the cookies for {hostname} are for https only, not {origin}.")
    return tuple(cookies)


def _lines(path: str) -> list[re.Match[str]]:
    try:
        text, _ = webencodings.decode(Path(path).read_bytes(), "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot read the cookie file {path}: {error.strerror}.") from None
    found = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or (line.startswith("#") and not line.startswith("#HttpOnly_")):
            continue
        fields = _LINE(line)
        if fields is None:  # the message must not repeat the line
            raise UsageError(
                f"{path}, line {number}: this is not a cookie in Netscape's format. It has seven "
                "fields between tabs: domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name "
                "and value. `curl --cookie-jar` writes such a file."
            )
        found.append(fields)
    return found


def _domain_of(line: re.Match[str]) -> str:
    domain = line["domain"].lower()
    if ":" in domain and not domain.startswith("["):
        return f"[{domain}]"
    if line["subdomains"].upper() == "TRUE":
        return "." + domain.lstrip(".")
    return domain


def _cookie_of(line: re.Match[str]) -> Cookie:
    is_secure = line["secure"].upper() == "TRUE"
    return Cookie(line["name"], line["value"] or "", _domain_of(line), line["path"], is_secure)
