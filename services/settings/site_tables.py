"""The `[[site]]` tables of the config file. No error repeats a value that may be secret."""

import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.services.settings import parsers as parse
from spotcrawl.services.settings.options import OPTIONS
from spotcrawl.services.settings.sites import Ignorable, Site, filled_in
from spotcrawl.streams.errors import UsageError

SITE_KEYS = [each.name for each in fields(Site)]

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII).fullmatch
_COOKIE = re.compile(r"[\w.-]+=").match
# They frame the message, or the crawler's own work depends on them.
_RESERVED_HEADERS = (
    *("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "range"),
    *("if-none-match", "if-modified-since", "proxy-authorization"),
)
_IGNORABLE = parse.one_of("SIGNAL", Ignorable)


def read_sites(tables: object, path: str, environment: Mapping[str, str]) -> tuple[Site, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"{path}: begin each site's rules with [[site]], in double brackets.")
    sites: dict[str, Site] = {}
    for number, table in enumerate(tables, 1):
        where = f"{path}, [[site]] number {number}"
        site = _Table(table, where, environment).site(Path(path).parent)
        if sites.setdefault(site.match.removesuffix("/"), site) is not site:
            raise UsageError(f"{where}: an earlier one matches {site.match} too. Join the two.")
    return tuple(sites.values())


class _Table:
    def __init__(self, table: dict[str, Any], where: str, environment: Mapping[str, str]) -> None:
        self._values = {key.replace("-", "_"): value for key, value in table.items()}
        self._where = where
        self._environment = environment

    def site(self, folder: Path) -> Site:
        self._check_keys()
        site = Site(
            match=self._match(),
            headers=self._headers(),
            basic_auth=self._basic_auth(),
            cookies=self._cookies(folder),
            ignore=tuple(self._parsed("ignore", _IGNORABLE)),
            keep=", ".join(self._selectors("keep")),
            drop=tuple(self._selectors("drop")),
            delay=self._option("delay"),
            render=self._option("render"),
        )
        if site.basic_auth and any(name.lower() == "authorization" for name, _ in site.headers):
            raise self._error("give basic_auth or an Authorization header, not both")
        return site

    def _error(self, problem: str) -> UsageError:
        return UsageError(f"{self._where}: {problem}.")

    def _check_keys(self) -> None:
        for key in self._values:
            if key in SITE_KEYS:
                continue
            if key in OPTIONS:
                raise self._error(
                    f'"{key}" holds for the whole crawl, so put it above the first [[site]]'
                )
            close = difflib.get_close_matches(key, SITE_KEYS, 1)
            hint = f'you may mean "{close[0]}"' if close else f"use {', '.join(SITE_KEYS)}"
            raise self._error(f'"{key}" is not a key of [[site]]; {hint}')

    def _texts(self, key: str) -> list[str]:
        """A list may be written as its one value."""
        value = self._values.get(key, [])
        values = value if isinstance(value, list) else [value]
        if any(isinstance(each, list | dict | bool) for each in values):
            raise self._error(f"{key} takes text in quotes")
        try:
            return [filled_in(str(each), self._environment).strip() for each in values]
        except ValueError as error:
            raise self._error(f"{key}: {error}") from None

    def _text(self, key: str) -> str:
        if isinstance(self._values.get(key), list):
            raise self._error(f"{key} takes one value, not a list")
        return "".join(self._texts(key))

    def _parsed(self, key: str, parser: parse.Parser) -> list[Any]:
        return [parser.parse(text, f"{self._where}: {key}") for text in self._texts(key)]

    def _option(self, key: str) -> Any:
        if key not in self._values:
            return None
        return OPTIONS[key].parser.parse(self._text(key), f"{self._where}: {key}")

    def _match(self) -> str:
        text = self._text("match")
        if re.match(r"[^/]*//[^/]*@", text):
            raise self._error("match must hold no password; give that as basic_auth")
        url = normalise(text) if text.lower().startswith(("http://", "https://")) else None
        if url is None or re.search(r"[*?#]", text):
            raise self._error(
                "match must name one origin, with a path if wanted but no * or query, "
                'as in match = "https://wiki.example.com/"'
            )
        return url

    def _headers(self) -> tuple[tuple[str, str], ...]:
        headers = self._values.get("headers", {})
        if not isinstance(headers, dict) or not all(map(_HEADER_NAME, headers)):
            raise self._error('write headers = { Name = "value" }')
        for name, value in headers.items():
            if name.lower() in _RESERVED_HEADERS:
                raise self._error(f"the header {name} is spotcrawl's own to send")
            if name.lower() == "user-agent":
                raise self._error("robots.txt goes by the User-Agent, so set it with --user-agent")
            if not isinstance(value, str):
                raise self._error(f"the header {name} takes text in quotes")
        return tuple(headers.items())

    def _basic_auth(self) -> str:
        value = self._values.get("basic_auth", "")
        if not isinstance(value, str) or (value and ":" not in value and "${" not in value):
            raise self._error('write basic_auth = "USER:PASSWORD"')
        return value

    def _cookies(self, folder: Path) -> str:
        if isinstance(self._values.get("cookies"), dict) or _COOKIE(self._text("cookies")):
            raise self._error(
                'cookies names a file. For one cookie, write headers = { Cookie = "NAME=VALUE" }'
            )
        name = self._text("cookies")
        return os.path.abspath(folder / os.path.expanduser(name)) if name else ""

    def _selectors(self, key: str) -> list[str]:
        from selectolax.lexbor import LexborHTMLParser, SelectolaxError

        selectors = self._texts(key)
        for selector in selectors:
            try:
                LexborHTMLParser("").css(selector)
            except SelectolaxError:
                raise self._error(f'{key}: "{selector}" is not a CSS selector') from None
        return selectors
