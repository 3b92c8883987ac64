"""The records of `crawl.frontier`."""

from typing import Annotated

from msgspec import Meta, field

from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records.base import (
    EVERY_DOMAIN,
    Action,
    Cookie,
    Count,
    Depth,
    Listing,
    Rank,
    Record,
    Role,
    Seconds,
    Seed,
    Url,
)


class Found(Record, tag="found"):
    """URLs of one domain: a seed, a page's links, a sitemap's entries or a redirect's target."""

    urls: list[Url]
    seed: Seed
    depth: Depth = 0
    parent: str = ""
    role: Role = "page"
    hops: Count = 0  # redirects so far; the step from a sitemap index counts as the first
    cookies: tuple[Cookie, ...] = ()
    waiting: str = ""  # for a hop of a robots.txt: the origin that needs it
    listing: Listing = ""  # what the parent is, if not a page
    modified: list[float] = []  # the date that it gives for each URL, or 0; empty if it has none
    read_before: bool = False  # so an entry that it did not have is news
    guessed: bool = False  # a sitemap that nothing names, and that leaves no trace if it is none
    level: Count = 0  # for a sitemap: the indexes above it


class Result(Record, tag="result"):
    """One attempt at one URL of a lease."""

    url: Url
    lease: Count
    outcome: Outcome  # FAILED may be temporary, so it is retried
    at: float
    waiting: str = ""
    status: int | None = None
    detail: str = ""
    content_type: str = ""
    seconds: Seconds = 0.0
    retry_after: Seconds = 0.0
    location: Url | None = None
    cookies: tuple[Cookie, ...] = ()
    etag: str = ""
    last_modified: str = ""
    # Equal for the same page on a host and on its twin.
    checksum: Count = field(default=0, name="likeness")
    robots: str = ""  # the text of a robots.txt
    final: bool = False  # a failure that is not worth a retry
    reservations: str = ""  # the rules of a tdmrep.json
    is_listing: bool = False  # the body is a sitemap or a feed
    is_scripted: bool = False  # as in Page


class TextReport(Record, tag="text"):
    """What extract made of a page whose task has `report_text`. It may overtake the result."""

    url: Url
    digest: Count = 0  # of the text; 0 if there is none
    skipped: str = ""  # a Skip
    canonical_url: str = ""
    sketch: str = ""  # of the text's lines, if the page names a canonical URL
    is_stand_in: bool = False  # what came in place of the page, such as a notice of an outage


class Credit(Record, tag="credit"):
    """A link or redirect of this URL has led to new text on another domain."""

    url: Url
    steps: Count = 0  # pages without text in between


class Dropped(Record, tag="dropped"):
    """Counts of links that a fixed rule has dropped, by the rule's name. For any partition."""

    links: dict[str, Count]


class LeaseEnded(Record, tag="lease-ended"):
    """Follows a lease's last result. URLs without a result are handed back."""

    origin: str
    lease: Count
    wait: Seconds = 0.0  # the host cannot be asked sooner
    unsure: bool = False  # a URL without a result may have been requested
    offline: bool = False  # fetch has lost the network


class AddressUse(Record, tag="address-use"):
    """How many domains a fetch process crawls at an IP address. Keyed by the address."""

    address: str
    domains: Annotated[int, Meta(ge=1, le=10**9)]
    process: str
    partition: Count  # of `crawl.fetch`, for the answer


class TakeOver(Record, tag="take-over"):
    """A fetch process owns this partition now. This record's offset is the new epoch."""

    by: str = ""


class RobotsRead(Record, tag="robots"):
    """The end of the redirects of a robots.txt or tdmrep.json, for the origin that waits for it."""

    origin: str
    text: str = ""
    failure: Outcome | None = None
    detail: str = ""
    reservations: str = ""


class Retry(Record, tag="retry"):
    """A failed URL: on a retry topic until `due`, then on `crawl.frontier`."""

    url: Url
    due: float = 0.0
    attempts: Count = 0
    waiting: str = ""


class Replay(Record, tag="replay"):
    """Fetches a URL that reached the DLQ anew, with a fresh set of attempts."""

    url: Url


class Priority(Record, tag="priority"):
    """Sent when it changes, and for each of a domain's first TRIAL_PAGES even if it does not."""

    domain: str
    priority: Rank


class Command(Record, tag="command"):
    action: Action
    domain: str = EVERY_DOMAIN  # EVERY_DOMAIN is sent to each partition
    seconds: Seconds = 0.0


class Round(Record, tag="round"):
    """Fetch again what was settled before this time. Sent to each partition."""

    before: float = 0.0
    distrust_before: float = 0.0  # the validators of what was settled before this are not sent
