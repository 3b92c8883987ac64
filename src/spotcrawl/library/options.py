"""Keyword arguments as settings, by way of the command line's own parsers."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from spotcrawl.services.settings.options import OPTIONS, Settings
from spotcrawl.services.settings.parsers import did_you_mean
from spotcrawl.services.settings.reading import settings_of_command
from spotcrawl.streams.errors import UsageError

_Single = str | float | timedelta | os.PathLike[str] | Callable[..., Any]
OptionValue = _Single | Iterable[_Single] | Mapping[str, Any] | None


def settings_of(options: Mapping[str, OptionValue], same: bool = False) -> Settings:
    """None stands for an option that is not given."""
    flags = {name: _flag(name, value) for name, value in options.items() if value is not None}
    return settings_of_command(flags, Settings(), same)


def values_in(value: OptionValue) -> list[Any]:
    if isinstance(value, Mapping):
        return [f"{key}={_text(each)}" for key, each in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None else [value]


def _flag(name: str, value: OptionValue) -> str | list[str]:
    if name not in OPTIONS and name != "config":
        raise UsageError(f'"{name}" is not an option.{did_you_mean(name, OPTIONS)}')
    texts = [_text(each) for each in values_in(value)]
    if name in OPTIONS and OPTIONS[name].is_repeatable:
        return texts or [""]  # an empty list overrides the default too
    if len(texts) != 1:
        raise UsageError(f'"{name}" takes one value, not a list.')
    return texts[0]


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if callable(value):
        return _step_named(value)
    return str(value)


def _step_named(function: Callable[..., Any]) -> str:
    """As for --step, since it is other processes that run it."""
    module = inspect.getmodule(function)
    name = getattr(function, "__name__", repr(function))
    file = getattr(module, "__file__", None)
    is_found = module and getattr(module, name, None) is function
    if not (module and file and is_found) or module.__name__ == "__main__":
        raise UsageError(
            f"The step {name} runs in other processes, which must be able to import it. "
            'Define it at the top of a file of its own, and give step="steps.py:NAME".'
        )
    return f"{module.__name__ if module.__package__ else file}:{name}"
