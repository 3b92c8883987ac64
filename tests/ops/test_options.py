import subprocess
import sys

import pytest

from spotcrawl.ops.cli import program as cli
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.reading import settings_from
from spotcrawl.streams.errors import UsageError


def read(given=None, **environment):
    named = {f"SPOTCRAWL_{name.upper()}": text for name, text in environment.items()}
    return settings_from(given or {}, named, Settings())


def test_the_command_line_outranks_the_environment_and_that_the_file(tmp_path):
    config = tmp_path / "crawl.toml"
    config.write_text("delay = 3\nmax-depth = 3\nmax_pages = 3\nno_warc = true\n")
    settings = read({"config": str(config), "delay": "1"}, delay="2", max_depth="2")
    assert (settings.delay, settings.max_depth, settings.max_pages) == (1, 2, 3)
    assert settings.no_warc


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("retry_delays", "1, 2.5", (1, 2.5)),
        ("max_body", "2MiB", 2 << 20),
        ("max_pages", "1e6", 1_000_000),
        ("no_warc", "0", False),
        ("language", "EN,de", ("en", "de")),
        ("listen", "9100", "127.0.0.1:9100"),
        ("dns", "127.0.0.1:53,[::1]:5353,::1", ("127.0.0.1:53", "[::1]:5353", "::1")),
        ("delay", "90s", 90),
        ("timeout", "1.5m", 90),
        ("recrawl_after", "7d", 604_800),
        ("retry_delays", "5,5m,12h", (5, 300, 43_200)),
        ("domain_rate", "100/1m", "100/60.0"),
        ("revisit", "0.5..30d", "0.5..2592000"),
        ("exclude", r"/\d{1,4}/,[,;]x", (r"/\d{1,4}/", "[,;]x")),
        ("kafka", "sasl.password=a,b=c,client.id=x", ("sasl.password=a,b=c", "client.id=x")),
    ],
)
def test_values_from_the_environment(name, text, value):
    assert getattr(read(**{name: text}), name) == value


def test_client_settings_may_be_a_table(tmp_path):
    (config := tmp_path / "c.toml").write_text('[kafka]\nsasl.username = "me"\n"acks" = -1\n')
    assert read(config=str(config)).kafka == ("sasl.username=me", "acks=-1")


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("delay", "-1", "from 0 to"),
        ("delay", "nan", "from 0 to"),
        ("delay", "2d", "from 0 to 86,400"),
        ("timeout", "5 minutes", "such as 90s, 5m, 12h or 7d"),
        ("revisit", "1h", "MIN..MAX"),
        ("revisit", "7d..1h", "shorter time first"),
        ("revisit", "0..1h", "from 0.1"),
        ("max_depth", "1.5", "whole number"),
        ("scope", "site", "prefix, host, domain, web"),
        ("domain_rate", "10", "N/SECONDS"),
        ("domain_rate", "0/1", "1 or more"),
        ("include", "(", "unterminated"),
        ("allow_network", "intranet", "IPv4 or IPv6"),
        ("dns", "dns.test", "IPv4 or IPv6"),
        ("max_body", "1GiB", "at most 60MiB"),
        ("dir", "gs://bucket", "on this machine"),
        ("user_agent", "a\r\nb", "printable"),
    ],
)
def test_a_bad_value_is_told_with_its_source_and_advice(name, text, advice):
    with pytest.raises(UsageError, match=f"(?s)SPOTCRAWL_{name.upper()}: .*{advice}"):
        read(**{name: text})


def test_a_bad_client_setting_is_not_echoed():
    with pytest.raises(UsageError) as error:
        read({"kafka": ["sasl.password hunter2"]})
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("dealy = 1", 'Did you mean "delay"'),
        ("delay = ", "not TOML"),
        ("delay = [1, 2]", "one value"),
    ],
)
def test_a_bad_config_file_is_told(tmp_path, text, told):
    (config := tmp_path / "c.toml").write_text(text)
    with pytest.raises(UsageError, match=told):
        read(config=str(config))


@pytest.mark.parametrize("words", [["--help"], ["crawl", "--help"]])
def test_help_imports_no_heavy_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "spotcrawl", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("Usage: spotcrawl")
    assert not [name for name in ("kafka", "aiohttp", "duckdb", "pyarrow") if name in done.stderr]


@pytest.mark.parametrize(
    ("words", "status", "told"),
    [
        (["crwal"], 2, "Did you mean `spotcrawl crawl`"),
        ([], 2, "Try `spotcrawl demo`"),
        (["crawl", "--dealy", "1"], 2, "--delay"),
        (["crawl", "--delay", "soon"], 2, '--delay: "soon" will not do'),
        (["sql", "--fromat", "csv", "select 1"], 2, "unexpected extra argument"),
        (["crawl"], 2, "holds no crawl to resume"),
        (["crawl", "htp://example.test"], 2, "htp://example.test"),
        (["crawl", "--seeds", "none.txt"], 1, "none.txt"),
        (["status"], 1, "There is no crawl in crawl"),
        (["block", "not a domain"], 2, "is not a domain"),
        (["throttle", "a.test", "fast"], 2, '"fast" will not do'),
        (["status", "--brokers", "127.0.0.1:1", "--kafka", "no.such=1"], 1, "no.such"),
    ],
)
def test_a_mistake_is_told_and_leaves_nothing_behind(
    words, status, told, capsys, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    assert cli.status_of(words) == status
    assert told in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["--version"], "spotcrawl 0."),
        (["help"], "Commands:"),
        (["help", "crawl"], "--max-depth"),
        (["sql", "-- a comment\nselect 6 * 7"], "42"),
        (["sql", "--format=csv", "select 6 * 7", "--no-warc"], "42"),
    ],
)
def test_what_a_command_line_prints(words, printed, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert cli.status_of(words) == 0
    assert printed in capsys.readouterr().out


def test_flags_reach_the_settings_and_leave_the_others_to_the_environment(monkeypatch):
    seen = []
    monkeypatch.setattr("spotcrawl.ops.runner.crawl.crawl", lambda *given: seen.append(given))
    monkeypatch.setenv("SPOTCRAWL_NO_RANK", "yes")
    monkeypatch.setenv("SPOTCRAWL_CONTACT", "https://a.test/")
    cli.status_of(["crawl", "a", "--no-warc", "--exclude=a,b", "b", "--exclude", "c", "--contact="])
    assert seen == [(Settings(no_warc=True, no_rank=True, exclude=("a,b", "c")), ["a", "b"])]
