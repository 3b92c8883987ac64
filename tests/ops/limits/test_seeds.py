"""Seed files that are just within the rows "Seeds"."""

import json
from urllib.parse import quote

import pytest

from tests.ops.limits.cases import KIB, texts_in
from tests.support.web import word_for

CYRILLIC = "/старая-мельница-на-реке"


def line_of_a_table(url):
    return f"note,url\n{f',{url}'.rjust(65_536, 'x')}\n".encode()


def line_of_json(url):
    line = json.dumps({"note": "", "url": url})
    return line.replace('""', f'"{"x" * (65_536 - len(line))}"').encode()


def bytes_that_decide_the_encoding(url):
    line = f"\n{url}{CYRILLIC}\n".encode("cp1251")
    return (b"# a comment\n" * 5000).ljust(64 * KIB - len(line), b"#") + line + b"# more\n"


def lines_that_decide_the_form(url):
    """Only the 200th shows which column has the URLs."""
    return ("mill;to be found\n" * 199 + f"mill;{url}\n").encode()


def lines_of_a_quoted_row(url):
    note = "\n".join(["a line"] * 50)
    return f'note,url\n"{note}",{url}\n'.encode()


CASES = {  # and what each adds to its URL
    line_of_a_table: "",
    line_of_json: "",
    bytes_that_decide_the_encoding: quote(CYRILLIC),
    lines_that_decide_the_form: "",
    lines_of_a_quoted_row: "",
}


@pytest.fixture(scope="module")
def exported(shared):
    site = shared.web.site("mills.test")
    options = []
    for case, ending in CASES.items():
        site.page(f"/{case.__name__}{ending}")
        file = shared.folder / case.__name__
        file.write_bytes(case(site.url(f"/{case.__name__}")))
        options += ["--seeds", file]
    shared.run("crawl", *options)
    return texts_in(shared.run("export", "-").out)


@pytest.mark.parametrize("case", CASES)
def test_a_seed_at_the_end_of_a_limit_is_crawled(shared, exported, case):
    url = shared.web.sites["mills.test"].url(f"/{case.__name__}{CASES[case]}")
    assert word_for(url) in exported.get(url, "")
