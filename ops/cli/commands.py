"""Every command and its arguments. Each imports its code only when it runs, so help is instant.

A command returns its exit status, or None for 0.
"""

import contextlib
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import click

from spotcrawl import __version__
from spotcrawl.ops.cli.click_types import Commands, Parsed
from spotcrawl.services.settings import parsers as parse
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.names import SERVICES

_CRAWL = (*SERVICES, "crawl", "seed", "recrawl", "topics")

_urls = click.argument("urls", nargs=-1, metavar="[URL]...")


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Try `spotcrawl demo`. `spotcrawl COMMAND --help` tells more.",
)
@click.version_option(__version__, message="spotcrawl %(version)s")
def spotcrawl() -> None:
    """Turns seed URLs into clean text for language models."""


@spotcrawl.command(reads=("text",))
@click.argument("pages", nargs=-1, required=True, metavar="URL|FILE...")
@click.option("--json", "as_json", is_flag=True, help="all columns, as JSON Lines")
def text(settings: Settings, pages: tuple[str, ...], as_json: bool) -> int:
    """Print the Markdown that a crawl would store for these pages.

    It needs no broker and no folder. A FILE of - is standard input.
    """
    from spotcrawl.ops.cli.text import text

    return text(settings, list(pages), as_json)


@spotcrawl.command(reads=_CRAWL, resumes=True)
@_urls
def crawl(settings: Settings, urls: tuple[str, ...]) -> int:
    """Crawl from seeds on this machine, or resume a crawl."""
    from spotcrawl.ops.runner.crawl import crawl

    return crawl(settings, list(urls))


@spotcrawl.command(
    reads=_CRAWL,
    defaults=Settings(
        dir=Path("spotcrawl-demo"), scope="web", proxy="none", delay=0.05, retry_delays=(1, 2)
    ),
)
def demo(settings: Settings) -> int:
    """Crawl a sample web that is served on loopback."""
    from spotcrawl.ops.demo import demo

    return demo(settings)


@spotcrawl.command(reads=("seed",))
@_urls
def seed(settings: Settings, urls: tuple[str, ...]) -> int:
    """Add seeds to a crawl."""
    from spotcrawl.ops.runner.seeding import seed

    return seed(settings, list(urls))


@spotcrawl.command()
@click.option("--json", "as_json", is_flag=True, help="as one JSON object")
@click.option("--wait", is_flag=True, help="return once it is done")
def status(settings: Settings, as_json: bool, wait: bool) -> None:
    """Show progress, each stage's lag, and what the crawl is waiting for."""
    from spotcrawl.ops.status.command import status

    status(settings, as_json, wait)


@spotcrawl.command(reads=("dashboard",))
def dashboard(settings: Settings) -> None:
    """Serve a live page of the crawl."""
    from spotcrawl.ops.dashboard.server import dashboard

    dashboard(settings)


# A query may begin with a comment, which looks like an option: "-- the longest texts".
@spotcrawl.command(context_settings={"ignore_unknown_options": True})
@click.argument("query")
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table")
def sql(settings: Settings, query: str, form: Literal["table", "csv", "json"]) -> None:
    """Query the views documents, skipped, urls and fetches, in DuckDB's SQL."""
    from spotcrawl.ops.cli.sql import run_sql

    run_sql(settings, query, form)


@spotcrawl.command()
@click.argument("url")
def why(settings: Settings, url: str) -> None:
    """Tell one URL's story."""
    from spotcrawl.ops.cli.why import why

    why(settings, url)


@spotcrawl.command(reads=("export",))
@click.argument("file")
@click.option("--where", metavar="SQL", help="a condition, such as \"language = 'en'\"")
@click.option("--all", "everything", is_flag=True, help="earlier texts and near copies too")
@click.option("--live", is_flag=True, help="the pages that are there now, near copies too")
@click.option("--clean", is_flag=True, help="no listings or flagged texts; addresses masked")
@click.option(
    "--chunks", type=Parsed(parse.whole(1)), help="pieces of at most N characters, cut at headings"
)
def export(
    settings: Settings,
    file: str,
    where: str | None,
    everything: bool,
    live: bool,
    clean: bool,
    chunks: int | None,
) -> None:
    """Write the documents as a data set.

    FILE ends in .jsonl or .csv, with .gz or .zst if wanted; or in .parquet; or in / for a folder
    of Parquet shards with a data card. - is JSON Lines on standard output.
    """
    from spotcrawl.ops.cli.export import export

    if everything and live:
        raise UsageError("Give --all or --live, not both: earlier texts are not live.")
    with _cleaning_up_on_sigterm():
        if live:
            export(settings, file, where, "live", clean, chunks)
        else:
            export(settings, file, where, "all" if everything else "latest", clean, chunks)


@contextlib.contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """As on Ctrl-C, so that no draft is left. The signal then ends the process as it would have."""
    caught: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        caught.append(number)
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
        if caught:
            signal.raise_signal(signal.SIGTERM)


@spotcrawl.command(reads=("export",))
@click.option(
    "--cursor",
    required=True,
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="remembers what was told; a new file starts from nothing",
)
def changes(settings: Settings, cursor: Path) -> None:
    """Print what was added, changed, moved or removed since the last call.

    Applied in order to a copy that is keyed by URL, the JSON Lines give `export --live`.
    """
    from spotcrawl.ops.cli.export import print_changes

    print_changes(settings, cursor)


@spotcrawl.command(reads=("extract", "replay"), resumes=True)
def reextract(settings: Settings) -> int:
    """Make the text anew from the crawl's WARC files, with the options given now.

    It also repairs an output with damaged or missing files. It makes no request. The same command
    resumes it.
    """
    from spotcrawl.ops.runner.replay import reextract

    return reextract(settings)


@spotcrawl.command(reads=("extract", "replay", "topics", "ingest"), resumes=True)
@click.argument("places", nargs=-1, required=True, metavar="WARC...")
def ingest(settings: Settings, places: tuple[str, ...]) -> int:
    """Make documents of anyone's WARC files.

    Each WARC is a .warc, .warc.gz or .wacz file, a folder of them, or gs://bucket/prefix.
    It makes no request. The same command resumes it.
    """
    from spotcrawl.ops.runner.replay import ingest

    return ingest(settings, list(places))


@spotcrawl.command(reads=("seed", "topics", "recover"), resumes=True)
def recover(settings: Settings) -> int:
    """Rebuild the crawl from its output, after Kafka's data is lost.

    It stops the services, and deletes and refills the crawl's topics. It makes no request.
    """
    from spotcrawl.ops.runner.recover import recover

    return recover(settings)


@spotcrawl.command()
@click.argument("domain", required=False)
def pause(settings: Settings, domain: str | None) -> None:
    """Stop asking a domain, or all."""
    from spotcrawl.ops.runner.steering import pause

    pause(settings, domain)


@spotcrawl.command()
@click.argument("domain", required=False)
def resume(settings: Settings, domain: str | None) -> None:
    """Undo a pause or a block."""
    from spotcrawl.ops.runner.steering import resume

    resume(settings, domain)


@spotcrawl.command()
@click.argument("domain")
def block(settings: Settings, domain: str) -> None:
    """Drop a domain's URLs, and leave it out of exports.

    DOMAIN is a registered domain, or any URL of it.
    """
    from spotcrawl.ops.runner.steering import block

    block(settings, domain)


@spotcrawl.command()
@click.argument("domain")
@click.argument("seconds", type=Parsed(parse.seconds(0, 86_400)))
def throttle(settings: Settings, domain: str, seconds: float) -> None:
    """Space out a domain's requests.

    DOMAIN is a registered domain, or any URL of it. 0 SECONDS lifts the throttle.
    """
    from spotcrawl.ops.runner.steering import throttle

    throttle(settings, domain, seconds)


@spotcrawl.command(reads=("recrawl",))
def recrawl(settings: Settings) -> None:
    """Fetch known URLs once more."""
    from spotcrawl.ops.runner.steering import recrawl

    recrawl(settings)


@spotcrawl.command()
@click.argument("action", type=click.Choice(["list", "replay"]))
@click.option("--json", "as_json", is_flag=True, help="list as JSON Lines")
def dlq(settings: Settings, action: str, as_json: bool) -> None:
    """List the dead letters, or send them round again."""
    from spotcrawl.ops.dlq.command import dlq

    dlq(settings, action, as_json)


@spotcrawl.command()
@click.option("--pages", type=Parsed(parse.number(1)), default="10e9", show_default=True)
@click.option("--days", type=Parsed(parse.number(0.001, 10_000)), default="5", show_default=True)
@click.option(
    "--assume",
    multiple=True,
    metavar="NAME=VALUE",
    help="in place of a figure or price that it prints",
)
def plan(settings: Settings, pages: float, days: float, assume: tuple[str, ...]) -> None:
    """Size and price a fleet."""
    from spotcrawl.ops.plan.command import plan

    plan(pages, days, assume)


@spotcrawl.command(reads=SERVICES, defaults=Settings(delay=0, max_depth=1000))
@click.argument("folder", required=False)
@click.option("--pages", type=Parsed(parse.number(1)), default="10000", show_default=True)
@click.option(
    "--hosts", type=Parsed(parse.number(1, 50_000)), help="100, or 50,000 with --open-web"
)
@click.option("--latency", type=Parsed(parse.seconds(0, 3600)), default="0", help="of a response")
@click.option("--open-web", is_flag=True, help="domains of all sizes; some dead, slow or shared")
@click.option("--soak", type=Parsed(parse.whole(1)), help="kill and freeze processes so many times")
@click.option("--soak-seed", type=Parsed(parse.whole(0)), default="1", help="picks those faults")
def bench(
    settings: Settings,
    folder: str | None,
    pages: float,
    hosts: float | None,
    latency: float,
    open_web: bool,
    soak: int | None,
    soak_seed: int,
) -> None:
    """Measure each stage on a folder of saved pages, or try random faults.

    The .html files of FOLDER are served on loopback. --soak has pages of its own.
    """
    if soak and not folder:
        from spotcrawl.ops.bench import soak as soaking

        soaking.soak(settings, soaking.faults_of(soak_seed, soak))
        return
    if soak or not folder:
        raise UsageError("Give either a FOLDER of saved pages, or --soak FAULTS.")
    from spotcrawl.ops.bench.pipeline import bench

    usual_hosts = 50_000 if open_web else 100
    bench(settings, folder, pages, int(hosts or usual_hosts), latency, open_web)


@spotcrawl.command(reads=(*SERVICES, "run"))
@click.argument("service", type=click.Choice(SERVICES))
def run(settings: Settings, service: str) -> int:
    """Run one service until SIGTERM."""
    from spotcrawl.ops.runner.service import run

    return run(settings, service)


@spotcrawl.command(reads=("broker",))
def broker(settings: Settings) -> None:
    """Run the embedded Kafka."""
    from spotcrawl.ops.broker.foreground import broker

    broker(settings)


@spotcrawl.command(reads=("topics",))
@click.argument("action", type=click.Choice(["create"]))
def topics(settings: Settings, action: str) -> None:
    """Create the topics that are missing, and report those that differ."""
    from spotcrawl.ops.broker.topic_admin import topics

    topics(settings)
