"""The records of `crawl.pages`."""

from spotcrawl.topics.records.base import Count, Record, Seconds
from spotcrawl.topics.records.leases import Task

PAGE_HEADER = "page"  # the Kafka header that holds a Page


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
