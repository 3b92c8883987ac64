"""An output in Google Cloud Storage, which shows an object only once it is whole."""

import io
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPException
from typing import Any, BinaryIO

from google.api_core import exceptions as api
from google.auth import exceptions as auth
from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption, InvalidResponse
from google.cloud.storage.retry import DEFAULT_RETRY
from urllib3.exceptions import HTTPError

from spotcrawl.services.corpus.outputs.base import OutputError
from spotcrawl.services.corpus.outputs.ranges import ranged_file
from spotcrawl.streams.errors import UserError

# The client's own 60 s a request and 120 s of retries would outlast a preemption's 30 s.
TIMEOUT = 6.0  # to connect, and for a silence
RETRY = DEFAULT_RETRY.with_delay(initial=0.2, maximum=1.0).with_timeout(3.0)
_CHUNK = 8 << 20  # of an upload, in one request; the client sends a smaller file whole anyway
# urllib3 gives the whole body of a request one deadline, so an upload's follows from its size.
# It stays below the 90 s after which a service counts as stuck.
_SLOWEST_LINK = 125_000  # bytes a second: 1 Mbit/s
_FAILURES = (api.GoogleAPIError, DataCorruption, InvalidResponse, HTTPError, HTTPException, OSError)


class Bucket:
    def __init__(self, location: str, on_progress: Callable[[], object] = lambda: None) -> None:
        """`on_progress` is called before each request of an upload."""
        self._on_progress = on_progress
        self._sizes: dict[str, int] = {}  # from listings, which saves a request for each file
        self.location = location.rstrip("/")
        self._name, _, prefix = location.removeprefix("gs://").partition("/")
        if not (self._name[:1].isalnum() and self._name[-1:].isalnum()):
            raise UserError(f'"{location}" names no bucket. Write gs://bucket/prefix.')
        self._prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""

    def create(self, name: str, content: BinaryIO) -> bool:
        size = content.seek(0, os.SEEK_END)
        with self._errors("write to"):
            blob = self._bucket.blob(self._prefix + name, chunk_size=_CHUNK)
            try:
                blob.upload_from_file(
                    _Watched(content, self._on_progress),
                    rewind=True,
                    size=size,
                    if_generation_match=0,
                    checksum="crc32c",
                    timeout=TIMEOUT + min(size, _CHUNK) / _SLOWEST_LINK,
                    retry=RETRY,
                )
            except api.PreconditionFailed:  # also a retry of an upload whose reply was lost
                return False
            except api.Forbidden:  # to an account that may not delete, a taken name can look so
                if self.exists(name):
                    return False
                raise
        return True

    def size_of(self, name: str) -> int:
        if name not in self._sizes:
            with self._errors("read"):
                blob = self._bucket.blob(self._prefix + name)
                blob.reload(timeout=TIMEOUT, retry=RETRY)
            return int(blob.size)
        return self._sizes[name]

    def open(self, name: str) -> BinaryIO:
        size = self.size_of(name)
        with self._errors("read"):
            blob = self._bucket.blob(self._prefix + name)

        def read(start: int, end: int) -> bytes:
            with self._errors("read"):
                data: bytes = blob.download_as_bytes(
                    start=start, end=end - 1, checksum=None, timeout=TIMEOUT, retry=RETRY
                )
                return data

        return ranged_file(read, size)

    def exists(self, name: str) -> bool:
        with self._errors("read"):
            return bool(self._bucket.blob(self._prefix + name).exists(timeout=TIMEOUT, retry=RETRY))

    def names(self, folder: str) -> list[str]:
        sizes = self.sizes(f"{folder}/")
        self._sizes |= sizes
        return sorted(sizes)

    def sizes(self, prefix: str) -> dict[str, int]:
        """Of every file whose name begins so."""
        with self._errors("read"):
            blobs = self._bucket.list_blobs(
                prefix=self._prefix + prefix,
                fields="items(name,size),nextPageToken",
                timeout=TIMEOUT,
                retry=RETRY,
            )
            return {blob.name.removeprefix(self._prefix): blob.size for blob in blobs}

    def set_aside(self, name: str) -> None:
        """The crawl's account has no right to delete."""
        raise OutputError(f"{self.location}/{name} is damaged. Delete it, and try again.")

    def check_writable(self) -> None:
        name = f".incoming/{uuid.uuid4().hex}"
        self.create(name, io.BytesIO(b"check"))
        with suppress(*_FAILURES):  # the account needs no right to delete
            self._bucket.blob(self._prefix + name).delete(timeout=TIMEOUT, retry=None)

    @cached_property
    def _bucket(self) -> Any:
        if os.environ.get("STORAGE_EMULATOR_HOST"):
            anonymous = AnonymousCredentials()  # type: ignore[no-untyped-call]
            return Client(project=None, credentials=anonymous).bucket(self._name)
        return Client(project=None).bucket(self._name)

    @contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except (auth.GoogleAuthError, *_FAILURES) as error:
            raise OutputError(f"Cannot {action} {self.location}: {_cause(error)}") from error


class _Watched:
    """What an upload needs of a file."""

    def __init__(self, file: BinaryIO, on_read: Callable[[], object]) -> None:
        self._file = file
        self._on_read = on_read
        self.seek = file.seek
        self.tell = file.tell

    def read(self, size: int = -1) -> bytes:
        self._on_read()
        return self._file.read(size)


def _cause(error: BaseException) -> str:
    if isinstance(error, api.RetryError) and error.cause:
        error = error.cause
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, auth.DefaultCredentialsError | auth.RefreshError) or status == 401:
        return "no valid credentials. Run `gcloud auth application-default login`."
    if status == 403:
        return "permission denied. Grant roles/storage.objectCreator and objectViewer."
    if status == 404:
        return "the bucket, or a file in it, does not exist."
    if isinstance(error, DataCorruption):
        return "the upload was damaged on its way (wrong checksum)."
    if status and status < 500 and status not in (408, 429):
        return f"Cloud Storage refused the request ({error})."
    return f"Cloud Storage is unavailable ({status or type(error).__name__})."
