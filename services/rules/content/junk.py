"""Pages that stand in for the page that was asked for: errors, bot checks and consent dialogs.

An article about such pages uses the same words. What tells them apart is that the stand-in is
short, and that the message is its whole headline or the first thing that it says.
"""

import re
from itertools import islice

from spotcrawl.services.rules.content import junk_phrases as phrases
from spotcrawl.services.rules.content.tags import TagScanner, TextScanner, text_of
from spotcrawl.topics.records import Page
from spotcrawl.topics.skips import Skip

MAX_JUNK_LENGTH = 2500  # characters of main text

_MAX_ERROR_LENGTH = 1000
_MAX_BARE_LENGTH = 500  # of a message that has no telling headline
_OPENING = 200
_MIN_SHARE_ON_TOPIC = 0.25  # of a longer message, in paragraphs that speak of bots
_MAX_OTHER_LETTERS = 3  # in a headline, besides its message
_MAX_BESIDE_HEADLINE = 30  # characters on a page that has nothing but a headline
_SMALL_PAGE_BYTES = 16 * 1024
_BEFORE_SITE_NAME = re.compile(r"\s[-–—·•/»:]+\s|\s?[|｜_]\s?|[:：]\s?")
_END_OF_SENTENCE = re.compile(r"[.!?]\s|[\n。]")
_NUMBERED_THING = re.compile(r"[a-z]{1,3}\W?\d+")  # a course, a car or a bus line
_NOT_A_LETTER = re.compile(r"[\W_]+")
_QUOTED = re.compile(r'["“„«][^"“”«»\n]{8,200}["”“»]')
_TITLE = re.compile(rb"<title[^>]{0,100}>([^<]{0,200})", re.IGNORECASE)
_MAIN_TEXT = TextScanner("nav", "footer")
_HEADING_TAGS = TagScanner("/?h1", "/?h2")
# What the common bot-check products put in their challenge, and in no page that they let through.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_CHALLENGE_SCRIPTS = (b"window._cf_chl_opt", b'id="anubis_challenge"', b"window.gokuProps")


def junk_in(title: str, heading: str, text: str) -> Skip | None:
    """Judges a page by its title, its first heading and its main text."""
    if len(text) > MAX_JUNK_LENGTH:
        return None
    text = _plain(text)
    if phrases.EXPLAINS.search(text):
        return None
    text = _QUOTED.sub("", text)
    heading = _plain(heading)
    headlines = [heading, *_BEFORE_SITE_NAME.split(_plain(title))]
    if _is_bot_check(headlines, text):
        return Skip.BOT_CHECK
    if _is_outage(headlines, text):
        return Skip.OUTAGE
    if _is_error(headlines, text):
        return Skip.NOT_FOUND
    if _is_consent_wall(headlines, text):
        return Skip.CONSENT_WALL
    return None


def has_challenge(page: Page, html: bytes) -> bool:
    """Whether a bot check names itself, in a header or in its script. For pages of little text."""
    if any(map(page.header, _CHALLENGE_HEADERS)):
        return True
    return any(script in html for script in _CHALLENGE_SCRIPTS)


def is_bot_check(page: Page, html: bytes) -> bool:
    """For a service that has no main text, and must not run a bot check or follow its links."""
    found = _TITLE.search(html)
    title = found[1].decode(errors="replace") if found else ""
    suspect = len(html) < _SMALL_PAGE_BYTES or phrases.CHECKPOINT.search(_plain(title))
    challenged = has_challenge(page, html)
    if not (suspect or challenged):
        return False
    text = _MAIN_TEXT(html)
    if challenged:
        return len(text) <= MAX_JUNK_LENGTH
    return junk_in(title, _first_heading(html), text) is Skip.BOT_CHECK


def _first_heading(html: bytes) -> str:
    tags = list(islice(_HEADING_TAGS(html), 2))
    if len(tags) < 2:
        return ""
    return text_of(html[tags[0].end : tags[1].start])


def _plain(text: str) -> str:
    return text.lower().replace("’", "'").strip()


def _is_bot_check(headlines: list[str], text: str) -> bool:
    if _says_only(phrases.CHECKPOINT, headlines):
        beside = phrases.CHECKPOINT.sub("", text)
        if len(text) > _MAX_BARE_LENGTH:
            return bool(phrases.CHALLENGE.search(text)) and _is_about_bots(text)
        if len(beside) <= _MAX_BESIDE_HEADLINE or phrases.CHALLENGE.search(text):
            return True
        return bool(phrases.AUTOMATION.search(beside)) or _says_only(phrases.CHALLENGE, headlines)
    return len(text) <= _MAX_BARE_LENGTH and _opens_with(phrases.CHALLENGE, text)


def _is_about_bots(text: str) -> bool:
    on_topic = sum(len(line) for line in text.split("\n") if phrases.AUTOMATION.search(line))
    return on_topic >= _MIN_SHARE_ON_TOPIC * len(text)


def _is_outage(headlines: list[str], text: str) -> bool:
    if len(text) > _MAX_BARE_LENGTH:
        return False
    first_sentence = _END_OF_SENTENCE.split(text, 1)[0]
    return _says_only(phrases.OUTAGE, [*headlines, first_sentence])


def _is_error(headlines: list[str], text: str) -> bool:
    if len(text) > _MAX_ERROR_LENGTH:
        return False
    sentences = _END_OF_SENTENCE.split(text[:_OPENING])
    says_so = any(phrases.MISSING.search(s) and phrases.THIS_PAGE.search(s) for s in sentences)
    if says_so and len(text) <= _MAX_BARE_LENGTH:
        return True
    headlines = [line for line in headlines if not _NUMBERED_THING.fullmatch(line)]
    if not _says_only(phrases.MISSING, headlines):
        return False
    # One word may be a poem's name, and a longer text under "File not found" is help with it.
    telling = [line for line in headlines if " " in line or not line.isascii()]
    if len(text) > _MAX_BARE_LENGTH:
        telling = [line for line in telling if phrases.OF_A_PAGE.search(line)]
    return says_so or _says_only(phrases.MISSING, telling) or len(text) <= _OPENING


def _is_consent_wall(headlines: list[str], text: str) -> bool:
    if not phrases.ASKS_CONSENT.search(text):
        return False
    if _says_only(phrases.CONSENT_HEADLINE, headlines):
        return bool(phrases.COOKIE_NOTICE.search(text))
    if any("cookie" in line or "privacy" in line for line in headlines):  # a policy, or an article
        return False
    paragraphs = [line for line in text.split("\n") if len(line) > _MAX_BESIDE_HEADLINE * 2]
    if not paragraphs or not phrases.COOKIE_NOTICE.match(paragraphs[0]):
        return False
    return all("cookie" in each or phrases.ASKS_CONSENT.search(each) for each in paragraphs)


def _says_only(message: re.Pattern[str], headlines: list[str]) -> bool:
    for headline in headlines:
        rest, found = message.subn(" ", headline)
        if found:
            rest = phrases.FILLER.sub("", rest)
            if len(_NOT_A_LETTER.sub("", rest).encode()) <= _MAX_OTHER_LETTERS:
                return True
    return False


def _opens_with(message: re.Pattern[str], text: str) -> bool:
    return bool(message.search(text, 0, _OPENING))
