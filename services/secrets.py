"""What a child process is not given, since it has no need of it.

Workers and Chromium read what any site sends, and the broker needs nothing from the crawl.
"""

import os
from dataclasses import replace

from spotcrawl.services.settings import OPTIONS, Settings, variable_of
from spotcrawl.services.variables import variables_in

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
