"""How many near copies the store finds, and how many it wrongly claims, with partitioning counted.

    python -m spotcrawl.ops.bench.near_copies TEXTS.jsonl

Each line of the file has a `text`, as `spotcrawl export` writes it. Every text is stored, and then
edited versions of it are judged by the partition that their key leads to.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from spotcrawl.services.rules.content.fingerprint import content_key, shingles
from spotcrawl.services.store import seen
from spotcrawl.streams.state.rocks import Database
from spotcrawl.topics.keys import partition_of
from spotcrawl.topics.records import Document

FLOORS = (0.98, 0.95, 0.9, 0.8, 0.7, 0.5, 0.0)  # of the true share of shingles in common
_EDITED_SHARES = (0.002, 0.01, 0.03, 0.06, 0.1, 0.2, 0.4)
_FEWEST_WORDS = 50


@dataclass
class RunCounts:
    pairs: Counter[float] = field(default_factory=Counter)  # by floor
    flagged: Counter[float] = field(default_factory=Counter)
    texts: int = 0
    false_matches: int = 0  # texts matched to another with which they share under half


def measure(texts: Iterable[str], partitions: int, folder: Path) -> RunCounts:
    database = Database(folder)
    pick = random.Random(0)
    tally = RunCounts()
    tables = [database.table(number) for number in range(partitions)]
    originals: dict[bytes, str] = {}

    def judge(text: str, store: bool) -> seen.Novelty:
        table = tables[partition_of(content_key(text), partitions)]
        record = Document(url="", fetched_at=0, warc_record_id=str(pick.random()), text=text)
        verdict = seen.judge(table, record)
        assert verdict
        if store:
            seen.remember(table, verdict.marks)
        return verdict

    for text in texts:
        verdict = judge(text, store=True)
        tally.texts += 1
        if verdict.is_original:
            originals[verdict.marks.id] = text
        elif verdict.near_duplicate_of:
            tally.false_matches += _shared(text, originals[verdict.near_duplicate_of]) < 0.5
    long = [text for text in originals.values() if len(text.split()) >= _FEWEST_WORDS]
    for text in long:
        for edited in _edits(text.split(), pick.choice(long).split(), pick):
            shared = _shared(text, edited)
            floor = next(floor for floor in FLOORS if shared >= floor)
            tally.pairs[floor] += 1
            tally.flagged[floor] += not judge(edited, store=False).is_original
    database.close()
    return tally


def _edits(words: list[str], others: list[str], pick: random.Random) -> Iterator[str]:
    """For each share: a passage replaced by another text's words, and single words replaced."""
    for share in _EDITED_SHARES:
        count = max(1, round(share * len(words)))
        start = pick.randint(0, len(words) - count)
        for indexes in (
            range(start, start + count),
            pick.sample(range(len(words)), count // 5 + 1),
        ):
            edited = words.copy()
            for index in indexes:
                edited[index] = pick.choice(others)
            yield " ".join(edited)


def _shared(one: str, other: str) -> float:
    ours = set(shingles(one))
    theirs = set(shingles(other))
    return len(ours & theirs) / len(ours | theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the recall of near copies.")
    parser.add_argument("texts", type=Path, help="JSON Lines with a `text` in each")
    parser.add_argument("--partitions", type=int, nargs="+", default=[1, 4, 64])
    arguments = parser.parse_args()
    with arguments.texts.open("rb") as lines:
        texts = [msgspec.json.decode(line)["text"] for line in lines]
    for partitions in arguments.partitions:
        with tempfile.TemporaryDirectory() as folder:
            tally = measure(texts, partitions, Path(folder))
        print(
            f"{partitions} partitions: {tally.false_matches} false matches in {tally.texts} texts"
        )
        for floor in FLOORS:
            if pairs := tally.pairs[floor]:
                share = tally.flagged[floor] / pairs
                print(f"  from {floor:.0%} in common: {share:.1%} of {pairs} edited texts flagged")


if __name__ == "__main__":
    main()
