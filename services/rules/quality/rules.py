"""The rules behind `quality_flags`. Their limits are datatrove's defaults for Gopher and FineWeb.

Those were set for English prose. So they are applied to the prose alone, and a rule is left out
where a good manual, or a good text in another language, would break it.
"""

from collections.abc import Iterator
from enum import StrEnum
from itertools import repeat

from spotcrawl.services.rules.quality.prose import prose_of, without_addresses
from spotcrawl.services.rules.quality.repetition import repeated_characters, repeats_phrases
from spotcrawl.services.rules.quality.tokens import count_tokens, count_words

_MIN_WORDS = 50
_MAX_WORDS = 100_000
_MIN_WORD_LENGTH = 3
_MAX_WORD_LENGTH = 10
_MIN_WORD_SHARE = 0.8  # of the tokens
_MAX_SYMBOL_SHARE = 0.1
_MAX_BULLET_LINES = 0.9
_MAX_ELLIPSIS_LINES = 0.3
_MIN_PUNCTUATED_LINES = 0.12
_SHORT_LINE = 30
_MAX_SHORT_LINES = 0.67
_MAX_REPEATED_CHARACTERS = 0.01  # FineWeb's
_MAX_REPEATED_IN_ANY_TEXT = 0.2  # Gopher's
_MAX_REPEATED_IN_MANUALS = 0.5  # a reference says the same of many functions
_STOP_WORDS = (" the ", " to ", " of ", " and ", " that ", " with ", " have ", " be ")
_MIN_STOP_WORDS = 2
_SENTENCE_ENDS = frozenset(".!?。！？．؟۔।॥։።။។")
_SAMPLE_PIECES = 16
_PIECE_LENGTH = 250
_WIDE_LETTERS = ("zh", "ja", "ko")  # a line of 30 is a whole sentence


class Flag(StrEnum):
    TOO_SHORT = "too-short"
    TOO_LONG = "too-long"
    REPEATED_LINES = "repeated-lines"
    REPEATED_PHRASES = "repeated-phrases"
    ELLIPSES = "ellipses"
    HASHES = "hashes"
    BULLETS = "bullets"
    FEW_SENTENCES = "few-sentences"
    SHORT_LINES = "short-lines"
    WORD_LENGTH = "word-length"
    MANY_SIGNS = "many-signs"
    NO_STOP_WORDS = "no-stop-words"


def quality_of(text: str, language: str | None) -> tuple[int, list[str]]:
    """A Markdown text's number of words, and the names of the rules that it breaks."""
    text = without_addresses(text)
    words = count_words(text)
    return words, [flag.value for flag in _broken_rules(text, words, language)]


def _broken_rules(text: str, words: int, language: str | None) -> Iterator[Flag]:
    if words < _MIN_WORDS:
        yield Flag.TOO_SHORT
    lines, is_technical = prose_of(text)
    if not lines:
        return
    prose = "\n".join(lines)
    repeated = repeated_characters(lines)
    if is_technical:
        if repeated > _MAX_REPEATED_IN_MANUALS * len(text):
            yield Flag.REPEATED_LINES
        return
    max_repeated = _MAX_REPEATED_CHARACTERS if language == "en" else _MAX_REPEATED_IN_ANY_TEXT
    if repeated > max_repeated * len(prose):
        yield Flag.REPEATED_LINES
    if repeats_phrases(prose):
        yield Flag.REPEATED_PHRASES
    yield from _broken_by_lines(lines, language)
    if language == "en":
        if words > _MAX_WORDS:
            yield Flag.TOO_LONG
        yield from _broken_by_english(prose)


def _broken_by_lines(lines: list[str], language: str | None) -> Iterator[Flag]:
    count = len(lines)
    if sum(map(str.endswith, lines, repeat(("...", "…")))) > _MAX_ELLIPSIS_LINES * count:
        yield Flag.ELLIPSES
    if sum(line[0] in "-•" for line in lines) > _MAX_BULLET_LINES * count:
        yield Flag.BULLETS
    if _count_sentences(lines, language) < _MIN_PUNCTUATED_LINES * count:
        yield Flag.FEW_SENTENCES
    longest_short = _SHORT_LINE // 3 if language in _WIDE_LETTERS else _SHORT_LINE
    if sum(len(line) <= longest_short for line in lines) > _MAX_SHORT_LINES * count:
        yield Flag.SHORT_LINES


def _count_sentences(lines: list[str], language: str | None) -> int:
    """Lines that end as a sentence. Other languages have other habits, or no full stop at all."""
    if language == "en":
        return sum(line[-1] in _SENTENCE_ENDS for line in lines)
    return sum(line[-1] in _SENTENCE_ENDS or len(line) > 2 * _SHORT_LINE for line in lines)


def _broken_by_english(prose: str) -> Iterator[Flag]:
    sample = _sample_of(prose)
    tokens = count_tokens(sample)
    words = tokens.words + tokens.numbers
    if not _MIN_WORD_LENGTH * words <= tokens.letters <= _MAX_WORD_LENGTH * words:
        yield Flag.WORD_LENGTH
    if sample.count("#") > _MAX_SYMBOL_SHARE * tokens.total:
        yield Flag.HASHES
    if tokens.words < _MIN_WORD_SHARE * tokens.total:
        yield Flag.MANY_SIGNS
    if sum(word in prose for word in _STOP_WORDS) < _MIN_STOP_WORDS:
        yield Flag.NO_STOP_WORDS


def _sample_of(prose: str) -> str:
    """Pieces from all over a long text, which have about the same shares of signs and words."""
    if len(prose) <= _SAMPLE_PIECES * _PIECE_LENGTH:
        return prose
    starts = range(0, len(prose), len(prose) // _SAMPLE_PIECES)
    return "".join(prose[start : start + _PIECE_LENGTH] for start in starts)
