"""What becomes of an answer from a site with a login, before anything else may see it."""

import re
from http import HTTPStatus

from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.logins import Login
from spotcrawl.services.rules.content.media import HTML
from spotcrawl.services.rules.content.tags import TagScanner, TextScanner, text_of
from spotcrawl.services.rules.urls.traps import logs_in
from spotcrawl.services.settings.sites import Sites
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Cookie, Task

_NEVER_STORED = ("set-cookie", "set-cookie2", "authorization", "authentication-info", "cookie")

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


def heed_refusal(attempt: Attempt, task: Task, login: Login | None, sites: Sites) -> None:
    """A login that is refused says nothing of the page, which so waits in the DLQ for a new one."""
    result = attempt.result
    is_unauthorized = result.status == HTTPStatus.UNAUTHORIZED
    if login is None or login.is_anonymous:
        if is_unauthorized:
            result.detail = f"HTTP 401: it needs a login, {_advice(task.url, sites)}"
        return
    if is_unauthorized:
        result.detail = "HTTP 401: the login of its [[site]] rule is refused"
    elif attempt.page and attempt.page.media_type == HTML and asks_for_login(task, attempt.body):
        result.detail = "it gives a login page: the login of its [[site]] rule is refused"
    else:
        return
    if task.role == "page":
        result.outcome = Outcome.FAILED
        result.final = True
        result.etag = ""
        result.last_modified = ""
        attempt.page = None
        attempt.body = b""


def _advice(url: str, sites: Sites) -> str:
    if near := sites.login_near(url):
        return f"and the [[site]] rule for {near.match} does not match it"
    return "which a [[site]] rule in --config can give"


def keep_secrets(attempt: Attempt, task: Task, login: Login, set_cookie: list[str]) -> None:
    """The site's cookies stay in `login`, and any secret that it has repeated is masked."""
    result = attempt.result
    has_new_cookies = login.learn(task.url, set_cookie)
    mask = login.mask()
    if result.location and task.role == "page" and mask.text(result.location) != result.location:
        result.outcome = Outcome.FAILED
        result.final = True
        result.detail = "it redirects to a URL that holds a secret of its [[site]] rule"
        result.location = None
    if result.location:
        result.location = mask.text(result.location)
        result.cookies = task.cookies
        if has_new_cookies:
            result.cookies = _with_stand_in(task)
    result.detail = mask.text(result.detail)
    result.content_type = mask.text(result.content_type)
    result.robots = mask.text(result.robots)
    result.reservations = mask.text(result.reservations)
    if mask.text(result.etag) != result.etag:
        result.etag = ""
    if page := attempt.page:
        attempt.body = mask.body(attempt.body)
        page.headers = [
            (name, mask.text(value))
            for name, value in page.headers
            if name.lower() not in _NEVER_STORED
        ]


def _with_stand_in(task: Task) -> tuple[Cookie, ...]:
    """The frontier follows a redirect back to a known URL only if its cookies have changed.

    This one is for no host, and so is never sent.
    """
    stand_in = Cookie("kept-by-fetch", str(task.hops), domain="")
    return (*(cookie for cookie in task.cookies if cookie.domain), stand_in)


def asks_for_login(task: Task, html: bytes) -> bool:
    """Whether a page with status 200 asks for a login, in place of the page that was asked for.

    A login page that was reached by a link to it is the page that was asked for.
    """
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
