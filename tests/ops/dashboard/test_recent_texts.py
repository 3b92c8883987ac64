import contextlib
import json

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dashboard.recent import RecentTexts
from spotcrawl.ops.dashboard.view import View
from spotcrawl.services.status.progress import Watcher
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics import codec
from tests.support.store import document


def test_a_text_is_found_behind_pages_that_gave_none(crawl):
    crawl.run("topics", "create")
    outbox = Outbox(crawl.cluster)
    skips = [document(f"http://a.test/{n}", skipped="no-text") for n in range(50)]
    for each in (document("http://a.test/", "A text"), *skips):
        outbox.send(crawl.names.documents, None, codec.encode(each), 0)
    outbox.flush()
    view = View("crawl")
    with (
        contextlib.closing(Watcher(crawl.cluster, crawl.names)) as watcher,
        contextlib.closing(
            RecentTexts(view, Connection(crawl.cluster, crawl.names, None))
        ) as texts,
    ):
        texts.refresh(patiently(watcher.look))
    assert [each["text"] for each in json.loads(view.as_json())["texts"]] == ["A text"]
