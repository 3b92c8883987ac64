"""From an option's text to its value."""

import ipaddress
import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from spotcrawl.streams.errors import UsageError

MIB = 1 << 20
_MAX_SIZE = 60 * MIB  # with its header, a page must fit into a Kafka record
_UNITS = {"": 1, "b": 1, "kb": 1000, "mb": 1000**2, "k": 1024, "kib": 1024, "m": MIB, "mib": MIB}
_UNBOUNDED = 1e15  # whole numbers are exact up to here
_MAX_PORT = 65_535
_DAY = 86_400
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": _DAY}
_LONGEST_REVISIT = 3650 * _DAY


@dataclass(frozen=True)
class Parser:
    metavar: str
    convert: Callable[[str], Any]  # raises ValueError with advice
    show: Callable[[Any], str] = str  # a default, in the help
    # For a repeatable option whose values may hold commas: the commas that separate values in
    # the environment. Elsewhere such a value is never split.
    separator: re.Pattern[str] | None = None
    may_be_secret: bool = False
    absolute: Callable[[Any], Any] = lambda value: value  # so that it holds in any working folder

    def parse(self, text: str, source: str) -> Any:
        """`source` tells the user where the text came from."""
        try:
            return self.convert(text)
        except (ValueError, re.error) as error:
            shown = "a value" if self.may_be_secret else f'"{text}"'
            raise UsageError(f"{source}: {shown} will not do: {error}.") from None


def absolute(path: str) -> str:
    return path if "://" in path else os.path.abspath(os.path.expanduser(path))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing."""
    return "".join(f' Did you mean "{close}"?' for close in get_close_matches(word, known, 1))


def text(metavar: str) -> Parser:
    return Parser(metavar, str)


def matching(metavar: str, pattern: str, advice: str) -> Parser:
    return Parser(metavar, lambda given: _match(given, pattern, advice))


def one_of(metavar: str, literal: Any) -> Parser:
    choices = get_args(literal)
    return matching(
        metavar, "|".join(map(re.escape, choices)), f"choose one of {', '.join(choices)}"
    )


def whole(least: int, most: float = _UNBOUNDED) -> Parser:
    return Parser("N", lambda given: _whole(given, least, most))


def number(least: float, most: float = _UNBOUNDED) -> Parser:
    return Parser("N", lambda given: _number(given, least, most), "{:g}".format)


def seconds(least: float = 0, most: float = _UNBOUNDED) -> Parser:
    return Parser("SECONDS", lambda given: _seconds(given, least, most), "{:g}".format)


def _match(given: str, pattern: str, advice: str) -> str:
    given = given.strip()
    if not re.fullmatch(pattern, given):
        raise ValueError(advice)
    return given


def _number(given: str, least: float, most: float, kind: str = "number") -> float:
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise ValueError(_range_advice(kind, least, most))
    return value


def _seconds(given: str, least: float, most: float) -> float:
    """A plain number is seconds."""
    number = given.strip()
    unit = 1
    if number[-1:] in _SECONDS_IN:
        unit = _SECONDS_IN[number[-1]]
        number = number[:-1]
    try:
        value = float(number) * unit
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        advice = _range_advice("number of seconds", least, most)
        raise ValueError(f"{advice}, or a time such as 90s, 5m, 12h or 7d")
    return value


def _seconds_range(given: str) -> str:
    if not given.strip():
        return ""
    bounds = _match(given, r".+?\.\..+", "give MIN..MAX, such as 1h..30d").split("..", 1)
    least, most = (_seconds(bound, 0.1, _LONGEST_REVISIT) for bound in bounds)
    if least > most:
        raise ValueError("give the shorter time first, as in 1h..30d")
    return f"{least:.12g}..{most:.12g}"


def _whole(given: str, least: int, most: float = _UNBOUNDED) -> int:
    """By way of a float, so that 1e6 will do."""
    value = _number(given, least, most, "whole number")
    if not value.is_integer():
        raise ValueError(_range_advice("whole number", least, most))
    return int(value)


def _range_advice(kind: str, least: float, most: float) -> str:
    if most == _UNBOUNDED:
        return f"give a {kind} of {least:g} or more"
    return f"give a {kind} from {least:,g} to {most:,.0f}"


def _truth(given: str) -> bool:
    word = _match(given.lower(), "1|true|yes|on|0|false|no|off", "give true or false")
    return word in ("1", "true", "yes", "on")


def _folder(given: str) -> Path:
    return Path(_match(given, r"(?!\w+://).+", "give a folder on this machine")).expanduser()


def _size(given: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([a-z]*)", given.strip().lower())
    size = int(float(found[1]) * _UNITS.get(found[2], 0)) if found else 0
    if not 1 <= size <= _MAX_SIZE:
        raise ValueError("give a size of at most 60MiB, such as 500000, 512KiB or 10MiB")
    return size


def _rate(given: str) -> str:
    rate = _match(given, r"\d+/[^/]+", "give N/SECONDS, such as 10/2 or 100/1m")
    requests, window = rate.split("/")
    return f"{_whole(requests, 1)}/{_seconds(window, 0.001, _DAY)}"


def _name_server(given: str) -> str:
    found = re.fullmatch(r"\[(.+)\](?::(\d+))?|([^:]+)(?::(\d+))?", given)
    if found:
        ipaddress.ip_address(found[1] or found[3])
        _whole(found[2] or found[4] or "53", 1, _MAX_PORT)
    else:
        ipaddress.ip_address(given)  # IPv6, without a port
    return given


def _listen_address(given: str) -> str:
    host, _, port = _match(given, r"(\S*:)?\d+", "give HOST:PORT or PORT").rpartition(":")
    return f"{host or '127.0.0.1'}:{_whole(port, 0, _MAX_PORT)}"


def _advertised_address(given: str) -> str:
    advice = "give HOST:PORT, with an IPv4 address or a name that other machines can reach"
    host, port = _match(given, r"(?!0\.0\.0\.0:)[A-Za-z0-9.-]+:\d+", advice).split(":")
    return f"{host}:{_whole(port, 1, _MAX_PORT)}"


def _proxy(given: str) -> str:
    given = given.strip()
    if given in ("", "env", "none"):
        return given
    return proxy_url(given)


def proxy_url(given: str) -> str:
    """Without a scheme it is http, as for curl. No error repeats the text, which may be secret."""
    url = given if "://" in given else f"http://{given}"
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("only HTTP proxies are supported, so give http://HOST:PORT")
    try:
        parts = urlsplit(url)
        is_host = re.fullmatch(r"[\w.:-]+", parts.hostname or "") and parts.port != 0
        if is_host and parts.path in ("", "/") and not parts.query and not parts.fragment:
            return url
    except ValueError:
        pass
    raise ValueError(
        "give http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, "
        "with any / ? # in the password written as %2F %3F %23"
    )


def _language(given: str) -> str:
    return _match(given.lower(), "[a-z]{2}", "give two letters, such as en")


SWITCH = Parser("", _truth)
FOLDER = Parser("FOLDER", _folder)
FILE = Parser("FILE", str, separator=re.compile(","), absolute=absolute)
LOCATION = Parser("LOCATION", str, absolute=absolute)
KAFKA_HOME = Parser("FOLDER", str, absolute=absolute)
PREFIX = matching("NAME", r"[A-Za-z0-9][\w.-]{0,150}", "use letters, digits, '.', '_' and '-'")
PROJECT = matching("PROJECT", "[a-z0-9][a-z0-9.:-]*", "give a Google Cloud project's ID")
CONTACT = matching("URL", "[ -~]*", "use printable ASCII")
STEP = replace(
    matching("FILE.py:NAME", r".+:[^\W\d]\w*", "write FILE.py:NAME or MODULE:NAME"),
    absolute=lambda step: absolute(step) if ".py:" in step else step,
)
SIZE = Parser("SIZE", _size, lambda size: f"{size // MIB}MiB")
RATE = Parser("N/SECONDS", _rate)
SECONDS_RANGE = Parser("MIN..MAX", _seconds_range)
PORT = whole(1, _MAX_PORT)
NAME_SERVER = Parser("ADDRESS[:PORT]", _name_server)
NETWORK = Parser("CIDR", lambda given: str(ipaddress.ip_network(given, strict=False)))
LISTEN_ADDRESS = Parser("HOST:PORT", _listen_address)
ADVERTISED = Parser("HOST:PORT", _advertised_address)
PROXY = Parser("URL", _proxy, may_be_secret=True)
LANGUAGE = Parser("CODE", _language)
REGEX = Parser(
    "REGEX",
    lambda given: re.compile(given).pattern,
    separator=re.compile(r"(?<!\\),(?![^{\[]*[}\]])"),  # not escaped, nor within {} or []
)
KAFKA_SETTING = Parser(
    "KEY=VALUE",
    lambda given: _match(given, r"(?s)[\w.]+=.*", "give KEY=VALUE"),
    separator=re.compile(r",(?=\s*[a-z][a-z0-9_]*(?:\.[a-z0-9_]+)+=|\s*(?:acks|debug)=)"),
    may_be_secret=True,
)
