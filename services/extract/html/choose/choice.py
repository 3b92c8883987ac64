"""From each block's chance to the blocks that are kept, and how sure that choice is."""

from itertools import compress
from typing import Final, NamedTuple

from spotcrawl.services.extract.html.choose import completion
from spotcrawl.services.extract.html.choose.menus import drop_menus, drop_teasers
from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.regions import Block

_LEAST_CHANCE: Final = 1e-9
# Of the best block's chance. Without it, many small chances add up to outweigh a short text.
_FLOOR: Final = {"thread": 0.5, "story": 0.5, "other": 0.35}
_STORY: Final = 1000
_HIGHEST_BAR: Final = 0.65
_TECHNICAL: Final = 0.1  # of the kept text: in listings, definitions or paragraphs with code
_MAY_REPEAT: Final = h.QUOTE | h.CELL | h.PANEL | h.DEFINITION
_LONG_BLOCK: Final = 60
_LONGEST_NOTICE: Final = 300


class Choice(NamedTuple):
    keep: list[bool]
    confidence: float  # the F1 that the best cut would score if the chances were right
    technical: bool


def choose(survey: Survey, chances: list[float]) -> Choice:
    chances = [
        0.0 if hints & (h.UNSEEN | h.NOSCRIPT) and _is_unseen(block, hints) else chance
        for chance, hints, block in zip(chances, survey.hints, survey.outline.blocks, strict=True)
    ]
    ranked = sorted(zip(chances, survey.sizes, strict=True), reverse=True)
    least, confidence = _best_cut(ranked)
    least = max(least, _FLOOR[survey.genre] * ranked[0][0], _LEAST_CHANCE)
    technical = _is_technical(survey, [chance >= least for chance in chances])
    if not technical and not survey.thread:
        least = max(least, _bar_beside_story(ranked))
    keep = [chance >= least for chance in chances]
    drop_menus(survey, keep, chances)
    drop_teasers(survey, keep)
    if survey.thread:
        completion.add_replies(survey, keep)
    completion.complete_flow(survey, keep)
    completion.complete_structures(survey, keep)
    if technical:
        completion.complete_container(survey, keep)
    completion.complete_content(survey, keep, technical)
    completion.add_headings(survey, keep)
    _drop_copies(survey, keep)
    return Choice(keep, confidence, technical)


def _is_unseen(block: Block, hints: int) -> bool:
    """A <noscript> may hold the page's text, but more often only asks for scripts."""
    if hints & h.UNSEEN:
        return True
    return len(block.text) < _LONGEST_NOTICE and "javascript" in block.text.lower()


def _best_cut(ranked: list[tuple[float, int]]) -> tuple[float, float]:
    """The least chance to keep, and the expected F1 of keeping those."""
    wanted = sum([chance * size for chance, size in ranked])
    right = 0.0
    kept = 0.0
    least = 0.0
    best = 0.0
    for chance, size in ranked:
        right += chance * size
        kept += size
        score = 2 * right / (kept + wanted)
        if score < best:
            break
        least = chance
        best = score
    return least, best


def _bar_beside_story(ranked: list[tuple[float, int]]) -> float:
    """The surer a page is of a story's worth of text, the likelier the doubtful rest is not it."""
    total = 0
    sure = 0.0
    for chance, size in ranked:
        sure = chance
        total += size
        if total > _STORY:
            break
    return _HIGHEST_BAR * sure**2


def _is_technical(survey: Survey, keep: list[bool]) -> bool:
    if survey.thread:
        return False
    technical = 0
    everything = 0
    for index, block in enumerate(survey.outline.blocks):
        if keep[index]:
            everything += survey.sizes[index]
            is_exact = block.code is not None or "`" in block.text or block.hints & h.FORMULA
            if is_exact or survey.hints[index] & h.DEFINITION:
                technical += survey.sizes[index]
    return technical > _TECHNICAL * everything


def _drop_copies(survey: Survey, keep: list[bool]) -> None:
    """A page may hold its text twice: for wide and narrow screens, or with and without scripts."""
    paths: dict[str, int] = {}
    for index in compress(range(len(keep)), keep.copy()):
        block = survey.outline.blocks[index]
        may_repeat = block.code is not None or survey.hints[index] & _MAY_REPEAT
        if survey.sizes[index] > _LONG_BLOCK and not may_repeat:
            first_path = paths.setdefault(block.text, block.region.path)
            keep[index] = first_path == block.region.path
