"""Files of releases with different columns are one table."""

import pyarrow.parquet

from spotcrawl.services.corpus.files import parquet
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS, ColumnType
from spotcrawl.services.corpus.tables import corpus
from spotcrawl.services.settings.options import Settings
from tests.support.store import document

LATER = {"tags": ColumnType.TEXTS, "score": ColumnType.REAL}


def test_a_new_column_is_null_in_older_files(store, monkeypatch):
    store.write(document("http://a.test/old", "An old text"))
    for name, kind in LATER.items():
        monkeypatch.setitem(DOCUMENT_COLUMNS, name, kind)
    query = "select url, tags, score from documents order by url"
    old = ("http://a.test/old", None, None)
    with corpus(Settings(out=store.output.location)) as db:
        assert db.sql(query).fetchall() == [old]
    row = {"url": "http://a.test/new", "tags": ["short"], "score": 0.5}
    store.output.create("documents/0001/new.parquet", parquet.write(DOCUMENT_COLUMNS, [row], 1))
    with corpus(Settings(out=store.output.location)) as db:
        assert db.sql(query).fetchall() == [tuple(row.values()), old]


def test_the_files_of_a_later_release_can_be_read(store):
    row = {"url": "http://a.test/", "tags": ["short"]}
    file = parquet.write(LATER | DOCUMENT_COLUMNS, [row], 1)
    assert pyarrow.parquet.ParquetFile(file).schema_arrow.names[0] == "tags"
    store.output.create("documents/0000/later.parquet", file)
    with corpus(Settings(out=store.output.location)) as db:
        assert db.sql("select url from documents").fetchall() == [("http://a.test/",)]
