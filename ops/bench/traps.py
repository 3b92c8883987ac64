"""The requests that learned traps save on a site, and the texts that they lose.

Each site is crawled twice with no delay, so name only sites of your own.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from spotcrawl.services.corpus.tables import corpus
from spotcrawl.services.settings.options import Settings

_TEXTS = "select id, url from documents where kind is distinct from 'listing'"
_FETCHED = "select url from urls where outcome = 'fetched'"


class Harvest(NamedTuple):
    requests: int  # without those for robots.txt, tdmrep.json and a sitemap that is not there
    urls_by_text: dict[str, str]
    fetched: set[str]


def harvest(url: str, folder: Path, *options: str) -> Harvest:
    command = [sys.executable, "-P", "-m", "spotcrawl", "crawl", url, "--dir", str(folder)]
    subprocess.run([*command, "--delay", "0", *options], check=True, stdout=subprocess.DEVNULL)
    with corpus(Settings(dir=folder)) as db:
        [(requests,)] = db.sql("select sum(attempts) from url_history").fetchall()
        fetched = {url for (url,) in db.sql(_FETCHED).fetchall()}
        return Harvest(requests, dict(db.sql(_TEXTS).fetchall()), fetched)


def lost_urls(everything: Harvest, learned: Harvest) -> list[str]:
    """A page that both fetched may differ all the same, as when it says "3 minutes ago"."""
    return sorted(
        url
        for text, url in everything.urls_by_text.items()
        if text not in learned.urls_by_text and url not in learned.fetched
    )


def main() -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}.traps", description=__doc__)
    parser.add_argument("urls", nargs="+", metavar="URL")
    for url in parser.parse_args().urls:
        with tempfile.TemporaryDirectory(prefix="spotcrawl-bench-") as scratch:
            everything = harvest(url, Path(scratch, "exhaustive"), "--exhaustive")
            learned = harvest(url, Path(scratch, "learned"))
        lost = lost_urls(everything, learned)
        print(
            f"{url}: {learned.requests:,} requests instead of {everything.requests:,}, "
            f"and {len(lost)} of {len(everything.urls_by_text):,} texts lost"
        )
        for lost_url in lost:
            print(f"  {lost_url}")


if __name__ == "__main__":
    main()
