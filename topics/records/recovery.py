"""The records with which `recover` rebuilds the frontier, on `crawl.frontier`."""

from typing import Annotated

from msgspec import Meta

from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records.base import Count, Depth, Part, Record, Role, Seconds, Seed, Url
from spotcrawl.topics.records.frontier import Found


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
