"""The secrets of `[[site]]` rules. They are read here, and leave this process only in a request."""

import base64
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from spotcrawl.services.fetch.http.cookie_file import read_cookies
from spotcrawl.services.fetch.http.masking import Mask, secrets_in_cookies, secrets_in_header
from spotcrawl.services.rules.responses.cookies import cookie_header, cookies_after
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.sites import Site, filled_in, variables_in
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.keys import hostname_of, origin_of
from spotcrawl.topics.records import Cookie

_CONTROL = re.compile(r"[\0-\x08\n-\x1f\x7f]").search


@dataclass(repr=False)
class Login:
    """What is sent to the URLs of one rule, and the cookies that they have set."""

    headers: dict[str, str] = field(default_factory=dict)
    given: tuple[Cookie, ...] = ()  # from the file, or from a Cookie header
    learned: tuple[Cookie, ...] = ()
    secrets: list[str] = field(default_factory=list)  # of the origin's rules, all together

    @property
    def is_anonymous(self) -> bool:
        return not self.headers and not self.given

    def headers_for(self, url: str, of_redirects: tuple[Cookie, ...]) -> dict[str, str]:
        newest = {
            (cookie.name, cookie.path): cookie
            for cookie in (*of_redirects, *self.given, *self.learned)
            if cookie_header((cookie,), url)
        }
        return {**self.headers, "Cookie": cookie_header(tuple(newest.values()), url)}

    def learn(self, url: str, set_cookie: Iterable[str]) -> bool:
        """Returns whether the cookies have changed."""
        before = self.learned
        self.learned = cookies_after(before, url, set_cookie, time.time())
        return self.learned != before

    def mask(self) -> Mask:
        return Mask([*self.secrets, *secrets_in_cookies(self.learned)])


class Logins:
    """Raises UsageError if a variable or a cookie file is missing."""

    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._sites = settings.sites
        self._by_match: dict[str, Login] = {}
        self._anonymous: dict[str, Login] = {}  # by origin
        for rule in settings.site_rules:
            site = self._sites.of(rule.match)
            if site.has_login:
                login = _login_of(site, environment)
                anonymous = self._anonymous.setdefault(site.origin, Login())
                anonymous.secrets += login.secrets
                login.secrets = anonymous.secrets
                self._by_match[site.match] = self._shared(site.origin, login)

    def of(self, url: str, anonymously: bool = False) -> Login | None:
        """None unless the origin has a login. All of such an origin's cookies are kept here."""
        anonymous = self._anonymous.get(origin_of(url))
        if anonymous is None or anonymously:
            return anonymous
        return self._by_match.get(self._sites.of(url).match, anonymous)

    def _shared(self, origin: str, login: Login) -> Login:
        """Rules with the same login have one session."""
        for match, other in self._by_match.items():
            if origin_of(match) == origin and other == login:
                return other
        return login


def basic_credentials(user_and_password: str) -> str:
    """RFC 7617, in UTF-8."""
    encoded = base64.b64encode(user_and_password.encode(errors="surrogateescape"))
    return f"Basic {encoded.decode()}"


def _login_of(site: Site, environment: Mapping[str, str]) -> Login:
    def value_of(key: str, written: str) -> str:
        try:
            value = filled_in(written, environment)
        except ValueError as error:
            raise UsageError(f"[[site]] {site.match}: {key}: {error}.") from None
        if _CONTROL(value):
            raise UsageError(f"[[site]] {site.match}: {key} has a line break or control character.")
        return value

    login = Login()
    if site.cookies:
        login.given = read_cookies(site.cookies, site.origin, time.time())
    for name, written in site.headers:
        value = value_of(f"the header {name}", written).strip()
        if name.lower() == "cookie":
            login.given += _cookies_in(value, site)
        else:
            login.headers[name] = value
            login.secrets += secrets_in_header(name, value)
            login.secrets += [filled_in(each, environment) for each in variables_in(written)]
    if site.basic_auth:
        pair = value_of("basic_auth", site.basic_auth)
        if ":" not in pair:
            raise UsageError(f"[[site]] {site.match}: basic_auth must be USER:PASSWORD.")
        credentials = basic_credentials(pair)
        login.headers["Authorization"] = credentials
        login.secrets += [credentials.removeprefix("Basic "), pair.partition(":")[2]]
    login.secrets += secrets_in_cookies(login.given)
    return login


def _cookies_in(header: str, site: Site) -> tuple[Cookie, ...]:
    pairs = [pair.strip().partition("=") for pair in header.split(";") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise UsageError(f"[[site]] {site.match}: the header Cookie must be NAME=VALUE pairs.")
    return tuple(Cookie(name, value, hostname_of(site.match)) for name, _, value in pairs)
