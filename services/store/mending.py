"""Makes a lost file of `ledger/` anew from the texts, so that none of them is stored again."""

import logging
from bisect import bisect_right

from spotcrawl.services.corpus.files import packing, parquet
from spotcrawl.services.corpus.files.chain import Chain, start_in
from spotcrawl.services.corpus.files.packing import LedgerFile, Marks
from spotcrawl.services.corpus.outputs.base import Output, reading
from spotcrawl.services.store import documents

log = logging.getLogger(__name__)


def mend(output: Output, ledger: Chain, start: int, end: int, is_last: bool = False) -> bool:
    """Covers the first part of a gap: one file of texts at most. False if nothing is lost.

    After the last file there is a gap only if a file of `documents/` or `skipped/` lies in it.
    """
    name = ledger.name(start)
    marks: list[Marks] = []
    for texts in texts_beyond(output, ledger, start):
        with reading(output, texts) as file:
            texts_end = parquet.end_of(file)
            is_in_gap = texts_end <= end if is_last else start_in(texts) < end
            if start < texts_end and is_in_gap:
                marks = list(documents.marks_in(file))
                end = min(end, texts_end)
        if texts_end > start:
            break
    skipped = ledger.beside("skipped", ".parquet")
    if is_last and not marks and all(start_in(each) < start for each in skipped.files(output)):
        return False
    if output.create(name, packing.packed(LedgerFile(packing.VERSION, end, marks, []))):
        log.warning("%s/%s was lost, and is made anew from the texts.", output.location, name)
    return True


def texts_beyond(output: Output, ledger: Chain, offset: int) -> list[str]:
    """The files of `documents/` that may end after this offset."""
    texts = ledger.beside("documents", ".parquet").files(output)
    return texts[max(0, bisect_right(texts, offset, key=start_in) - 1) :]
