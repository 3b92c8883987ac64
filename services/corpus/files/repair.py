"""Repairs an output with damaged or missing files, in the order that `reextract` keeps:

1. `write_off` moves each damaged file aside, and puts a note in each gap of a chain.
2. Store starts, and forgets the texts that the notes name. The WARC files bring them back.
3. `finish` marks the notes. Until then readers refuse the output, since it lacks those pages.
"""

import io
import uuid
from collections.abc import Iterator

from spotcrawl.services.corpus.files import inventory, packing, parquet
from spotcrawl.services.corpus.files.chain import Chain, start_in
from spotcrawl.services.corpus.files.columns import TABLES
from spotcrawl.services.corpus.files.inventory import REEXTRACTED, REPAIRED, Gap, Inventory
from spotcrawl.services.corpus.files.packing import LedgerFile, WriteOff
from spotcrawl.services.corpus.outputs.base import DamagedFileError, Output, reading


def write_off(output: Output) -> Iterator[str]:
    """Yields what there is to tell."""
    for name in [name for folder in (*TABLES, "ledger") for name in output.names(folder)]:
        try:
            _check(output, name)
        except DamagedFileError:
            output.set_aside(name)
            yield f"{output.location}/{name} is damaged, and is moved to {packing.LOST}/."
    for gap in Inventory(output).gaps:
        note = WriteOff(packing.VERSION, gap.name, gap.end, _ids_in(output, gap))
        output.create(inventory.name_of(note), packing.packed(note))
        if gap.name.startswith("urls/"):
            yield f"{output.location}/{gap.name} is lost. The next round settles its URLs anew."
        else:
            yield f"{output.location}/{gap.name} is lost. Its texts come from the WARC files."


def unfinished(output: Output) -> list[str]:
    notes = map(inventory.name_of, inventory.write_offs(output))
    return [name for name in notes if not output.exists(name + REPAIRED)]


def finish(output: Output) -> None:
    """Each cursor then reads all files anew, since a lost file's name may be used again."""
    output.create(f"{REEXTRACTED}/{uuid.uuid4().hex}", io.BytesIO())
    for name in unfinished(output):
        output.create(name + REPAIRED, io.BytesIO())


def _check(output: Output, name: str) -> None:
    chain = Chain.containing(name)
    if chain and chain.kind == "ledger":
        packing.read(output, name, LedgerFile)
    elif name.startswith(packing.SEEDS) and name.endswith(packing.SUFFIX):
        packing.read(output, name, packing.SeedFile)
    elif name.endswith(".parquet"):
        inventory.verify(output, name)
        if chain:
            with reading(output, name) as file:
                parquet.end_of(file)


def _ids_in(output: Output, gap: Gap) -> list[bytes]:
    """Those that the ledger has for this stretch of its chain, and no file of texts has."""
    chain = Chain.containing(gap.name)
    if chain is None or chain.kind != "documents":
        return []
    ids = set()
    for name in reversed(chain.beside("ledger", packing.SUFFIX).files(output)):
        if start_in(name) < gap.end:
            ids |= {marks.id for marks in packing.read(output, name, LedgerFile).marks if marks.id}
        if start_in(name) <= start_in(gap.name):
            break
    for name in chain.files(output):
        with reading(output, name) as file:
            ids.difference_update(bytes.fromhex(row["id"]) for row in parquet.rows_in(file, ["id"]))
    return sorted(ids)
