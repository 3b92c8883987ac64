"""`crawl` looks after its services, whatever Kafka does."""

import contextlib
import signal

import psutil
import pytest
from confluent_kafka import KafkaError, KafkaException

from spotcrawl.ops.runner.services import Services, _Service
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.status import progress
from spotcrawl.streams.kafka import reading
from spotcrawl.streams.kafka.partitions import TopicPartition, for_client
from spotcrawl.streams.retrying import patiently
from spotcrawl.topics import codec
from spotcrawl.topics.records import Totals
from tests.support.crawls import wait_for


def test_a_service_is_started_again_while_its_supervisor_is_busy(tmp_path, brokers):
    def retries():
        found = set()
        for process in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[-2:] == ["run", "retry"]:
                    found.add(process)
        return found

    told = []
    services = Services(Settings(dir=tmp_path, brokers=brokers), ["retry"], told.append)
    try:
        services.keep_running()  # once only, as by a caller that then waits for Kafka
        [first] = wait_for(retries)
        first.kill()
        wait_for(lambda: retries() - {first})
    finally:
        services.end()
    assert any("retry has stopped, and is started again" in line for line in told)
    assert not retries()


@pytest.mark.parametrize(
    ("advanced_at", "remembered"), [(0, [100, 500, 990]), (600, [990]), (995, [990])]
)
def test_an_exit_counts_until_it_is_old_and_the_service_has_got_further(advanced_at, remembered):
    service = _Service("store", exits=[100, 500, 990], advanced_at=advanced_at)
    service.forget_old_exits(now=1000)
    assert service.exits == remembered


def test_a_service_that_stays_frozen_is_replaced(tmp_path, brokers, monkeypatch):
    monkeypatch.setattr("spotcrawl.ops.runner.services._FROZEN_CHECKS", 2)
    services = Services(Settings(dir=tmp_path, brokers=brokers), ["retry"], print)
    try:
        services.keep_running()
        frozen = wait_for(lambda: services._services["retry"].process)
        frozen.send_signal(signal.SIGSTOP)
        wait_for(lambda: services._services["retry"].process is not frozen)
    finally:
        services.end()
    assert frozen.returncode == -signal.SIGKILL


def test_clients_that_are_stuck_are_replaced(crawl, monkeypatch):
    crawl.run("topics", "create")
    crawl.produce(crawl.names.dlq, b"one", partition=0)
    tp = TopicPartition(crawl.names.dlq, 0)
    monkeypatch.setattr(reading, "_RECONNECT_SECONDS", 0.2)
    with contextlib.closing(reading.Reader(crawl.cluster, "test", {tp: 0})) as reader:
        reader._consumer.pause(for_client([tp]))
        assert [record.value for record in reader.until({tp: 1})] == [b"one"]

    def time_out():
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))

    monkeypatch.setattr(progress, "_REPLACE_SECONDS", 0)
    with contextlib.closing(progress.Watcher(crawl.cluster, crawl.names)) as watcher:
        watcher._status.refresh = time_out
        with pytest.raises(KafkaException):
            watcher.look()
        assert patiently(watcher.look).partitions == 2


def test_a_watcher_rests_while_nothing_moves_and_wakes_for_news(crawl, monkeypatch):
    crawl.run("topics", "create")
    monkeypatch.setattr(progress, "_REST_FOR_EACH_LOOK", 1e9)  # as with countless partitions
    monkeypatch.setattr(progress, "_MAX_REST_SECONDS", 1e9)
    with contextlib.closing(progress.Watcher(crawl.cluster, crawl.names)) as watcher:
        patiently(watcher.look)
        watcher._moved_at -= 3600
        still = patiently(watcher.look)
        assert watcher.glance().looked_at == still.looked_at
        crawl.produce(crawl.names.status, codec.encode(Totals(queued=7)), "0", 0)
        wait_for(lambda: watcher.glance().sum("queued") == 7)
