"""Notices a client that stands still although Kafka answers, and has it replaced.

librdkafka can lose a broker for good: when an answer names no broker at all, as that of a fenced
one does (its issue 5301), or with a wrong idea of a partition's leader. Nothing is raised then.
"""

import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol
from weakref import WeakSet

from confluent_kafka import KafkaException

from spotcrawl.streams.errors import UserError

LOOK_SECONDS = 5.0
# Looks are counted, not seconds, so that the time for which the machine is frozen is free.
_LOOKS_UNTIL_UNHEALTHY = 3
_LOOKS_UNTIL_CURED = 5  # longer than a rebalance, or a change of leaders
_LOOKS_OF_A_PATIENT_CLIENT = 16  # longer than one of its requests
_MAX_CURES = 2
_FORGET_SECONDS = 600.0

log = logging.getLogger(__name__)


class Stall(NamedTuple):
    """It lasts for as long as each look finds an equal one."""

    what: str  # completes "This process …"
    at: int = 0  # any number that progress changes
    is_patient: bool = False  # a large record may be on its way
    may_be_slow: bool = False  # a patient client might get further


class Watched(Protocol):
    def stalls(self) -> list[Stall]:
        """What it is waiting for. Raises KafkaException if Kafka does not answer."""

    def cure(self, stall: Stall) -> bool:
        """Has the client replaced. False if only a new process can do that."""


class Watchdog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._clients: WeakSet[Watched] = WeakSet()
        self._looks: dict[tuple[Watched, Stall], int] = {}
        self._cured_at: dict[Watched, list[float]] = {}
        self.problem = ""

    def watch(self, client: Watched) -> None:
        with self._lock:
            self._clients.add(client)

    def run(self, ask_kafka: Callable[[], object], stopping: threading.Event) -> None:
        while not stopping.wait(LOOK_SECONDS):
            self.look(ask_kafka)

    def look(self, ask_kafka: Callable[[], object]) -> None:
        """Raises UserError if new clients do not help. An outage of Kafka counts against none."""
        with self._lock:
            clients = list(self._clients)
        try:
            found = [(client, stall) for client in clients for stall in client.stalls()]
            if found:
                ask_kafka()
        except KafkaException:
            found = []
        self._looks = {each: self._looks.get(each, 0) + 1 for each in found}
        self.problem = ""
        overdue = {}
        for (client, stall), looks in self._looks.items():
            if looks >= _LOOKS_UNTIL_UNHEALTHY:
                self.problem = f"This process {stall.what}, although Kafka answers."
            limit = _LOOKS_OF_A_PATIENT_CLIENT if stall.is_patient else _LOOKS_UNTIL_CURED
            if looks % limit == 0:
                overdue[client] = stall
        for client, stall in overdue.items():
            self._cure(client, stall)

    def _cure(self, client: Watched, stall: Stall) -> None:
        now = time.monotonic()
        recent = [at for at in self._cured_at.get(client, ()) if now - at < _FORGET_SECONDS]
        if len(recent) >= _MAX_CURES or not client.cure(stall):
            raise UserError(f"This process {stall.what}, although Kafka answers.")
        self._cured_at[client] = [*recent, now]
        log.warning("This process %s, although Kafka answers. It connects anew.", stall.what)
