"""What a child process is given: settings on its standard input, and only the secrets it needs.

The environment would not do for settings, since it is small and every descendant inherits it.
Workers and Chromium read what any site sends, and the broker needs nothing from the crawl.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spotcrawl.services.settings.options import OPTIONS, Settings, variable_of
from spotcrawl.services.settings.sites import variables_in
from spotcrawl.streams.process.children import ProcessGroup

_OF_OPTIONS = {variable_of(name) for name in ("config", *OPTIONS)}
_OF_PROXIES = {"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}
# A rule may name one of these, as in "${USER}:${PASSWORD}". They are no secrets, and are needed.
_OF_THE_SYSTEM = {"HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"}


def environment_for_child(
    settings: Settings, logs_in: bool = False, makes_requests: bool = False
) -> dict[str, str]:
    """This process's, without the variables of options, logins and proxies."""
    withheld = set(_OF_OPTIONS)
    if not logs_in:
        withheld |= _of_logins(settings) - _OF_THE_SYSTEM
    if not makes_requests:
        withheld |= _OF_PROXIES
    return {name: value for name, value in os.environ.items() if name not in withheld}


def without_secrets(settings: Settings) -> Settings:
    """For a process that only reads pages."""
    rules = [replace(rule, headers=(), basic_auth="", cookies="") for rule in settings.site_rules]
    return replace(settings, kafka=(), proxy="", site_rules=tuple(rules))


def _of_logins(settings: Settings) -> set[str]:
    texts = [rule.basic_auth for rule in settings.site_rules]
    texts += [value for rule in settings.site_rules for _, value in rule.headers]
    return {written.strip("${}") for text in texts for written in variables_in(text)}


def start(
    group: ProcessGroup, module: str, words: Sequence[Any], settings: Settings, **how: Any
) -> subprocess.Popen[bytes]:
    """Runs a module that calls `handed_down`."""
    theirs, ours = os.pipe()

    def write() -> None:
        with contextlib.suppress(BrokenPipeError), open(ours, "wb") as pipe:
            pickle.dump(settings, pipe)

    threading.Thread(target=write, daemon=True).start()  # a pipe holds little until it is read
    try:
        return group.start([sys.executable, "-P", "-m", module, *words], stdin=theirs, **how)
    finally:
        os.close(theirs)


def handed_down() -> Settings:
    settings: Settings = pickle.load(sys.stdin.buffer)
    return settings
