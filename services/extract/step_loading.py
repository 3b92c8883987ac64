"""From `FILE.py:NAME` or `MODULE:NAME` to the user's function."""

import importlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from spotcrawl.services.extract.public_types import Document, Page
from spotcrawl.streams.errors import UsageError

StepFunction = Callable[[Document, Page], Document | None]


class Step(NamedTuple):
    name: str  # goes into the output, so it has no folders
    function: StepFunction


def load_step(given: str) -> Step:
    """Runs the user's module. Raises UsageError, whatever goes wrong."""
    source, _, name = given.rpartition(":")
    is_file = source.endswith(".py") or os.sep in source
    path = Path(source).expanduser().absolute()
    if is_file and not (path.is_file() and path.suffix == ".py"):
        raise UsageError(f"--step {given}: there is no Python file {path}.")
    try:
        module = _module_in(path) if is_file else _module_named(source)
    except (Exception, SystemExit) as error:
        raise UsageError(f"--step {given} cannot be imported: {described(error)}") from None
    if not hasattr(module, name):
        raise UsageError(f'--step {given}: {source} has no function "{name}".')
    return checked_step(os.path.basename(given), getattr(module, name))


def checked_step(name: str, function: StepFunction) -> Step:
    advice = f"--step {name} must be a plain function of two arguments: (document, page)."
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise UsageError(advice)
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        raise UsageError(advice) from None
    return Step(name, function)


def described(error: BaseException) -> str:
    """With the line of the user's code from which it came."""
    words = f"{type(error).__name__}: {error}"
    for frame in traceback.extract_tb(error.__traceback__):
        folder = os.path.dirname(frame.filename)
        if folder not in ("", os.path.dirname(__file__), os.path.dirname(importlib.__file__)):
            return f"{words} ({os.path.basename(frame.filename)}, line {frame.lineno})"
    return words


@cache
def _module_in(path: Path) -> ModuleType:
    sys.path.append(str(path.parent))  # last, so that its neighbours hide no installed package
    name = f"_step_{xxh32_hexdigest(bytes(path))}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module  # dataclasses and pickle look for it there
    spec.loader.exec_module(module)
    return module


def _module_named(name: str) -> ModuleType:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return importlib.import_module(name)
