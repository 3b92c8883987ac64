"""Serves the modules that mypyc has compiled into this folder, in place of their sources.

They are used only while every source is as it was compiled, so an edit takes effect at once.
`SPOTCRAWL_COMPILED=0` turns them off. Either way the results are the same.
"""

import os
import sys
import zlib
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from types import ModuleType

FOLDER = os.path.dirname(__file__)
SUFFIX = EXTENSION_SUFFIXES[0]  # names the Python version and the platform
MANIFEST = os.path.join(FOLDER, f"sources{SUFFIX}.txt")


def is_wanted() -> bool:
    return os.environ.get("SPOTCRAWL_COMPILED") != "0"


def is_in_use() -> bool:
    return any(isinstance(finder, _Finder) for finder in sys.meta_path)


def manifest_of(modules: Sequence[str]) -> str:
    """A line for each module, with the checksum of its source."""
    lines = []
    for module in modules:
        path = os.path.join(FOLDER, os.pardir, *module.split(".")[1:])
        with open(f"{path}.py", "rb") as source:
            lines.append(f"{module} {zlib.crc32(source.read())}\n")
    return "".join(lines)


def current_modules() -> list[str]:
    """Those that are compiled, or none if one of them has changed since."""
    try:
        with open(MANIFEST) as file:
            manifest = file.read()
        modules = manifest.split()[::2]
        return modules if manifest == manifest_of(modules) else []
    except FileNotFoundError:
        return []


def is_stale() -> bool:
    return os.path.exists(MANIFEST) and not current_modules()


def use() -> None:
    if is_wanted() and (modules := current_modules()):
        sys.meta_path.insert(0, _Finder(modules))


class _Finder:
    def __init__(self, modules: list[str]) -> None:
        self._modules = frozenset(modules)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        file = os.path.join(FOLDER, name + SUFFIX)
        return ModuleSpec(name, ExtensionFileLoader(name, file), origin=file)
