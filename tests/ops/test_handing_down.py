"""What the processes of a crawl are given, and what they are not."""

import contextlib
import json

import psutil

import spotcrawl
from spotcrawl.ops.bench.pipeline import stage_of
from spotcrawl.services.settings.children import environment_for_child, without_secrets
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.sites import Site
from tests.ops.test_crawl import hold_at
from tests.support.tools import need

STEP = """
import spotcrawl

def again(document, page):
    document.extra["inner"] = spotcrawl.extract("<p>The wheel turns all night.</p>").text
    return document
"""


def test_thousands_of_urls_can_be_typed_and_the_folder_goes_on(crawl, web):
    site = web.site("mills.test")
    pages = site.tree(2)
    typed = [f"http://a-long-name-for-site-number-{n}.example.test/" for n in range(5000)]
    crawl.run("crawl", site.url(), *typed, "--exclude", "example")
    crawl.run("crawl", "--same")
    assert crawl.times_stored(pages) == [1, 1]
    assert len(crawl.outcomes()) == 5002


def test_a_step_can_extract_and_only_fetch_gets_the_passwords(lone_crawl, web):
    need("chromium")
    crawl, site = lone_crawl, web.site("mills.test")
    site.tree(2)
    go_on = hold_at(site, "/p1")
    (crawl.folder / "steps.py").write_text(STEP)
    config = crawl.folder / "config.toml"
    config.write_text(f'[[site]]\nmatch = "{site.url()}"\nbasic_auth = "ann:${{WIKI}}"\n')
    crawl.settings |= {
        "config": config,
        "step": f"{crawl.folder}/steps.py:again",
        "kafka": "sasl.password=hush-kafka",
        "render": "always",
        "timeout": 300,
        "flush_seconds": 1,
    }
    run = crawl.start("crawl", site.url(), environment={"WIKI": "hush-wiki"})
    run.until(lambda: crawl.rows("documents") and "/p1" in site.asked())
    told = {}
    for process in run.family():
        with contextlib.suppress(psutil.Error):
            name = "chromium" if "chrom" in process.name() else stage_of(process.cmdline())
            secrets = {word for word in process.environ().values() if "hush" in word}
            told[name] = told.get(name, set()) | secrets
    go_on.set()
    run.finish()
    assert told["fetch"] == {"hush-wiki"}
    assert not any(told[name] for name in ("broker", "worker", "chromium", "extract", "store"))
    extras = [json.loads(row["extra"]) for row in crawl.rows("documents")]
    assert extras == [{"inner": "The wheel turns all night."}] * 2


def test_a_worker_gets_the_rules_for_text_without_their_logins(monkeypatch):
    rule = Site("http://a.test/", (("Token", "hush"),), "${USER}:${WIKI}", keep="main")
    settings = Settings(kafka=("sasl.password=hush",), proxy="http://ann:hush@b.test:1")
    assert without_secrets(Settings(**vars(settings) | {"site_rules": (rule,)})) == Settings(
        site_rules=(Site("http://a.test/", keep="main"),)
    )
    names = {"USER", "WIKI", "HTTPS_PROXY", "SPOTCRAWL_PROXY", "KEY_OF_A_STEP"}
    for name in names:
        monkeypatch.setenv(name, "value")
    given = environment_for_child(Settings(site_rules=(rule,)))
    assert names & set(given) == {"USER", "KEY_OF_A_STEP"}


def test_a_step_of_the_environment_can_extract_in_the_callers_process(tmp_path, monkeypatch):
    (tmp_path / "nested.py").write_text(STEP)
    monkeypatch.setenv("SPOTCRAWL_STEP", f"{tmp_path}/nested.py:again")
    for _ in range(2):
        document = spotcrawl.extract("<p>The mill stands by the river.</p>")
        assert document.extra == {"inner": "The wheel turns all night."}
