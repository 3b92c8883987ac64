"""Settings from the command line, else the environment, else a config file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from spotcrawl.ops.cli.config_file import read_config
from spotcrawl.ops.runner import last_run
from spotcrawl.services.settings import OPTIONS, Option, Settings, flag_of, variable_of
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
