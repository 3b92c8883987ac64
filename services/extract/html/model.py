"""The chance that each block is main text: a logistic regression over its features."""

import json
from functools import cache, cached_property
from importlib.resources import files
from math import tanh
from typing import get_args

from spotcrawl.services.extract.html.features import features_of
from spotcrawl.services.extract.html.genres import Genre
from spotcrawl.services.extract.html.survey import Survey

WEIGHTS_FILE = "weights.json"


class Weights(dict[str, float]):
    """By a feature's name. `thread:linked` is what a thread adds to the weight of `linked`."""

    @cached_property
    def by_genre(self) -> dict[Genre, dict[str, float]]:
        shared = {name: weight for name, weight in self.items() if ":" not in name}
        return {
            genre: {name: shared[name] + self[f"{genre}:{name}"] for name in shared}
            for genre in get_args(Genre)
        }

    def __missing__(self, name: str) -> float:
        return 0.0  # no labelled page had this feature


@cache
def shipped_weights() -> Weights:
    return Weights(json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_text()))


def chances_of(survey: Survey, weights: Weights) -> list[float]:
    rows = features_of(survey, weights.by_genre[survey.genre])
    return [0.5 + 0.5 * tanh(row.log_odds / 2) for row in rows]  # logistic, with no overflow
