"""Follows a guide in docs/ as a reader would."""

import os
import re
import shlex
import sys
from pathlib import Path

from tests.support.crawls import COMMAND, Process

DOCS = Path(__file__).parents[2] / "docs"
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")


def follow_guide(page, crawl, replacements=None, environment=None):
    """Runs the page's `sh` blocks as one script in `crawl.folder`. Returns the finished Process.

    A block whose first line is like `# steps.py` is saved under that name, and others are only for
    reading. `replacements` puts the test's addresses in place of the guide's. The commands get
    `crawl.settings` as defaults, but their folder is the one that the guide names.
    """
    text = (DOCS / page).read_text()
    for written, real in (replacements or {}).items():
        assert written in text, f"{page} does not have {written}"
        text = text.replace(written, real)
    script = [
        "set -euo pipefail",
        f'spotcrawl() {{ {shlex.join(COMMAND)} "$@"; }}',
        f'python() {{ {shlex.quote(sys.executable)} "$@"; }}',
    ]
    for language, block in _BLOCK.findall(text):
        name = _FILE_NAME.match(block)
        if name:
            script.append(f"printf %s {shlex.quote(block)} > {name[1]}")
        elif language == "sh":
            script.append(block)
    variables = crawl.environment() | (environment or {})
    del variables["SPOTCRAWL_DIR"]
    log = crawl.folder / f"{len(crawl.processes)}-{os.path.basename(page)}"
    process = Process(["bash", "-c", "\n".join(script)], log, variables, cwd=crawl.folder)
    crawl.processes.append(process)
    return process.finish()
