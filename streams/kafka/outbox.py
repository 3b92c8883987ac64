"""A producer that never drops a record silently."""

from collections.abc import Callable, Mapping
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from spotcrawl.streams.kafka.cluster import Cluster
from spotcrawl.streams.process import metrics

ANY_PARTITION = -1
_ALWAYS_FITS = 512 << 10  # half of Kafka's default limit
# For the topic's max.message.bytes, and for its segment.bytes.
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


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
        defaults = {
            "compression.type": "lz4" if is_local else "zstd",
            "compression.level": 0 if is_local else 1,
            # A request costs the broker far more than a record. Flush to hurry.
            "linger.ms": 1000 * linger_seconds,
            "message.max.bytes": 1_000_000_000,  # the topic's limit decides
            "queue.buffering.max.messages": 1_000_000,
            "message.timeout.ms": 0,  # wait out an outage of any length
        }
        fixed = {"enable.idempotence": True, "partitioner": "murmur2_random", **(settings or {})}
        self.producer: Producer = cluster.client(Producer, defaults, fixed)
        self._error: KafkaError | None = None

    def send(
        self,
        topic: str,
        key: str | bytes | None,
        value: bytes | None,
        partition: int = ANY_PARTITION,
        headers: Any = None,
        then: Callable[[KafkaError | None, Any], None] | None = None,
    ) -> None:
        """`then` takes over the check of this record's delivery from `flush`."""
        metrics.RECORDS_SENT.inc()
        while True:
            try:
                self.producer.produce(
                    topic, value, key, partition, on_delivery=then or self._note, headers=headers
                )
            except BufferError:
                self.producer.poll(0.1)
            else:
                return

    def send_if_it_fits(
        self, topic: str, key: str | None, value: bytes, headers: Any = None
    ) -> None:
        """Raises TooLargeForKafka. Only the broker knows, so a large record is waited for."""
        if len(value) <= _ALWAYS_FITS:
            self.send(topic, key, value, headers=headers)
            return
        errors: list[KafkaError | None] = []
        self.flush()  # Kafka refuses a batch as a whole
        self.send(
            topic, key, value, headers=headers, then=lambda error, message: errors.append(error)
        )
        self.flush()
        check_delivery(errors[0], topic, len(value))

    def flush(self, timeout: float = -1) -> None:
        """Returns once Kafka has acknowledged everything sent so far."""
        if self.producer.flush(timeout):
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "no broker takes the records"))
        if self._error:
            raise KafkaException(self._error)

    def _note(self, error: KafkaError | None, message: object) -> None:
        self._error = self._error or error
