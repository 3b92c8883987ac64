"""What holds a crawl's files. A file appears whole, and is never changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, Protocol

from spotcrawl.streams.errors import UserError


class OutputError(UserError):
    """The output cannot be used just now. The same call can be made again."""


class Output(Protocol):
    """Names are relative to the location, with `/` between their parts."""

    location: str

    def create(self, name: str, content: BinaryIO) -> bool:
        """Makes the file, durably, unless it exists. After an OutputError it may exist or not."""
        ...

    def open(self, name: str) -> BinaryIO:
        """A seekable file to read."""
        ...

    def exists(self, name: str) -> bool: ...

    def names(self, folder: str) -> list[str]:
        """Every file below a folder, in order."""
        ...

    def check_writable(self) -> None:
        """Raises OutputError if files cannot be made."""
        ...


@contextmanager
def reading(
    output: Output, name: str, open_file: Callable[[str], BinaryIO] | None = None
) -> Iterator[BinaryIO]:
    """A file to parse. A parser's complaint becomes an OutputError that names the file."""
    try:
        with (open_file or output.open)(name) as file:
            yield file
    except (ValueError, OSError) as error:
        message = (
            f"Cannot read {output.location}/{name}: {error}. Restore it, or give another --out."
        )
        raise OutputError(message) from error
