"""Why a page that was fetched gives no document."""

from enum import StrEnum
from typing import Self

from spotcrawl.topics.outcomes import Verdict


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


# Any other reason says nothing of the page.
VERDICTS: dict[str, Verdict] = {
    Skip.DUPLICATE: Verdict.TEXT,
    Skip.UNCHANGED: Verdict.TEXT,
    Skip.OPTED_OUT: Verdict.REFUSED,
    Skip.NO_TEXT: Verdict.GONE,
    Skip.NOT_FOUND: Verdict.GONE,
    Skip.LANGUAGE: Verdict.GONE,
    Skip.DROPPED: Verdict.GONE,
}
# What was received is not the page, so it says nothing about it.
NOT_THE_PAGE = (Skip.BOT_CHECK, Skip.OUTAGE, Skip.CONSENT_WALL, Skip.PARTIAL)


def verdict_of_skip(reason: str) -> Verdict:
    return VERDICTS.get(reason, Verdict.UNKNOWN)


def meaning_of(reason: str) -> str:
    """In words, or by its name if it is not one of these."""
    return next((skip.meaning for skip in Skip if skip == reason), reason)


class SkippedError(Exception):
    """Raised while a page is read, to give it no document."""

    def __init__(self, reason: Skip, detail: str, target: str | None = None) -> None:
        super().__init__(reason, detail)
        self.target = target  # where the page redirects to
        self.reason = reason
        self.detail = detail
