"""How many partitions the lost crawl had. With another number, its texts would be stored again."""

from spotcrawl.ops.corpus.tables import Tables, rows_of
from spotcrawl.services.store.chain import partition_in
from spotcrawl.services.store.inventory import Inventory
from spotcrawl.services.web.fingerprint import content_key
from spotcrawl.topics.keys import partition_of

_MAX_PARTITIONS = 10_000
_FILES = 64
_TEXTS_OF_A_FILE = 16
_ANY_HASH = 1 << 31


def partitions_of_output(tables: Tables, preferred: int) -> int:
    """The number that puts a sample of the texts where they are.

    If there are so few texts that several numbers do, any of those keeps them stored once.
    """
    files = Inventory(tables.output, ["documents"]).files
    files = files[:: max(1, len(files) // _FILES)]
    sample = tables.db.sql(f"""
        select text, file_index from {tables.scan("documents", files)}
        where file_row_number < {_TEXTS_OF_A_FILE}
    """)
    places = [
        (partition_of(content_key(text), _ANY_HASH), partition_in(files[index]))
        for text, index in rows_of(sample)
    ]
    best = preferred
    fewest_misses = len(places) + 1
    for count in (preferred, *range(1, _MAX_PARTITIONS + 1)):
        misses = sum(hashed % count != partition for hashed, partition in places)
        if misses < fewest_misses:
            best = count
            fewest_misses = misses
        if not misses:
            break
    return best
