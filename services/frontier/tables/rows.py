"""The values of a partition's table, in format version 1.

They are MessagePack arrays: a field keeps its position, and a new one goes last, with a default.
A key's first byte tells which table it belongs to; docs/frontier.md lists them.
"""

import msgspec
from msgspec import Struct, field

from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Cookie, Listing, Role, Scope, Seed

FORMAT = 1

# The lanes of a host's queue, served in this order: its robots.txt, URLs that have been charged
# to the page limits before, URLs that have not, and those of them that are put last. Revisits take
# every other turn.
ROBOTS = 0
CHARGED = 1
NEW = 2
REVISITS = 3
LAST = 4
LANES = (ROBOTS, CHARGED, NEW, REVISITS, LAST)
UNCHARGED = (NEW, LAST)


class Row(Struct, array_like=True, omit_defaults=True, gc=False):
    pass


class Entry(Row):
    """One URL. It is queued if it has a slot, settled if it has an outcome, and else retrying."""

    url: str
    seed: Seed
    depth: int
    parent: str
    slot: bytes = b""  # its key in its host's queue
    role: Role = "page"
    hops: int = 0
    waiting: str = ""  # for a robots.txt or a hop of one: the origin that needs it
    cookies: tuple[Cookie, ...] = ()
    charged: bool = False  # it counts against the page limits
    requested: bool = False  # or may have been, so its charge is never refunded
    scope: Scope | None = None  # under which it was last leased
    again: bool = False  # its links are wanted under a wider scope or another role
    failures: tuple[str, ...] = ()
    outcome: Outcome | None = None
    settled_at: float = 0.0
    etag: str = ""
    last_modified: str = ""
    checksum: int = 0
    reserved: bool = False  # its site had opted it out when it was last leased
    listings: tuple[Listing, ...] = ()
    lastmod: float = 0.0  # the latest date that a sitemap or feed has given for it
    # The next eight are kept only under --revisit.
    revisit_ms: int = 0  # its time in the table of revisits
    is_revisit: bool = False  # it is queued because that time came
    content: int = 0  # a digest of its text, or of why it has none
    watched: float = 0.0  # the seconds between its visits, the older ones weighing less
    changes: float = 0.0  # how many of those visits found a change, weighed alike
    awaits_change: bool = False  # its latest visit may still turn out to have found one
    hinted: bool = False  # a sitemap or feed says that it has changed
    false_alarms: int = 0  # hints in a row that were not borne out
    guessed: bool = False  # as in Found
    came_nearer: bool = False  # it has been found at a lesser depth than at first
    put_last: bool = False  # its form is barren
    is_awaited: bool = False  # it counts in `awaited` of its forms
    is_miss: bool = False
    is_hit: bool = False
    counted_as: Outcome | None = None  # while a page is queued again, the outcome that it had
    level: int = 0  # as in Found
    is_static: bool = False  # it was fetched under --render, and needed no browser
    is_stand_in: bool = False  # as in its last TextReport


class Host(Row):
    origin: str
    domain: str
    number: int  # unique in the partition; an older host has a lower one
    queued: list[int] = field(default_factory=lambda: [0] * len(LANES))  # by lane
    # No slot is below these.
    floors: list[bytes] = field(default_factory=lambda: [b""] * len(LANES))
    schedule_key: bytes = b""
    twins: list[str] = []
    lease: int = 0  # the id of the one that is out
    unanswered: int = 0  # URLs of that lease
    stride: int = 1  # the size of its largest lease since its last error
    ended_at: float = 0.0  # of its last lease
    quiet_until: float = 0.0
    robots_at: float = 0.0
    robots_digest: bytes = b""
    robots_asked: bool = False
    crawl_delay: float = 0.0
    answered: bool = False
    usual_seconds: float | None = None
    errors: int = 0
    pushed_back: bool = False  # its last error was a 429 or 503
    silences: int = 0  # different URLs in a row that found it out of service
    silent_since: float = 0.0
    down: Outcome | None = None  # it is given up, and its URLs end with this
    down_detail: str = ""
    down_at: float = 0.0
    alike: list[int] = []  # checksums of pages that match an older twin's
    unlike: int = 0  # pages that differ from that twin's
    alias_of: str = ""
    robots_size: int = 0
    revisited_last: bool = False  # its last lease began with a revisit
    tdmrep_at: float = 0.0
    tdmrep_digest: bytes = b""
    tdmrep_size: int = 0
    tdmrep_asked: bool = False  # this is the file that `robots_asked` waits for
    guessed_wrong: bool = False  # it has no /sitemap.xml, as of its last robots.txt
    awaits_until: float = 0.0  # its next new URL waits for reports on others of its form
    first_page: str = ""  # after a recovery, until its sitemaps are asked for


class Yield(Row):
    """Of one form of URL at one host."""

    requests: int = 0
    hits: int = 0
    misses: float = 0.0  # since its last hit
    awaited: int = 0  # URLs that are leased, or whose report has not come
    heard_at: float = 0.0  # of its last verdict, or of when it began to await one
    samples: int = 0
    passed_over: int = 0  # URLs since its last sample
    has_set_aside: bool = False

    def add(self, other: "Yield") -> None:
        self.requests += other.requests
        self.hits += other.hits
        self.misses += other.misses
        self.awaited += other.awaited
        self.heard_at = max(self.heard_at, other.heard_at)
        self.has_set_aside |= other.has_set_aside


class PrefixSeed(Row):
    seed: Seed
    added_at: float


class Domain(Row):
    name: str
    hosts: int = 0
    queued: int = 0
    seed_priority: int = 0
    rank: int = 0
    charged: int = 0
    leases: int = 0
    held: int = 0  # hosts that wait for one of those leases to end
    epoch: int = -1  # of its last lease
    active_at: float = 0.0
    requested: int = 0
    fetched: int = 0  # URLs whose latest outcome is a page
    errors: int = 0  # URLs whose outcome is an error
    last_error: str = ""  # of such a URL, or of an attempt
    paused: bool = False
    blocked: bool = False
    throttle: float = 0.0

    @property
    def priority(self) -> int:
        return max(-100, min(100, self.seed_priority + self.rank))


class OpenLease(Row):
    """A lease that is out."""

    charged: list[bytes]  # keys of the entries that it charged
    capped: bool  # a budget was in force
    low: bool  # the domain's priority was below zero
    untried: bool = False  # the host had never answered


class SiteTerms(Row):
    """What the frontier remembers of a [[site]] rule."""

    logins: list[str] = []  # the names of its headers, "basic_auth" and "cookies"
    ignore: list[str] = []
    render: str = ""
    delay: float | None = None
    widened_at: float = 0.0  # when it last came to let the crawl see more


class Summary(Row):
    format: int
    partitions: int
    serial: int = 0  # the last number given to a host, a lease or a slot
    epoch: int = -1  # no fetch process has announced itself
    queued: int = 0
    leased: int = 0
    retrying: int = 0
    charged: int = 0
    leases: int = 0
    low_leases: int = 0
    bands: dict[int, int] = {}  # how many hosts of each band are scheduled
    hosts_paused: int = 0
    paused: bool = False
    offline: bool = False
    outcomes: dict[str, int] = {}
    filters: str = ""  # the options of the last run; see CrawlOptions
    limits: str = ""
    filters_at: float = 0.0  # when `filters` last changed
    round_before: float = 0.0  # what was settled before this time is fetched again
    host_cursor: bytes = b""  # where a sweep that is under way goes on
    url_cursor: bytes = b""
    notable: list[str] = []  # the domains that `status` names
    revisit: str = ""  # --revisit of the last run
    revisits: int = 0
    reviving: dict[str, bytes] = {}  # by origin, where a walk over its set-aside URLs goes on
    dropped: dict[str, int] = {}  # links, by the fixed rule that dropped them
    exhaustive: bool = False  # of the last run
    sites: dict[str, SiteTerms] = {}  # of the last run, by `match`
    untried_leases: int = 0
    page_responses: int = 0  # in all rounds
    distrust_before: float = 0.0  # as in Round

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial


encode = msgspec.msgpack.Encoder().encode
