"""What the topics carry. Values are JSON with a version `v`; a field at its default is left out.

Times are seconds since 1970 and durations are seconds. A reader ignores fields that it does not
know, so a field with a default may be added within a version.
"""

from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct, field

from spotcrawl.topics.outcomes import Outcome, Verdict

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


PAGE_HEADER = "page"  # the Kafka header that holds a Page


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


# crawl.fetch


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


# crawl.pages


class Page(Record, tag="page"):
    """The header of a page. The record's value is the body, without its content encoding."""

    task: Task
    id: str  # the WARC-Record-ID, without angle brackets
    fetched_at: Seconds
    media_type: str  # what the body really is, whatever its Content-Type said
    status: int = 200
    headers: list[tuple[str, str]] = []
    address: str = ""
    agent: str = "spotcrawl"  # the User-Agent that asked
    rendered: Count = 0  # the length of the browser's DOM, which follows the body, in UTF-8
    unrestricted: bool = False  # fetch found no opt-out and no nofollow, so nobody need look again
    # When the `reextract` or `ingest` began that read it from a WARC file. Such a page is only
    # extracted: it is not archived, and its links are not followed.
    replayed_at: Seconds | None = None
    ignore: tuple[str, ...] = ()  # as in its [[site]] rule
    is_scripted: bool = False  # it was given to a browser, which may have failed

    def header(self, name: str) -> str:
        """All values of a response header, by its name in lower case."""
        return ", ".join(value for key, value in self.headers if key.lower() == name)

    def received(self, value: bytes) -> bytes:
        """The body as the server sent it."""
        if self.rendered:
            return value[: -self.rendered]
        return value


# crawl.documents


class Document(Record, tag="document"):
    """A page's text, or why it gave none.

    Each field above `skipped` is also a column of the table `documents`. Its type must
    admit nothing that the column cannot hold, since store converts whole batches at a time.
    """

    url: str
    fetched_at: Seconds
    warc_record_id: str
    text: str = ""
    title: str | None = None
    language: str | None = None
    published: str | None = None  # YYYY-MM-DD
    canonical_url: str | None = None
    kind: str | None = field(default=None, name="page_kind")  # `kind` is the record's tag
    replayed_at: Seconds | None = None  # as in Page
    domain: str | None = None
    modified: str | None = None  # YYYY-MM-DD
    license: str | None = None  # a URL
    confidence: float | None = None  # from 0 to 1, in the choice of the main text
    words: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None
    quality_flags: list[str] | None = None
    extra: str | None = None  # a JSON object, from the user's steps
    skipped: str = ""  # a Skip
    detail: str = ""
    verdict: Verdict | None = None  # if it is not the one that goes with `skipped`
    target: str | None = None  # of a page that only redirects
    is_repeat: bool = False  # as in Task

    @classmethod
    def of(cls, page: Page, **fields: Any) -> Self:
        fields |= {"replayed_at": page.replayed_at, "is_repeat": page.task.is_repeat}
        return cls(page.task.url, page.fetched_at, page.id, **fields)


# crawl.urls


class Settled(Record, tag="settled"):
    url: str
    domain: str
    depth: Depth
    outcome: Outcome
    at: Seconds
    parent: str = ""
    detail: str = ""
    status: Annotated[int, Meta(ge=0, le=999)] | None = None
    attempts: Depth = 0
    content_type: str = ""
    target: str = ""  # of a redirect or an alias
    verdict: Verdict | None = None  # if it is not the one that goes with the outcome


# crawl.frontier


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


# crawl.frontier, from `recover`


class Recovery(Record, tag="recovery"):
    """The first record of each partition."""

    charged: Count = 0  # of all its known URLs, so that none is spent twice while they are read


class KnownUrl(Part):
    url: Url
    seed: Seed
    depth: Depth
    parent: str = ""
    role: Role = "page"
    outcome: Outcome | None = None  # None: it is to be fetched again
    at: Seconds = 0.0
    charged: bool = False
    etag: str = ""
    last_modified: str = ""
    alias_of: str = ""  # the origin of its host's twin
    watched: Seconds = 0.0
    changes: Count = 0  # of its text, in that time


class Known(Record, tag="known"):
    """URLs of one domain that the output has. They are not reported to it again."""

    urls: Annotated[list[KnownUrl], Meta(min_length=1)]


class Refound(Record, tag="refound"):
    """Links of an archived page, to which the crawl's scope has not been applied."""

    found: Found


# crawl.signals


class Signal(Part):
    """What happened to one domain since the sender's last batch."""

    domain: str
    requests: Count = 0
    errors: Count = 0
    seconds: Seconds = 0.0  # of all those requests together
    new_texts: Count = 0
    copies: Count = 0  # pages that gave a copy or a near copy
    blanks: Count = 0  # pages that gave no text to keep
    linked_from: list[str] = []


class Signals(Record, tag="signals"):
    """A batch for the domains of one partition, keyed by the first of them."""

    domains: list[Signal]


# crawl.status


class DomainStatus(Part):
    domain: str
    queued: int = 0
    requested: int = 0
    fetched: int = 0
    errors: int = 0
    last_error: str = ""
    priority: int = 0
    state: Literal["", "paused", "blocked"] = ""
    throttle: float = 0.0


class Wait(Part):
    """A host that has work and may not be asked yet."""

    origin: str
    reason: Literal["crawl-delay", "retry-after", "errors", "throttle"]
    seconds: float
    until: float


class Totals(Record, tag="totals"):
    """One partition of the frontier."""

    queued: int = 0  # URLs, leased ones included
    leased: int = 0
    retrying: int = 0
    charged: int = 0  # against --max-pages, leased URLs included
    hosts_scheduled: int = 0  # have URLs that are allowed to run, and no lease out
    hosts_due: int = 0  # of those, the ones that wait only for room
    hosts_unfunded: int = 0  # would be scheduled if --max-pages were higher
    max_pages: int | None = None
    hosts_leased: int = 0
    hosts_paused: int = 0
    paused: bool = False
    sweeping: bool = False
    offline: bool = False
    outcomes: dict[str, int] = {}
    revisits: int = 0  # settled URLs that --revisit will fetch again
    dropped: dict[str, int] = {}  # links, by the rule that dropped them
    page_responses: int = 0  # it only grows, so it gives the rate in any round


class Details(Record, tag="details"):
    """The notable domains and hosts of one partition. Sent less often than its totals."""

    domains: list[DomainStatus] = []  # the busiest, the failing and the steered
    waits: list[Wait] = []


FrontierInput = (
    Found
    | Result
    | TextReport
    | Credit
    | Dropped
    | LeaseEnded
    | AddressUse
    | TakeOver
    | RobotsRead
    | Retry
    | Replay
    | Priority
    | Command
    | Round
    | Recovery
    | Known
    | Refound
)
