"""A reader for each format that `services/rules/content/media.py` lists.

A reader is a module with a function `read`. It returns the page's document with all that the
format gives, or raises SkippedError. As `language` it may give what the page declares.
"""

import importlib
from collections.abc import Callable

from spotcrawl.services.rules.content.media import FORMATS
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip, SkippedError

Reader = Callable[[Page, bytes, Settings], Document]


def reader_for(media_type: str) -> Reader:
    if media_type not in FORMATS:
        raise SkippedError(Skip.NO_TEXT, f"{media_type} is not a format that gives documents")
    reader: Reader = importlib.import_module(f"{__name__}.{FORMATS[media_type].reader}").read
    return reader
