"""Plain text and Markdown, which are kept as they were written."""

import re

from spotcrawl.services.extract.fields import date_in, one_line
from spotcrawl.services.rules.content.charsets import decode_text
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page

_FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?)\n---(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(title|date|lastmod):(.*)", re.MULTILINE)
_HEADING = re.compile(r"\s*(?:# (.+)|(\S.*)\n={3,} *(?:\n|\Z))")


def read(page: Page, value: bytes, settings: Settings) -> Document:
    """Front matter or an opening heading gives the title."""
    text = decode_text(page.received(value), page.header("content-type"))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    fields = {}
    if front := _FRONT_MATTER.match(text):
        fields = {name: value.strip(" \"'") for name, value in _FIELD.findall(front[1])}
        text = text[front.end() :]
    heading = _HEADING.match(text[:2000])
    title = fields.get("title") or (heading and (heading[1] or heading[2])) or ""
    return Document.of(
        page,
        text=text,
        title=one_line(title),
        published=date_in(fields.get("date", "")),
        modified=date_in(fields.get("lastmod", "")),
    )
