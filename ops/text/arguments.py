"""Which arguments of `text` are files, and which are URLs."""

import os
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from spotcrawl.ops.text.saved import CONTENT_TYPES, STANDARD_INPUT
from spotcrawl.services.web.formats import FORMATS
from spotcrawl.services.web.urls import seed_url
from spotcrawl.streams.errors import UsageError

# A mistyped file's name must not be looked up as a host's.
_FILE_ENDINGS = (
    *CONTENT_TYPES,
    ".pdf",
    *(extension for each in FORMATS.values() for extension in each.extensions),
)


class Source(NamedTuple):
    name: str  # a path, or a normalised URL
    is_file: bool


def source_of(argument: str) -> Source:
    if argument.lower().startswith("file://"):
        argument = unquote(urlsplit(argument).path, errors="surrogateescape")
    if argument == STANDARD_INPUT:
        return Source(argument, is_file=True)
    if os.path.isdir(argument):
        raise UsageError(f"{argument} is a folder. Name its files, or begin a URL with https://.")
    if os.path.exists(argument):
        return Source(argument, is_file=True)
    if "://" not in argument and _is_like_a_path(argument):
        raise UsageError(f"There is no file {argument}. If it is a URL, begin it with https://.")
    try:
        return Source(seed_url(argument), is_file=False)
    except ValueError as error:
        raise UsageError(f"{str(error).rstrip('.')}, nor is it a file.") from None


def _is_like_a_path(argument: str) -> bool:
    first = argument.partition("/")[0].lower()
    if not first or first.startswith((".", "~")) or os.path.isdir(first):
        return True
    return first.endswith(_FILE_ENDINGS)
