"""How a site's robots.txt and tdmrep.json are got, and what they say of one URL.

`/.well-known/tdmrep.json` is of the W3C's TDM Reservation Protocol.
"""

import codecs
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from spotcrawl.services.rules.robots.robots_txt import Robots, Rule, by_precedence, first_matching
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import MAX_HOPS, Result, RobotsRead, Seed, Task

TDMREP_PATH = "/.well-known/tdmrep.json"
MAX_RULES = 1000

_MAX_PATTERN_LENGTH = 500

ROBOTS_PATH = "/robots.txt"
_UNREACHABLE = (Outcome.FAILED, Outcome.TLS_ERROR, Outcome.PRIVATE_ADDRESS)


def reservations_text(body: bytes) -> str:
    """The file's rules as lines like `1 /private/*`. Empty if it is not such a file."""
    try:
        rules = msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8))
    except (ValueError, RecursionError):
        return ""
    if not isinstance(rules, list):
        rules = [rules]
    return "\n".join(filter(None, map(_line_of, rules[:MAX_RULES])))


def _line_of(rule: Any) -> str:
    if not isinstance(rule, dict) or not isinstance(rule.get("location"), str):
        return ""
    location = "%20".join(rule["location"][:_MAX_PATTERN_LENGTH].split())
    if "://" in location:
        location = location.partition("://")[2].partition("/")[2]
    if not location.startswith(("/", "*")):
        location = f"/{location}"
    is_reserved = rule.get("tdm-reservation") in (1, "1")
    return f"{is_reserved:d} {location}"


class Reservations:
    def __init__(self, text: str) -> None:
        self._in_order = []
        for number, line in enumerate(text.split("\n") if text else (), 1):
            reserved, _, location = line.partition(" ")
            self._in_order.append(Rule(number, reserved == "0", location))
        self._longest_first = by_precedence(self._in_order, tie_allows=False)

    def reserves(self, url: str) -> bool:
        """The protocol lets the first match decide, and authors expect the longest. No wins."""
        deciding = (first_matching(rules, url) for rules in (self._in_order, self._longest_first))
        return any(rule is not None and not rule.allows for rule in deciding)


class Ruling(NamedTuple):
    """Each field is in words, and empty if it does not apply."""

    refusal: str = ""  # the line that forbids the request
    overruled: str = ""  # the same, if a [[site]] rule ignores it
    reserved_by: str = ""  # what opts the page's text out

    def applied_to(self, task: Task) -> Task:
        task.forbidden_by = self.overruled
        task.reserved_by = self.reserved_by
        task.reserved = bool(self.reserved_by)
        return task


class SiteFiles(NamedTuple):
    robots: Robots
    reservations: Reservations = Reservations("")

    def ruling_on(self, url: str, ignore: tuple[str, ...]) -> Ruling:
        """`ignore` is that of the URL's [[site]] rule."""
        line = self.robots.forbidding_line(url)
        if line and "robots.txt" not in ignore:
            return Ruling(refusal=f"robots.txt {line}")
        overruled = f"robots.txt {line}" if line else ""
        if preference := self.robots.reservation(url):
            return Ruling("", overruled, f"{preference} (robots.txt)")
        if self.reservations.reserves(url):
            return Ruling("", overruled, f"tdm-reservation ({TDMREP_PATH})")
        return Ruling("", overruled)


def next_hop(hops: int, result: Result) -> str | None:
    """The redirect to follow, if any, after so many others."""
    target = result.location
    if not target or hops >= MAX_HOPS:
        return None
    # Many sites send a request for a tdmrep.json that they lack to their home page, or a login.
    if result.url.endswith(TDMREP_PATH) and not target.partition("?")[0].endswith(".json"):
        return None
    return target


def reading_of(origin: str, result: Result) -> RobotsRead:
    """RFC 9309, 2.3.1: a file that is missing allows all, and one that fails allows nothing."""
    if result.outcome in _UNREACHABLE:
        return RobotsRead(origin, failure=result.outcome, detail=result.detail)
    return RobotsRead(origin, result.robots, reservations=result.reservations)


async def read_site_file(
    origin: str, path: str, request: Callable[[Task], Awaitable[Result]]
) -> RobotsRead:
    """For whoever makes the requests in place, and not by way of the frontier."""
    task = Task(origin + path, Seed(origin + path), role="robots", waiting=origin)
    result = await request(task)
    while url := next_hop(task.hops, result):
        task.url = url
        task.hops += 1
        task.cookies = result.cookies
        result = await request(task)
    return reading_of(origin, result)
