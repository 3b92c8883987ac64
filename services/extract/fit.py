"""Fits the fast pass's weights on labelled pages."""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.html.choose.fast import WEIGHTS_FILE, Weights, survey_of
from spotcrawl.services.extract.html.choose.features import features_of
from spotcrawl.services.extract.html.choose.genres import Genre
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.metadata.titles import title_of
from spotcrawl.services.extract.html.walk.links import Linking
from spotcrawl.services.extract.labelled import FORMATS, Labelled, read_labelled, runs_of, words_of

_RUN = 4  # words that must match in a row
_PENALTY = 0.15  # on the square of each weight
_PENALTY_ON_CORRECTIONS: dict[Genre, float] = {"thread": 0.5, "story": 3.0}
_STEPS = 10


class Example(NamedTuple):
    """A labelled page, with a row for each block."""

    genre: Genre
    features: list[dict[str, float]]
    shares: list[float]  # of the block's words that are in the label
    importance: list[float]


def fit(pages: Iterable[Labelled]) -> Weights:
    return regress([example for example in map(example_of, pages) if example])


def example_of(page: Labelled) -> Example | None:
    """None if the page shows no text."""
    tree = LexborHTMLParser(page.html)
    declared = Declared(tree, page.url)
    survey = survey_of(tree, declared, title_of(declared) or "", Linking(page.url))
    if survey is None:
        return None
    blocks = [words_of(block.text) for block in survey.outline.blocks]
    features = [row.values or {} for row in features_of(survey)]
    # A block matters as much as it can move its page's F1.
    scale = len(words_of(page.text)) + 0.2 * sum(map(len, blocks)) + 20
    importance = [len(words) / scale for words in blocks]
    return Example(survey.genre, features, shares_in_label(blocks, page.text), importance)


def shares_in_label(blocks: list[list[str]], label: str) -> list[float]:
    """How much of each block is in the label. Copies of a text share its occurrences there."""
    wanted = Counter(runs_of(words_of(label), _RUN))
    words = [word for block in blocks for word in block]
    runs = runs_of(words, _RUN)
    found = Counter(runs)
    covered = [0.0] * len(words)
    for start, run in enumerate(runs):
        if run in wanted:
            share = min(1.0, wanted[run] / found[run])
            covered[start : start + _RUN] = (max(c, share) for c in covered[start : start + _RUN])
    lines = {tuple(words_of(line)) for line in label.splitlines()}
    copies = Counter(map(tuple, blocks))
    shares = []
    for block, (start, end) in zip(
        blocks, pairwise([0, *accumulate(map(len, blocks))]), strict=True
    ):
        share = sum(covered[start:end]) / max(len(block), 1)
        if 0 < len(block) < _RUN and tuple(block) in lines:  # too short to hold a run
            share = max(share, 1 / copies[tuple(block)])
        shares.append(share)
    return shares


def regress(examples: list[Example]) -> Weights:
    """Newton's method, since the usual libraries' logistic regressions take no partial labels."""
    if not examples:
        raise ValueError("No page is left to fit on: all are held out or empty. Give more pages.")
    names = sorted({name for each in examples for row in each.features for name in row})
    prefixes = ["", *(f"{genre}:" for genre in _PENALTY_ON_CORRECTIONS)]
    penalty = np.repeat([_PENALTY, *_PENALTY_ON_CORRECTIONS.values()], len(names))
    genres = []
    for genre in sorted({each.genre for each in examples}):
        members = [each for each in examples if each.genre == genre]
        # Picks, from all the weights, the sums that this genre's pages are weighed with.
        pick = np.hstack([np.eye(len(names)) * (each in ("", f"{genre}:")) for each in prefixes])
        x = np.vstack([_matrix(each.features, names) for each in members])
        y = np.concatenate([each.shares for each in members])
        w = np.concatenate([each.importance for each in members])
        genres.append((pick, x, y, w))
    weights = np.zeros(len(penalty))
    for _ in range(_STEPS):
        slope = penalty * weights
        curvature = np.diag(penalty)
        for pick, x, y, w in genres:
            chance = 0.5 + 0.5 * np.tanh(x @ (pick @ weights) / 2)
            slope += pick.T @ (x.T @ (w * (chance - y)))
            curvature += pick.T @ ((x.T * (w * chance * (1 - chance))) @ x) @ pick
        weights -= np.linalg.solve(curvature, slope)
    keys = [prefix + name for prefix in prefixes for name in names]
    return Weights(zip(keys, weights.round(3).tolist(), strict=True))


def _matrix(rows: list[dict[str, float]], names: list[str]) -> np.ndarray:
    column = {name: number for number, name in enumerate(names)}
    matrix = np.zeros((len(rows), len(names)))
    for line, row in zip(matrix, rows, strict=True):
        line[[column[name] for name in row]] = list(row.values())
    return matrix


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}.fit", description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+", help=FORMATS)
    shipped = Path(__file__).parent / "html" / "choose" / WEIGHTS_FILE
    parser.add_argument("--to", type=Path, default=shipped, help="default: the weights in use")
    parser.add_argument("--hold-out", action="store_true", help="leave a third out, to measure on")
    options = parser.parse_args(arguments)
    try:
        pages = [p for p in read_labelled(*options.pages) if not (options.hold_out and p.held_out)]
        options.to.write_text(json.dumps(fit(pages), indent=2) + "\n")
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    print(f"Fitted on {len(pages)} pages; wrote {options.to}")


if __name__ == "__main__":
    main()
