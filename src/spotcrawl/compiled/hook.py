"""Hatch's build hook. Where nothing can be compiled, the package is built of its sources alone."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PACKAGES = ("topics", "streams", "services", "ops")


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if os.environ.get("SPOTCRAWL_COMPILED") == "0":
            return
        if version == "editable":
            self._compile(Path(self.root) / "src")
            return
        self._scratch = tempfile.TemporaryDirectory()
        package = Path(self._scratch.name) / "spotcrawl"
        self._lay_out(package)
        if self._compile(package.parent):
            for file in (package / "compiled").glob(f"*.{sys.implementation.cache_tag}*.so*"):
                build_data["force_include"][str(file)] = f"spotcrawl/compiled/{file.name}"
            build_data["pure_python"] = False
            build_data["infer_tag"] = True

    def _lay_out(self, package: Path) -> None:
        """As it will be installed. An sdist lacks the links that do so in a checkout."""
        root = Path(self.root)
        shutil.copytree(root / "src" / "spotcrawl", package, ignore=lambda *_: _PACKAGES)
        for name in _PACKAGES:
            (package / name).symlink_to(root / name)

    def _compile(self, folder: Path) -> bool:
        command = [sys.executable, "-m", "spotcrawl.compiled.build"]
        if subprocess.run(command, cwd=folder).returncode == 0:
            return True
        self.app.display_warning("Nothing is compiled, so extraction takes about twice the CPU.")
        return False
