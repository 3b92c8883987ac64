"""Bytes that were not fetched, as the page that fetch would have made of them."""

import sys
import time
import uuid
from pathlib import Path

from spotcrawl.ops.text.errors import NoTextError
from spotcrawl.services.settings import Settings
from spotcrawl.services.web.formats import FORMATS, HTML, PLAIN
from spotcrawl.services.web.media import media_type_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Seed, Task

STANDARD_INPUT = "-"
# What a server would call these files. Other formats are told by their first bytes or their name.
CONTENT_TYPES = {".html": HTML, ".htm": HTML, ".xhtml": HTML, ".txt": PLAIN}


def page_of(body: bytes, url: str, content_type: str, settings: Settings) -> Page:
    """Raises NoTextError where fetch would have refused the body."""
    if len(body) > settings.max_body:
        raise NoTextError(Outcome.TOO_LARGE, f"over the {settings.max_body} bytes of --max-body")
    media_type = media_type_of(content_type, body, url)
    if media_type not in FORMATS:
        raise NoTextError(Outcome.UNSUPPORTED_TYPE, media_type)
    return Page(
        task=Task(url, Seed(url)),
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
