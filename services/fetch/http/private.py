"""What becomes of an answer from a site with a login, before anything else may see it."""

from http import HTTPStatus

from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.login_pages import asks_for_login
from spotcrawl.services.fetch.http.logins import Login
from spotcrawl.services.sites import Sites
from spotcrawl.services.web.formats import HTML
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Cookie, Task

_NEVER_STORED = ("set-cookie", "set-cookie2", "authorization", "authentication-info", "cookie")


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
