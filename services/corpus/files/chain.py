"""The names of a chain of files, in which each is named by the end of the one before it."""

import re
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

from spotcrawl.services.corpus.outputs.base import Output

_NAME = re.compile(
    r"(?P<kind>\w+)/(?P<partition>\d{4,})/(?P<topic>[0-9a-f]{12})-(?P=partition)-\d{15}"
    r"(?P<suffix>\.parquet|\.msgpack\.zst|\.warc\.gz)"
).fullmatch


@dataclass(frozen=True)
class Chain:
    kind: str
    suffix: str
    topic: str
    partition: int

    @classmethod
    def of(cls, kind: str, suffix: str, topic_id: str, partition: int) -> Self:
        return cls(kind, suffix, _short(topic_id), partition)

    @classmethod
    def containing(cls, name: str) -> Self | None:
        """None for a file that is of no chain."""
        found = _NAME(name)
        if not found:
            return None
        return cls(found["kind"], found["suffix"], found["topic"], int(found["partition"]))

    def beside(self, kind: str, suffix: str) -> Self:
        return replace(self, kind=kind, suffix=suffix)

    def name(self, start: int) -> str:
        file = f"{self.topic}-{self.partition:04}-{start:015}{self.suffix}"
        return f"{self.kind}/{self.partition:04}/{file}"

    def holds(self, name: str) -> bool:
        return topic_in(name) == self.topic

    def files(self, output: Output) -> list[str]:
        return self.files_by_topic(output).get(self.topic, [])

    def files_by_topic(self, output: Output) -> dict[str, list[str]]:
        """This chain, and those that other topics left for the same partition."""
        chains: dict[str, list[str]] = {}
        for name in output.names(f"{self.kind}/{self.partition:04}"):
            if name.endswith(self.suffix):
                chains.setdefault(topic_in(name), []).append(name)
        return chains


def recovery_note(topic_id: str) -> str:
    """The name of an empty file: the crawl with this topic of URLs continues the earlier ones."""
    return f"ledger/recovered/{_short(topic_id)}"


def _short(topic_id: str) -> str:
    return blake2b(topic_id.encode(), digest_size=6).hexdigest()


def topic_in(name: str) -> str:
    return name.rpartition("/")[2].partition("-")[0]


def start_in(name: str) -> int:
    """0 for a file that someone else has put among ours."""
    start = name.rpartition("-")[2].partition(".")[0]
    return int(start) if start.isdecimal() else 0


def partition_in(name: str) -> int:
    """0 for a file that someone else has put among ours."""
    folder = name.split("/")[1]
    return int(folder) if folder.isdecimal() else 0
