"""The guides' commands, as written, against sites on loopback."""

import json

import pyarrow.parquet

from tests.support.guides import follow_guide
from tests.support.web import Answer, article


def test_a_manual_goes_into_a_search_index(crawl, web):
    site = web.site("manual.test")
    site.page("/3/tutorial/", ["errors.html", "../other.html"])
    section = b"<h2>Raising Exceptions</h2><p>A statement can force one to occur.</p></article>"
    site.routes["/3/tutorial/errors.html"] = Answer(
        article("errors").body.replace(b"</article>", section)
    )
    done = follow_guide("guide-search.md", crawl, {"https://docs.python.org": site.origin})
    assert "\n## Raising Exceptions\n" in done.out
    assert f"{site.url('/3/tutorial/errors.html')} Mills > Raising Exceptions\n" in done.out
    assert "/3/other.html" not in site.asked()


def test_sites_become_a_training_set(crawl, web):
    first, second = web.site("first.test"), web.site("second.test")
    first.page("/", ["/privacy", "/short"])
    first.routes["/privacy"] = Answer(article("p").body.replace(b"Mills", b"Privacy policy"))
    first.routes["/short"] = Answer(b"<p>The mill is closed on Mondays.</p>")
    second.page("/")
    done = follow_guide(
        "guide-training.md",
        crawl,
        {"https://example.com": first.origin, "https://example.org": second.origin},
        {"HF_HUB_OFFLINE": "1", "HF_HOME": str(crawl.folder / "cache")},
    )
    assert "num_rows: 2" in done.out
    rows = pyarrow.parquet.read_table(crawl.folder / "set/data").to_pylist()
    extras = {row["url"]: json.loads(row["extra"]) for row in rows}
    assert extras == {site.url(): {"has_code": False} for site in (first, second)}
    assert "`dropped`" in (crawl.folder / "set/README.md").read_text()
