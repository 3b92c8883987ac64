import os
import subprocess

import pytest

from tests.ops.fleet.units import REPOSITORY
from tests.support.tools import need


@pytest.fixture
def packer(tmp_path):
    program = need("packer")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "CHECKPOINT_DISABLE": "1"}

    def run(*words):
        how = {"cwd": REPOSITORY / "ops" / "packer", "env": environment, "text": True}
        return subprocess.run([program, *words], capture_output=True, check=False, **how)

    return run


@pytest.mark.parametrize("more", ["chromium=true", "steps=."])
def test_the_googlecompute_plugin_accepts_the_template(packer, tmp_path, more):
    (wheel := tmp_path / "spotcrawl-1-py3-none-any.whl").touch()
    variables = ["-var=project=example", f"-var=wheel={wheel}", f"-var={more}"]
    result = packer("validate", *variables, "image.pkr.hcl")
    assert "The configuration is valid." in result.stdout, result.stdout + result.stderr


def test_the_templates_are_formatted(packer):
    result = packer("fmt", "-check", "-diff", ".")
    assert result.returncode == 0, result.stdout
