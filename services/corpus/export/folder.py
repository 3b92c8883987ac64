"""A folder that Hugging Face `datasets` loads: Parquet shards in `data/`, and a README.md."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from spotcrawl.services.corpus.export.card import MARK, card_of
from spotcrawl.services.corpus.export.files import write_parquet
from spotcrawl.services.corpus.export.rows import Rows
from spotcrawl.services.corpus.tables import Row
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.files import scratch_folder

SHARD_CHARACTERS = 500_000_000  # of text, which zstd packs to about a third
_SHARDS = "train-*.parquet"


def write_folder(folder: Path, rows: Rows, settings: Settings) -> None:
    """Replaces an earlier export once the new one is whole. Other files, as of git, stay."""
    _refuse_to_overwrite(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder, ".draft-") as draft:
        shards = _write_shards(draft / "data", rows)
        card = card_of(rows, shards, settings)
        (draft / "README.md").write_text(card, encoding="utf-8")
        (draft / "README.md").replace(folder / "README.md")
        if (folder / "data").exists():
            (folder / "data").rename(draft / "earlier")
        (draft / "data").rename(folder / "data")


def _refuse_to_overwrite(folder: Path) -> None:
    card = folder / "README.md"
    data = folder / "data"
    others = set(data.glob("*")) if data.is_dir() else {data}
    if card.is_file() and MARK in card.read_text(encoding="utf-8", errors="replace"):
        others -= set(data.glob(_SHARDS))
    else:
        others.add(card)
    for path in sorted(filter(Path.exists, others)):
        raise UserError(f"{path} is not from an export, and was left alone. Name another folder.")


def _write_shards(data: Path, rows: Rows) -> list[Path]:
    data.mkdir()
    shards: list[Path] = []
    rest = iter(rows)
    first = next(rest, None)
    while first or not shards:  # with no rows at all, one shard still tells the columns
        shards.append(data / _SHARDS.replace("*", f"{len(shards):05}"))
        with shards[-1].open("wb") as out:
            shard = _one_shard(chain([first], rest)) if first else ()
            write_parquet(out, rows.choices.columns, shard)
        first = next(rest, None)
    return shards


def _one_shard(rows: Iterator[Row]) -> Iterator[Row]:
    characters = 0
    for row in rows:
        yield row
        characters += len(row["text"])
        if characters >= SHARD_CHARACTERS:
            return
