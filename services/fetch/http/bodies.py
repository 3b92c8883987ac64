"""Reads a response's body, and stops as soon as it is known to be too large or of no use."""

import asyncio
import contextlib
from collections.abc import Callable

from aiohttp import ClientResponse

from spotcrawl.services.fetch.http.attempt import FREE_BYTES, Claim
from spotcrawl.services.fetch.http.failures import REQUEST_ERRORS
from spotcrawl.services.rules.content.compression import Ending, Unpacked, unpack
from spotcrawl.services.rules.content.media import SNIFF_BYTES

_DRAIN_BYTES = 64 * 1024
_DRAIN_SECONDS = 0.5


async def read_body(
    response: ClientResponse,
    limit: int,
    check_start: Callable[[bytes], int] | None = None,
    unlabelled_gzip: bool = True,
    claim: Claim | None = None,
) -> Unpacked:
    """`check_start` sees the first decoded bytes early. It gives the limit for them, or raises."""
    encoding = ",".join(response.headers.getall("Content-Encoding", ()))
    chunks: list[bytes] = []
    size = 0
    next_look = SNIFF_BYTES
    while size <= limit and (chunk := await response.content.readany()):
        chunks.append(chunk)
        size += len(chunk)
        if claim:
            await claim.resize(size)
        if check_start and size >= next_look:
            start = unpack(b"".join(chunks), encoding, SNIFF_BYTES, unlabelled_gzip).body
            next_look = 2 * size
            if len(start) == SNIFF_BYTES:
                limit = check_start(start)
                check_start = None
    data = b"".join(chunks)
    chunks.clear()
    if check_start:
        short = unpack(data, encoding, SNIFF_BYTES, unlabelled_gzip)
        if short.ending in (Ending.CUT, Ending.CORRUPT):
            return short
        limit = check_start(short.body)
    unpacked = unpack(data, encoding, min(limit, FREE_BYTES), unlabelled_gzip)
    if unpacked.ending is Ending.TOO_LARGE and limit > FREE_BYTES:
        if claim:
            await claim.resize(limit)  # only unpacking it tells its size
        unpacked = unpack(data, encoding, limit, unlabelled_gzip)
    if claim:
        await claim.resize(len(unpacked.body))
    if size > limit:
        return Unpacked(unpacked.body, Ending.TOO_LARGE)
    return unpacked


async def drain(response: ClientResponse) -> None:
    """Waits briefly for the end of a short, unwanted body, which saves a new connection."""
    length = response.content_length
    if not response.content.is_eof() and length is not None and length <= _DRAIN_BYTES:
        with contextlib.suppress(*REQUEST_ERRORS):
            async with asyncio.timeout(_DRAIN_SECONDS):
                await response.content.read()
