import csv
import io
import json

import pytest

from spotcrawl.ops.cli.sql import run_sql
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.corpus.tables import corpus
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.outcomes import Outcome
from tests.support.store import document, on_a_bucket, on_a_folder, settled

A, B = "http://a.test/", "http://b.test/"
HOSTILE = "\x1b[2J\x9b\u202e\r"


@pytest.fixture
def sql(settings, capsys):
    def run(query, form="json"):
        run_sql(settings, query, form)
        out = capsys.readouterr().out
        return [json.loads(line) for line in out.splitlines()] if form == "json" else out

    return run


def test_the_tables_have_the_same_columns_when_empty_and_when_filled(store, sql):
    columns = "select table_name, column_name, data_type from information_schema.columns"
    empty = sql(f"{columns} order by all")
    assert sql("from documents") == []
    store.write(document(A, "text"), document(B, "text"))
    store.write(settled(A))
    assert sql(f"{columns} order by all") == empty
    assert sql(
        "select s.url, fetched_at from skipped s semi join documents on duplicate_of = id"
    ) == [{"url": B, "fetched_at": "2026-01-01T12:00:00.000000Z"}]


def test_urls_has_the_latest_row_of_each(store, sql):
    store.write(settled(A, Outcome.NOT_MODIFIED, at=9), settled(B))
    store.write(settled(A, Outcome.FAILED), partition=1)
    assert sql("select outcome from urls order by url") == [
        {"outcome": "not-modified"},
        {"outcome": "fetched"},
    ]
    assert len(sql("from url_history")) == 3


@on_a_folder
def test_a_table_is_aligned(sql):
    query = "from (values ('漢字', 4020), (null, 1)) t(word, n)"
    assert sql(query, "table") == "word  n\n----  ----\n漢字  4020\nNULL  1\n"


@on_a_folder
@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_crawled_text_cannot_drive_the_terminal(store, settings, capsys, form):
    store.write(document(A, HOSTILE))
    run_sql(settings, f'select text, [text], {{a: text}}, 1 as "{HOSTILE}" from documents', form)
    assert not set("\x1b\x9b\u202e\r") & set(capsys.readouterr().out)


@on_a_folder
def test_crawled_text_cannot_drive_the_terminal_through_an_error(store, sql):
    store.write(document(A, HOSTILE))
    with pytest.raises(UserError, match="Conversion") as raised:
        sql("select text::integer from documents")
    assert not set("\x1b\x9b\u202e\r") & set(str(raised.value))


@on_a_folder
def test_csv_holds_no_formulas(store, sql):
    formulas, plain = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " \n=1", "\tx"], ["-1.5", 'a,"b"\nc']
    store.write(*(document(A, text, at=n) for n, text in enumerate(formulas + plain)))
    out = sql("select text from documents order by fetched_at", "csv")
    cells = [cell for (cell,) in csv.reader(io.StringIO(out))]
    assert cells == ["text", *(f"'{formula}" for formula in formulas), *plain]


@on_a_folder
@pytest.mark.parametrize("form", ["table", "csv", "json"])
@pytest.mark.parametrize(
    "query",
    [
        "describe documents",
        "show tables",
        "select 'żółć;' -- a comment",
        "summarize urls",
        "explain from urls",
        "set threads = 1; select 1 as a, 2 as a, 'nan'::double, now(), '\\xff'::blob; -- done",
    ],
)
def test_any_kind_of_query_prints(sql, query, form):
    assert sql(query, form)


@on_a_folder
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("selec 1", "syntax error"),
        ("from pages", "pages"),
        (" ;", "empty"),
        ("select 'a", "unterminated"),
        ("select x", '"x"'),
    ],
)
def test_a_mistake_is_told_plainly(sql, query, message):
    with pytest.raises(UserError, match=message):
        sql(query)


@on_a_folder
def test_extensions_are_neither_downloaded_nor_loaded(sql):
    query = "select value from duckdb_settings() where name like 'auto%_known_extensions'"
    assert sql(query) == [{"value": "false"}] * 2


@on_a_bucket
def test_a_refusal_in_the_middle_of_a_query_names_its_cause(store, settings, gcs):
    store.write(document(A, "text"))
    with pytest.raises(UserError, match=r"^Cannot read gs:.*permission"), corpus(settings) as db:
        gcs.outage = 403
        db.execute("select text from documents").fetchall()
    with pytest.raises(OutputError, match="permission"):
        run_sql(settings, "select 1", "csv")
