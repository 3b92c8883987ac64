"""Store's counts of documents and of skipped pages agree with its files, whoever owns them."""

import msgspec

from spotcrawl.services.store import counts
from spotcrawl.services.store.counts import Counts
from spotcrawl.streams.kafka.lag import Note
from tests.support.memory_table import MemoryTable
from tests.support.store import document, text

RECORDS = [
    msgspec.structs.replace(document(url, words), **fields)
    for url, words, fields in [
        ("http://a.test/", text("a"), {"language": "de"}),
        ("http://b.test/", text("a"), {"language": "de"}),
        ("http://c.test/", "", {"skipped": "bot-check"}),
        ("http://d.test/", text("d"), {"language": None}),
    ]
]
OF_THREE = Counts({"de": 1}, {"duplicate": 1, "bot-check": 1})
OF_ALL = Counts({"de": 1, "unknown": 1}, OF_THREE.skips)


def test_each_record_counts_once_through_a_restart_and_a_move(store):
    first = store.ledger("documents")
    for offset in range(3):
        first.add(offset, RECORDS[offset])
    first.flush()
    first.add(3, RECORDS[3])
    assert first.counted() == OF_ALL
    first.close()
    for disk in (0, 1):
        later = store.ledger("documents", disk=disk)
        assert later.counted() == OF_THREE
        for offset, record in enumerate(RECORDS * 2):
            later.add(offset, record)
        assert later.counted() == OF_ALL
        later.close()


def test_any_number_of_languages_fits_into_a_note():
    table = MemoryTable()
    for n in range(2000):
        counts.add(table, True, f"{n:020}" if n % 2 else "\x01" * n)
    told = counts.to_tell(table)
    assert sum(told.texts.values()) == 2000
    assert len(Note(texts=told.texts).text()) < 1200
