"""Every option, declared once. The command line, environment and config file are read from this."""

import shlex
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from spotcrawl import __version__
from spotcrawl.services import option_parsers as parse
from spotcrawl.services.sites import Render, Site, Sites
from spotcrawl.topics.records import MAX_DEPTH, Scope

Extractor = Literal["auto", "fast", "trafilatura"]

_DAY = 86_400


@dataclass(frozen=True)
class Option:
    parser: parse.Parser
    help: str
    used_by: tuple[str, ...]  # the services and commands that read it; none means all of them
    is_repeatable: bool


def option(default: Any, parser: parse.Parser, help: str, *used_by: str) -> Any:
    """An option whose default is a tuple can be repeated, and its parser reads one value."""
    declared = Option(parser, help, used_by, isinstance(default, tuple))
    return field(default=default, metadata={"option": declared})


@dataclass(frozen=True)
class Settings:
    # Where things are
    dir: Path = option(Path("crawl"), parse.FOLDER, "this machine's state, and output")
    out: str = option(
        "", parse.text("LOCATION"), "a folder or gs://bucket/prefix for the output, if not --dir"
    )
    brokers: str = option(
        "", parse.text("HOST:PORT"), "your own Kafka, in place of the embedded one"
    )
    kafka: tuple[str, ...] = option(
        (), parse.KAFKA_SETTING, "a librdkafka setting, such as TLS or SASL"
    )
    topic_prefix: str = option(
        "crawl",
        parse.matching(
            "NAME", r"[A-Za-z0-9][\w.-]{0,150}", "use letters, digits, '.', '_' and '-'"
        ),
        "lets several crawls share a cluster",
    )
    partitions: int = option(4, parse.whole(1, 10_000), "partitions of each new topic", "topics")
    replication: int = option(1, parse.whole(1, 99), "copies of each new topic", "topics")
    kafka_home: str = option(
        "", parse.text("FOLDER"), "a Kafka 4 on disk, in place of the download"
    )
    listen: str = option("127.0.0.1:0", parse.LISTEN_ADDRESS, "where to serve", "run", "dashboard")
    port: int | None = option(
        None, parse.PORT, "of the broker (default: the folder's last)", "broker"
    )
    advertise: str = option(
        "",
        parse.ADVERTISED_ADDRESS,
        "this machine's address, at which the broker serves a fleet",
        "broker",
    )
    monitoring_project: str = option(
        "",
        parse.matching("PROJECT", "[a-z0-9][a-z0-9.:-]*", "give a Google Cloud project's ID"),
        "publish the backlog to Cloud Monitoring, for the autoscaler",
        "run",
    )

    # What is crawled
    seeds: tuple[str, ...] = option(
        (), parse.FILE, "a file of seeds, or - for standard input", "seed"
    )
    scope: Scope = option(
        "host",
        parse.one_of("SCOPE", Scope),
        "how far links lead from a seed: prefix, host, domain or web",
        "frontier",
    )
    include: tuple[str, ...] = option((), parse.REGEX, "fetch only URLs that match", "frontier")
    exclude: tuple[str, ...] = option((), parse.REGEX, "fetch no URL that matches", "frontier")
    max_depth: int = option(20, parse.whole(0, MAX_DEPTH), "links from a seed", "frontier")
    max_pages: int | None = option(None, parse.whole(0), "page URLs to request in all", "frontier")
    max_pages_per_domain: int | None = option(
        None, parse.whole(0), "the same, for each domain", "frontier"
    )
    max_hosts_per_domain: int = option(
        100, parse.whole(1), "hosts of one domain, seeds aside", "frontier"
    )
    no_sitemaps: bool = option(
        False, parse.SWITCH, "read no sitemap or feed but those among the seeds", "frontier"
    )
    exhaustive: bool = option(
        False, parse.SWITCH, "learn no traps: request all that the fixed rules allow", "frontier"
    )
    recrawl_after: float | None = option(
        None, parse.seconds(), "fetch once more the URLs that are older than this", "recrawl"
    )
    revisit: str = option(
        "",
        parse.SECONDS_RANGE,
        "never end, and fetch each page again as often as it changes, such as 1h..30d",
        "frontier",
    )
    no_rank: bool = option(
        False, parse.SWITCH, "do not run rank, nor wait for it", "crawl", "frontier"
    )

    # Politeness
    delay: float = option(
        1.0, parse.seconds(0, _DAY), "from one response to a host's next request", "frontier"
    )
    domain_rate: str = option(
        "", parse.RATE, "requests to all of a domain's hosts (default: 10 per delay)", "frontier"
    )
    retry_delays: tuple[float, ...] = option(
        (5.0, 20.0, 60.0),
        parse.seconds(0, 7 * _DAY),
        "least waits before each retry, with commas between them",
        "frontier",
        "topics",
    )
    user_agent: str = option(
        f"spotcrawl/{__version__}",
        parse.matching("NAME", "[!-~][ -~]*", "use printable ASCII"),
        "its first word counts in robots.txt",
        "frontier",
        "fetch",
    )
    contact: str = option(
        "",
        parse.matching("URL", "[ -~]*", "use printable ASCII"),
        "where a site owner can reach you",
        "fetch",
    )

    # Fetching
    concurrency: int = option(
        256, parse.whole(1, 100_000), "requests in flight in one process", "fetch", "frontier"
    )
    timeout: float = option(30.0, parse.seconds(0.01, _DAY), "for a whole request", "fetch")
    max_body: int = option(
        10 * parse.MIB, parse.SIZE, "the largest body, decoded, such as 10MiB", "fetch"
    )
    dns: tuple[str, ...] = option((), parse.NAME_SERVER, "name servers, used in turn", "fetch")
    allow_network: tuple[str, ...] = option(
        (), parse.NETWORK, "a private network that may be fetched", "fetch", "frontier"
    )
    proxy: str = option(
        "", parse.PROXY, "an HTTP proxy; env for the environment's, or none", "fetch"
    )
    render: Render = option(
        "never",
        parse.one_of("WHEN", Render),
        "run pages in Chromium: never, auto or always",
        "fetch",
    )
    backlog: int = option(
        500, parse.whole(1), "unread pages of a partition at which fetch waits", "fetch"
    )

    # Text and output
    extractor: Extractor = option(
        "auto", parse.one_of("NAME", Extractor), "auto, fast or trafilatura", "extract"
    )
    language: tuple[str, ...] = option(
        (), parse.LANGUAGE, "keep only these languages (ISO 639-1)", "extract"
    )
    keep_links: bool = option(False, parse.SWITCH, "write links in the Markdown", "extract")
    keep_images: bool = option(False, parse.SWITCH, "write images in the Markdown", "extract")
    step: tuple[str, ...] = option(
        (),
        parse.matching("FILE.py:NAME", r".+:[^\W\d]\w*", "write FILE.py:NAME or MODULE:NAME"),
        "your own function for each document",
        "extract",
    )
    workers: int | None = option(
        None, parse.whole(1, 1024), "extract processes (default: one a core)", "extract"
    )
    flush_seconds: float | None = option(
        None,
        parse.seconds(0, _DAY),
        "the longest that store holds a record (default: 1m, and up to 15m as the crawl grows)",
        "store",
    )
    no_warc: bool = option(False, parse.SWITCH, "keep no raw pages", "store")

    # Not an option: the hosts of the URLs typed after `crawl`.
    allow_hosts: tuple[str, ...] = ()
    # Nor these: the [[site]] tables, and the absolute path of the config file that has them.
    site_rules: tuple[Site, ...] = ()
    site_file: str = ""

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.site_rules)

    @property
    def may_render(self) -> bool:
        choices = {self.render, *(rule.render for rule in self.site_rules)}
        return bool(choices & {"auto", "always"})

    @property
    def output(self) -> str:
        return self.out or str(self.dir)

    @property
    def state(self) -> Path:
        return self.dir / "state"

    @property
    def place_flags(self) -> str:
        """What another command needs to find this crawl, to be appended to a hint."""
        given = {name: getattr(self, name) for name in ("dir", "out", "brokers", "topic_prefix")}
        return "".join(
            f" {flag_of(name)} {shlex.quote(str(value))}"
            for name, value in given.items()
            if value != getattr(Settings, name)
        )

    @property
    def agent_header(self) -> str:
        if self.contact:
            return f"{self.user_agent} (+{self.contact})"
        return self.user_agent


OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(Settings) if each.metadata
}


def variable_of(name: str) -> str:
    return f"SPOTCRAWL_{name.upper()}"


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
