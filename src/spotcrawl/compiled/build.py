"""Compiles the modules that take most of a page's time: python -m spotcrawl.compiled.build

It needs mypy, setuptools, a C compiler and Python's headers, but none of spotcrawl's dependencies.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from spotcrawl import compiled

_BY_PACKAGE = {
    "extract.html": "write",
    "extract.html.walk": "hints inline outline regions runs",
    "extract.html.choose": "choice completion features genres kinds menus surroundings survey "
    "trimming wording",
    "extract.html.metadata": "declared",
    "links": "discovery following",
    "rules.content": "fingerprint tags",
    "rules.quality": "prose repetition rules",
}
MODULES = [
    f"spotcrawl.services.{package}.{name}"
    for package, names in _BY_PACKAGE.items()
    for name in names.split()
]

_LIBRARY = "spotcrawl.compiled.library"


def build() -> None:
    from mypyc.build import mypycify
    from setuptools import Distribution

    folder = Path(compiled.FOLDER).absolute()
    manifest = compiled.manifest_of(MODULES)
    Path(compiled.MANIFEST).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.symlink(folder.parent, "spotcrawl")  # so that tracebacks name no folder of this machine
        sources = [f"{module.replace('.', '/')}.py" for module in MODULES]
        # Without the dependencies' types, the result is the same wherever it is built.
        options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
        extensions = mypycify(
            [*options, *sources], opt_level="1", debug_level="0", group_name=_LIBRARY
        )
        command = Distribution({"ext_modules": extensions}).get_command_obj("build_ext")
        command.ensure_finalized()
        command.run()
        for extension in extensions:
            name = extension.name.removeprefix(f"{compiled.__name__}.")
            target = folder / f"{name}{compiled.SUFFIX}"
            target.unlink(missing_ok=True)  # a running crawl keeps the old file
            shutil.copy(command.get_ext_fullpath(extension.name), target)
    Path(compiled.MANIFEST).write_text(manifest)


if __name__ == "__main__":
    if compiled.current_modules() != MODULES:
        build()
