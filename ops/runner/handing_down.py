"""How a command passes its settings to the processes that it starts."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from spotcrawl.services.settings import Settings
from spotcrawl.services.sites import Site

_VARIABLE = "_SPOTCRAWL_SETTINGS"  # internal
GUEST_VARIABLE = "_SPOTCRAWL_GUEST"  # names one more service for `run` to run, in a thread


def to_hand_down(settings: Settings) -> dict[str, str]:
    """What to add to a child's environment."""
    return {_VARIABLE: json.dumps(asdict(settings), default=str)}


def handed_down(environment: Mapping[str, str]) -> Settings | None:
    if _VARIABLE not in environment:
        return None
    values = from_json(environment[_VARIABLE])
    values["dir"] = Path(values["dir"])
    values["site_rules"] = msgspec.convert(values.get("site_rules", ()), tuple[Site, ...])
    return Settings(**values)


def from_json(text: str) -> dict[str, Any]:
    """Values of options, of which the repeatable ones are tuples."""
    values = dict(json.loads(text))
    for name, value in values.items():
        if isinstance(value, list):
            values[name] = tuple(value)
    return values
