"""The links that open or end a session, or act in its name. They matter to a crawl with a login."""

import re

from spotcrawl.topics.keys import origin_of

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


def logs_in(url: str) -> bool:
    return _LOGIN.search(url, len(origin_of(url))) is not None


def logs_out(url: str) -> bool:
    return _LOGOUT.search(url, len(origin_of(url))) is not None


def changes_the_site(url: str) -> bool:
    return _FORGERY_TOKEN.search(url) is not None
