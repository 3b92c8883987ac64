"""Why a page that was fetched gives no document."""

from enum import StrEnum
from typing import Self


class Skip(StrEnum):
    """Records and files hold these as plain text, so that a reader can pass on a newer one."""

    OPTED_OUT = "opted-out", "the page opts out"
    NO_TEXT = "no-text", "the page has no text"
    BOT_CHECK = "bot-check", "the server sent a bot check in place of the page"
    NOT_FOUND = "not-found", "it is an error page that was sent as a success"
    OUTAGE = "outage", "it is a notice of a failure or of maintenance, sent as a success"
    CONSENT_WALL = "consent-wall", "it shows only a dialog about cookies"
    PARTIAL = "partial", "the server sent only a part of it"
    LANGUAGE = "language", "its language is not among --language"
    TOO_DEEP = "too-deep", "its markup is nested too deeply"
    UNREADABLE = "unreadable", "the page could not be read"
    DROPPED = "dropped", "a --step dropped it"
    STEP_FAILED = "step-failed", "a --step failed on it"
    DUPLICATE = "duplicate", "another URL gave this text first"
    UNCHANGED = "unchanged", "this URL gave this text before"

    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        skip = str.__new__(cls, value)
        skip._value_ = value
        skip.meaning = meaning
        return skip


# The site answered, and has no text for us at this URL. Other reasons leave an earlier text live.
DEFINITE = (Skip.OPTED_OUT, Skip.NO_TEXT, Skip.NOT_FOUND, Skip.LANGUAGE, Skip.DROPPED)
# What was received is not the page, so it says nothing about it.
NOT_THE_PAGE = (Skip.BOT_CHECK, Skip.OUTAGE, Skip.CONSENT_WALL, Skip.PARTIAL)


def meaning_of(reason: str) -> str:
    """In words. A reason of a later release is given by its name."""
    return next((skip.meaning for skip in Skip if skip == reason), reason)


class SkippedError(Exception):
    """Raised while a page is read, to give it no document."""

    def __init__(self, reason: Skip, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
