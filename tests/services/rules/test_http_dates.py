import pytest

from spotcrawl.services.rules.content.headers import MAX_RETRY_AFTER, retry_after

NOON = 1_767_268_800.0  # 1 January 2026


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        (" 1.5 ", 1.5),
        ("30, 30", 30),
        ("9" * 400, MAX_RETRY_AFTER),
        ("Thu, 01 Jan 2026 12:01:00 GMT", 60),
        ("Thursday, 01-Jan-26 12:01:00 GMT", 60),
        ("Thu Jan  1 12:01:00 2026", 60),
        ("Thu, 01 Jan 2026 11:00:00 GMT", 0),
        *((header, 0) for header in ("", "-5", "nan", "soon", "Thu, 41 Jan 2026 12:01:00 GMT")),
    ],
    ids=lambda value: str(value)[:32],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after(header, NOON) == seconds


def test_a_date_is_read_by_the_servers_clock():
    assert retry_after("Thu, 01 Jan 2026 09:00:30 GMT", NOON, "Thu, 01 Jan 2026 09:00:00 GMT") == 30
