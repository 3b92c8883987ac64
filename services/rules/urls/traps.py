"""The fixed rules by which a link is not followed: traps, media, and what acts on a login."""

import re
import time
from collections import Counter

from spotcrawl.services.rules.urls.normal import MAX_URL_LENGTH
from spotcrawl.topics.keys import origin_of

MAX_SEGMENTS = 24
MAX_PARAMETERS = 24
MAX_LABELS = 8
CALENDAR_YEARS_AHEAD = 1
CALENDAR_YEARS_BACK = 10
_MAX_REPEATS_WITH_NUMBERS = 4

_MONTH_AND_DAY = r"[-/](?:0?[1-9]|1[0-2])(?P<day>[-/](?:0?[1-9]|[12]\d|3[01]))?"
# A calendar's view ends with its date. An article has a title after it.
_DATE_ENDS_PATH = re.compile(rf"/(?P<year>[12]\d{{3}})(?:{_MONTH_AND_DAY})?(?:/|\.\w+)?$")
_DATE_IN_QUERY = re.compile(
    rf"(?:^|&)(?:(?:y|yr|[^&=]*year)=|[^&=]*(?:date|day|week|month)=(?=\d{{6}})"
    rf"|[^&=]*=(?=\d{{4}}[-/]))(?P<year>[12]\d{{3}})(?:{_MONTH_AND_DAY}|[01]\d(?:[0-3]\d)?)?(?:&|$)"
)
_ANY_YEAR = re.compile(r"[/=][12]\d\d\d")
_CALENDAR = re.compile(r"[ck]alend|\bi?cal\b")
_DATED = re.compile(r"event|agenda|schedule|archive|booking|\b(?:date|day|week|month)\b")
_ESCAPED_AGAIN_AND_AGAIN = re.compile(r"%252525|(?:amp(?:;|%3B)){3}")

_MEDIA = frozenset(
    {
        *("jpg", "jpeg", "png", "gif", "webp", "avif", "heic", "bmp", "ico", "svg", "tif", "tiff"),
        *("mp3", "m4a", "aac", "wav", "flac", "ogg", "oga", "opus", "wma", "mid", "psd", "eps"),
        *("mp4", "m4v", "mov", "avi", "mkv", "webm", "wmv", "flv", "mpg", "mpeg", "ogv", "m3u8"),
        *("zip", "gz", "tgz", "bz2", "xz", "zst", "7z", "rar", "tar", "iso", "torrent", "swf"),
        *("exe", "msi", "dmg", "apk", "deb", "rpm", "jar", "whl", "dll", "wasm", "3gp"),
        *("doc", "xls", "xlsx", "ppt", "ods", "odp", "mobi"),
        *("css", "woff", "woff2", "ttf", "otf", "eot", "ics", "vcf"),
    }
)

# A whole segment or value, so that a page such as /How_to_log_out is not taken for one.
_WHOLE = r"(?:[/?&=]|:user|%3Auser)(?:{})(?:\.(?:php|action|do|jspa?|aspx?|cgi))?(?:$|[/?&=])"
_LOGIN = re.compile(_WHOLE.format(r"(?:wp-)?log[-_]?[io]n|sign[-_]?in"), re.IGNORECASE)
_LOGOUT = re.compile(_WHOLE.format(r"log[-_]?(?:out|off)|sign[-_]?out"), re.IGNORECASE)
# An application guards a link against request forgery only if the link changes something.
# The names are those of WordPress, Atlassian, Moodle, DokuWiki, Rails and MediaWiki.
_FORGERY_TOKEN = re.compile(
    r"[?&](?:_wpnonce|atl_token|sesskey|sectok|authenticity_token|_?[cx]srf\w*)=[^&]"
    r"|[?&]action=(?:rollback|markpatrolled)&",
    re.IGNORECASE,
)
_SITEMAP_NAME = re.compile(r"/[^?]*sitemap[^?]*\.xml(\.gz)?(\?|$)", re.IGNORECASE)


def dropping_rule(url: str, now: float) -> str | None:
    """The name of the rule that drops a link to this normalised URL."""
    if is_media(url) and not has_sitemap_name(url):
        return "media"
    return trap_in(url, now)


def trap_in(url: str, now: float) -> str | None:
    """The name of the rule that a normalised URL breaks."""
    address, _, query = url.partition("?")
    _, _, authority, *segments = address.split("/")
    if len(url) > MAX_URL_LENGTH or len(segments) > MAX_SEGMENTS:
        return "overlong"
    if authority.count(".") > 2 and _endless(authority.partition(":")[0].split(".")):
        return "endless-subdomains"
    if len(segments) - len(set(segments)) > 1 and _repeating(segments):
        return "repeating-segments"
    if query and _piling_up(query):
        return "repeating-parameters"
    if _ANY_YEAR.search(url, 8) and _far_in_a_calendar(f"/{'/'.join(segments)}", query, now):
        return "endless-calendar"
    return None


def has_sitemap_name(url: str) -> bool:
    return bool(_SITEMAP_NAME.search(url))


def is_media(url: str) -> bool:
    """By the extension of the path. `.js` is not one of them, for the sake of `/wiki/Node.js`."""
    return url.partition("?")[0].rpartition(".")[2].lower() in _MEDIA


def _endless(labels: list[str]) -> bool:
    return len(labels) > MAX_LABELS or _repeats([x for x in labels if not x.isdigit()]) > 1


def _repeating(segments: list[str]) -> bool:
    """Relative links grow a path folder by folder, so a folder is allowed less than a file.

    `/acme/acme/blob/main/acme/x.py` is a real page, and so is `/2001/01/01/01/`.
    """
    words = [segment for segment in segments if not segment.isdigit()]
    allowed = 1 if segments[-1] == "" else 2
    return _repeats(words) > allowed or _repeats(segments) > _MAX_REPEATS_WITH_NUMBERS


def _repeats(names: list[str]) -> int:
    return len(names) - len(set(names))


def _piling_up(query: str) -> bool:
    pairs = query.split("&")
    if len(pairs) > MAX_PARAMETERS or _ESCAPED_AGAIN_AND_AGAIN.search(query):
        return True
    return query.count("?") > 2 or (len(pairs) > 2 and max(Counter(pairs).values()) > 2)


def _far_in_a_calendar(path: str, query: str, now: float) -> bool:
    query = query.lower().replace("%2f", "/")
    date = _DATE_IN_QUERY.search(query) or _DATE_ENDS_PATH.search(path)
    if not date:
        return False
    ahead = int(date["year"]) - time.gmtime(now).tm_year
    if -CALENDAR_YEARS_BACK <= ahead <= CALENDAR_YEARS_AHEAD:
        return False
    words = f"{path.lower()}?{query}"
    has_month = not date[0].rstrip("/&").endswith(date["year"]) or "month=" in query
    if _CALENDAR.search(words):
        return has_month or date.re is _DATE_IN_QUERY or bool(_CALENDAR.search(path.split("/")[-2]))
    # Archives reach far back, and a number alone may be an id.
    return ahead > 0 and has_month and bool(date["day"] or _DATED.search(words))


def logs_in(url: str) -> bool:
    return _LOGIN.search(url, len(origin_of(url))) is not None


def logs_out(url: str) -> bool:
    return _LOGOUT.search(url, len(origin_of(url))) is not None


def changes_the_site(url: str) -> bool:
    return _FORGERY_TOKEN.search(url) is not None
