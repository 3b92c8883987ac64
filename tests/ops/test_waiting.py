import contextlib
from pathlib import Path

import pytest

from spotcrawl.ops.cli import program as cli
from spotcrawl.ops.status.waiting import waiting_for
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status import progress
from spotcrawl.services.status.progress import STAGES, Snapshot, Stage
from spotcrawl.services.status.reader import StatusReader
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.topics import codec
from spotcrawl.topics.records import Details, Totals, Wait


def snapshot(totals=None, waits=(), stages=None, **more):
    stages = {name: Stage() for name in STAGES} | (stages or {})
    return Snapshot(
        0, 1, {0: totals or Totals()}, {0: Details([], list(waits))}, stages, {}, **more
    )


def waiting(reason, seconds):
    return snapshot(Totals(hosts_scheduled=1), [Wait("http://a.test", reason, seconds, 0)])


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (waiting("crawl-delay", 30), "the Crawl-delay of http://a.test (30 s)"),
        (waiting("retry-after", 3600), "the Retry-After of http://a.test (3,600 s)"),
        (snapshot(Totals(retrying=2)), "a retry of 2 URLs"),
        (snapshot(Totals(offline=True, hosts_scheduled=5)), "the network"),
        (snapshot(stages={"extract": Stage(lag=900)}), "extract to catch up with 900 records"),
        (snapshot(stages={"store": Stage(problem="The disk is full")}), "store: The disk is full"),
        (snapshot(stages={"store": Stage(held=3)}), "store to write 3 records"),
        (snapshot(stuck=[("crawl.urls", 2)]), "crawl.urls/2, where a transaction never ends"),
    ],
)
def test_the_most_pressing_wait_is_named_first(state, words):
    assert waiting_for(state)[0].startswith(words)


@pytest.mark.parametrize(
    ("state", "quiet"),
    [
        (snapshot(), True),
        (snapshot(Totals(queued=9)), True),  # beyond a limit
        (snapshot(stages={"rank": Stage(lag=9)}), True),
        (snapshot(Totals(hosts_unfunded=1, charged=5, max_pages=5)), True),
        (snapshot(Totals(hosts_unfunded=1, charged=4, max_pages=5)), False),
        (snapshot(Totals(hosts_paused=1)), False),
        (snapshot(Totals(hosts_leased=1)), False),
        (snapshot(stages={"links": Stage(lag=1)}), False),
        (snapshot(certain=False), False),
    ],
)
def test_when_a_crawl_is_quiet(state, quiet):
    assert state.is_quiet() is quiet


def test_status_names_a_transaction_that_does_not_end(crawl, monkeypatch, capsys):
    crawl.run("topics", "create")
    outbox = Outbox(
        crawl.cluster, {"transactional.id": crawl.names.prefix, "message.timeout.ms": 60_000}
    )
    outbox.producer.init_transactions(60)
    outbox.producer.begin_transaction()
    outbox.send(crawl.names.urls, None, b"{}", 1)
    outbox.flush()
    monkeypatch.setattr(progress, "_STUCK_SECONDS", 2.0)
    where = ["--brokers", crawl.cluster.brokers, "--topic-prefix", crawl.names.prefix]
    assert cli.status_of(["status", *where]) == 0
    assert f"{crawl.names.urls}/1, where a transaction never ends" in capsys.readouterr().out


def test_a_hint_names_the_crawl_that_it_is_about():
    flags = Settings(dir=Path("my crawl"), kafka=("sasl.password=hush",)).place_flags
    [hint] = waiting_for(snapshot(Totals(paused=True)), place_flags=flags)
    assert hint.startswith("`spotcrawl resume --dir 'my crawl'`")
    assert Settings().place_flags == ""


def test_one_look_tells_the_rate_of_a_slow_crawl(crawl):
    crawl.run("topics", "create")
    producer, began = Outbox(crawl.cluster).producer, 1_700_000_000
    for page in range(12):  # one every 2.5 s
        totals = codec.encode(Totals(page_responses=page))
        producer.produce(crawl.names.status, totals, b"0", 0, timestamp=began * 1000 + 2500 * page)
    assert producer.flush(60) == 0
    with contextlib.closing(StatusReader(crawl.cluster, crawl.names, 2)) as reader:
        reader.refresh()
        assert [reader.pages_per_second(began + at) for at in (29, 60)] == [0.4, 0]
