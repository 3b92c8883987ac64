"""A producer that never drops a record silently.

Large records have a client of their own. It allows them the time to cross a slow link, while the
other one gives up on a frozen broker soon.
"""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from spotcrawl.streams.kafka.cluster import PATIENT, Cluster
from spotcrawl.streams.kafka.watchdog import Stall
from spotcrawl.streams.process import http

ANY_PARTITION = -1
LARGE = 512 << 10  # half of Kafka's default limit, so that anything smaller fits
_POLL_SECONDS = 1.0
_LARGE_POLL_SECONDS = 0.02
# For the topic's max.message.bytes, and for its segment.bytes.
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)

Delivered = Callable[[KafkaError | None, Any], None]


class TooLargeForKafka(Exception):
    pass


def check_delivery(error: KafkaError | None, topic: str, size: int) -> None:
    if error and error.code() in _TOO_LARGE:
        raise TooLargeForKafka(f"{topic} takes no record of {size:,} bytes")
    if error:
        raise KafkaException(error)


class Outbox:
    def __init__(
        self,
        cluster: Cluster,
        settings: Mapping[str, Any] | None = None,
        linger_seconds: float = 0.1,
    ) -> None:
        # zstd sends a third less, and lz4 takes less CPU, which is all that counts on one machine.
        is_local = cluster.brokers.startswith("127.")
        self._defaults = {
            "compression.type": "lz4" if is_local else "zstd",
            "compression.level": 0 if is_local else 1,
            # A request costs the broker far more than a record. Flush to hurry.
            "linger.ms": 1000 * linger_seconds,
            "message.max.bytes": 1_000_000_000,  # the topic's limit decides
            "queue.buffering.max.messages": 1_000_000,
            "message.timeout.ms": 0,  # wait out an outage of any length
        }
        self._fixed = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            **(settings or {}),
        }
        self._cluster = cluster
        self.producer: Producer = cluster.client(Producer, self._defaults, self._fixed)
        self._of_large: Producer | None = None
        if "transactional.id" in self._fixed:  # a transaction has one client
            self._of_large = self.producer
        self._error: KafkaError | None = None
        self._answers = 0
        self._is_awaited = False
        self._is_given_up = False
        cluster.watchdog.watch(self)

    def send(
        self,
        topic: str,
        key: str | bytes | None,
        value: bytes | None,
        partition: int = ANY_PARTITION,
        headers: Any = None,
        then: Delivered | None = None,
        in_order: bool = True,
    ) -> None:
        """`then` takes over the check of this record's delivery from `flush`.

        A large record is waited for, unless others may overtake it.
        """
        http.RECORDS_SENT.inc()
        producer = self._producer_for(len(value or b""))
        must_wait = producer is not self.producer and in_order
        if must_wait:
            self.flush()
        delivered = partial(self._note, then)
        while True:
            try:
                producer.produce(
                    topic, value, key, partition, on_delivery=delivered, headers=headers
                )
                break
            except BufferError:
                self.poll(0.1)
        if must_wait:
            self.flush()

    def send_if_it_fits(
        self, topic: str, key: str | None, value: bytes, headers: Any = None
    ) -> None:
        """Raises TooLargeForKafka. Only the broker knows, so a large record is waited for."""
        if len(value) <= LARGE:
            self.send(topic, key, value, headers=headers)
            return
        errors: list[KafkaError | None] = []
        self.send(
            topic, key, value, headers=headers, then=lambda error, message: errors.append(error)
        )
        check_delivery(errors[0], topic, len(value))

    def flush(self, timeout: float = math.inf) -> None:
        """Returns once Kafka has acknowledged everything sent so far."""
        deadline = time.monotonic() + timeout
        while self.hurry(_POLL_SECONDS):
            if time.monotonic() > deadline or self._is_given_up:
                timed_out = KafkaError(KafkaError._TIMED_OUT, "no broker takes the records")
                raise KafkaException(timed_out)
        if self._error:
            raise KafkaException(self._error)

    def hurry(self, seconds: float) -> int:
        """Sends without lingering. Returns how many records are still unacknowledged."""
        self._is_awaited = True
        left = self.producer.flush(seconds)
        if self._of_large is not None:
            left += self._of_large.flush(seconds)
        return left

    def poll(self, seconds: float = _POLL_SECONDS) -> None:
        """Waits for acknowledgements, and passes them on."""
        self._is_awaited = True
        if self._of_large is not None:
            self._of_large.poll(0)
            seconds = min(seconds, _LARGE_POLL_SECONDS)
        self.producer.poll(seconds)

    def stalls(self) -> list[Stall]:
        """For the watchdog. Acknowledgements show only while somebody waits for them."""
        is_awaited = self._is_awaited
        self._is_awaited = False
        has_large = self._of_large is not None and len(self._of_large) > 0
        if is_awaited and (has_large or len(self.producer)):
            return [Stall("cannot deliver its records", self._answers, is_patient=has_large)]
        return []

    def cure(self, stall: Stall) -> bool:
        self._is_given_up = True
        return False  # only the client has the records, and the next process makes them anew

    def _producer_for(self, size: int) -> Producer:
        if size <= LARGE:
            return self.producer
        if self._of_large is None:
            alone = {"linger.ms": 0, "batch.num.messages": 1}  # Kafka refuses a batch as a whole
            defaults = self._defaults | PATIENT | alone
            self._of_large = self._cluster.client(Producer, defaults, self._fixed)
        return self._of_large

    def _note(self, then: Delivered | None, error: KafkaError | None, message: object) -> None:
        self._answers += 1
        if then:
            then(error, message)
        else:
            self._error = self._error or error
