"""F1 of each page with weights that were fitted on other domains, by set and by language."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from spotcrawl.ops.bench.quality import RUN_HELP, page_of, run_of_set
from spotcrawl.services.extract.document import language_of
from spotcrawl.services.extract.fit import example_of, regress
from spotcrawl.services.extract.formats import html
from spotcrawl.services.extract.labelled import FOLDS, FORMATS, Labelled, f1, read_labelled
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.skips import SkippedError

_FEWEST_PAGES = 5  # of a language, for a line of its own


def held_out_texts(pages: list[Labelled]) -> Iterator[tuple[Labelled, str]]:
    examples = [(page.fold, example_of(page)) for page in pages]
    for fold in range(FOLDS):
        weights = regress([example for its, example in examples if example and its != fold])
        for page in pages:
            if page.fold != fold:
                continue
            try:
                yield page, html.read(page_of(page), page.html.encode(), Settings(), weights).text
            except SkippedError:
                yield page, ""


def _print_table(scored: list[tuple[str, str, float]]) -> None:
    counts = Counter((name, language) for name, language, _ in scored)
    groups = defaultdict(list)
    for name, language, score in scored:
        groups[name, "(all)"].append(score)
        groups[name, language if counts[name, language] >= _FEWEST_PAGES else "other"].append(score)
    print(f"{'set':16} {'language':8} {'pages':>6} {'F1':>6}")
    for (name, language), scores in sorted(groups.items()):
        print(f"{name:16} {language:8} {len(scores):6} {mean(scores):6.3f}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}.held_out", description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+", help=FORMATS)
    parser.add_argument("--run", action="append", type=run_of_set, metavar="SET=N", help=RUN_HELP)
    options = parser.parse_args(arguments)
    runs = dict(options.run or ())
    scored = []
    try:
        for page, text in held_out_texts(read_labelled(*options.pages)):
            score = f1(text, page.text, runs.get(page.set, 1))
            scored.append((page.set, language_of(page.text) or "other", score))
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    _print_table(scored)


if __name__ == "__main__":
    main()
