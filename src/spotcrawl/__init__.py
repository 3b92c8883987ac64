"""A web crawler that turns seed URLs into clean text for language models.

    document = spotcrawl.extract(body, url="https://example.com/a")
    corpus = spotcrawl.crawl(["https://example.com/"], dir="crawl", max_pages=100)
    corpus = spotcrawl.open("crawl")

The public interface is the names in `__all__`, the `spotcrawl` command, the topics' records and the
output files. Every module below this one is internal, and may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

from spotcrawl import compiled

compiled.use()

__version__ = "0.1.0"
__all__ = [
    "Change",
    "Corpus",
    "Document",
    "NoTextError",
    "Page",
    "UsageError",
    "UserError",
    "crawl",
    "extract",
    "open",
]

# Each name is imported when it is first used, since every process of a crawl imports this module.
_MODULES = {
    "Change": "library.corpus",
    "Corpus": "library.corpus",
    "Document": "services.extract.public_types",
    "NoTextError": "services.fetch.saved",
    "Page": "services.extract.public_types",
    "UsageError": "streams.errors",
    "UserError": "streams.errors",
    "crawl": "library.crawling",
    "extract": "library.extracting",
    "open": "library.corpus",
}

if TYPE_CHECKING:
    from spotcrawl.library.corpus import Change, Corpus, open
    from spotcrawl.library.crawling import crawl
    from spotcrawl.library.extracting import extract
    from spotcrawl.services.extract.public_types import Document, Page
    from spotcrawl.services.fetch.saved import NoTextError
    from spotcrawl.streams.errors import UsageError, UserError
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'spotcrawl' has no attribute {name!r}")
        return getattr(importlib.import_module(f"spotcrawl.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*__all__, *globals()})
