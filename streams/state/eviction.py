"""The table of a partition that has moved away is deleted, unless it soon comes back."""

import logging
from collections.abc import Collection

from spotcrawl.streams.state.rocks import Database

GRACE_SECONDS = 900.0  # covers a rolling update, or a preempted machine's replacement
_LOOK_SECONDS = 5.0

log = logging.getLogger(__name__)


class Evictor:
    """It finds the tables in the database, so it also evicts what an earlier process left."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._away_since: dict[int, float] = {}
        self._look_at = 0.0

    def step(self, owned: Collection[int], now: float) -> None:
        if not owned:  # it is cut off from Kafka, and will probably get the same partitions back
            self._away_since = {}
            return
        for number in self._away_since.keys() & owned:
            del self._away_since[number]
        if now < self._look_at:
            return
        self._look_at = now + _LOOK_SECONDS
        away = [number for number in self._database.numbers() if number not in owned]
        self._away_since = {number: self._away_since.get(number, now) for number in away}
        due = [number for number in away if now - self._away_since[number] >= GRACE_SECONDS]
        if due:
            log.info("Deleting the tables of partitions that have moved away: %s", due)
            self._database.discard(due)
