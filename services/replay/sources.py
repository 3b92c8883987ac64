"""The WARC files that a command is to read: on disk, in a bucket, or inside a WACZ package."""

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from spotcrawl.services.corpus.outputs.folder import disk_errors
from spotcrawl.services.corpus.outputs.ranges import ranged_file
from spotcrawl.streams.errors import UserError

if TYPE_CHECKING:
    from spotcrawl.services.corpus.outputs.bucket import Bucket

_WARC = (".warc", ".warc.gz")
_PACKAGE = ".wacz"
_MAX_NESTING = 3
# What zipfile raises for a member that is damaged, encrypted or packed in an unknown way.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
)
_BUCKET_READ_BYTES = 8 << 20  # in one request


class BadPackageError(Exception):
    pass


class Source(NamedTuple):
    location: str  # an absolute path, or gs://bucket/name
    size: int
    member: str = ""  # its name within a package
    modified: int = 0  # tells it from an earlier file of the same name and size
    inner: tuple[str, ...] = ()  # the packages in a package that lead to the member

    def __str__(self) -> str:
        return "/".join(filter(None, (self.location, *self.inner, self.member)))


class Position(NamedTuple):
    offset: int = 0  # in the file: of the record, or of its gzip member
    number: int = 0  # of the record in that member; all but a file gzipped as a whole have one


def sources_at(place: str) -> list[Source]:
    """A file of any name, or the WARC files below a folder or a prefix."""
    if place.startswith("gs://"):
        files = _in_bucket(place)
    elif "://" in place:
        raise UserError(f"{place} is not on this machine or in gs://. Download it first.")
    else:
        files = _on_disk(Path(os.path.abspath(os.path.expanduser(place))))
    return [source for file in files for source in _unpacked(file)]


@contextmanager
def opened(source: Source) -> Iterator[BinaryIO]:
    """Raises BadPackageError if the package around it fails, then or later."""
    with ExitStack() as stack:
        file = stack.enter_context(_open_file(source))
        try:
            for name in filter(None, (*source.inner, source.member)):
                file = stack.enter_context(_member_of(file, name))
            yield file
        except _ZIP_ERRORS as error:
            if not source.member:
                raise
            raise BadPackageError(str(error) or "it is cut short") from error


def _member_of(file: BinaryIO, name: str) -> BinaryIO:
    package = zipfile.ZipFile(file)
    info = package.getinfo(name)
    member = package.open(name)
    if info.compress_type != zipfile.ZIP_STORED:
        return cast(BinaryIO, member)
    # To seek backwards, zipfile would read the member again from its start.
    start = file.tell()

    def read(first: int, end: int) -> bytes:
        file.seek(start + first)
        return file.read(end - first)

    return ranged_file(read, info.file_size)


def _is_wanted(name: str) -> bool:
    return name.lower().endswith((*_WARC, _PACKAGE))


def _on_disk(path: Path) -> list[Source]:
    def fail(error: OSError) -> None:
        raise error

    with disk_errors("read", path):
        paths = [path]
        if path.is_dir():
            walk = os.walk(path, onerror=fail)
            paths = [Path(at, name) for at, _, names in walk for name in names if _is_wanted(name)]
        elif path.exists() and not path.is_file():
            raise UserError(
                f"{path} is a pipe or a device. Save it as a file, which is read twice."
            )
        return [
            Source(str(each), each.stat().st_size, modified=each.stat().st_mtime_ns)
            for each in sorted(paths)
        ]


def _in_bucket(place: str) -> list[Source]:
    name, _, prefix = place.removeprefix("gs://").partition("/")
    sizes = _bucket(name).sizes(prefix)
    wanted = [file for file in sorted(sizes) if file == prefix or _is_wanted(file)]
    return [Source(f"gs://{name}/{file}", sizes[file]) for file in wanted if file[-1] != "/"]


def _unpacked(file: Source) -> list[Source]:
    if not str(file).lower().endswith(_PACKAGE) or len(file.inner) >= _MAX_NESTING:
        return [file]
    try:
        with opened(file) as package:
            members = zipfile.ZipFile(package).infolist()
    except (BadPackageError, *_ZIP_ERRORS):  # its records may still be found
        return [file]
    inner = (*file.inner, file.member) if file.member else ()
    return [
        source
        for each in members
        if _is_wanted(each.filename)
        for source in _unpacked(
            file._replace(member=each.filename, size=each.file_size, inner=inner)
        )
    ]


def _open_file(source: Source) -> BinaryIO:
    if source.location.startswith("gs://"):
        name, _, file = source.location.removeprefix("gs://").partition("/")
        return io.BufferedReader(cast(io.RawIOBase, _bucket(name).open(file)), _BUCKET_READ_BYTES)
    with disk_errors("read", Path(source.location)):
        return Path(source.location).open("rb")


@cache
def _bucket(name: str) -> "Bucket":
    from spotcrawl.services.corpus.outputs.bucket import Bucket  # Google's client loads slowly

    return Bucket(f"gs://{name}")
