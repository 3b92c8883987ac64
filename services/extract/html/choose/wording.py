"""Words that give away what a short block is. The text must be in lower case.

Phrases are looked for one by one, which takes a fifth of the time of one regular expression.
"""

import re
from typing import Final

_APPEALS: Final = (
    "subscrib|sign up|newsletter|follow us|follow him|follow her|click here|read more|read also"
    "|read next|advertis|affiliate|all rights|more from|you may also|you might|logged in|log in to"
    "|login to|sort by|your browser|enable javascript|require javascript|requires javascript"
    "|lesen sie|mehr zum|anzeige|abonn|lire aussi|publici|suscrib|leggi anche|lees ook|czytaj"
).split("|")
_APPEALS_BEYOND_ASCII: Final = (
    "©|suscríb|lee también|leia também|les også|läs också|читайте|подпис|реклама"
    "|版权|责任编辑|转载|登录|注册|声明|只看|浏览器|会員|関連記事|무단"
).split("|")
_WEAK_APPEALS: Final = "related|share|cookies|login|log in|comment|privacy|contact".split("|")
_OPENING: Final = re.compile(r"related|share\b").match
_TIME: Final = re.compile(r"\d:\d\d|20\d\d\b|\bago\b|[天时钟]前").search
_SIGNS_OF_TIME: Final = [":", "20", "ago", "前"]


def is_appeal(text: str) -> bool:
    """It turns to the reader, or speaks for the publisher."""
    if has_any(text, _APPEALS) or (text.startswith(("related", "share")) and _OPENING(text)):
        return True
    return not text.isascii() and has_any(text, _APPEALS_BEYOND_ASCII)


def may_be_appeal(text: str) -> bool:
    """A text uses these words too."""
    return has_any(text, _WEAK_APPEALS)


def tells_time(text: str) -> bool:
    return has_any(text, _SIGNS_OF_TIME) and _TIME(text) is not None


def has_any(text: str, phrases: list[str]) -> bool:
    return any(phrase in text for phrase in phrases)
