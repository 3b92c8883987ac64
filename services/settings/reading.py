"""Settings from the command line, else the environment, else the TOML file that --config names."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import OPTIONS, Option, Settings, flag_of, variable_of
from spotcrawl.services.settings.parsers import did_you_mean
from spotcrawl.services.settings.site_tables import SITE_KEYS, read_sites
from spotcrawl.services.settings.sites import Site
from spotcrawl.streams.errors import UsageError


def settings_of_command(flags: Mapping[str, Any], defaults: Settings, same: bool) -> Settings:
    """With what the last run in --dir has left: its --out, and with `same` its other options."""
    settings = settings_from(flags, os.environ, defaults)
    if same:
        return settings_from(flags, os.environ, last_run.as_defaults(settings))
    return last_run.with_its_output(settings)


def settings_from(
    flags: Mapping[str, Any], environment: Mapping[str, str], defaults: Settings
) -> Settings:
    """`flags` has a text for each option that was given, or several for a repeatable one."""
    found: dict[str, tuple[str, list[str]]] = {}  # for each option, its source and its texts
    if path := flags.get("config") or environment.get("SPOTCRAWL_CONFIG"):
        config = read_config(path, environment)
        for name, texts in config.texts.items():
            found[name] = (f"{path}: {name}", texts)
        if config.site_rules:
            site_file = os.path.abspath(path)
            defaults = replace(defaults, site_rules=config.site_rules, site_file=site_file)
    if defaults.site_file and not defaults.site_rules:
        defaults = _with_last_sites(defaults, environment)
    for name, option in OPTIONS.items():
        variable = variable_of(name)
        given = flags.get(name)
        if isinstance(given, str):
            found[name] = (flag_of(name), [given])
        elif given:
            found[name] = (flag_of(name), list(given))
        elif text := environment.get(variable):
            separator = option.parser.separator
            found[name] = (variable, separator.split(text) if separator else [text])
    values = {name: _value(OPTIONS[name], *each) for name, each in found.items()}
    return replace(defaults, **values)


def _with_last_sites(last: Settings, environment: Mapping[str, str]) -> Settings:
    """For --same. The rules may hold secrets, so only the name of their file was kept."""
    if not os.path.isfile(last.site_file):
        raise UsageError(
            f"--same: the last run's [[site]] rules were in {last.site_file}, which is gone. "
            "Give --config again."
        )
    return replace(last, site_rules=read_config(last.site_file, environment).site_rules)


def _value(option: Option, source: str, texts: list[str]) -> Any:
    if not option.is_repeatable:
        return option.parser.parse(texts[0], source)
    if not option.parser.separator:
        texts = [part.strip() for text in texts for part in text.split(",")]
    return tuple(option.parser.parse(text, source) for text in texts if text)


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
