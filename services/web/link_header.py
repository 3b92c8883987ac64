"""The header `Link` (RFC 8288), by which any format can name its canonical URL or its licence."""

import re

from spotcrawl.services.web.urls import normalise
from spotcrawl.topics.records import Page

_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*["']?([\w -]*)""", re.IGNORECASE)


def linked_as(relation: str, page: Page) -> str | None:
    for href, relations in _LINK.findall(page.header("link")):
        if relation in relations.lower().split():
            return normalise(href, page.task.url)
    return None
