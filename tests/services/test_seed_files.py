import bz2
import contextlib
import gzip
import io
import lzma
import sys
import tracemalloc

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from spotcrawl.services.seeds.files import read_seeds
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.records import Seed

A, B = "https://a.test/", "https://xn--bcher-kva.test/"
LIST = "a.test\nbücher.test\n"


@pytest.fixture
def read(tmp_path):
    def seeds_and_reports(content):
        (path := tmp_path / "seeds").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        reports = []
        seeds = list(read_seeds(str(path), reports.append))
        return seeds, [report.replace(str(path), "FILE") for report in reports]

    return seeds_and_reports


@pytest.mark.parametrize(
    "content",
    [
        *(LIST.encode(codec) for codec in ("utf-8", "utf-8-sig", "cp1252", "utf-16")),
        gzip.compress(LIST.encode("utf-16")),
        *(module.compress(LIST.encode()) for module in (bz2, lzma, zstandard)),
        *(
            f"\ufeff网址\t名\n{A}\t甲\n{B}\t乙".encode(codec)
            for codec in ("utf-16-le", "utf-16-be")
        ),
        LIST.replace("\n", "\r\n") + "\x1a",
        LIST.replace("\n", "\r"),
        f"# mills, mostly\n\n  {A}  # the first, by far\n\t\n\ufeff{B}\xa0",
        f'"{A}"\n<{B}>',
        f"URL\n{A}\nURL\n{B}",
        f"{A}, {B}",
        f"{A} {B}",
        f"{A},\n{B},\n,\n",
        "1,a.test\n2,bücher.test",
        "1 a.test\n2   bücher.test",
        f"{A},Mills\n{B},Books",
        f"{A}\tOld mills\n{B}",
        f"{A} Old mills\n{B}",
        f"rank,domain\n#REF!,a.test\n2,{B}",
        f'Our sites, May\n\nName;Web Site;Note\nMills;{A};"a;b"\n;;\n"B";"{B}";x',
        f"sep=|\nname|url\nMills|{A}\nBooks|{B}",
        f"Rang\tSeite\n1\t{A}\n2\t{B}",
        f"logo_url,domain,url\n{A}a,x.test,{A}\n{B}b,y.test,{B}",
        f"site,target\nMills,{A}\nBooks,{B}",
        f"file,where\nreport.pdf,{A}\nnotes.txt,{B}",
        f'note,url\n"two\nlines, see https://no.test/",{A}\n5" nails,{B}',
        f'{{"url": "a.test", "note": "x,y"}}\n\n{{"URL": "{B}", "scope": null}}',
    ],
    ids=lambda content: ascii(content[:30]) if content[:1] != b"\x1f" else "gzip",
)
def test_every_form_gives_the_seeds_of_a_clean_list(read, content):
    assert read(content) == ([Seed(A), Seed(B)], [])


def test_a_clean_list_keeps_the_commas_in_its_urls(read):
    urls = [f"{A}x,y", f"{A}?a=1;b=2", f"{A}@1,2,3", A]
    assert read("\n".join(urls)) == ([Seed(url) for url in urls], [])
    assert read(f"url\n{A}x,y") == ([Seed(f"{A}x,y")], [])


def test_a_comma_that_could_be_either_is_reported(read):
    seeds, reports = read(f"{A}x,1\n{A}y,2")
    assert seeds == [Seed(f"{A}x,1"), Seed(f"{A}y,2")]
    assert "add a header" in reports[0]


@pytest.mark.parametrize(
    "content",
    [
        f"URL,Scope,Max depth,Priority\n{A},Domain,2,-5\n{B},,,",
        f'{{"url": "{A}", "scope": "domain", "max_depth": 2, "priority": -5}}\n{B}',
    ],
)
def test_a_seed_may_have_settings_of_its_own(read, content):
    assert read(content) == ([Seed(A, "domain", 2, -5), Seed(B)], [])


def test_a_column_that_means_something_else_costs_no_seed(read):
    seeds, reports = read(f"url,priority\n{A},high\n{B},0.8")
    assert seeds == [Seed(A), Seed(B)]
    assert len(reports) == 1 and "ignored" in reports[0]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("htp://a.test", '"htp://a.test" is not an http or https URL'),
        ("two words", '"two words" is not an http or https URL'),
        ('{"url": ', "it is not a JSON object on one line"),
        ('{"name": "a.test"}', 'it has no "url"'),
        ('{"url": "a.test", "scope": "all"}', "scope is 'all', not prefix, host, domain or web"),
        ("x" * 200_000, "it is longer than 65536 characters"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_reported_and_the_rest_go_on(read, line, reason):
    content = f"# list\n{A}\n\n{line}\n{B}"
    assert read(content) == ([Seed(A), Seed(B)], [f"FILE, line 4: {reason}; skipped."])


def test_a_quote_that_never_closes_costs_one_row(read):
    seeds, reports = read(f'name,url\n"Mills,https://lost.test/\nMills,{A}\n"Books",{B}')
    assert seeds == [Seed(A), Seed(B)]
    assert reports == ["FILE, line 2: column 2 has no URL; skipped."]


FILLER = f"# {'x' * 100}\n".encode() * 1000  # more than decides the encoding


def test_a_late_line_in_another_encoding_is_reported_if_it_changes_a_url(read):
    seeds, reports = read(FILLER + f"{A} # für später\nbücher.test\n{A}".encode("cp1252"))
    assert seeds == [Seed(A), Seed(A)]
    assert len(reports) == 1 and "line 1002" in reports[0]


def test_a_url_with_bytes_that_are_no_text_is_skipped(read):
    seeds, reports = read(FILLER + b"a.test/\x81\na.test")
    assert seeds == [Seed(A)]
    assert "line 1001: its URL has bytes that are not text" in reports[0]


def test_the_content_decides_and_not_the_name(tmp_path):
    (path := tmp_path / "unpacked-by-a-browser.gz").write_text("a.test")
    assert list(read_seeds(str(path), print)) == [Seed(A)]


def test_standard_input_may_be_gzipped(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a.test\n?"))))
    reports = []
    assert list(read_seeds("-", reports.append)) == [Seed(A)]
    assert reports[0].startswith("standard input, line 2:")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"PK\x03\x04", "save it as CSV"),
        (LIST.encode("utf-16-le"), "in UTF-8"),
        (gzip.compress(LIST.encode())[:-9], "Cannot read seeds"),
        (lzma.compress(LIST.encode())[:20] + bytes(50), "Cannot read seeds"),
        (b'[\n"a.test"]', "JSON Lines"),
    ],
    ids=range(5),
)
def test_an_unreadable_file_is_told_plainly(read, content, advice):
    with pytest.raises(UserError, match=advice):
        read(content)


def test_a_missing_file_or_a_folder_is_told_plainly(tmp_path):
    for path in (tmp_path / "none", tmp_path):
        with pytest.raises(UserError, match=f"Cannot read seeds from {path}"):
            list(read_seeds(str(path), print))


PIECES = [*',;\t"\n\r {}#\0é', "url", "scope", A, "b.test", "1"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_is_a_crash(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any-seeds").write_text(text)
    with contextlib.suppress(UserError):
        assert all(seed.url.startswith("http") for seed in read_seeds(str(path), len))


def test_memory_does_not_grow_with_the_file(tmp_path):
    (path := tmp_path / "seeds").write_text("".join(f"{n},{A}{n:0200}\n" for n in range(15_000)))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_seeds(str(path), print)) == 15_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
