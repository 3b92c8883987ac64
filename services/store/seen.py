"""The content seen-set of one partition: is a text new, a near copy or a copy?

The table's keys:
    r + record  ->  nothing: this very record has been stored
    t + id      ->  the hash of the document's URL
    s + id      ->  the sketch of an original, which is a document that is no near copy
    b + band    ->  the id of the first original with this band
    #           ->  see counts.py
"""

from hashlib import blake2b

from msgspec import Struct

from spotcrawl.services.corpus.files.packing import Marks
from spotcrawl.services.rules.content import fingerprint
from spotcrawl.services.store import counts
from spotcrawl.streams.state.table import Table
from spotcrawl.topics.records import Document
from spotcrawl.topics.skips import Skip


class Novelty(Struct, gc=False):
    """Whether a record's text is new, a near copy or a copy."""

    marks: Marks
    skipped: str = ""  # why it gives no document
    content_hash: bytes = b""
    near_duplicate_of: bytes | None = None

    @property
    def is_original(self) -> bool:
        return bool(self.marks.sketch)


def judge(table: Table, document: Document) -> Novelty | None:
    """None if this is a second delivery of a record."""
    skipped = document.skipped
    if not skipped and not document.text:
        skipped = Skip.NO_TEXT
    content_hash = b"" if skipped else fingerprint.content_hash(document.text)
    # The hash covers the result too: a page that is replayed from the DLQ may give another.
    identity = f"{document.url} {document.warc_record_id} {skipped} {content_hash.hex()}"
    if document.replayed_at is not None:  # it may bring back the result of an earlier extraction
        identity += f" {document.replayed_at}"
    record = _hash(identity, 12)
    if table.get(b"r" + record) is not None:
        return None
    if skipped:
        return Novelty(Marks(record, label=skipped), skipped)

    text_id = content_hash[: fingerprint.ID_BYTES]
    url = _hash(document.url, 8)
    if first_url := table.get(b"t" + text_id):
        reason = Skip.UNCHANGED if first_url == url else Skip.DUPLICATE
        return Novelty(Marks(record, label=reason), reason, content_hash)
    sketch = fingerprint.sketch_of(document.text)
    original = _nearest(table, sketch)
    marks = Marks(record, text_id, url, b"" if original else sketch, document.language or "")
    return Novelty(marks, "", content_hash, original)


def marks_of_stored(url: str, text: str, is_original: bool, language: str = "") -> Marks:
    """For a document whose record cannot come again, since its topic is gone."""
    text_id = fingerprint.content_hash(text)[: fingerprint.ID_BYTES]
    sketch = fingerprint.sketch_of(text) if is_original else b""
    return Marks(b"", text_id, _hash(url, 8), sketch, language)


def remember(table: Table, marks: Marks) -> None:
    table.put(b"r" + marks.record, b"")
    counts.add(table, bool(marks.id), marks.label)
    if marks.id:
        table.put(b"t" + marks.id, marks.url)
    if marks.sketch:
        table.put(b"s" + marks.id, marks.sketch)
        keys = _band_keys(marks.sketch)
        for key, taken in zip(keys, table.get_many(keys), strict=True):
            if not taken:
                table.put(key, marks.id)


def _nearest(table: Table, sketch: bytes) -> bytes | None:
    candidates = {found for found in table.get_many(_band_keys(sketch)) if found}
    scored = ((fingerprint.similarity(sketch, table.get(b"s" + c) or b""), c) for c in candidates)
    similarity, nearest = max(scored, default=(0.0, None))
    if similarity >= fingerprint.NEAR:
        return nearest
    return None


def _band_keys(sketch: bytes) -> list[bytes]:
    return [b"b" + band for band in fingerprint.bands_of(sketch)]


def _hash(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=size).digest()
