"""The records of `crawl.status`."""

from typing import Literal

from spotcrawl.topics.records.base import Part, Record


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
