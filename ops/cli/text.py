"""`spotcrawl text`: what a crawl would store for some pages."""

import asyncio
import os
import sys
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

import msgspec

from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS
from spotcrawl.services.extract.pool import Failed, Pool
from spotcrawl.services.extract.public_types import row_of
from spotcrawl.services.fetch.saved import CONTENT_TYPES, STANDARD_INPUT, NoTextError, read_file
from spotcrawl.services.rules.content.media import FORMATS
from spotcrawl.services.rules.urls.normal import PASSWORD_ADVICE, carries_password, seed_url
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError
from spotcrawl.streams.process import logs
from spotcrawl.streams.terminal import printable, printable_json, printable_lines
from spotcrawl.topics.keys import hostname_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip

if TYPE_CHECKING:  # files need no HTTP client
    from spotcrawl.services.fetch.single import Fetching

_ADVICE: dict[str, str] = {
    Outcome.TLS_ERROR: Outcome.TLS_ERROR.advice,
    Outcome.PRIVATE_ADDRESS: Outcome.PRIVATE_ADDRESS.advice,
}

# A mistyped file's name must not be looked up as a host's.
_FILE_ENDINGS = (
    *CONTENT_TYPES,
    ".pdf",
    *(extension for each in FORMATS.values() for extension in each.extensions),
)


class Source(NamedTuple):
    name: str  # a path, or a normalised URL
    is_file: bool


def text(settings: Settings, arguments: list[str], as_json: bool) -> int:
    """Fails if any page gives no text, after it has printed the others."""
    sources = list(map(source_of, arguments))
    for argument, source in zip(arguments, sources, strict=True):
        if not source.is_file and carries_password(argument):
            _tell(f"{source.name} {PASSWORD_ADVICE}.")
    hosts = tuple(hostname_of(source.name) for source in sources if not source.is_file)
    settings = replace(settings, allow_hosts=hosts)
    logs.show_warnings()
    pool = Pool(settings, 1)
    try:
        return asyncio.run(_print_all(settings, pool, sources, as_json))
    finally:
        pool.kill()


async def _print_all(settings: Settings, pool: Pool, sources: list[Source], as_json: bool) -> int:
    started = asyncio.get_running_loop().run_in_executor(None, pool.warm_up)
    status = 0
    async with AsyncExitStack() as stack:
        stack.callback(started.cancel)
        stack.callback(pool.kill)
        if settings.step:  # a step that cannot be imported is refused before any request
            await started
        if not all(source.is_file for source in sources):
            from spotcrawl.services.fetch.single import open_fetching

            fetching = await stack.enter_async_context(open_fetching(settings, _tell))
        for source in sources:
            try:
                if source.is_file:
                    page, body = read_file(source.name, settings)
                    document = await _document_of(page, body, pool, started)
                else:
                    document = await _document_at(source.name, fetching, pool, started)
            except NoTextError as error:
                advice = _ADVICE.get(error.reason, "")
                _tell(f"{source.name} gives no text: {error}. {advice}".rstrip())
                status = 1
            except OSError as error:
                _tell(f"Cannot read {source.name}: {error.strerror}.")
                status = 1
            else:
                heading = f"==> {printable(source.name)} <==\n" if len(sources) > 1 else ""
                _print(document, as_json, heading)
    return status


async def _document_at(
    url: str, fetching: "Fetching", pool: Pool, started: asyncio.Future[None]
) -> Document:
    """Follows a page that has no text but a refresh, as a crawl does."""
    page, body = await fetching.page_at(url)
    while True:
        try:
            return await _document_of(page, body, pool, started)
        except NoTextError as error:
            from spotcrawl.services.links.discovery import links_of

            may_be_stub = error.reason in (Skip.NO_TEXT, Skip.OPTED_OUT)
            target = may_be_stub and links_of(page, body, time.time()).refresh
            if not target:
                raise
        page, body = await fetching.page_at(target, page.task.hops + 1)


async def _document_of(
    page: Page, body: bytes, pool: Pool, started: asyncio.Future[None]
) -> Document:
    await started
    answer = await asyncio.wrap_future(pool.submit(page, body))
    if isinstance(answer, Failed):
        raise NoTextError(answer.skip, answer.reason)
    document = msgspec.json.decode(answer.value, type=Document)
    if document.skipped:
        raise NoTextError(document.skipped, document.detail)
    return document


def _print(document: Document, as_json: bool, heading: str) -> None:
    if as_json:
        row = row_of(document)
        line = msgspec.json.encode({name: row[name] for name in DOCUMENT_COLUMNS})
        shown = printable_json(line.decode())
    elif sys.stdout.isatty():
        shown = heading + printable_lines(document.text)
    else:  # the text has no control characters, and a file should keep its marks of direction
        shown = heading + document.text
    if heading and not as_json:
        shown += "\n"
    sys.stdout.buffer.write(shown.encode() + b"\n")
    sys.stdout.buffer.flush()


def _tell(notice: str) -> None:
    print(printable(notice), file=sys.stderr)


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
