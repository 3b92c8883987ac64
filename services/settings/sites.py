"""The `[[site]]` rules of the config file, and which of them hold for a URL."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal

from spotcrawl.topics.keys import hostname_of, origin_of

Render = Literal["never", "auto", "always"]
Ignorable = Literal["noindex", "nofollow", "opt-outs", "robots.txt"]

_VARIABLE = re.compile(r"\$\{([^}]*)\}")


@dataclass(frozen=True)
class Site:
    """`headers` and `basic_auth` are as written, with each `${NAME}`. Only fetch fills those in."""

    match: str = ""  # a normalised URL: an origin, and a path that may be just "/"
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    basic_auth: str = field(default="", repr=False)
    cookies: str = ""  # an absolute path
    ignore: tuple[Ignorable, ...] = ()
    keep: str = ""
    drop: tuple[str, ...] = ()
    delay: float | None = None
    render: Render | None = None

    @property
    def origin(self) -> str:
        return origin_of(self.match)

    @property
    def has_login(self) -> bool:
        """Any header counts, since nothing tells which of them are secret."""
        return bool(self.headers or self.basic_auth or self.cookies)

    @property
    def has_session(self) -> bool:
        """Its login is one that a request can end."""
        return bool(self.cookies) or any(name.lower() == "cookie" for name, _ in self.headers)

    def covers(self, url: str) -> bool:
        """By whole segments: /wiki covers /wiki/a and /wiki?a, but not /wikis."""
        path = url.partition("?")[0]
        return f"{path}/".startswith(self.match.removesuffix("/") + "/")


_NO_RULES = Site()


class Sites:
    """A rule for a longer path takes over what it does not say from those for shorter ones."""

    def __init__(self, rules: Iterable[Site]) -> None:
        self._by_origin: dict[str, list[Site]] = {}  # the longest path first
        for rule in sorted(rules, key=lambda rule: len(rule.match)):
            whole = _laid_over(self.of(rule.match), rule)
            self._by_origin.setdefault(rule.origin, []).insert(0, whole)

    def of(self, url: str) -> Site:
        """All that holds for a normalised URL. Without a rule, each field has its default."""
        for site in self.at(origin_of(url)):
            if site.covers(url):
                return site
        return _NO_RULES

    def at(self, origin: str) -> list[Site]:
        return self._by_origin.get(origin, [])

    def delay_at(self, origin: str, default: float) -> float:
        """A host has one pace, so the longest delay among the rules of its paths holds."""
        delays = [site.delay for site in self.at(origin) if site.delay is not None]
        return max(delays, default=default)

    def ignores_crawl_delay(self, origin: str) -> bool:
        return any("robots.txt" in site.ignore for site in self.at(origin))

    def login_near(self, url: str) -> Site | None:
        """A rule with a login that may be meant for this URL: for another scheme, port or path."""
        hostname = hostname_of(url).removeprefix("www.")
        for sites in self._by_origin.values():
            for site in sites:
                if site.has_login and hostname_of(site.match).removeprefix("www.") == hostname:
                    return None if site.covers(url) else site
        return None


def _laid_over(wider: Site, rule: Site) -> Site:
    given = {
        each.name: getattr(rule, each.name)
        for each in fields(Site)
        if getattr(rule, each.name) != each.default
    }
    replaced = {name.lower() for name, _ in rule.headers}
    if rule.basic_auth:
        replaced.add("authorization")
    inherited = tuple(header for header in wider.headers if header[0].lower() not in replaced)
    given["headers"] = inherited + rule.headers
    if "authorization" in replaced:
        given["basic_auth"] = rule.basic_auth
    return replace(wider, **given)


def variables_in(text: str) -> list[str]:
    """Each `${NAME}`, as it is written."""
    return [found[0] for found in _VARIABLE.finditer(text)]


def filled_in(text: str, environment: Mapping[str, str]) -> str:
    """Raises ValueError for a variable that is not set, or is empty."""

    def value_of(found: re.Match[str]) -> str:
        name = found[1]
        if not name.isidentifier():
            raise ValueError("only the name of an environment variable can stand in ${…}")
        if not environment.get(name):
            raise ValueError(f"the environment variable {name} is not set, or is empty")
        return environment[name].strip("\r\n")  # as it may come from a file

    return _VARIABLE.sub(value_of, text)
