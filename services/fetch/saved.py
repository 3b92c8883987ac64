"""Bytes that were not fetched, as the page that fetch would have made of them."""

import sys
import time
import uuid
from pathlib import Path

from spotcrawl.services.rules.content.media import HTML, PLAIN
from spotcrawl.services.rules.responses.wanted import Refused, Wanted
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.records import Page, Seed, Task
from spotcrawl.topics.skips import Skip

STANDARD_INPUT = "-"
# What a server would call these files. Other formats are told by their first bytes or their name.
CONTENT_TYPES = {".html": HTML, ".htm": HTML, ".xhtml": HTML, ".txt": PLAIN}

IS_A_LISTING = "it is a sitemap or a feed, which `crawl` takes as a seed"


class NoTextError(UserError):
    """`reason` is a reason of the table `skipped`, or an outcome of the table `urls`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(str(reason), detail)
        self.reason = str(reason)
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})"


def page_of(body: bytes, url: str, content_type: str, settings: Settings) -> Page:
    """Raises NoTextError where fetch would have refused the body."""
    task = Task(url, Seed(url), depth=1)  # as a page that a link leads to
    wanted = Wanted(task, content_type, settings.max_body)
    try:
        wanted.check_headers()
        wanted.check_whole(body)
    except Refused as refusal:
        raise NoTextError(refusal.outcome, refusal.detail) from None
    if wanted.is_listing:
        raise NoTextError(Skip.NO_TEXT, IS_A_LISTING)
    media_type = wanted.media_type
    return Page(
        task=task,
        id=uuid.uuid4().urn,
        fetched_at=time.time(),
        media_type=media_type,
        headers=[("Content-Type", content_type or media_type)],
        agent=settings.agent_header,
        ignore=settings.sites.of(url).ignore,
    )


def read_file(name: str, settings: Settings) -> tuple[Page, bytes]:
    if name == STANDARD_INPUT:
        body = sys.stdin.buffer.read(settings.max_body + 1)
        return page_of(body, "", "", settings), body
    path = Path(name).absolute()
    with path.open("rb") as file:
        body = file.read(settings.max_body + 1)
    content_type = CONTENT_TYPES.get(path.suffix.lower(), "")
    return page_of(body, path.as_uri(), content_type, settings), body
