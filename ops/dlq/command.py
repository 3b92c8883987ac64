"""The `dlq` command. A letter is listed until it has been replayed."""

import itertools
import sys
import time
from contextlib import closing

import msgspec

from spotcrawl.ops.broker.connection import Connection, connect
from spotcrawl.ops.dlq.letters import Letters, subject_of
from spotcrawl.ops.dlq.replaying import replay
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.terminal import counted, printable, printable_json

_MAX_NAMED = 20
_LATEST_TIME = 1e10


def dlq(settings: Settings, action: str, as_json: bool) -> None:
    with connect(settings) as connection:
        if action == "list":
            _list(connection, as_json)
        else:
            _replay(connection)


def _list(connection: Connection, as_json: bool) -> None:
    empty = True
    with closing(Letters(connection)) as letters:
        for letter in letters.new():
            empty = False
            if as_json:
                print(printable_json(msgspec.json.encode(letter).decode()))
                continue
            at = time.localtime(min(max(letter.at, 0), _LATEST_TIME))
            when = time.strftime("%Y-%m-%d %H:%M:%S", at)
            print(printable(f"{when}  {letter.stage}  {subject_of(letter)}  {letter.reason}"))
    if empty and not as_json:
        print("The DLQ is empty.")


def _replay(connection: Connection) -> None:
    named = itertools.count()

    def tell(why: str) -> None:
        if next(named) < _MAX_NAMED:
            print(printable(why), file=sys.stderr)

    sent, refused = replay(connection, tell)
    if sent:
        print(f"Sent {sent:,} round again.")
    elif not refused:
        print("There is nothing to replay.")
    if refused:
        print(
            f"{counted(refused, 'letter')} cannot be replayed, and will not be listed again. "
            f"The topic {connection.names.dlq} keeps every letter."
        )
    if sent and connection.broker and connection.broker.process:
        print("They are tried when the crawl is resumed.")
