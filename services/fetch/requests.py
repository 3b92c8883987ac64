"""One request, made politely, and the delivery of what it brought.

A slot is taken before the request, and given back only once Kafka has the page and then the
result. So a kill repeats no more requests than there are slots.
"""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from prometheus_client import Counter, Gauge

from spotcrawl.services.fetch.http.attempt import Attempt, BodyBudget, Claim
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.politeness import Politeness, rest_after
from spotcrawl.services.rules.consent.signals import Consent, consent_of
from spotcrawl.streams.kafka.async_producer import AsyncProducer
from spotcrawl.streams.kafka.outbox import TooLargeForKafka
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of, hostname_of
from spotcrawl.topics.names import Names
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import PAGE_HEADER, Lease, Result, Task

_STRIKES_TO_ISOLATE = 2
_STRIKES_TO_GIVE_UP = 4
# Dead and slow hosts keep a slot for long, so they would soon have them all.
_SLOW_SHARE = 0.75
_SLOW_SECONDS = 3.0

REQUESTS = Counter("spotcrawl_requests", "Requests made", ["outcome"])
IN_FLIGHT = Gauge("spotcrawl_requests_in_flight", "Requests whose result Kafka does not have yet")

log = logging.getLogger(__name__)


class Requests:
    def __init__(
        self,
        client: Client,
        render: Callable[[Attempt], Awaitable[Attempt]] | None,
        producer: AsyncProducer,
        names: Names,
        politeness: Politeness,
        crashes: CrashTracker,
        concurrency: int,
    ) -> None:
        self.client = client
        self._render = render
        self._producer = producer
        self._names = names
        self._politeness = politeness
        self._crashes = crashes
        self._slots = asyncio.Semaphore(concurrency)
        self._slow_lane = asyncio.Semaphore(math.ceil(_SLOW_SHARE * concurrency))
        self._bodies = BodyBudget()
        self._isolation = asyncio.Lock()

    async def make(
        self, lease: Lease, task: Task, cleared: Callable[[], Awaitable[None]]
    ) -> Attempt:
        """`cleared` is the last thing awaited before it starts. The caller then has a slot."""
        lane = self._slow_lane if _may_be_slow(lease) else nullcontext()
        address = None
        if lease.per_address:
            async with lane:
                address = await self.client.address_of(hostname_of(lease.origin))
        # URLs that were in flight at two crashes run one at a time, to show which one is the cause.
        isolated = self._crashes.strikes(task.url) >= _STRIKES_TO_ISOLATE
        async with (
            self._politeness.turn(lease, address) as asking,
            lane,
            self._isolation if isolated else nullcontext(),
        ):
            await self.take_slot()
            claim = Claim(self._bodies)
            try:
                await cleared()
                asking()
                attempt = await self._attempt(lease, task, claim)
            except BaseException:
                claim.release()
                self.give_back_slot()
                raise
            attempt.claim = claim
            if not attempt.page:
                attempt.drop_body()
            self._politeness.rest(lease, rest_after(attempt.result, lease.usual_seconds))
        REQUESTS.labels(attempt.result.outcome.value).inc()
        return attempt

    async def deliver(self, partition: int, attempt: Attempt) -> None:
        result = attempt.result
        domain = domain_of(attempt.result.url)
        try:
            if attempt.page:
                headers = [(PAGE_HEADER, codec.encode(attempt.page))]
                topic = self._names.pages
                try:
                    sending = self._producer.send(topic, domain, attempt.body, partition, headers)
                    attempt.body = b""  # its claim now stands for the client's copy
                    await sending
                except TooLargeForKafka as error:
                    result.outcome = Outcome.TOO_LARGE
                    result.detail = str(error)
            await self._producer.send(self._names.frontier, domain, codec.encode(result), partition)
        finally:
            attempt.drop_body()
            self.give_back_slot()

    async def take_slot(self) -> None:
        await self._slots.acquire()
        IN_FLIGHT.inc()

    def give_back_slot(self) -> None:
        self._slots.release()
        IN_FLIGHT.dec()

    async def _attempt(self, lease: Lease, task: Task, claim: Claim) -> Attempt:
        if self._crashes.strikes(task.url) >= _STRIKES_TO_GIVE_UP:
            self._crashes.forgive(task.url)
            return _failure(lease, task, f"it killed fetch {_STRIKES_TO_GIVE_UP} times")
        tracked = self._crashes.begin(task.url)
        try:
            attempt = await self.client.get(task, lease.id, claim)
            if self._render and attempt.page:
                attempt = await self._render(attempt)
            if attempt.page:
                consent = consent_of(attempt.page, attempt.body)
                attempt.page.unrestricted = consent == Consent()
                remarks = (attempt.result.detail, consent.remark)
                attempt.result.detail = "; ".join(filter(None, remarks))
        except Exception as error:
            log.exception("%s could not be handled", task.url)
            attempt = _failure(lease, task, f"{type(error).__name__}: {error}")
        finally:
            self._crashes.end(tracked)
        self._crashes.forgive(task.url)
        return attempt


def _may_be_slow(lease: Lease) -> bool:
    return not lease.answered or (lease.usual_seconds or 0.0) > _SLOW_SECONDS


def _failure(lease: Lease, task: Task, detail: str) -> Attempt:
    result = Result(task.url, lease.id, Outcome.FAILED, time.time(), task.waiting)
    result.detail = detail.encode(errors="replace").decode()
    result.final = True
    return Attempt(result)
