"""A process's name and folder, which the next process of its kind on this machine inherits."""

import itertools
import uuid
from pathlib import Path

from spotcrawl.streams.process.files import replace_text, try_lock


class Identity:
    """Takes the first free slot under `folder`.

    Keeping the name through a restart gives a service its partitions back at once, and ends the
    transaction that its predecessor left open.
    """

    def __init__(self, folder: Path) -> None:
        slots = (folder / str(n) for n in itertools.count())
        self.folder = next(slot for slot in slots if try_lock(slot / "lock") is not None)
        saved = self.folder / "name"
        if not saved.exists() or not saved.read_text():
            replace_text(saved, uuid.uuid4().hex[:16])
        self.name = saved.read_text()


def names_in(folder: Path) -> list[str]:
    """Of the processes that have taken a slot under `folder`."""
    return [name for saved in folder.glob("*/name") if (name := saved.read_text())]
