"""Real ledgers of one partition, driven by a seeded sequence of faults.

Owners come and go; an old one lives on as a zombie. Any call to the output or the table may fail
before or after its effect, kill its caller, or let another owner act first. The topic is trimmed
to the committed offset, so a record that was passed too early is gone for good.
"""

import io
import json
import random
from dataclasses import dataclass

from spotcrawl.services.corpus.files.inventory import Inventory
from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.store.ledger import Ledger
from spotcrawl.streams.state.rocks import Checkpoint
from tests.support.memory_table import MemoryTable
from tests.support.store import document, page, responses, rows, settled, text

RECORDS, STEPS = 40, 150
TEXTS = {(name, edits): text(name, edits, words=200) for name in range(12) for edits in (0, 1)}


class Killed(BaseException):
    pass


class MemoryOutput:
    location = "memory"

    def __init__(self, world):
        self.world, self.files = world, {}

    def create(self, name, content):
        self.world.perhaps_fail()
        content.seek(0)
        created = self.put(name, content.read())
        self.world.perhaps_fail()
        return created

    def put(self, name, data):
        is_free = name not in self.files
        self.files.setdefault(name, data)
        return is_free

    def open(self, name):
        self.world.perhaps_fail()
        return io.BytesIO(self.files[name])

    def exists(self, name):
        self.world.perhaps_fail()
        return name in self.files

    def names(self, folder):
        """Of the files that are made during a listing, it may show any."""
        before = set(self.files)
        for _ in range(self.world.pick.choice([1, 1, 30])):
            self.world.perhaps_interleave(0.8)
        shown = (n for n in self.files if n in before or self.world.pick.random() < 0.5)
        return sorted(name for name in shown if name.startswith(folder + "/"))


class Disk(MemoryTable):
    def __init__(self, world):
        super().__init__()
        self.world, self.saved = world, Checkpoint()

    def checkpoint(self):
        return self.saved

    def commit(self, source, offset):
        self.world.perhaps_fail(OSError)
        super().commit()
        self.saved = Checkpoint(source, offset)

    def wipe(self):
        self.rows, self.pending, self.saved = {}, {}, Checkpoint()


@dataclass(eq=False)
class Owner:
    ledger: Ledger
    disk: Disk
    cursor: int | None = None  # the next offset to read, once it has caught up
    busy: bool = False


class World:
    def __init__(self, kind, seed, spool):
        self.kind, self.spool, self.pick = kind, spool, random.Random(seed)
        self.output = MemoryOutput(self)
        self.log = self.make_log()
        self.owners, self.idle_disks = [], []
        self.committed, self.faults = 0, True

    def make_log(self):
        pick, log, offset = self.pick, {}, 0
        for n in range(RECORDS):
            offset += pick.choice([1, 1, 1, 3])
            url = f"http://a.test/{pick.randrange(15) if self.kind == 'documents' else n}"
            if self.kind != "documents":
                log[offset] = settled(url) if self.kind == "urls" else page(url)
            elif log and pick.random() < 0.2:
                log[offset] = pick.choice(list(log.values()))  # delivered again
            else:
                log[offset] = document(url, pick.choice([*TEXTS.values(), "", "", ""]), at=n)
        return log

    def run(self):
        for _ in range(STEPS):
            if not self.owners or self.pick.random() < 0.08:
                self.assign()
            self.step(self.pick.choice(self.owners))
        self.faults = False
        assert not Inventory(self.output, ["documents", "urls"]).gaps, "a reader would see a loss"
        owner = self.assign()
        for _ in range(STEPS):
            self.step(owner)
        for owner in self.owners:
            owner.ledger.close()
        assert self.committed == max(self.log) + 1, "the ledger is stuck"
        getattr(self, f"check_{self.kind}")()

    def assign(self):
        if len(self.owners) == 3:
            self.kill(self.owners[0])
        self.pick.shuffle(self.idle_disks)
        disk = self.idle_disks.pop() if self.idle_disks else Disk(self)
        if self.pick.random() < 0.3:
            disk.wipe()
        self.owners.append(Owner(Ledger(self.kind, "id", 0, self.output, disk, self.spool), disk))
        return self.owners[-1]

    def kill(self, owner):
        owner.ledger.close()
        self.owners.remove(owner)
        self.idle_disks.append(owner.disk)

    def step(self, owner):
        ledger, owner.busy = owner.ledger, True
        try:
            if owner.cursor is None:
                if ledger.catch_up(self.committed):
                    owner.cursor = ledger.position
            elif self.pick.random() < 0.5:
                unread = [offset for offset in self.log if offset >= owner.cursor]
                for offset in unread[: self.pick.randint(1, 3)]:
                    ledger.add(offset, self.log[offset], b"<p>Hello</p>")
                    owner.cursor = offset + 1
            else:
                ledger.flush()
        except OutputError:
            pass
        except Killed:
            self.kill(owner)
        owner.busy = False
        if self.owners and owner is self.owners[-1] and owner.cursor is not None:
            self.committed = max(self.committed, ledger.position)

    def perhaps_interleave(self, chance):
        others = [owner for owner in self.owners if not owner.busy]
        if self.faults and others and self.pick.random() < chance:
            self.step(self.pick.choice(others))

    def perhaps_fail(self, error=OutputError):
        self.perhaps_interleave(0.1)
        if self.faults and self.pick.random() < 0.08:
            raise self.pick.choice([error("it failed"), Killed()])

    def check_documents(self):
        """Against what one reader of the whole log would decide."""
        name_of = {value: name for (name, _), value in TEXTS.items()}
        first_url, originals, documents, skipped = {}, {}, [], []
        for record in {r.warc_record_id: r for r in self.log.values()}.values():
            if not record.text:
                skipped.append((record.warc_record_id, "no-text", None))
            elif record.text in first_url:
                reason = "unchanged" if first_url[record.text] == record.url else "duplicate"
                skipped.append((record.warc_record_id, reason, record.text))
            else:
                first_url[record.text], name = record.url, name_of[record.text]
                documents.append((record.warc_record_id, record.text, originals.get(name)))
                originals.setdefault(name, record.text)

        found = rows(self.output, "documents")
        text_of = {row["id"]: row["text"] for row in found}.get
        assert documents == [
            (r["warc_record_id"], r["text"], text_of(r["near_duplicate_of"])) for r in found
        ]
        assert skipped == [
            (r["warc_record_id"], r["reason"], text_of(r["duplicate_of"]))
            for r in rows(self.output, "skipped")
        ]

    def check_urls(self):
        assert [r["url"] for r in rows(self.output, "urls")] == [s.url for s in self.log.values()]

    def check_warc(self):
        urls = [record.task.url for record in self.log.values()]
        assert [url for url, _, _ in responses(self.output)] == urls
        indexes = b"".join(data for name, data in self.output.files.items() if ".cdxj" in name)
        indexed = [json.loads(line.split(b" ", 2)[2])["url"] for line in indexes.splitlines()]
        assert sorted(indexed) == sorted(urls)
