"""The [[site]] tables of the config file, from reading them to resuming with them."""

from dataclasses import replace

import pytest

from spotcrawl.ops.runner.seeding import typed_seeds
from spotcrawl.services.seeds.files import read_seeds
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.reading import settings_from
from spotcrawl.services.settings.sites import Site
from spotcrawl.streams.errors import UsageError

HEAD = '[[site]]\nmatch = "https://a.test/"\n'
RULES = """
[[site]]
match = "https://A.test:443/docs"
headers = { x-key = "second" }
keep = ["main", "#text"]
delay = "2m"

[[site]]
match = "${WIKI}"
headers = { X-Key = "hush", X-Team = "${UNSET}" }
basic-auth = "ann:hush"
cookies = "jar.txt"
ignore = "noindex"
drop = [".banner"]
delay = 0
render = "always"
"""
ENVIRONMENT = {"WIKI": "https://a.test"}


@pytest.fixture
def read(tmp_path):
    def settings(text, **flags):
        (tmp_path / "crawl.toml").write_text(text)
        (tmp_path / "state").mkdir(exist_ok=True)
        flags |= {"config": str(tmp_path / "crawl.toml"), "dir": str(tmp_path)}
        return settings_from(flags, ENVIRONMENT, Settings())

    return settings


def test_a_rule_for_a_path_takes_over_the_rest_from_that_for_the_origin(read, tmp_path):
    settings = read(RULES)
    assert settings.sites.of("https://a.test/docs/a") == Site(
        "https://a.test/docs",
        (("X-Team", "${UNSET}"), ("x-key", "second")),
        "ann:hush",
        str(tmp_path / "jar.txt"),
        ("noindex",),
        "main, #text",
        (".banner",),
        120,
        "always",
    )
    assert settings.sites.of("https://a.test/docsy").delay == 0
    for url in ("http://a.test/", "https://a.test:8443/", "https://a.test.b.test/"):
        assert settings.sites.of(url) == Site()
    assert "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[site]\nmatch = "https://a.test/"', "double brackets"),
        ('basic_auth = "ann:hush"', "belongs under"),
        ('[[site]]\nignore = ["noindex"]', "must name one origin"),
        ('[[site]]\nmatch = "https://*.a.test/"', "must name one origin"),
        ('[[site]]\nmatch = "a.test"', "must name one origin"),
        ('[[site]]\nmatch = "https://ann:hush@a.test/"', "must hold no password"),
        (HEAD + HEAD, "number 2: an earlier one"),
        (HEAD + 'header = { A = "hush" }', 'you may mean "headers"'),
        (HEAD + 'scope = "web"', "above the first"),
        (HEAD + 'headers = "Authorization: hush"', "write headers ="),
        (HEAD + 'headers = { Host = "b.test" }', "own to send"),
        (HEAD + 'basic_auth = "hush"', "USER:PASSWORD"),
        (HEAD + 'basic_auth = "a:hush"\nheaders = { authorization = "hush" }', "not both"),
        (HEAD + 'cookies = "session=hush"', "names a file"),
        (HEAD + 'ignore = ["robots"]', "choose one of noindex, nofollow, opt-outs, robots.txt"),
        (HEAD + 'ignore = ["robots-txt"]', "choose one of"),
        (HEAD + 'keep = "main >"', "not a CSS selector"),
        (HEAD + "delay = -1", "number of seconds"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(read, text, words):
    with pytest.raises(UsageError, match=words) as refusal:
        read(text)
    assert "hush" not in str(refusal.value)


def test_same_reads_the_rules_again_since_no_secret_is_saved(read, tmp_path):
    first = read(RULES, proxy="proxy.test:3128")
    last_run.record(first)
    assert "hush" not in (tmp_path / "state" / "last-options.json").read_text()
    plain = Settings(dir=tmp_path)
    flags = {"dir": str(tmp_path)}
    assert settings_from(flags, ENVIRONMENT, last_run.as_defaults(plain)) == first
    remarks = "\n".join(last_run.remarks_on_crawl(plain))
    assert "[[site]] https://a.test/: was in --config, now not given" in remarks
    assert "reextract" in remarks
    (tmp_path / "crawl.toml").unlink()
    with pytest.raises(UsageError, match="which is gone"):
        settings_from(flags, ENVIRONMENT, last_run.as_defaults(plain))
    last_run.record(replace(plain, proxy="http://ann:hush@proxy.test:3128"))
    with pytest.raises(UsageError, match="give --proxy again"):
        last_run.as_defaults(plain)


def test_a_seed_with_a_password_loses_it_and_the_user_is_told_where_it_belongs(tmp_path, capsys):
    assert typed_seeds(["https://ann:hush@a.test/"])[0].url == "https://a.test/"
    told = [capsys.readouterr().err]
    (tmp_path / "seeds").write_text("https://ann:hush@a.test/\nhttps://ann:hush/1@a.test/\n")
    assert len(list(read_seeds(str(tmp_path / "seeds"), told.append))) == 1
    assert ["basic_auth" in line for line in told] == [True, True, False]
    assert "hush" not in "".join(told)
