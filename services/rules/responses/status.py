"""The outcome that a response's status and headers give, whether it is fetched or archived."""

import re
from collections.abc import Callable

from isal import isal_zlib

from spotcrawl.services.rules.consent.signals import headers_opt_out
from spotcrawl.services.rules.content.headers import retry_after
from spotcrawl.services.rules.robots.robots_txt import robots_text
from spotcrawl.services.rules.robots.site_files import reservations_text
from spotcrawl.services.rules.urls.addresses import barred
from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Result

Header = Callable[[str], str]  # the value of a header, by its name in lower case, or ""

_REDIRECTS = (300, 301, 302, 303, 307, 308)
_SENDABLE = re.compile(r"[ -~]{1,512}").fullmatch
# Apache adds this to the ETag of what it compresses, and then does not know the tag.
_APACHE_SUFFIX = re.compile(r'-(?:gzip|br)"\Z')

_PROSE = re.compile(rb"<(?:p|title|h[1-3])\b[^<>]*>([^<]+)")
_ENOUGH = 200


def read_status(
    result: Result, status: int, header: Header, now: float, is_conditional: bool = True
) -> None:
    """Fills in the result. If its outcome is then FETCHED, the body is still to be judged."""
    result.status = status
    result.content_type = header("content-type")[:200]
    if 200 <= status < 300:
        result.outcome = Outcome.FETCHED
    elif status == 304 and is_conditional:
        result.outcome = Outcome.NOT_MODIFIED
    elif status in _REDIRECTS:
        _read_redirect(result, header("location"))
    else:
        may_pass = status in (408, 429) or 500 <= status < 600
        result.outcome = Outcome.FAILED if may_pass else Outcome.HTTP_ERROR
        result.detail = f"HTTP {status}"
        if wait := header("retry-after"):
            result.retry_after = retry_after(wait, now, header("date"))


def _read_redirect(result: Result, location: str) -> None:
    target = normalise(location, result.url) if location else None
    result.outcome = Outcome.HTTP_ERROR
    if target is None:
        where = repr(location[:100]) if location else "nowhere"
        result.detail = f"HTTP {result.status} redirects to {where}"
    elif rule := barred(target, result.url):
        result.detail = f"HTTP {result.status} redirects to {target} ({rule})"
    else:
        result.outcome = Outcome.REDIRECTED
        result.location = target


def read_site_file_body(result: Result, body: bytes) -> None:
    result.robots = robots_text(body, result.url)
    result.reservations = reservations_text(body)


def heed_opt_out(result: Result, page: Page) -> bool:
    """Whether a header opts the page out. One can come and go while the file stays the same."""
    if not headers_opt_out(page.headers, page.agent, page.ignore):
        return False
    result.outcome = Outcome.FETCHED  # so that extract records the opt-out of a 304 too
    result.etag = ""
    result.last_modified = ""
    return True


def validators_in(header: Header) -> tuple[str, str]:
    """The ETag and Last-Modified, where they can be sent back."""
    etag, modified = header("etag"), header("last-modified")
    return etag if _SENDABLE(etag) else "", modified if _SENDABLE(modified) else ""


def if_none_match(etag: str) -> str:
    """The header that asks whether the page still has this ETag."""
    plain = _APACHE_SUFFIX.sub('"', etag)
    return etag if plain == etag else f"{etag}, {plain}"


def prose_checksum(body: bytes) -> int:
    """Tells whether a host and its twin served the same page.

    A non-zero 63-bit hash that ignores `www.` and the scheme in the page's own links.

    It is of the prose alone, if there is enough, since markup holds tokens that change each time.
    """
    prose = b"".join(_PROSE.findall(body))
    # Dropping the letters of "www." and the "s" of "https" everywhere is quicker than a search.
    plain = (prose if len(prose) >= _ENOUGH else body).translate(None, b"w.s")
    return 1 << 62 | (len(plain) & 0x3FFFFFFF) << 32 | isal_zlib.crc32(plain)
