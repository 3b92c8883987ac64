import pytest

from spotcrawl.services.corpus.outputs.ranges import ranged_file
from spotcrawl.services.store.service import seconds_to_hold


@pytest.mark.parametrize(
    ("files", "quiet_seconds", "seconds"),
    [(0, 0, 60), (100, 0, 60), (500, 59, 300), (1_000_000, 0, 900), (1_000_000, 60, 60)],
)
def test_store_waits_longer_as_a_table_grows_unless_nothing_comes(files, quiet_seconds, seconds):
    assert seconds_to_hold(files, quiet_seconds) == seconds


def test_a_small_remote_file_costs_one_request_however_it_is_read():
    data = bytes(range(256)) * 100
    requests = []

    def read(start, end):
        requests.append((start, end))
        return data[start:end]

    file = ranged_file(read, len(data))
    for start in (len(data) - 8, 20_000, 4):  # as Parquet is read
        file.seek(start)
        assert file.read(8) == data[start : start + 8]
    assert requests == [(0, len(data))]
