"""Links on Kafka."""

import time
from collections import Counter

from cachetools import FIFOCache

from spotcrawl.services.context import Context
from spotcrawl.services.links import following
from spotcrawl.services.links.discovery import links_of
from spotcrawl.services.rules.urls.scope import in_scope
from spotcrawl.services.signals import SignalBatch
from spotcrawl.streams.kafka.inbox import Inbox, Incoming
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.relay import READ_SECONDS, Handler, relay
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Dropped, Task

_PAGES_IN_A_BATCH = 100

_REMEMBERED_URLS = 100_000


def run(context: Context) -> None:
    outbox = Outbox(context.cluster)
    inbox = context.inbox(context.names.pages)
    relay(inbox, outbox, context.guard(outbox), _Links(context, outbox), context.lifecycle.running)


class _Links(Handler):
    is_waited_for = True

    def __init__(self, context: Context, outbox: Outbox) -> None:
        self._outbox = outbox
        self._frontier_topic = context.names.frontier
        self._signals = SignalBatch(context, outbox)
        self._recent = following.Recent()
        self._dropped = DroppedLinks()

    def read(self, inbox: Inbox) -> list[Incoming]:
        return inbox.read(READ_SECONDS, max_records=_PAGES_IN_A_BATCH)

    def handle(self, record: Incoming) -> None:
        page = codec.page(record.headers)
        if page.replayed_at is not None:
            return
        task = page.task
        links = links_of(page, record.value, time.time(), task.scope)
        self._dropped.note(task, links.dropped)
        depth = following.depth_of_links(task)
        for domain, urls in following.within_reach(task, links).items():
            self._signal_link(domain_of(task.url), domain)
            unsent = self._recent.unsent(urls, depth, task, links)
            for found in following.records_for(task, unsent, links):
                self._outbox.send(self._frontier_topic, domain, codec.encode(found))
        for hop in following.hops_of(task, links):
            self._outbox.send(self._frontier_topic, domain_of(hop.urls[0]), codec.encode(hop))

    def send_ready(self) -> None:
        self._signals.send_if_due()
        if dropped := self._dropped.take():
            self._outbox.send(self._frontier_topic, None, codec.encode(dropped))

    def _signal_link(self, source: str, target: str) -> None:
        if source != target:
            known = self._signals.of(target).linked_from
            if source not in known:
                known.append(source)


class DroppedLinks:
    """Counts the links that fixed rules drop, so that `status` can tell of them.

    A URL counts once while this process remembers it, and only if it is in scope.
    """

    def __init__(self) -> None:
        self._counted: FIFOCache[int, None] = FIFOCache(_REMEMBERED_URLS)
        self._counts: Counter[str] = Counter()

    def note(self, task: Task, rules_by_url: dict[str, str]) -> None:
        for url, rule in rules_by_url.items():
            key = hash(url)
            if key not in self._counted and in_scope(url, task.seed.url, task.scope):
                self._counted[key] = None
                self._counts[rule] += 1

    def take(self) -> Dropped | None:
        """What has been counted since the last call."""
        if not self._counts:
            return None
        record = Dropped(dict(self._counts))
        self._counts.clear()
        return record
