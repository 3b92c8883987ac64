"""The options of a folder's last run: for --same, and to say which ones differ now.

Only those that were not at their default are kept. A secret is never written down: of the
[[site]] rules, only their file is, and what each says about the text.
"""

import json
import shlex
import sys
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from spotcrawl.services.settings.options import OPTIONS, Settings, Trait, flag_of, options_with
from spotcrawl.services.settings.parsers import absolute
from spotcrawl.streams.errors import UsageError
from spotcrawl.streams.process.files import replace_text
from spotcrawl.streams.terminal import printable

OF_TEXT = options_with(Trait.SHAPES_TEXT)
OF_CRAWL = [name for name in OPTIONS if name not in ("dir", *options_with(Trait.ONCE))]
# What `reextract` and `ingest` have in common with `crawl`.
OF_REPLAY = [name for name in OF_CRAWL if name in OF_TEXT or not OPTIONS[name].used_by]

_SITE_FILE = "site_file"
_SITE_TEXTS = "site_texts"
_HIDDEN = "(secret)"
_DEFAULTS = Settings()


def record(settings: Settings, names: Iterable[str] = OF_CRAWL) -> None:
    """The options that are not named stay as they were."""
    values = (_load(settings) or {}) | {name: _value(settings, name) for name in names}
    given = {name: value for name, value in values.items() if value != getattr(_DEFAULTS, name)}
    if settings.site_rules:
        given[_SITE_FILE] = settings.site_file
        given[_SITE_TEXTS] = _site_texts(settings)
    elif set(names) != set(OF_CRAWL):
        given |= _load(settings, (_SITE_FILE, _SITE_TEXTS)) or {}
    replace_text(_path(settings), json.dumps(given, indent=2) + "\n")


def as_defaults(settings: Settings) -> Settings:
    """For --same. `settings` are those that hold without it."""
    last = _load(settings, (*OF_CRAWL, _SITE_FILE))
    if last is None:
        raise UsageError(
            f"--same: {settings.dir} has no record of an earlier run's options. "
            "Check --dir, or give the options once more."
        )
    for name in [name for name, value in last.items() if value == _HIDDEN]:
        del last[name]
        if getattr(settings, name) == getattr(_DEFAULTS, name):
            raise UsageError(f"--same: give {flag_of(name)} again. It is not kept, being secret.")
    seeds = last.pop("seeds", ())
    last["seeds"] = tuple(file for file in seeds if Path(file).is_file())
    for file in seeds:
        if file not in last["seeds"] and not settings.seeds:
            notice = f"--same: {file} is gone. The seeds that were read from it stay in the crawl."
            print(printable(notice), file=sys.stderr)
    return replace(_DEFAULTS, **last)


def given_for_output(settings: Settings) -> dict[str, Any] | None:
    """Those that were not at their default. None unless --dir's last run wrote this output."""
    last = _load(settings, (*OF_CRAWL, _SITE_FILE))
    if last is None or last.get("out", "") != _value(settings, "out"):
        return None
    return last


def with_its_output(settings: Settings) -> Settings:
    """A crawl's --out holds until another one is given."""
    return replace(settings, out=settings.out or (_load(settings) or {}).get("out", ""))


def is_recorded(settings: Settings) -> bool:
    return _load(settings) is not None


def left_out(settings: Settings, names: Container[str]) -> list[str]:
    """The flags of those that it had, and that are not given now."""
    return [
        "--config" if name == _SITE_FILE else flag_of(name)
        for name in _load(settings, names) or {}
        if getattr(settings, name) == getattr(_DEFAULTS, name)
    ]


def differences(settings: Settings, names: Iterable[str]) -> dict[str, str]:
    """A line for each of these options that is not as in the last run."""
    last = _load(settings)
    if last is None:
        return {}
    lines = {}
    for name in names:
        was = last.get(name, getattr(_DEFAULTS, name))
        now = _value(settings, name)
        if _unordered(name, was) != _unordered(name, now) and name != "seeds":
            lines[name] = f"  {flag_of(name)}: was {shown(name, was)}, now {shown(name, now)}"
    return lines


def remarks(settings: Settings, names: Iterable[str]) -> list[str]:
    lines = list(differences(settings, names).values())
    now = _site_texts(settings)
    for match in _last_site_texts(settings):
        if match not in now:
            lines.append(f"  [[site]] {match}: was in --config, now not given")
    if not lines:
        return []
    return [
        "Options that differ from the last run's (--same keeps any that you leave out):",
        *lines,
    ]


def remarks_on_crawl(settings: Settings, unremarkable: Iterable[str] = ()) -> list[str]:
    lines = remarks(settings, [name for name in OF_CRAWL if name not in unremarkable])
    changed = list(map(flag_of, differences(settings, OF_TEXT)))
    if _load(settings) is not None and _selectors_differ(settings):
        changed.append("keep or drop in [[site]]")
    if flags := " and ".join(changed):
        lines.append(f"The change of {flags} holds only for pages that are fetched from now on.")
        if (_load(settings) or {}).get("no_warc"):
            lines.append("`spotcrawl reextract` needs WARC files, and the last run kept none.")
        else:
            command = f"spotcrawl reextract --same{settings.place_flags}"
            lines.append(f"Afterwards, `{command}` applies it to the earlier ones.")
    return lines


def _site_texts(settings: Settings) -> dict[str, list[str]]:
    """By `match`, the selectors of keep and drop."""
    return {rule.match: [rule.keep, *rule.drop] for rule in settings.site_rules}


def _last_site_texts(settings: Settings) -> dict[str, list[str]]:
    return dict((_load(settings, [_SITE_TEXTS]) or {}).get(_SITE_TEXTS, {}))


def _selectors_differ(settings: Settings) -> bool:
    was, now = (
        {match: selectors for match, selectors in texts.items() if any(selectors)}
        for texts in (_last_site_texts(settings), _site_texts(settings))
    )
    return was != now


def _value(settings: Settings, name: str) -> Any:
    """As it is kept: paths hold in any working directory."""
    value = getattr(settings, name)
    if not value:
        return value
    if name == "proxy" and "@" not in value:  # it has no password
        return value
    if OPTIONS[name].parser.may_be_secret:
        return _HIDDEN
    if name == "seeds":
        value = tuple(file for file in value if Path(file).expanduser().is_file())
    if name == "out" and absolute(value) == absolute(str(settings.dir)):
        return ""  # so that the folder can be moved
    as_kept = OPTIONS[name].parser.absolute
    return tuple(map(as_kept, value)) if isinstance(value, tuple) else as_kept(value)


def _unordered(name: str, value: Any) -> Any:
    if isinstance(value, tuple) and Trait.ORDERED not in OPTIONS[name].traits:
        return set(value)
    return value


def shown(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if value == _HIDDEN:
        return "given"
    if value in (None, "", ()):
        return "not given"
    parser = OPTIONS[name].parser
    texts = []
    for each in value if isinstance(value, tuple) else [value]:
        text = parser.show(each)
        if isinstance(each, int) and not _reads_as(name, text, each):  # a size is shown rounded
            text = str(each)
        texts.append(shlex.quote(text))
    return ",".join(texts)


def _reads_as(name: str, text: str, value: int) -> bool:
    try:
        return bool(OPTIONS[name].parser.convert(text) == value)
    except ValueError:
        return False


def _load(settings: Settings, names: Container[str] = OF_CRAWL) -> dict[str, Any] | None:
    """None if no run has left its options, or if they cannot be read."""
    try:
        values = dict(json.loads(_path(settings).read_text()))
    except (OSError, ValueError, TypeError):
        return None
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if name in names
    }


def _path(settings: Settings) -> Path:
    return settings.state / "last-options.json"
