"""The Faust agent: signals in, one table of domains, priorities out."""

import asyncio
import re
from typing import Any

import faust
import msgspec
from faust.types import Message, StreamT

from spotcrawl.services.context import Context
from spotcrawl.services.rank import score
from spotcrawl.streams.dead_letters import DeadLetterGuard, Malformed
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.kafka.partitions import TopicPartition
from spotcrawl.streams.process import http
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.topics import codec
from spotcrawl.topics.keys import partition_of
from spotcrawl.topics.records import TRIAL_PAGES, Priority, Signals

_ROCKSDB = {  # of each partition
    "block_cache_size": 4 << 20,
    "write_buffer_size": 4 << 20,
    "max_write_buffer_number": 2,
    "max_open_files": 64,
    "bloom_filter_size": 10,
}
_DOMAIN = re.compile(r"[!-~]{1,8192}")
_decode_standing = msgspec.json.Decoder(score.Standing).decode


class _Record(Incoming):
    def __init__(self, message: Message) -> None:
        self.tp = TopicPartition(message.topic, message.partition)
        self.offset = message.offset
        self.key = message.key
        self.value = message.value or b""
        self.headers = list(dict(message.headers or ()).items())


class Ranker:
    def __init__(self, app: faust.App, context: Context) -> None:
        self._app = app
        self._names = context.names
        self._partitions = context.partitions
        self.handled = 0
        self.failure: BaseException | None = None
        self._to_send: list[tuple[str, str | None, bytes]] = []
        self._to_write: dict[str, score.Standing] = {}
        self._guard = DeadLetterGuard(
            "rank", CrashTracker(context.identity.folder), self._send_letter
        )
        raw: dict[str, Any] = {"key_serializer": "raw", "value_serializer": "raw"}
        self._domains = app.Table(
            "domains",
            key_type=bytes,
            value_type=bytes,
            changelog_topic=app.topic(self._names.rank_changelog, acks=False, **raw),
            options=dict(_ROCKSDB),
        )
        signals = app.topic(self._names.signals, **raw)
        app.agent(signals, name="rank")(self._follow)

    async def _follow(self, stream: StreamT[bytes]) -> None:
        try:
            async for event in stream.events():
                await self._handle(_Record(event.message))
        except Exception as error:  # Faust would go on with the next record
            self.failure = error
            await asyncio.Future()

    async def _handle(self, record: Incoming) -> None:
        http.RECORDS_READ.inc()
        self._to_send = []
        self._to_write = {}
        self._guard.handle(record, self._weigh)
        # Sent before it is written: a crash in between repeats a priority, and loses none.
        await asyncio.gather(*[await self._send(*each) for each in self._to_send])
        for domain, standing in self._to_write.items():
            self._domains[domain.encode()] = codec.encode(standing)
        self.handled += 1

    def _weigh(self, record: Incoming) -> None:
        signals = codec.signals(record.value).domains
        if not all(_DOMAIN.fullmatch(signal.domain) for signal in signals):
            raise Malformed("a domain must be printable ASCII, without spaces")
        for signal in signals:
            domain = signal.domain
            if partition_of(domain, self._partitions) != record.tp.partition:
                self._to_send.append((self._names.signals, domain, codec.encode(Signals([signal]))))
                continue
            before = self._standing_of(domain)
            now = score.after(before, signal)
            if now == before:
                continue
            self._to_write[domain] = now
            priority = score.priority_of(now)
            is_awaited = before.pages < min(now.pages, TRIAL_PAGES)
            if is_awaited or priority != score.priority_of(before):
                value = codec.encode(Priority(domain, priority))
                self._to_send.append((self._names.frontier, domain, value))

    def _standing_of(self, domain: str) -> score.Standing:
        if domain in self._to_write:
            return self._to_write[domain]
        return _decode_standing(self._domains.get(domain.encode()) or b"{}")

    async def _send(self, topic: str, key: str | None, value: bytes) -> Any:
        """Returns the future of its acknowledgement."""
        http.RECORDS_SENT.inc()
        return await self._app.producer.send(
            topic, None if key is None else key.encode(), value, None, None, None
        )

    def _send_letter(self, key: str | None, letter: bytes) -> None:
        self._to_send.append((self._names.dlq, key, letter))
