"""A new broker's data folder. Kafka's tool for that takes a JVM of its own, so it is run once for
each user, and later folders get a copy of what it wrote."""

import base64
import contextlib
import os
import uuid
from pathlib import Path

from spotcrawl.ops.broker import jars

_BOOTSTRAP = "bootstrap.checkpoint"  # the feature levels, which depend only on Kafka's version


def new_id() -> str:
    """Kafka's form of a UUID. It must not begin with a dash."""
    return base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().strip("=")


def format_from_copy(data: Path) -> bool:
    """False if there is no copy yet."""
    try:
        bootstrap = (jars.cache_folder() / _BOOTSTRAP).read_bytes()
    except OSError:
        return False
    identity = f"version=1\nnode.id=1\ncluster.id={new_id()}\ndirectory.id={new_id()}\n"
    data.mkdir()
    _write(data / _BOOTSTRAP, bootstrap)
    _write(data / "meta.properties", identity.encode())
    return True


def keep_copy(data: Path) -> None:
    draft = jars.cache_folder() / f"{_BOOTSTRAP}.{os.getpid()}"
    with contextlib.suppress(OSError):  # the cache may be read-only
        _write(draft, (data / _BOOTSTRAP).read_bytes())
        draft.replace(draft.with_name(_BOOTSTRAP))


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
