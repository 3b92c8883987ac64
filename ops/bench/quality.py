"""F1 and CPU time of each extractor, on pages whose main text is known."""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import get_args

from spotcrawl.services.extract.document import document_of
from spotcrawl.services.extract.labelled import FORMATS, Labelled, f1, read_labelled
from spotcrawl.services.settings.options import Extractor, Settings
from spotcrawl.topics.records import Page, Seed, Task
from spotcrawl.topics.skips import Skip

EXTRACTORS: tuple[Extractor, ...] = get_args(Extractor)
RUN_HELP = "score runs of N words, not 1"

_URL = "http://labelled.invalid/"


def page_of(labelled: Labelled) -> Page:
    url = labelled.url or _URL
    headers = [("Content-Type", "text/html; charset=utf-8")]
    return Page(Task(url, Seed(url)), "", fetched_at=0, media_type="text/html", headers=headers)


def measure(pages: list[Labelled], extractor: Extractor, run: int) -> tuple[float, float]:
    """The means of F1 and of the milliseconds that a whole document takes."""
    settings = Settings(extractor=extractor)
    scores = []
    seconds = 0.0
    for page in pages:
        body = page.html.encode()
        started = time.process_time()
        document = document_of(page_of(page), body, settings)
        seconds += time.process_time() - started
        if document.skipped != Skip.OPTED_OUT:  # which says nothing of the extractor
            scores.append(f1(document.text, page.text, run))
    return mean(scores or [float("nan")]), 1000 * seconds / len(pages)


def run_of_set(text: str) -> tuple[str, int]:
    name, _, words = text.rpartition("=")
    if not name or not words.isdecimal() or int(words) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not of the form articles=4')
    return name, int(words)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}.quality", description=__doc__)
    add = parser.add_argument
    add("pages", type=Path, nargs="+", help=FORMATS)
    add("--held-out", action="store_true", help="only the pages that fit --hold-out leaves out")
    add("--extractor", action="append", choices=EXTRACTORS, help="repeatable; default: all")
    add("--run", action="append", type=run_of_set, metavar="SET=N", help=RUN_HELP)
    options = parser.parse_args(arguments)
    try:
        pages = read_labelled(*options.pages)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    sets = defaultdict(list)
    for page in pages:
        if page.held_out or not options.held_out:
            sets[page.set].append(page)
    if not sets:
        parser.exit(1, "No page is held out. Leave out --held-out.\n")

    for extractor in EXTRACTORS:  # so that imports are not timed
        measure([Labelled("<p>A first page.</p>", "")], extractor, 1)
    runs = dict(options.run or ())
    print(f"{'set':16} {'pages':>6}  {'extractor':12} {'F1':>5} {'ms a page':>10}")
    for name, members in sorted(sets.items()):
        for extractor in options.extractor or EXTRACTORS:
            score, cost = measure(members, extractor, runs.get(name, 1))
            print(f"{name:16} {len(members):6}  {extractor:12} {score:5.3f} {cost:10.1f}")


if __name__ == "__main__":
    main()
