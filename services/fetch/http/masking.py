"""Takes a login's secrets out of what its site sends back, as a debug page or a script may.

A value that could as well be a word, a name or a number of the page's own text is left alone.
"""

import html
import re
from collections.abc import Iterable
from urllib.parse import quote

from spotcrawl.topics.records import Cookie

_MIN_LENGTH = 8
_UNMISTAKABLE_LENGTH = 24  # whatever the name of its header or cookie
_SECRET_NAME = re.compile(
    r"auth(?!ors?\b)|token|key(?!word)|secret|pass|sess|sid(?![a-z])|jwt", re.IGNORECASE
).search
_COULD_BE_TEXT = re.compile(r"[A-Za-z][a-z]{,18}|\d{,11}").fullmatch
_ONE_TOKEN = re.compile(r"(?=.*\d)[\w%+/=|~.-]+").fullmatch


class Mask:
    """Writes as many asterisks, so that no length or offset in a body changes."""

    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {
            spelling.encode(errors="surrogateescape")
            for secret in secrets
            if len(secret) >= _MIN_LENGTH and not _COULD_BE_TEXT(secret)
            for spelling in (secret, html.escape(secret), _percent_encoded(secret))
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def body(self, data: bytes) -> bytes:
        for secret in self._spellings:
            data = data.replace(secret, b"*" * len(secret))
        return data

    def text(self, text: str) -> str:
        return self.body(text.encode(errors="replace")).decode(errors="replace")


def secrets_in_header(name: str, value: str) -> list[str]:
    token = value.rpartition(" ")[2]  # after a scheme such as "Bearer"
    return [token] if _is_secret(name, token) else []


def secrets_in_cookies(cookies: Iterable[Cookie]) -> list[str]:
    """Others hold a user's name or the last page seen."""
    return [cookie.value for cookie in cookies if _is_secret(cookie.name, cookie.value)]


def _percent_encoded(secret: str) -> str:
    return quote(secret, safe="", errors="surrogateescape")


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME(name) or (len(value) >= _UNMISTAKABLE_LENGTH and _ONE_TOKEN(value)))
