"""`spotcrawl.Document` and `spotcrawl.Page`: what the user's code sees in place of the records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec

from spotcrawl.services.rules.content.fingerprint import ID_BYTES, content_hash
from spotcrawl.topics import records


@dataclass(kw_only=True, slots=True)
class Document:
    """A row of the table `documents`. Columns that a file does not have are None."""

    id: str
    url: str
    text: str
    title: str | None = None
    language: str | None = None
    published: str | None = None
    fetched_at: datetime
    content_hash: str
    near_duplicate_of: str | None = None
    warc_record_id: str
    canonical_url: str | None = None
    kind: str | None = None
    replayed_at: datetime | None = None
    domain: str | None = None
    modified: str | None = None
    license: str | None = None
    confidence: float | None = None
    words: int | None = None
    quality_flags: list[str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, slots=True)
class Page:
    """The response from which a document was made."""

    url: str
    status: int
    headers: Mapping[str, str]  # by their names in lower case
    media_type: str  # what the body really is
    body: bytes = field(repr=False)  # as it was sent, without its content encoding
    dom: str | None = field(repr=False)  # as HTML, if the page was rendered


def document_in(row: Mapping[str, Any]) -> Document:
    """From the columns as `export` writes them."""
    extra = msgspec.json.decode(row["extra"] or "{}")
    return msgspec.convert({**row, "extra": extra}, Document)


def row_of(record: records.Document) -> dict[str, Any]:
    """Its columns as `export` would write them, if no other text were near it."""
    digest = content_hash(record.text)
    row = msgspec.structs.asdict(record)
    row["id"] = digest[:ID_BYTES].hex()
    row["content_hash"] = digest.hex()
    row["near_duplicate_of"] = None
    for name in ("fetched_at", "replayed_at"):
        if row[name] is not None:
            row[name] = f"{datetime.fromtimestamp(row[name], UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    return row


def page_of(record: records.Page, value: bytes) -> Page:
    body = record.received(value)
    names = (name.lower() for name, _ in record.headers)
    return Page(
        url=record.task.url,
        status=record.status,
        headers={name: record.header(name) for name in names},
        media_type=record.media_type,
        body=body,
        dom=value[len(body) :].decode(errors="replace") or None,
    )
