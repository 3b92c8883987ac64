"""From a page to its document, or to the reason why it gives none."""

import re
from http import HTTPStatus

from spotcrawl.services.extract.fields import without_controls
from spotcrawl.services.extract.formats import reader_for
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.rules.content.headers import linked_as
from spotcrawl.services.rules.content.media import HTML
from spotcrawl.services.rules.quality.rules import quality_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.outcomes import Verdict
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip, SkippedError

_LONGEST_NOTICE_BYTES = 32 << 10
_FROM_THE_START = re.compile(r"bytes[ =]0-(\d{1,18})/(\d{1,18})")

try:
    import pycld2
except ModuleNotFoundError:  # it has no wheel for some platforms: see docs/install.md
    pycld2 = None

_SAMPLE = 700  # characters from each of the start, the middle and the end
_LISTING = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
_RENAMED = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}  # CLD2's names, and the standard's
_DECLARED = re.compile(r"\s*([a-z]{2})(?:[-_][-\w]*)?\s*")


def document_of(page: Page, value: bytes, settings: Settings) -> Document:
    """Does no I/O and has no deadline of its own: the caller must be able to kill it."""
    try:
        return _read(page, value, settings)
    except SkippedError as skipped:
        document = Document.of(page, skipped=skipped.reason, detail=skipped.detail)
        document.target = skipped.target
        # A script that fails leaves a blank page, on the server or in the browser.
        is_blank = skipped.reason is Skip.NO_TEXT and not skipped.target
        if is_blank and (page.is_scripted or not value.strip()):
            document.verdict = Verdict.UNKNOWN
        return document


def _read(page: Page, value: bytes, settings: Settings) -> Document:
    if reason := consent_of(page, value).opt_out:
        _check_for_notice(page, value, settings)
        raise SkippedError(Skip.OPTED_OUT, reason)
    if page.status == HTTPStatus.PARTIAL_CONTENT and not _is_whole(page.header("content-range")):
        raise SkippedError(Skip.PARTIAL, page.header("content-range"))
    document = reader_for(page.media_type)(page, value, settings)
    document.title = without_controls(document.title or "") or None
    document.text = without_controls(document.text).lstrip("\n").rstrip()
    if not document.text:
        raise SkippedError(Skip.NO_TEXT, "no main text was found")
    document.canonical_url = document.canonical_url or linked_as("canonical", page)
    declared = document.language or page.header("content-language")
    document.language = language_of(document.text, declared)
    wanted = [code.lower() for code in settings.language]
    if wanted and document.language not in wanted:
        raise SkippedError(Skip.LANGUAGE, document.language or "unknown")
    if document.url.startswith("http"):  # `text` reads files too
        document.domain = domain_of(document.url)
    document.license = document.license or linked_as("license", page)
    document.words, document.quality_flags = quality_of(document.text, document.language)
    return document


def _check_for_notice(page: Page, value: bytes, settings: Settings) -> None:
    """The `noindex` of a bot check or a maintenance notice is not the wish of the page itself."""
    if page.task.reserved or page.media_type != HTML or len(value) > _LONGEST_NOTICE_BYTES:
        return
    try:
        reader_for(HTML)(page, value, settings)
    except SkippedError as skipped:
        if skipped.reason in (Skip.BOT_CHECK, Skip.OUTAGE):
            raise


def _is_whole(content_range: str) -> bool:
    """Some servers answer every request as a range (RFC 9110, 14.4)."""
    found = _FROM_THE_START.fullmatch(content_range.strip().lower())
    return bool(found and int(found[1]) + 1 == int(found[2]))


def language_of(text: str, declared: str = "") -> str | None:
    """As an ISO 639-1 code.

    The text decides, since templates often declare the wrong language.

    `declared` is a language tag, and counts only where the text is too short to tell,
    or where CLD2 is not installed.
    """
    sample = _sample(text)
    if code := _detected(sample, guess=False):
        return code
    if tag := _DECLARED.fullmatch(declared.lower()):
        return _RENAMED.get(tag[1], tag[1])
    return _detected(sample, guess=True)


def _sample(text: str) -> str:
    if "```" in text:
        text = _LISTING.sub("", text) or text
    if len(text) > 3 * _SAMPLE:
        middle = (len(text) - _SAMPLE) // 2
        text = f"{text[:_SAMPLE]} {text[middle : middle + _SAMPLE]} {text[-_SAMPLE:]}"
    text = " ".join(text.split())
    # CLD2 refuses a text that holds control characters or non-characters.
    if text.isprintable():
        return text
    return "".join(filter(str.isprintable, text))


def _detected(sample: str, guess: bool) -> str | None:
    if pycld2 is None:
        return None
    reliable, _, languages = pycld2.detect(sample, isPlainText=True, bestEffort=guess)
    code: str = _RENAMED.get(languages[0][1], languages[0][1])
    if (reliable or guess) and len(code) == 2 and code != "un":
        return code
    return None
