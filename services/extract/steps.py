"""Runs the user's steps on a document, and lets through only what store can write."""

import json
from collections.abc import Callable, Iterable

import msgspec

from spotcrawl.services.extract import public_types
from spotcrawl.services.extract.fields import without_controls
from spotcrawl.services.extract.step_loading import Step, described
from spotcrawl.services.rules.quality.rules import quality_of
from spotcrawl.topics import codec
from spotcrawl.topics.names import LARGEST_RECORD
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip

_WRITABLE = (
    *("text", "title", "language", "published", "modified", "canonical_url", "kind", "license"),
    *("confidence", "quality_flags"),
)
_READ_ONLY = ("url", "domain", "fetched_at", "warc_record_id")
_MAX_BYTES = LARGEST_RECORD // 2  # leaves room for the rest of its batch


class StepError(Exception):
    """Its message names the step."""


def after_steps(
    steps: Iterable[Step],
    document: Document,
    page: Page,
    value: bytes,
    entering: Callable[[str], None] = lambda name: None,
) -> Document:
    """Raises StepError. `entering` is told the name of each step as it begins."""
    for step in steps:
        if document.skipped:
            break
        entering(step.name)
        document = _after(step, document, page, value)
    return document


def _after(step: Step, document: Document, page: Page, value: bytes) -> Document:
    row = public_types.row_of(document)
    try:
        result = step.function(public_types.document_in(row), public_types.page_of(page, value))
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise StepError(f"{step.name} raised {described(error)}") from error
    if result is None:
        return Document.of(page, skipped=Skip.DROPPED, detail=step.name)
    if not isinstance(result, public_types.Document):
        kind = type(result).__name__
        raise StepError(f"{step.name} returned a {kind}, and not the document or None")
    before = public_types.document_in(row)
    for name in _READ_ONLY:
        if getattr(result, name) != getattr(before, name):
            raise StepError(f"{step.name} changed `{name}`, which is read-only")
    try:
        changed = _changed(document, result)
    except (TypeError, ValueError) as error:
        raise StepError(f"{step.name} gave a document that cannot be stored: {error}") from error
    if not changed.text:
        return Document.of(page, skipped=Skip.DROPPED, detail=f"{step.name} left no text")
    return changed


def _changed(document: Document, result: public_types.Document) -> Document:
    values = {name: getattr(result, name) for name in _WRITABLE}
    if not isinstance(result.extra, dict):
        raise TypeError("`extra` must stay a dict")
    if result.extra:
        values["extra"] = json.dumps(result.extra, ensure_ascii=False, allow_nan=False)
    else:
        values["extra"] = None
    encoded = codec.encode(msgspec.structs.replace(document, **values))
    if len(encoded) > _MAX_BYTES:
        raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MiB")
    changed = msgspec.json.decode(encoded, type=Document)  # which checks each field's type
    if changed.text != document.text:
        changed.text = without_controls(changed.text).lstrip("\n").rstrip()
        changed.words, flags = quality_of(changed.text, changed.language)
        if changed.quality_flags == document.quality_flags:
            changed.quality_flags = flags
    return changed
