"""The records of `crawl.documents`."""

from typing import Annotated, Any, Self

from msgspec import Meta, field

from spotcrawl.topics.outcomes import Verdict
from spotcrawl.topics.records.base import Record, Seconds
from spotcrawl.topics.records.pages import Page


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
