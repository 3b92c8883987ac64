"""The records of `crawl.fetch`."""

from typing import Annotated

from msgspec import Meta

from spotcrawl.topics.records.base import (
    Cookie,
    Count,
    Depth,
    Part,
    Record,
    Role,
    Scope,
    Seconds,
    Seed,
    Url,
)


class Task(Part):
    """One URL of a lease, with what the services after fetch need to know of it."""

    url: Url
    seed: Seed
    depth: Depth = 0
    role: Role = "page"
    hops: Count = 0
    waiting: str = ""  # as in Found
    cookies: tuple[Cookie, ...] = ()
    etag: str = ""
    last_modified: str = ""
    reserved: bool = False  # robots.txt or tdmrep.json opts it out
    scope: Scope = "host"  # the seed's own, or else the crawl's
    report_text: bool = False  # the frontier wants a TextReport from extract
    read_before: bool = False  # for a sitemap or feed; as in Found
    reserved_by: str = ""  # in words
    guessed: bool = False  # as in Found
    no_sitemaps: bool = False  # --no-sitemaps: only a seed is read as a sitemap or feed
    near_limit: bool = False  # of depth, so the frontier wants links that it knows already too
    forbidden_by: str = ""  # the line of robots.txt that a [[site]] rule ignores for it
    level: Count = 0  # as in Found
    is_repeat: bool = False  # an earlier round or visit has received this page


class Lease(Record, tag="lease"):
    id: Count
    epoch: int
    origin: str
    tasks: list[Task]
    delay: Seconds = 0.0
    rate: tuple[Annotated[int, Meta(ge=1)], Seconds] | None = None  # the domain's window
    per_address: Count = 0  # requests at once to an IP address with few domains; 0 is no cap
    wait: Seconds = 0.0  # what is left of the delay, for a process that did not ask last
    answered: bool = False  # the host has answered before
    usual_seconds: Seconds | None = None  # of its pages


class Recall(Record, tag="recall"):
    """Hand back the leases of a domain or of all. Without one, it only makes the epoch known."""

    epoch: int
    domain: str = ""


class AddressTotal(Record, tag="address-total"):
    """Answers an `address-use`: the whole fleet's domains at that address."""

    address: str
    yours: Annotated[int, Meta(ge=1, le=10**9)]
    domains: Annotated[int, Meta(ge=1, le=10**12)]


FetchInput = Lease | Recall | AddressTotal
