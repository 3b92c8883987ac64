"""How far a group is behind, and trimming a topic behind its slowest reader."""

from collections.abc import Iterable, Mapping

import msgspec

from spotcrawl.streams.kafka.partitions import TopicPartition


class Note(msgspec.Struct, omit_defaults=True):
    """Committed beside an offset by a reader that holds records for long before it commits them."""

    read: int = 0
    held: int = 0
    problem: str = ""
    texts: dict[str, int] = {}  # store's documents so far, by language
    skips: dict[str, int] = {}  # and the pages that gave none, by reason

    def text(self) -> str:
        return msgspec.json.encode(self).decode()


def note_of(committed: tuple[int, str] | None) -> Note:
    offset, text = committed or (0, "")
    try:
        note = msgspec.json.decode(text, type=Note) if text else Note()
    except msgspec.DecodeError:
        note = Note()
    note.read = max(note.read, offset)
    return note


def trim_point(
    tp: TopicPartition, groups: Iterable[Mapping[TopicPartition, tuple[int, str]]], spare: int
) -> int:
    """Below this offset every group has committed. The `spare` newest stay, for people to see."""
    return max(0, min(group.get(tp, (0, ""))[0] for group in groups) - spare)
