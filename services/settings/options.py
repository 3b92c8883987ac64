"""Every option, declared once. The command line, environment and config file are read from this."""

import shlex
from dataclasses import dataclass, field, fields
from enum import Flag, auto
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from spotcrawl import __version__
from spotcrawl.services.settings import parsers as parse
from spotcrawl.services.settings.sites import Render, Site, Sites
from spotcrawl.topics.records import MAX_DEPTH, Scope

Extractor = Literal["auto", "fast", "trafilatura"]

_DAY = 86_400


class Trait(Flag):
    """What follows from an option's value, besides its own effect."""

    PLAIN = 0
    PLACE = auto()  # another command needs it to find the crawl
    SELECTS = auto()  # it decides what is in a data set, so the data card names it
    SHAPES_TEXT = auto()  # a change holds for stored pages only after `reextract`
    SHAPES_LINKS = auto()  # so `recover` needs it as it was
    FILTERS = auto()  # after a change, the frontier looks again at the URLs that it refused
    LIMITS = auto()  # after a change, the frontier looks again at each host
    ORDERED = auto()  # the order of its values counts
    ONCE = auto()  # it is for one run, so --same does not repeat it


@dataclass(frozen=True)
class Option:
    parser: parse.Parser
    help: str
    used_by: tuple[str, ...]  # the services and commands that read it; none means all of them
    traits: Trait
    is_repeatable: bool


def option(
    default: Any, parser: parse.Parser, help: str, used_by: str = "", traits: Trait = Trait.PLAIN
) -> Any:
    """An option whose default is a tuple can be repeated, and its parser reads one value."""
    declared = Option(parser, help, tuple(used_by.split()), traits, isinstance(default, tuple))
    return field(default=default, metadata={"option": declared})


_FILTER = Trait.SELECTS | Trait.FILTERS
_LIMIT = Trait.SELECTS | Trait.LIMITS
_TEXT = Trait.SELECTS | Trait.SHAPES_TEXT


@dataclass(frozen=True)
class Settings:
    # Where things are
    dir: Path = option(
        Path("crawl"), parse.FOLDER, "this machine's state, and output", "", Trait.PLACE
    )
    out: str = option(
        "",
        parse.LOCATION,
        "a folder or gs://bucket/prefix for the output, if not --dir",
        "",
        Trait.PLACE,
    )
    brokers: str = option(
        "", parse.text("HOST:PORT"), "your own Kafka, in place of the embedded one", "", Trait.PLACE
    )
    kafka: tuple[str, ...] = option(
        (), parse.KAFKA_SETTING, "a librdkafka setting, such as TLS or SASL"
    )
    topic_prefix: str = option(
        "crawl", parse.PREFIX, "lets several crawls share a cluster", "", Trait.PLACE
    )
    partitions: int = option(4, parse.whole(1, 10_000), "partitions of each new topic", "topics")
    replication: int = option(1, parse.whole(1, 99), "copies of each new topic", "topics")
    kafka_home: str = option("", parse.KAFKA_HOME, "a Kafka 4 on disk, in place of the download")
    listen: str = option("127.0.0.1:0", parse.LISTEN_ADDRESS, "where to serve", "run dashboard")
    port: int | None = option(
        None, parse.PORT, "of the broker (default: the folder's last)", "broker"
    )
    advertise: str = option(
        "", parse.ADVERTISED, "this machine's address, at which the broker serves a fleet", "broker"
    )
    monitoring_project: str = option(
        "", parse.PROJECT, "publish the backlog to Cloud Monitoring, for the autoscaler", "run"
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
        _FILTER,
    )
    include: tuple[str, ...] = option(
        (), parse.REGEX, "fetch only URLs that match", "frontier", _FILTER
    )
    exclude: tuple[str, ...] = option(
        (), parse.REGEX, "fetch no URL that matches", "frontier text", _FILTER
    )
    max_depth: int = option(20, parse.whole(0, MAX_DEPTH), "links from a seed", "frontier", _LIMIT)
    max_pages: int | None = option(
        None, parse.whole(0), "page URLs to request in all", "frontier", _LIMIT
    )
    max_pages_per_domain: int | None = option(
        None, parse.whole(0), "the same, for each domain", "frontier", _LIMIT
    )
    max_hosts_per_domain: int = option(
        100, parse.whole(1), "hosts of one domain, seeds aside", "frontier", _FILTER
    )
    no_sitemaps: bool = option(
        False,
        parse.SWITCH,
        "read no sitemap or feed but those among the seeds",
        "frontier recover",
        _FILTER | Trait.SHAPES_LINKS,
    )
    exhaustive: bool = option(
        False,
        parse.SWITCH,
        "learn no traps: request all that the fixed rules allow",
        "frontier",
        Trait.SELECTS,
    )
    recrawl_after: float | None = option(
        None,
        parse.seconds(),
        "fetch once more the URLs that are older than this",
        "recrawl",
        Trait.ONCE,
    )
    revisit: str = option(
        "",
        parse.SECONDS_RANGE,
        "never end, and fetch each page again as often as it changes, such as 1h..30d",
        "frontier",
        Trait.SELECTS,
    )
    gone_after: float | None = option(
        None,
        parse.seconds(0, 36_500 * _DAY),
        "remove a page that has given no text in two rounds, over this long (default: 30d)",
        "store export",
        Trait.SELECTS,
    )
    no_rank: bool = option(
        False, parse.SWITCH, "do not run rank, nor wait for it", "crawl frontier"
    )

    # Politeness
    delay: float = option(
        1.0,
        parse.seconds(0, _DAY),
        "from one response to a host's next request",
        "frontier text",
        Trait.LIMITS,
    )
    domain_rate: str = option(
        "", parse.RATE, "requests to all of a domain's hosts (default: 10 per delay)", "frontier"
    )
    retry_delays: tuple[float, ...] = option(
        (5.0, 20.0, 60.0),
        parse.seconds(0, 7 * _DAY),
        "least waits before each retry, with commas between them",
        "frontier topics",
        Trait.ORDERED,
    )
    user_agent: str = option(
        f"spotcrawl/{__version__}",
        parse.matching("NAME", "[!-~][ -~]*", "use printable ASCII"),
        "its first word counts in robots.txt",
        "frontier fetch text ingest recover",
        _FILTER | Trait.SHAPES_LINKS,
    )
    contact: str = option("", parse.CONTACT, "where a site owner can reach you", "fetch text")

    # Fetching
    concurrency: int = option(
        256, parse.whole(1, 100_000), "requests in flight in one process", "fetch frontier"
    )
    timeout: float = option(30.0, parse.seconds(0.01, _DAY), "for a whole request", "fetch text")
    max_body: int = option(
        10 * parse.MIB,
        parse.SIZE,
        "the largest body, decoded, such as 10MiB",
        "fetch text ingest",
        Trait.SELECTS,
    )
    dns: tuple[str, ...] = option((), parse.NAME_SERVER, "name servers, used in turn", "fetch text")
    allow_network: tuple[str, ...] = option(
        (),
        parse.NETWORK,
        "a private network that may be fetched",
        "fetch frontier text",
        Trait.FILTERS,
    )
    proxy: str = option(
        "", parse.PROXY, "an HTTP proxy; env for the environment's, or none", "fetch text"
    )
    render: Render = option(
        "never",
        parse.one_of("WHEN", Render),
        "run pages in Chromium: never, auto or always",
        "fetch frontier text",
        Trait.SELECTS,
    )
    backlog: int = option(
        500, parse.whole(1), "unread pages of a partition at which fetch waits", "fetch replay"
    )

    # Text and output
    extractor: Extractor = option(
        "auto", parse.one_of("NAME", Extractor), "auto, fast or trafilatura", "extract text", _TEXT
    )
    language: tuple[str, ...] = option(
        (), parse.LANGUAGE, "keep only these languages (ISO 639-1)", "extract text", _TEXT
    )
    keep_links: bool = option(
        False, parse.SWITCH, "write links in the Markdown", "extract text", _TEXT
    )
    keep_images: bool = option(
        False, parse.SWITCH, "write images in the Markdown", "extract text", _TEXT
    )
    step: tuple[str, ...] = option(
        (), parse.STEP, "your own function for each document", "extract text", _TEXT | Trait.ORDERED
    )
    workers: int | None = option(
        None, parse.whole(1, 1024), "extract processes (default: one a core)", "extract recover"
    )
    flush_seconds: float | None = option(
        None,
        parse.seconds(0, _DAY),
        "the longest that store holds a record (default: 1m, and up to 15m as the crawl grows)",
        "store replay",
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

    def render_at(self, url: str) -> Render:
        return self.sites.of(url).render or self.render

    @property
    def output(self) -> str:
        return self.out or str(self.dir)

    @property
    def state(self) -> Path:
        return self.dir / "state"

    @property
    def place_flags(self) -> str:
        """What another command needs to find this crawl, to be appended to a hint."""
        given = {name: getattr(self, name) for name in options_with(Trait.PLACE)}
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


def options_with(trait: Trait) -> list[str]:
    return [name for name, option in OPTIONS.items() if trait in option.traits]


def variable_of(name: str) -> str:
    return f"SPOTCRAWL_{name.upper()}"


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
