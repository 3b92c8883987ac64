"""The tables of the output. A column that is added is null in the files written before."""

from enum import Enum

from msgspec import inspect

from spotcrawl.topics.records import Document


class ColumnType(Enum):
    """The values are DuckDB's names."""

    TEXT = "varchar"
    TEXTS = "varchar[]"
    INTEGER = "integer"
    REAL = "double"
    TIME = "timestamptz"


Columns = dict[str, ColumnType]

_TYPES = {
    inspect.StrType: ColumnType.TEXT,
    inspect.ListType: ColumnType.TEXTS,
    inspect.IntType: ColumnType.INTEGER,
    inspect.FloatType: ColumnType.REAL,
}


def _fields_of_a_document() -> Columns:
    described = inspect.type_info(Document)
    assert isinstance(described, inspect.StructType)
    columns = {}
    for field in described.fields:
        if field.name == "skipped":
            break
        kind = field.type.types[0] if isinstance(field.type, inspect.UnionType) else field.type
        columns[field.name] = _TYPES[type(kind)]
    return columns | _of(ColumnType.TIME, "fetched_at replayed_at")


def _of(kind: ColumnType, names: str) -> Columns:
    return dict.fromkeys(names.split(), kind)


DOCUMENT_COLUMNS = {
    "id": ColumnType.TEXT,
    **_fields_of_a_document(),
    **_of(ColumnType.TEXT, "content_hash near_duplicate_of"),
}

# These stay as they were when the text was first stored.
_OF_THE_TEXT = "id text words confidence content_hash near_duplicate_of"
_OF_THE_FETCH = "url domain canonical_url fetched_at replayed_at warc_record_id"
# What a page says beside its text. Each fetch records these anew.
PAGE_COLUMNS = {
    name: kind
    for name, kind in DOCUMENT_COLUMNS.items()
    if name not in f"{_OF_THE_TEXT} {_OF_THE_FETCH}".split()
}
_VERDICT_COLUMNS = {**_of(ColumnType.TEXT, "verdict target"), "gone_after": ColumnType.REAL}

SKIPPED_COLUMNS = {
    **_of(ColumnType.TEXT, "url reason detail duplicate_of"),
    "fetched_at": ColumnType.TIME,
    **_of(ColumnType.TEXT, "warc_record_id canonical_url"),
    "replayed_at": ColumnType.TIME,
    **_VERDICT_COLUMNS,
    **PAGE_COLUMNS,
}
URL_COLUMNS = {
    **_of(ColumnType.TEXT, "url domain"),
    "depth": ColumnType.INTEGER,
    **_of(ColumnType.TEXT, "parent outcome detail"),
    **_of(ColumnType.INTEGER, "status attempts"),
    "content_type": ColumnType.TEXT,
    "fetched_at": ColumnType.TIME,
    **_VERDICT_COLUMNS,
}

# In the order in which a reader must list their files. With `skipped` before `documents`, each id
# that it names is there, even during a crawl.
TABLES = {"urls": URL_COLUMNS, "skipped": SKIPPED_COLUMNS, "documents": DOCUMENT_COLUMNS}
