"""WARC 1.1 records, each a gzip member of its own, and their lines in a CDXJ index.

warcio reads them. Its writer is fixed to zlib at level 9, which costs more than all of store.
"""

import hashlib
import re
import time
import uuid
from base64 import b32encode
from collections.abc import Iterable, Mapping
from http.client import responses

import msgspec
from isal import isal_zlib

from spotcrawl.services.corpus.files.parquet import moment
from spotcrawl.topics.records import Page

# On a record whose body is not what extract was given, so that `reextract` passes it over.
NOT_EXTRACTED_FIELD = "Spotcrawl-Not-Extracted"
RENDERED = "rendered"

_GZIP = 31  # zlib's window bits for a gzip wrapper
_LINE_BREAKS = re.compile(r"[\r\n\0]+")
_OF_THE_TRANSFER = {"content-encoding", "transfer-encoding", "content-length"}
_OF_THE_ENCODED_BODY = {"content-md5", "digest", "content-digest", "repr-digest"}


def warcinfo(filename: str, fields: Mapping[str, str]) -> bytes:
    block = _lines(fields.items())
    header = {
        "WARC-Type": "warcinfo",
        "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
        "WARC-Date": _date(time.time()),
        "WARC-Filename": filename,
        "WARC-Block-Digest": _digest(block),
        "Content-Type": "application/warc-fields",
    }
    return _member(header, block)


def response(page: Page, body: bytes) -> tuple[bytes, dict[str, str]]:
    """The record, and its WARC header."""
    status_line = f"HTTP/1.1 {page.status} {responses.get(page.status, 'Unknown')}\r\n"
    head = status_line.encode() + _lines(_true_headers(page, len(body))) + b"\r\n"
    header = {
        "WARC-Type": "response",
        "WARC-Record-ID": f"<{page.id}>",
        "WARC-Date": _date(page.fetched_at),
        "WARC-Target-URI": page.task.url.replace(" ", "%20"),
        **({"WARC-IP-Address": page.address} if page.address else {}),
        "WARC-Identified-Payload-Type": page.media_type,
        "WARC-Payload-Digest": _digest(body),
        "WARC-Block-Digest": _digest(head, body),
        "Content-Type": "application/http; msgtype=response",
    }
    if page.task.role != "page":
        header[NOT_EXTRACTED_FIELD] = page.task.role
    elif page.rendered or page.is_scripted:
        header[NOT_EXTRACTED_FIELD] = RENDERED
    return _member(header, head, body), header


def index_line(
    header: Mapping[str, str], status: int, filename: str, offset: int, length: int
) -> bytes:
    from surt import surt  # slow to import

    url = header["WARC-Target-URI"]
    try:
        key = surt(url)
    except Exception:  # it raises all sorts on odd URLs; pywb then uses the URL too
        key = url
    fields = {
        "url": url,
        "mime": header["WARC-Identified-Payload-Type"],
        "status": str(status),
        "digest": header["WARC-Payload-Digest"],
        "length": str(length),
        "offset": str(offset),
        "filename": filename,
    }
    stamp = re.sub(r"\D", "", header["WARC-Date"])[:14]
    return f"{key} {stamp} ".encode() + msgspec.json.encode(fields) + b"\n"


def _true_headers(page: Page, length: int) -> list[tuple[str, str]]:
    """The body is stored decoded, so what describes the transfer is renamed, as in Common Crawl."""
    untrue = set(_OF_THE_TRANSFER)
    if page.header("content-encoding"):
        untrue |= _OF_THE_ENCODED_BODY
    kept = [(f"X-Crawler-{k}" if k.lower() in untrue else k, v) for k, v in page.headers]
    return [*kept, ("Content-Length", str(length))]


def _member(header: Mapping[str, str], *block: bytes) -> bytes:
    fields = _lines([*header.items(), ("Content-Length", str(sum(map(len, block))))])
    packer = isal_zlib.compressobj(1, wbits=_GZIP)
    parts = [b"WARC/1.1\r\n" + fields + b"\r\n", *block, b"\r\n\r\n"]
    return b"".join([*map(packer.compress, parts), packer.flush()])


def _lines(fields: Iterable[tuple[str, str]]) -> bytes:
    lines = (_LINE_BREAKS.sub(" ", f"{name}: {value}") + "\r\n" for name, value in fields)
    return "".join(lines).encode(errors="replace")


def _digest(*parts: bytes) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return "sha1:" + b32encode(digest.digest()).decode()


def _date(seconds: float) -> str:
    return moment(seconds).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
