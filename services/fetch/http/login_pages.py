"""Tells the page with which a site asks for a login, under status 200, from the page asked for."""

import re

from spotcrawl.services.web.session_links import logs_in
from spotcrawl.services.web.tags import TagScanner, TextScanner, text_of
from spotcrawl.topics.records import Task

_MAX_TEXT_LENGTH = 1000  # a longer page under such a title is help with logging in
_TITLE = re.compile(rb"<title[^>]{0,100}>([^<]{0,200})", re.IGNORECASE)
_BEFORE_SITE_NAME = re.compile(r"\s[-–—·•/»:|]+\s")
_DEMAND = re.compile(
    r"(?:please )?(?:log ?[io]n|sign ?in|authentication)(?: (?:is )?required| to .{1,40})?",
    re.IGNORECASE,
).fullmatch
_MEDIAWIKI_REFUSAL = "mw-special-Badtitle"  # the class of <body>, in every language
_TAGS = TagScanner("body", "input")
_MAIN_TEXT = TextScanner("nav", "header", "footer")


def asks_for_login(task: Task, html: bytes) -> bool:
    """A login page that was reached by a link to it is the page that was asked for."""
    if logs_in(task.url):
        return task.hops > 0 and _has_password_field(html)
    body = next(_TAGS(html), None)
    if body and _MEDIAWIKI_REFUSAL in body.get(b"class").split():
        return True
    title = _TITLE.search(html)
    if not title or not any(map(_DEMAND, _BEFORE_SITE_NAME.split(text_of(title[1])))):
        return False
    return _has_password_field(html) and len(_MAIN_TEXT(html)) <= _MAX_TEXT_LENGTH


def _has_password_field(html: bytes) -> bool:
    return any(tag.get(b"type").lower() == "password" for tag in _TAGS(html))
