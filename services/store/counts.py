"""How many documents a partition has in each language, and how many pages gave none, by reason.

They are one row of the seen-set's table, so they are rolled back and rebuilt with it.
"""

from heapq import nlargest

import msgspec

from spotcrawl.streams.state.table import Table

_KEY = b"#"
_UNKNOWN = "unknown"  # also where the ledger does not say
_OTHER = "other"
_MAX_LABELS = 300  # a step can give a document any language
_MAX_LABEL_LENGTH = 20
_MAX_TOLD = 30  # of each kind, since Kafka limits a commit's note to 4,096 characters


class Counts(msgspec.Struct, array_like=True, gc=False):
    texts: dict[str, int] = {}
    skips: dict[str, int] = {}


_decode = msgspec.msgpack.Decoder(Counts).decode
_encode = msgspec.msgpack.Encoder().encode


def add(table: Table, is_document: bool, label: str) -> None:
    counts = _read(table)
    by_label = counts.texts if is_document else counts.skips
    label = label or _UNKNOWN
    is_odd = len(label) > _MAX_LABEL_LENGTH or not (label.isascii() and label.isprintable())
    if label not in by_label and (is_odd or len(by_label) >= _MAX_LABELS):
        label = _OTHER
    by_label[label] = by_label.get(label, 0) + 1
    table.put(_KEY, _encode(counts))


def are_kept(table: Table) -> bool:
    """A table without them is rebuilt."""
    return table.get(_KEY) is not None


def to_tell(table: Table) -> Counts:
    counts = _read(table)
    return Counts(_most_frequent(counts.texts), _most_frequent(counts.skips))


def _read(table: Table) -> Counts:
    stored = table.get(_KEY)
    return _decode(stored) if stored else Counts()


def _most_frequent(counts: dict[str, int]) -> dict[str, int]:
    if len(counts) <= _MAX_TOLD:
        return counts
    kept = {label: counts[label] for label in nlargest(_MAX_TOLD, counts, counts.__getitem__)}
    rest = sum(counts.values()) - sum(kept.values())
    kept[_OTHER] = kept.get(_OTHER, 0) + rest
    return kept
