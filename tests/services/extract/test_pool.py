from concurrent.futures import wait

import psutil
import pytest
from msgspec.structs import replace

from spotcrawl.services.extract.pool import Failed, Pool
from spotcrawl.services.extract.turns import PILE, SLOW_SECONDS, SPARE_WORKERS, Turns
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics import codec
from spotcrawl.topics.records import Page, Seed, Task
from tests.support.web import article, word_for

PAGE = Page(Task("http://a.test/", Seed("http://a.test/")), "urn:uuid:1", 0, "text/html")
BODY = article("mill").body


def text_in(answer):
    return codec.document(answer.value).text


@pytest.mark.slow
def test_a_page_past_the_deadline_costs_only_itself():
    pool = Pool(Settings(), 1, deadline=1.0)
    slow = pool.submit(PAGE, b"<p>Word after word.</p>" * 1_500_000)
    quick = pool.submit(PAGE, BODY)
    assert slow.result() == Failed("it took more than 1 s of CPU")
    assert word_for("mill") in text_in(quick.result())


def test_workers_that_are_killed_together_cost_no_page():
    before, pool = set(psutil.Process().children()), Pool(Settings(), 2)
    for worker in [pool._take_worker(), pool._take_worker()]:
        pool._put_back(worker)
    first, second = set(psutil.Process().children()) - before
    first.kill()
    second.kill()
    assert word_for("mill") in text_in(pool.submit(PAGE, BODY).result())
    pool.close()


@pytest.mark.slow
def test_a_page_that_fills_the_memory_costs_only_itself():
    before = set(psutil.Process().children())
    pool = Pool(Settings(), 1)
    cloned = "<p>" + "".join(f"<b id={n}>" for n in range(2000)) + "<p>x" * 4000
    assert isinstance(pool.submit(PAGE, cloned.encode()).result(), Failed)
    assert word_for("mill") in text_in(pool.submit(PAGE, BODY).result())
    [worker] = set(psutil.Process().children()) - before
    assert worker.memory_info().rss < 200 << 20
    pool.close()


@pytest.mark.slow
def test_a_page_that_hangs_is_given_up_and_other_domains_go_on():
    before = set(psutil.Process().children())
    pool = Pool(Settings(), 1, deadline=2.0)
    pool.submit(PAGE, BODY).result()
    [worker] = set(psutil.Process().children()) - before
    worker.suspend()
    hung = pool.submit(PAGE, BODY)
    other = pool.submit(replace(PAGE, task=Task("http://b.test/", PAGE.task.seed)), BODY)
    while wait([other], 0.1).not_done:
        pool.start_due()
    assert word_for("mill") in text_in(other.result())
    assert hung.result() == Failed("it took more than 6 s")
    pool.close()


def started(turns, now):
    names = []
    while turn := turns.start_next(now):
        turn.began = now
        names.append(turn.work)
    return names


def test_domains_take_turns():
    turns = Turns(3)
    for name in ("a1", "a2", "a3", "b1"):
        turns.add(name[0], name)
    assert started(turns, 0) == ["a1", "b1", "a2"]


def test_a_spare_worker_serves_only_domains_without_a_slow_page():
    turns = Turns(1)
    for name in ("a1", "a2", "b1"):
        turns.add(name[0], name)
    assert started(turns, 0) == ["a1"]
    assert turns.ready(0) == 2
    assert started(turns, SLOW_SECONDS) == ["b1"]
    assert turns.ready(SLOW_SECONDS) == 0


def test_spare_workers_are_few():
    turns = Turns(1)
    for name in "abcdefgh":
        turns.add(name, name)
    assert sum(len(started(turns, n * SLOW_SECONDS)) for n in range(8)) == 1 + SPARE_WORKERS


@pytest.mark.parametrize(("pages", "workers"), [(PILE, 1), (PILE + 1, 2), (100, 3)])
def test_a_worker_is_added_whenever_pages_pile_up(pages, workers):
    turns = Turns(3, at_first=1)
    for n in range(pages):
        turns.add("a.test", n)
    assert len(list(iter(lambda: turns.start_next(0.0), None))) == workers
