"""Kafka's acknowledgements as things to await."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable
from typing import Any

from confluent_kafka import KafkaError

from spotcrawl.streams.kafka.outbox import Outbox, check_delivery

_BUSY_RATE = 100  # records a second; below that, each is sent at once, not batched


class AsyncProducer:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._loop = asyncio.get_running_loop()
        self._sent_at: deque[float] = deque(maxlen=_BUSY_RATE)
        self._hurry = threading.Event()
        for work in (self._poll, self._flush):
            threading.Thread(target=work, daemon=True).start()

    def send(
        self, topic: str, key: str | None, value: bytes, partition: int, headers: Any = None
    ) -> Awaitable[int]:
        """Gives the record's offset. The client has its own copy of the value by the return."""
        acknowledged: asyncio.Future[tuple[KafkaError | None, int]] = self._loop.create_future()

        def hand_over(outcome: tuple[KafkaError | None, int]) -> None:
            if not acknowledged.done():
                acknowledged.set_result(outcome)

        def delivered(error: KafkaError | None, message: Any) -> None:
            self._loop.call_soon_threadsafe(hand_over, (error, message.offset()))

        self._outbox.send(topic, key, value, partition, headers, then=delivered, in_order=False)
        self._hurry_unless_busy()
        return _offset_of(acknowledged, topic, len(value))

    def send_hint(self, topic: str, key: str, value: bytes) -> None:
        """For a record that may be lost."""
        self._outbox.send(topic, key, value, then=lambda error, message: None)
        self._hurry_unless_busy()

    def _hurry_unless_busy(self) -> None:
        now = self._loop.time()
        self._sent_at.append(now)
        if len(self._sent_at) < _BUSY_RATE or now - self._sent_at[0] > 1.0:
            self._hurry.set()

    def _flush(self) -> None:
        while self._hurry.wait():
            self._hurry.clear()
            self._outbox.hurry(0.02)

    def _poll(self) -> None:
        while True:
            self._outbox.poll(0.25)


async def _offset_of(
    acknowledged: Awaitable[tuple[KafkaError | None, int]], topic: str, size: int
) -> int:
    error, offset = await acknowledged
    check_delivery(error, topic, size)
    return offset
