"""The types that records are built from."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Scope = Literal["prefix", "host", "domain", "web"]
Role = Literal["page", "sitemap", "robots"]
Listing = Literal["", "sitemap", "feed"]
Action = Literal["pause", "resume", "block", "throttle"]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
MAX_DEPTH = 65_535
Depth = Annotated[int, Meta(ge=0, le=MAX_DEPTH)]
Seconds = Annotated[float, Meta(ge=0, le=1e10)]
Rank = Annotated[int, Meta(ge=-100, le=100)]
Url = Annotated[str, Meta(pattern=r"^https?://[!-.0-~]+/[ -~]*\Z")]  # already normalised

EVERY_DOMAIN = "*"
MAX_HOPS = 10
SHALLOW_DEPTH = 2  # no page but a seed can bring a URL of this depth any nearer
ADDRESS_REPORT_SECONDS = 20.0  # between a fetch process's reports on one IP address
PROVEN = 20  # a domain of this priority or more is not on trial
TRIAL_PAGES = 32  # nor is one that has had so many pages


class Part(Struct, omit_defaults=True, gc=False):
    """A value inside a record."""


class Record(Struct, omit_defaults=True, kw_only=True, tag_field="kind"):
    # A factory, because msgspec leaves plain defaults out and the version must always be written.
    v: Literal[1] = field(default_factory=lambda: 1)


class Seed(Struct, omit_defaults=True, gc=False, frozen=True):
    """A value of `crawl.seeds`. Every URL carries the seed that it descends from."""

    url: str
    scope: Scope | None = None  # None: the frontier's --scope
    max_depth: Depth | None = None
    priority: Rank = 0
    v: Literal[1] = 1


class Cookie(Struct, omit_defaults=True, gc=False, frozen=True):
    name: str
    value: str
    domain: str  # a leading dot: subdomains too
    path: str = "/"
    secure: bool = False
