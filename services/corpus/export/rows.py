"""The rows of an export. Documents are chosen, filtered, cleaned and cut, in that order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from spotcrawl.services.corpus.documents import Selection, documents
from spotcrawl.services.corpus.export.chunks import chunks_of
from spotcrawl.services.corpus.export.masking import masked
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS, Columns, ColumnType
from spotcrawl.services.corpus.tables import Row, Tables, records_of
from spotcrawl.services.rules.quality.prose import without_addresses
from spotcrawl.services.rules.quality.rules import quality_of
from spotcrawl.services.rules.quality.tokens import count_words


@dataclass(frozen=True)
class Choices:
    selection: Selection = "latest"
    where: str | None = None
    clean: bool = False
    chunks: int | None = None

    @property
    def columns(self) -> Columns:
        if self.chunks:
            return DOCUMENT_COLUMNS | {"chunk": ColumnType.INTEGER, "headings": ColumnType.TEXTS}
        return DOCUMENT_COLUMNS


@dataclass
class Counts:
    chosen: int = 0  # before `where`
    near_copies: int = 0  # that were not chosen
    matching: int = 0
    listings: int = 0
    flagged: int = 0
    flags: Counter[str] = field(default_factory=Counter)  # of those
    masks: Counter[str] = field(default_factory=Counter)
    rows: int = 0

    @property
    def documents(self) -> int:
        return self.matching - self.listings - self.flagged


class Rows:
    """To be iterated once. `counts` is complete after that."""

    def __init__(self, tables: Tables, choices: Choices) -> None:
        self.tables = tables
        self.choices = choices
        self.counts = Counts()
        self.files = tables.files()
        tables.create_views(self.files)  # for the subqueries of `where`
        if choices.where:  # a mistake shows before the long part
            tables.db.table("documents").filter(choices.where)

    def __iter__(self) -> Iterator[Row]:
        rows = self._matching()
        if self.choices.clean:
            rows = self._cleaned(rows)
        if self.choices.chunks:
            rows = _in_chunks(rows, self.choices.chunks)
        for row in rows:
            self.counts.rows += 1
            yield row

    def _matching(self) -> Iterator[Row]:
        for batch in documents(self.tables, self.files, self.choices.selection):
            if self.choices.where:
                batch = batch.set_alias("documents").filter(self.choices.where)
            for row in records_of(batch):
                self.counts.matching += 1
                yield row
        self.counts.chosen = len(self.tables.db.table("chosen"))
        if self.choices.selection == "latest":
            distinct = len(self.tables.db.table("distinct_texts"))
            self.counts.near_copies = distinct - self.counts.chosen

    def _cleaned(self, rows: Iterator[Row]) -> Iterator[Row]:
        counts = self.counts
        for row in rows:
            if row["quality_flags"] is None:  # its file has no such column
                row["words"], row["quality_flags"] = quality_of(row["text"], row["language"])
            if row["kind"] == "listing":
                counts.listings += 1
            elif row["quality_flags"]:
                counts.flagged += 1
                counts.flags.update(row["quality_flags"])
            else:
                row["text"] = masked(row["text"], counts.masks)
                row["title"] = row["title"] and masked(row["title"], counts.masks)
                yield row


def _in_chunks(rows: Iterator[Row], limit: int) -> Iterator[Row]:
    for row in rows:
        for number, (text, headings) in enumerate(chunks_of(row["text"], limit)):
            words = count_words(without_addresses(text))
            yield row | {"text": text, "words": words, "chunk": number, "headings": headings}
