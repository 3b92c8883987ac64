"""Gopher's measures of repetition (Rae et al. 2021, table A1), each as a share of the text."""

from collections import Counter
from collections.abc import Iterator

_MAX_TOP_SHARES = {2: 0.20, 3: 0.18, 4: 0.16}  # of the most frequent run of so many words
_MAX_REPEATED_SHARES = {5: 0.15, 7: 0.13, 10: 0.10}  # of all runs that were there before
_MAX_SAMPLE = 3000  # characters
_TOP_SAMPLE = 120  # words: a phrase that fills a sixth of a text shows early
_FEWEST_TOP_REPEATS = 3
_PROBES = 24
_PROBE_LENGTH = 20  # characters: a little less than five words
_FEWEST_HITS = 2


def repeated_characters(lines: list[str]) -> int:
    """In the lines that equal an earlier one."""
    return sum(map(len, lines)) - sum(map(len, set(lines)))


def repeats_phrases(text: str) -> bool:
    sample = text[:_MAX_SAMPLE]
    if _has_top_phrase(sample.split(maxsplit=_TOP_SAMPLE)[:_TOP_SAMPLE]):
        return True
    return _may_repeat(sample) and _has_repeated_runs(sample.split(), len(sample))


def _may_repeat(text: str) -> bool:
    """Looks whether a few pieces were there before, which clears most texts at little cost."""
    starts = range(0, len(text) - _PROBE_LENGTH, len(text) // _PROBES + 1)
    hits = sum(text.find(text[at : at + _PROBE_LENGTH]) < at for at in starts)
    return hits >= _FEWEST_HITS


def _has_top_phrase(words: list[str]) -> bool:
    size = sum(map(len, words)) + len(words)
    for length, max_share in _MAX_TOP_SHARES.items():
        counts = Counter(_runs(words, length))
        most = max(counts.values(), default=0)
        if most < _FEWEST_TOP_REPEATS:
            return False
        phrase = max(counts, key=counts.__getitem__)
        if most * len(" ".join(phrase)) > max_share * size:
            return True
    return False


def _has_repeated_runs(words: list[str], size: int) -> bool:
    for length, max_share in _MAX_REPEATED_SHARES.items():
        repeated = _characters_in_repeats(words, length)
        if repeated > max_share * size:
            return True
        if repeated < min(_MAX_REPEATED_SHARES.values()) * size:
            break  # longer runs repeat less
    return False


def _characters_in_repeats(words: list[str], length: int) -> int:
    seen = set()
    characters = 0
    counted_until = 0
    for at, run in enumerate(_runs(words, length)):
        if run not in seen:
            seen.add(run)
        elif at >= counted_until:
            characters += sum(map(len, run))
            counted_until = at + length
    return characters


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)
