"""The values of headers: dates, `Retry-After`, `Link` (RFC 8288) and `Refresh`."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.topics.records import Page

MAX_RETRY_AFTER = 12 * 3600.0

_SECONDS = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:$|[,;])", re.ASCII).match

_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*["']?([\w -]*)""", re.IGNORECASE)

_MAX_REDIRECT_SECONDS = 30  # a later refresh is a time-out or a slide show
_REFRESH = re.compile(
    r"""\s*(\d{1,9}|(?=\.))[\d.]*+[\s;,]++(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
).match


def parse_date(text: str) -> float | None:
    """Any of the three forms of RFC 9110, 5.6.7."""
    try:
        date = parsedate_to_datetime(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None


def retry_after(header: str, now: float, server_date: str = "") -> float:
    """Seconds to wait. A date is read by the server's own clock, if it sent a Date."""
    if found := _SECONDS(header):
        seconds = float(found[1])
    else:
        until = parse_date(header)
        seconds = 0.0 if until is None else until - (parse_date(server_date) or now)
    return min(max(seconds, 0.0), MAX_RETRY_AFTER)


def linked_as(relation: str, page: Page) -> str | None:
    for href, relations in _LINK.findall(page.header("link")):
        if relation in relations.lower().split():
            return normalise(href, page.task.url)
    return None


class Refresh(NamedTuple):
    url: str
    is_redirect: bool  # or else it counts as a link


def refresh_in(content: str, base: str) -> Refresh | None:
    found = _REFRESH(content)
    target = found and (found[2] or found[3] or found[4])
    url = normalise(target, base) if target else None
    if found and url:
        return Refresh(url, int(found[1] or 0) <= _MAX_REDIRECT_SECONDS)
    return None
