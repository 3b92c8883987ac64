"""One spelling for each URL, so that the seen-set knows a page however it is linked."""

import re
import string

from ada_url import join_url

MAX_URL_LENGTH = 2048
MAX_HOSTNAME_LENGTH = 253

_LABELS = r"[a-z0-9_-]{1,63}+(?>\.[a-z0-9_-]{1,63}+)*+"
_PORT = r"(?::[1-9]\d*)?"
_NEEDS_NOTHING = re.compile(rf"https?://(?=[^/]{{1,253}}/){_LABELS}{_PORT}/[^?#%;(]*").fullmatch
_PARTS = re.compile(
    rf"(https?://)(?:[^/@]*@)?({_LABELS}|\[[0-9a-f:]+\])\.?({_PORT})(/[^?#]*)\??([^#]*)"
).match

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")

_NEEDLESS_PARAMETER = re.compile(
    r"""
    (?: utm_\w* | gclid | gclsrc | dclid | gbraid | wbraid | gad_source | srsltid | _ga | _gl
      | fbclid | igshid | msclkid | yclid | twclid | ttclid | li_fat_id | mc_cid | mc_eid
      | _hsenc | _hsmi | __hstc | __hssc | __hsfp | mkt_tok | vero_id | oly_anon_id | oly_enc_id
      | (?:pk|mtm)_(?:campaign|source|medium|kwd|keyword|content|cid)
      | jsessionid | phpsessid | aspsessionid\w* | asp\.net_sessionid | cfid | cftoken
      | oscsid | zenid
    ) (?:=|$)
    # These names also select content (a conference's session, a story), so the value decides.
    | (?:sid|sess|sessid|session|session[_-]?(?:id|key|token)) = (?=[a-z]*\d) [a-z0-9]{16,}$
    | (?:sid|sess|sessid|session|session[_-]?(?:id|key|token)) = [0-9a-f-]{32,36}$
    | s = [0-9a-f]{32}$
    """,
    re.IGNORECASE | re.VERBOSE,
).match
_SESSION_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*"
    r"|/\((?:[a-z]\([\w-]+\))*s\([a-z0-9]{24}\)(?:[a-z]\([\w-]+\))*\)(?=/)",  # ASP.NET
    re.IGNORECASE,
)

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|https?:(?!\d)", re.IGNORECASE).match
_BARE = re.compile(
    r"(?://)?(?:(?P<local>localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:.]+\]|[a-z][\w-]*(?=:\d))"
    r"|(?:[^\s/?#@:.]+\.)+[^\W\d_][^\s/?#@:.]+\.?)"
    r"(?P<port>:\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
).fullmatch
# In a mistyped URL it may hold any character, even / and @.
_PASSWORD = re.compile(r"^(?!mailto:)((?:\w+:/+)?[^\s/:@]*:(?!//))\S*@")
carries_password = re.compile(r"https?://[^\s/?#:@]*:[^\s/?#]*@", re.IGNORECASE).search
PASSWORD_ADVICE = (
    "came with a password, which is not sent. "
    'Give it in --config instead, under [[site]], as basic_auth = "USER:${PASSWORD}"'
)


def normalise(href: str, base: str | None = None) -> str | None:
    """The URL that a browser would request, less what does not select a page. None if unusable."""
    try:
        url = join_url(base or "about:blank", href)
    except ValueError:
        return None
    if not _NEEDS_NOTHING(url):
        parts = _PARTS(url)
        if not parts or len(parts[2]) > MAX_HOSTNAME_LENGTH:
            return None
        scheme, hostname, port, path, query = parts.groups()
        path, sessions = _SESSION_IN_PATH.subn("", canonical_escapes(path))
        if query:
            pairs = canonical_escapes(query).split("&")
            query = "&".join(pair for pair in pairs if pair and not _NEEDLESS_PARAMETER(pair))
        url = f"{scheme}{hostname}{port}{path}{'?' if query else ''}{query}"
        if sessions and len(url) <= MAX_URL_LENGTH:
            return normalise(url)  # "/..;jsessionid=1" has just become a dot segment
    return url if len(url) <= MAX_URL_LENGTH else None


def canonical_escapes(text: str) -> str:
    """RFC 3986, 6.2.2: escapes in upper case, and none for unreserved characters."""
    if "%" not in text:
        return text
    if _STRAY_PERCENT.search(text):  # unescaping after it could make up an escape: "%%34%31"
        return _ESCAPE.sub(lambda escape: escape[0].upper(), text)
    return _ESCAPE.sub(_canonical_escape, text)


def _canonical_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    if character in _UNRESERVED:
        return character
    return escape[0].upper()


def seed_url(text: str) -> str:
    """A URL as people type it. A bare name gets https, unless it is local or has another port."""
    text = text.strip()
    url = None
    if _HAS_SCHEME(text):
        url = normalise(text)
    elif len(text) <= MAX_URL_LENGTH and (bare := _BARE(text)):
        secure = bare["port"] == ":443" or not (bare["port"] or bare["local"])
        url = normalise(f"{'https' if secure else 'http'}://{text.removeprefix('//')}")
    if url:
        return url
    shown = _PASSWORD.sub(r"\1***@", text[:MAX_URL_LENGTH])[:100]
    shown = "".join(c if c.isprintable() else "?" for c in shown)
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f'"{shown}…" is longer than {MAX_URL_LENGTH} characters')
    raise ValueError(f'"{shown}" is not an http or https URL')


def twins_of(origin: str) -> list[str]:
    """The other origins that may be the same site: with or without `www.`, by http or https."""
    authority = origin.partition("://")[2]
    other = authority[4:] if authority.startswith("www.") else f"www.{authority}"
    names = [authority, other] if "." in authority and "." in other else [authority]
    # An address with "www." before it is not a host, so normalise() weeds that out.
    urls = (normalise(f"{scheme}://{name}/") for name in names for scheme in ("https", "http"))
    return [url[:-1] for url in urls if url and url[:-1] != origin]
