"""Where a crawl's files are kept: a folder or a bucket."""

from collections.abc import Callable
from pathlib import Path

from spotcrawl.services.corpus.outputs.base import Output
from spotcrawl.services.corpus.outputs.folder import Folder
from spotcrawl.streams.errors import UserError


def open_output(location: str, on_progress: Callable[[], object] = lambda: None) -> Output:
    """A folder or `gs://bucket/prefix`. Nothing is read or written yet.

    `on_progress` is called now and then during an upload, which can take minutes.
    """
    if location.startswith("gs://"):
        from spotcrawl.services.corpus.outputs.bucket import Bucket  # Google's client loads slowly

        return Bucket(location, on_progress)
    if "://" in location:
        raise UserError(f'--out takes a folder or gs://bucket/prefix, not "{location}".')
    return Folder(Path(location))
