"""The fast pass: outline a page, weigh its blocks by logistic regression, and write the best."""

import json
from functools import cache, cached_property
from importlib.resources import files
from itertools import compress
from math import tanh
from typing import NamedTuple, get_args

from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.html.choose.choice import choose
from spotcrawl.services.extract.html.choose.features import features_of
from spotcrawl.services.extract.html.choose.genres import Genre
from spotcrawl.services.extract.html.choose.kinds import Kind, kind_of
from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.choose.trimming import (
    mark_consent_notices,
    with_images,
    without_empty_headings,
)
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.links import Linking
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.walk.regions import Block
from spotcrawl.services.extract.html.write import markdown_of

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


class Draft(NamedTuple):
    text: str
    confidence: float  # from 0 to 1
    technical: bool = False  # a manual, or another page that is largely about code
    kind: Kind = Kind.PAGE
    blocks: tuple[Block, ...] = ()  # that were chosen
    has_consent_notice: bool = False


def fast_pass(survey: Survey | None, declared: Declared, weights: Weights) -> Draft:
    if survey is None:
        return Draft("", 0.0)
    choice = choose(survey, chances_of(survey, weights))
    chosen = list(compress(survey.outline.blocks, choice.keep))
    written = with_images(survey, choice.keep) if survey.outline.images else chosen
    return Draft(
        markdown_of(without_empty_headings(written)),
        choice.confidence,
        choice.technical,
        kind_of(survey, choice, declared),
        tuple(chosen),
        any(hints & h.CONSENT for hints in survey.hints),
    )


def survey_of(
    tree: LexborHTMLParser, declared: Declared, title: str, linking: Linking
) -> Survey | None:
    """None if the page shows no text. Changes the tree."""
    if tree.body is None:
        return None
    outline = Outline(tree.body, linking)
    if not outline.blocks:
        return None
    mark_consent_notices(outline, title)
    return Survey(outline, title, declared)
