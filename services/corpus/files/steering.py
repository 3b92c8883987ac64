"""The operator's blocks, pauses and throttles, kept in `blocks/` for `export` and `recover`.

Each change makes the next numbered file, with the whole list. Of two changes at once, one finds
its number taken and starts again.
"""

import io
from collections.abc import Iterator
from copy import deepcopy
from typing import Literal

import msgspec

from spotcrawl.services.corpus.outputs.base import Output, reading
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.records import Command


class Steering(msgspec.Struct):
    v: Literal[1] = 1
    number: int = 0
    blocked: set[str] = msgspec.field(default_factory=set, name="domains")
    paused: set[str] = set()
    throttles: dict[str, float] = {}

    def apply(self, command: Command) -> None:
        domain = command.domain
        if command.action == "resume":
            self.blocked.discard(domain)
            self.paused.discard(domain)
        elif command.action == "block":
            self.blocked.add(domain)
        elif command.action == "pause":
            self.paused.add(domain)
        elif command.seconds:
            self.throttles[domain] = command.seconds
        else:
            self.throttles.pop(domain, None)

    def commands(self) -> Iterator[Command]:
        """Those that bring a new frontier to this state."""
        yield from (Command("block", domain) for domain in sorted(self.blocked))
        yield from (Command("pause", domain) for domain in sorted(self.paused))
        yield from (Command("throttle", *each) for each in sorted(self.throttles.items()))


def record_command(output: Output, command: Command) -> None:
    while True:
        latest = steering_in(output)
        changed = deepcopy(latest)
        changed.apply(command)
        if changed == latest:
            return
        changed.number += 1
        content = io.BytesIO(msgspec.json.encode(changed, order="deterministic") + b"\n")
        if output.create(f"blocks/{changed.number:09}.json", content):
            return


def steering_in(output: Output) -> Steering:
    names = [name for name in output.names("blocks") if name.endswith(".json")]
    if not names:
        return Steering()
    with reading(output, names[-1]) as file:
        content = file.read()
    try:
        return msgspec.json.decode(content, type=Steering)
    except ValueError as error:
        path = f"{output.location}/{names[-1]}"
        raise UserError(f"{path} is damaged: {error}. Mend it by hand, or restore it.") from None
