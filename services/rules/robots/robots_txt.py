"""robots.txt by RFC 9309.

Protego matches the patterns. Groups and precedence are decided here, because it takes `spot` for
`spotcrawl`, misses `spotcrawl/1.0`, ends a group at Crawl-delay, counts `?` as three octets, reads
`Allow: /index.html` as allowing `/`, and does not say which line decided.
"""

import codecs
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from protego import Protego

from spotcrawl.services.rules.consent.preferences import (
    product_token,
    signal_allows_training,
    usage_allows_training,
)
from spotcrawl.services.rules.urls.normal import canonical_escapes, normalise
from spotcrawl.topics.keys import origin_of

MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, 2.5
MAX_CRAWL_DELAY = 12 * 3600.0
MAX_SITEMAPS = 1000

_FIELDS = {
    "agent": r"user[- ]?agent",
    "allow": r"allow",
    "disallow": r"diss?all?ow|diasllow|disallaw",
    "delay": r"crawl[- ]?delay",
    "sitemap": r"site-?maps?",
    "signal": r"content-signal",
    "usage": r"content-usage",
}
_LINE = re.compile(
    r"\s*(?:" + "|".join(f"(?P<{name}>{form})" for name, form in _FIELDS.items()) + r")(?:\s*:|\s)",
    re.IGNORECASE,
).match
_LINE_END = re.compile(r"\r\n?|\n")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?|\.\d+", re.ASCII).match
# The fields that can opt a path out: how each is read, and what its "no" is called.
_PREFERENCES = {
    "signal": (signal_allows_training, "Content-Signal: ai-train=no"),
    "usage": (usage_allows_training, "Content-Usage: train-ai=n"),
}
_PLAIN_START = re.compile(r"[^\w/.~-].*", re.ASCII)
_PLAIN_RUN = re.compile(r"%..|([\w/.~-]+)", re.ASCII)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def robots_text(body: bytes, url: str | None = None) -> str:
    """The part of the file that counts. Given its `url`, Sitemap lines are made absolute."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "replace").encode()
    text = body.lstrip(codecs.BOM_UTF8).decode(errors="surrogateescape")
    text = _NOT_UTF8.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)
    whole = text.encode()
    if len(whole) > MAX_ROBOTS_BYTES:
        # Half a line could allow or forbid more than the whole one does.
        end = max(whole.rfind(mark, 0, MAX_ROBOTS_BYTES + 1) for mark in (b"\n", b"\r"))
        text = whole[: end + 1].decode()
    directives = list(_directives(text))
    sitemaps = [(n, value) for n, name, value in directives if name == "sitemap" and value]
    relative = [(n, value) for n, value in sitemaps[:MAX_SITEMAPS] if "://" not in value]
    if url and relative:
        lines = _LINE_END.split(text)
        for number, value in relative:
            lines[number - 1] = f"Sitemap: {normalise(value, url) or ''}"
        text = "\n".join(lines)
    return text if directives else ""  # many sites answer with their home page


def _directives(text: str) -> Iterator[tuple[int, str, str]]:
    """Each known line's number, field and value."""
    for number, line in enumerate(_LINE_END.split(text.lstrip("\ufeff")), 1):
        if found := _LINE(line):
            yield number, found.lastgroup or "", line[found.end() :].partition("#")[0].strip()


class Rule:
    def __init__(self, number: int, allows: bool, written: str) -> None:
        self.number = number
        self.allows = allows
        self.written = written
        self.pattern = canonical_escapes(quote(written, safe=string.punctuation, errors="replace"))
        self._start = _PLAIN_START.sub("", self.pattern)
        self._longest_run = max(_PLAIN_RUN.findall(self.pattern), key=len, default="")

    def matches(self, url: str, path: str) -> bool:
        """Two plain comparisons rule out nearly all of a file's thousands of patterns."""
        if not path.startswith(self._start) or self._longest_run not in path:
            return False
        return not self._matcher.can_fetch(url, "*")

    @cached_property
    def _matcher(self) -> Protego:
        return Protego.parse(f"User-agent: *\nDisallow: {self.pattern}")


def by_precedence(rules: list[Rule], tie_allows: bool = True) -> list[Rule]:
    """RFC 9309, 2.2.2: the longest pattern first, and Allow before an equal Disallow."""
    return sorted(rules, key=lambda rule: (-len(rule.pattern), rule.allows != tie_allows))


def first_matching(rules: list[Rule], url: str) -> Rule | None:
    if not rules:
        return None
    path = canonical_escapes(url[len(origin_of(url)) :]) or "/"
    return next((rule for rule in rules if rule.matches(url, path)), None)


@dataclass
class _Group:
    """All that the file says to one agent."""

    named: bool = False
    rules: list[Rule] = field(default_factory=list)
    preferences: dict[str, list[Rule]] = field(default_factory=dict)  # by field
    delay: float = 0.0


class Robots:
    """What one robots.txt says to one crawler."""

    def __init__(self, text: str, user_agent: str) -> None:
        ours, anyones, sitemaps = _read(text, product_token(user_agent))
        group = ours if ours.named else anyones
        self.crawl_delay: float = min(group.delay, MAX_CRAWL_DELAY)
        self.sitemaps: list[str] = list(dict.fromkeys(filter(None, map(normalise, sitemaps))))
        self._rules = by_precedence(group.rules)
        self._preferences = {
            name: by_precedence(rules, tie_allows=False)
            for name, rules in (anyones.preferences | ours.preferences).items()
        }

    def forbidding_line(self, url: str) -> str | None:
        """Like `line 2: Disallow: /private`. None if the URL is allowed."""
        rule = first_matching(self._rules, url)
        if rule is None or rule.allows:
            return None
        return f"line {rule.number}: Disallow: {rule.written[:200]}"

    def reservation(self, url: str) -> str:
        """The preference that opts this URL out of training, if any does."""
        for name, rules in self._preferences.items():
            rule = first_matching(rules, url)
            if rule is not None and not rule.allows:
                _, refusal = _PREFERENCES[name]
                return refusal
        return ""


def _read(text: str, token: str) -> tuple[_Group, _Group, list[str]]:
    """The groups that name the token, merged; those for `*`, merged; and the sitemaps."""
    groups = {token: _Group(), "*": _Group()}
    sitemaps: list[str] = []
    agents: set[str] = set()  # of the current group, which only a rule can end (2.2.4)
    nearest = {"*"}  # of the last run of User-agent lines: other records speak to these
    previous = ""
    has_rules = False
    for number, name, value in _directives(text):
        if name == "sitemap":
            sitemaps.append(value)
            continue
        if name == "agent":
            if has_rules:
                agents = set()
                has_rules = False
            if previous != "agent":
                nearest = set()
            for agent in groups.keys() & map(product_token, value.split(",")):
                groups[agent].named = True
                agents.add(agent)
                nearest.add(agent)
        elif name in ("allow", "disallow"):
            has_rules = True
            for agent in agents if value.startswith(("/", "*")) else ():
                groups[agent].rules.append(Rule(number, name == "allow", value))
        elif name == "delay" and (seconds := _NUMBER(value)):
            for agent in nearest:
                groups[agent].delay = max(groups[agent].delay, float(seconds[0].replace(",", ".")))
        elif name in _PREFERENCES and (rule := _preference(number, name, value)):
            for agent in nearest:
                groups[agent].preferences.setdefault(name, []).append(rule)
        previous = name
    return groups[token], groups["*"], sitemaps[:MAX_SITEMAPS]


def _preference(number: int, name: str, value: str) -> Rule | None:
    allows_training, _ = _PREFERENCES[name]
    path = "/"
    if value.startswith(("/", "*")):
        path = value.split()[0]
        value = value.removeprefix(path)
    allows = allows_training(value)
    if allows is None:
        return None
    return Rule(number, allows, path)
