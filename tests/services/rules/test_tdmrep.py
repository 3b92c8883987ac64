import json

import pytest

from spotcrawl.services.rules.robots.site_files import Reservations, reservations_text


def reserves(body):
    return Reservations(reservations_text(body)).reserves("http://a.test/old%20mills/one.pdf")


@pytest.mark.parametrize(
    ("rules", "is_reserved"),
    [
        ([("/", 1)], True),
        ([("/", "1")], True),
        ([("/", 0)], False),
        ([("/shop", 1)], False),
        ([("/old mills/", 1)], True),
        ([("*.pdf$", 1)], True),
        ([("https://a.test/old", 1)], True),
        ([("/old", 0), ("/", 1)], False),
        ([("/", 1), ("/old", 0)], True),
        ([("/", 0), ("/old", 1)], True),
        ([("/old", 0), ("/old", 1)], True),
        ([(7, 0), ("/", 1)], True),
    ],
)
def test_a_path_is_reserved_if_its_first_or_its_longest_match_says_so(rules, is_reserved):
    body = json.dumps([{"location": path, "tdm-reservation": value} for path, value in rules])
    assert reserves(body.encode()) is reserves(body.encode("utf-8-sig")) is is_reserved


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"1", b"[[]]", b"[" * 100_000, b'["\xff"]'], ids=len
)
def test_any_other_file_reserves_nothing(body):
    assert not reserves(body)
