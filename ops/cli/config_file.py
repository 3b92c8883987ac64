"""The TOML file that --config names."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from spotcrawl.ops.cli.site_tables import SITE_KEYS, read_sites
from spotcrawl.services.option_parsers import did_you_mean
from spotcrawl.services.settings import OPTIONS
from spotcrawl.services.sites import Site
from spotcrawl.streams.errors import UsageError


class Config(NamedTuple):
    texts: dict[str, list[str]]  # of each option, as they would be written on the command line
    site_rules: tuple[Site, ...]


def read_config(path: str, environment: Mapping[str, str]) -> Config:
    tables = _load(path)
    site_rules = read_sites(tables.pop("site", []), path, environment)
    found = {}
    for key, value in tables.items():
        name = key.replace("-", "_")
        if name not in OPTIONS and name in SITE_KEYS:
            raise UsageError(f'{path}: "{key}" belongs under a line [[site]].')
        if name not in OPTIONS:
            hint = did_you_mean(name, [*OPTIONS, "site"])
            raise UsageError(f'{path}: "{key}" is not an option.{hint}')
        if name == "kafka" and isinstance(value, dict):
            value = list(_as_pairs(value))
        values = value if isinstance(value, list) else [value]
        if len(values) != 1 and not OPTIONS[name].is_repeatable:
            raise UsageError(f'{path}: "{key}" takes one value, not a list.')
        found[name] = list(map(_as_text, values))
    return Config(found, site_rules)


def _load(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from None


def _as_pairs(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """TOML reads `sasl.username = "x"` as a table in a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _as_pairs(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_as_text(value)}"


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
