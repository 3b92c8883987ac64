"""The records of `crawl.urls`."""

from typing import Annotated

from msgspec import Meta

from spotcrawl.topics.outcomes import Outcome, Verdict
from spotcrawl.topics.records.base import Depth, Record, Seconds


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
