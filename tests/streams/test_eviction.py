import random

import pytest

from spotcrawl.streams.state.rocks import GRACE_SECONDS, Checkpoint, Database, Evictor

HALF = GRACE_SECONDS / 2


def filled(folder):
    database = Database(folder)
    for number in (0, 300):
        table = database.table(number)
        table.put(b"key", random.Random(number).randbytes(1 << 20))
        table.commit("topic", 7)
    return database


@pytest.mark.parametrize(
    ("owned_at_each_half_grace", "left"),
    [
        ([{0}, {0}], [0, 300]),
        ([{0}, {0}, {0}], [0]),
        ([{0}, {0, 300}, {0}, {0}], [0, 300]),  # it came back in between
        ([{0}, set(), set(), set(), {0}], [0, 300]),  # Kafka was down
    ],
)
def test_a_table_goes_once_it_has_been_away_for_the_grace(tmp_path, owned_at_each_half_grace, left):
    database = filled(tmp_path)
    evictor = Evictor(database)
    for turn, owned in enumerate(owned_at_each_half_grace):
        evictor.step(owned, turn * HALF)
    assert database.numbers() == left
    database.close()


def test_a_discarded_table_frees_its_disk(tmp_path):
    database = filled(tmp_path)
    database.discard([300])
    assert database.table(300).checkpoint() == Checkpoint()
    assert len(database.table(0).get(b"key")) == 1 << 20
    database.close()
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.*")) < 1.5 * (1 << 20)
