"""What the topics carry. Values are JSON with a version `v`; a field at its default is left out.

Times are seconds since 1970 and durations are seconds. A reader ignores fields that it does not
know, so a field with a default may be added within a version.
"""

from spotcrawl.topics.records.base import (
    ADDRESS_REPORT_SECONDS,
    EVERY_DOMAIN,
    MAX_DEPTH,
    MAX_HOPS,
    PROVEN,
    SHALLOW_DEPTH,
    TRIAL_PAGES,
    Action,
    Cookie,
    Count,
    Depth,
    Listing,
    Part,
    Rank,
    Record,
    Role,
    Scope,
    Seconds,
    Seed,
    Url,
)
from spotcrawl.topics.records.documents import Document
from spotcrawl.topics.records.frontier import (
    AddressUse,
    Command,
    Credit,
    Dropped,
    Found,
    LeaseEnded,
    Priority,
    Replay,
    Result,
    Retry,
    RobotsRead,
    Round,
    TakeOver,
    TextReport,
)
from spotcrawl.topics.records.leases import AddressTotal, FetchInput, Lease, Recall, Task
from spotcrawl.topics.records.pages import PAGE_HEADER, Page
from spotcrawl.topics.records.recovery import Known, KnownUrl, Recovery, Refound
from spotcrawl.topics.records.signals import Signal, Signals
from spotcrawl.topics.records.status import Details, DomainStatus, Totals, Wait
from spotcrawl.topics.records.urls import Settled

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

__all__ = [
    "ADDRESS_REPORT_SECONDS",
    "EVERY_DOMAIN",
    "MAX_DEPTH",
    "MAX_HOPS",
    "PAGE_HEADER",
    "PROVEN",
    "SHALLOW_DEPTH",
    "TRIAL_PAGES",
    "Action",
    "AddressTotal",
    "AddressUse",
    "Command",
    "Cookie",
    "Count",
    "Credit",
    "Depth",
    "Details",
    "Document",
    "DomainStatus",
    "Dropped",
    "FetchInput",
    "Found",
    "FrontierInput",
    "Known",
    "KnownUrl",
    "Lease",
    "LeaseEnded",
    "Listing",
    "Page",
    "Part",
    "Priority",
    "Rank",
    "Recall",
    "Record",
    "Recovery",
    "Refound",
    "Replay",
    "Result",
    "Retry",
    "RobotsRead",
    "Role",
    "Round",
    "Scope",
    "Seconds",
    "Seed",
    "Settled",
    "Signal",
    "Signals",
    "TakeOver",
    "Task",
    "TextReport",
    "Totals",
    "Url",
    "Wait",
]
