"""What holds a crawl's files. A file appears whole, and is never changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, Protocol

from spotcrawl.streams.errors import UserError

REPAIR = "Restore it, or repair the output with `spotcrawl reextract --same`."


class OutputError(UserError):
    """The output cannot be used just now. The same call can be made again."""


class DamagedFileError(OutputError):
    def __init__(self, location: str, name: str, problem: object) -> None:
        super().__init__(f"{location}/{name} is damaged: {str(problem).rstrip('.')}. {REPAIR}")
        self.name = name


class OtherFormatError(Exception):
    """A file that is sound, and of a format version that this program does not know."""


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

    def set_aside(self, name: str) -> None:
        """Moves a damaged file to where no reader looks."""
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
    except OtherFormatError as error:
        message = f"{output.location}/{name} is of format version {error}. Upgrade spotcrawl."
        raise OutputError(message) from None
    except (ValueError, OSError) as error:
        raise DamagedFileError(output.location, name, error) from error
