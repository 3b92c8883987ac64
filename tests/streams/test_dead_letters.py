import json
from types import SimpleNamespace

import pytest

from spotcrawl.streams.dead_letters import MAX_BYTES, DeadLetterGuard, Malformed
from spotcrawl.streams.kafka.inbox import Incoming
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.streams.process.identity import Identity


def incoming(value=b"text"):
    fields = {"topic": "t", "partition": 1, "offset": 7, "key": b"k", "value": value}
    fields["timestamp"] = (1, 0)
    message = {name: lambda given=given: given for name, given in fields.items()}
    return Incoming(SimpleNamespace(**message, headers=lambda: None))


def handle(folder, record, error=None):
    """As a newly started service would. Returns the dead letters."""

    def handler(record):
        if error:
            raise error

    letters = []
    guard = DeadLetterGuard(
        "links", CrashTracker(folder), lambda key, value: letters.append(json.loads(value))
    )
    guard.handle(record, handler)
    return letters


def test_a_letter_names_the_record_the_stage_and_the_reason(tmp_path):
    [letter] = handle(tmp_path, incoming(), Malformed("no URL"))
    assert letter.pop("at")
    assert letter == {
        "kind": "dead-letter",
        "v": 1,
        "stage": "links",
        "reason": "malformed record: no URL",
        "topic": "t",
        "partition": 1,
        "offset": 7,
        "key": "k",
        "value": "text",
    }


def test_a_huge_record_is_cut_and_bytes_are_kept_in_base64(tmp_path):
    [letter] = handle(tmp_path, incoming(b"\xff" * 4 * MAX_BYTES), ValueError("odd"))
    assert letter["cut"] and len(letter["value_base64"]) < 1.4 * MAX_BYTES


def test_a_record_in_hand_at_three_deaths_is_not_handled_again(tmp_path):
    for _ in range(3):
        with pytest.raises(SystemExit):
            handle(tmp_path, incoming(), SystemExit())
    [letter] = handle(tmp_path, incoming(), SystemExit())
    assert letter["reason"] == "it killed its reader 3 times"


def test_a_fault_of_the_machine_does_not_count_against_a_record(tmp_path):
    for _ in range(5):
        with pytest.raises(OSError, match="No space"):
            handle(tmp_path, incoming(), OSError("No space left on device"))
    assert handle(tmp_path, incoming()) == []


def test_processes_that_share_a_folder_have_names_of_their_own(tmp_path):
    first, second = Identity(tmp_path), Identity(tmp_path)
    assert first.name != second.name and first.folder != second.folder
