"""What no stage could handle, and the guard that sends it to the DLQ."""

import logging
import time
from collections.abc import Callable
from typing import Literal

import msgspec
from confluent_kafka import KafkaException

from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.process import http
from spotcrawl.streams.process.crashes import CrashTracker

MAX_BYTES = 256 << 10
MAX_STRIKES = 3

log = logging.getLogger(__name__)


class Malformed(Exception):
    """This record can never be handled. Nothing has been changed on its account."""


class DeadLetter(msgspec.Struct, omit_defaults=True, tag_field="kind", tag="dead-letter"):
    stage: str
    reason: str
    at: float
    url: str | None = None
    topic: str | None = None
    partition: int | None = None
    offset: int | None = None
    key: str | None = None
    value: str | None = None
    value_base64: bytes | None = None  # in place of `value`, if that is not UTF-8
    headers: dict[str, str] = {}
    cut: bool = False
    v: Literal[1] = msgspec.field(default_factory=lambda: 1)


def letter_for(record: Incoming, stage: str, reason: str, url: str | None = None) -> DeadLetter:
    letter = DeadLetter(stage, reason[:2000], time.time(), url, *record.tp, record.offset)
    letter.key = None if record.key is None else _text(record.key[:1000])
    letter.headers = {name: _text(value) for name, value in (record.headers or ())[:20]}
    letter.cut = len(record.value) > MAX_BYTES
    try:
        letter.value = record.value[:MAX_BYTES].decode()
    except UnicodeDecodeError:
        letter.value_base64 = record.value[:MAX_BYTES]
    return letter


def _text(value: bytes | None) -> str:
    return (value or b"")[:MAX_BYTES].decode(errors="replace")


class DeadLetterGuard:
    """Handles records so that none of them can stop the service for good."""

    def __init__(
        self,
        stage: str,
        crashes: CrashTracker,
        send_letter: Callable[[str | None, bytes], None],
        url_in: Callable[[Incoming], str | None] = lambda record: None,
        stateful: bool = False,
    ) -> None:
        """If `stateful`, an unexpected error may leave half a change, so it ends the process."""
        self._stage = stage
        self._crashes = crashes
        self._send_letter = send_letter
        self._url_in = url_in
        self._stateful = stateful

    def handle(self, record: Incoming, handler: Callable[[Incoming], None]) -> None:
        name = record.name()
        if self._crashes.strikes(name) >= MAX_STRIKES:
            self.reject(record, f"it killed its reader {MAX_STRIKES} times")
            return
        slot = self._crashes.begin(name)
        try:
            handler(record)
        except (Malformed, msgspec.DecodeError) as error:
            self.reject(record, f"malformed record: {error}")
        except (OSError, KafkaException, UserError):  # the machine's fault, not the record's
            self._crashes.end(slot)
            raise
        except Exception as error:
            if self._stateful:
                raise
            log.exception("%s could not be handled", name)
            self.reject(record, f"{type(error).__name__}: {error}")
        self._crashes.end(slot)

    def reject(self, record: Incoming, reason: str) -> None:
        reason = reason.encode(errors="replace").decode()
        letter = letter_for(record, self._stage, reason, self._url_in(record))
        log.warning("%s goes to the DLQ: %s", letter.url or record.name(), letter.reason)
        http.DEAD_LETTERS.inc()
        self._send_letter(letter.key, msgspec.json.encode(letter))
