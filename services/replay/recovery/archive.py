"""What the WARC files say of each page: its validators and its links.

Processes read the files side by side, each into a small Parquet file. Those are kept until the
recovery has ended, so one that is stopped does not read them again.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import pyarrow
import pyarrow.parquet
from xxhash import xxh3_128_hexdigest

from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.links.discovery import links_of
from spotcrawl.services.replay.pages import page_of
from spotcrawl.services.replay.responses import MAX_HEAD_BYTES, Response, responses_in
from spotcrawl.services.replay.sources import Position, Source
from spotcrawl.services.rules.responses.status import validators_in
from spotcrawl.services.settings import children
from spotcrawl.services.settings.children import environment_for_child, without_secrets
from spotcrawl.services.settings.options import Settings
from spotcrawl.services.store import warc
from spotcrawl.services.store.warc_records import NOT_EXTRACTED_FIELD, RENDERED
from spotcrawl.streams.errors import UserError
from spotcrawl.streams.process.children import ProcessGroup
from spotcrawl.topics.names import LARGEST_RECORD
from spotcrawl.topics.records import Role

_SCHEMA = pyarrow.schema(
    [
        ("url", pyarrow.string()),
        ("id", pyarrow.string()),
        ("file", pyarrow.string()),
        ("time", pyarrow.float64()),
        ("is_sitemap", pyarrow.bool_()),
        ("is_rendered", pyarrow.bool_()),  # its links came from a DOM, which is not archived
        ("etag", pyarrow.string()),
        ("last_modified", pyarrow.string()),
        ("links", pyarrow.binary()),  # a Links, in MessagePack
    ]
)
_GROUP_BYTES = 8 << 20
_LOOK_SECONDS = 0.1


def read_archive(settings: Settings, folder: Path, show: Callable[[str], None]) -> list[Path]:
    """Returns the Parquet files, of which there is at least one."""
    environment = environment_for_child(settings, makes_requests=True)  # of a bucket
    settings = without_secrets(settings)
    output = open_output(settings.output)
    names = [name for name in output.names("warc") if name.endswith(warc.SUFFIX)]
    places = [f"{output.location}/{name}" for name in names]
    unread = [place for place in places if not _digest_of(place, settings, folder).exists()]
    count = min(settings.workers or os.cpu_count() or 1, len(unread))
    group = ProcessGroup(environment)
    try:
        readers = [_start(group, settings, folder, n, unread[n::count]) for n in range(count)]
        while any(reader.poll() is None for reader in readers):
            done = sum(name.endswith(".parquet") for name in os.listdir(folder))
            show(f"Reading the links of archived pages: {done:,} of {len(places):,} files")
            if any(reader.returncode for reader in readers):
                break
            time.sleep(_LOOK_SECONDS)
        for number, reader in enumerate(readers):
            if reader.returncode:
                said = (folder / f"{number}.log").read_text(errors="replace").splitlines()
                cause = said[-1] if said else f"exit status {reader.returncode}"
                raise UserError(f"The WARC files could not be read: {cause}")
    finally:
        group.end()
    empty = folder / "empty"
    pyarrow.parquet.write_table(_SCHEMA.empty_table(), empty)
    return [empty, *(_digest_of(place, settings, folder) for place in places)]


def _start(
    group: ProcessGroup, settings: Settings, folder: Path, number: int, places: list[str]
) -> subprocess.Popen[bytes]:
    share = folder / f"{number}.json"
    share.write_bytes(msgspec.json.encode(places))
    with (folder / f"{number}.log").open("wb") as log:
        return children.start(group, __name__, [share], settings, stdout=log, stderr=log)


def _digest_of(place: str, settings: Settings, folder: Path) -> Path:
    terms = [place, settings.agent_header, settings.no_sitemaps, settings.site_rules]
    return folder / f"{xxh3_128_hexdigest(repr(terms).encode())}.parquet"


def _read_file(place: str, settings: Settings, folder: Path) -> None:
    path = _digest_of(place, settings, folder)
    draft = path.with_suffix(".draft")
    with draft.open("wb") as file:
        with pyarrow.parquet.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
            rows = []
            size = 0
            for response in pages_in(place):
                links = _links_in(response, settings)
                rows.append(_row(response) | {"file": place, "links": links})
                size += len(links)
                if size >= _GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_pylist(rows, _SCHEMA))
                    rows = []
                    size = 0
            writer.write_table(pyarrow.Table.from_pylist(rows, _SCHEMA))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def pages_in(place: str) -> Iterator[Response]:
    """A damaged record is passed over, so its page is fetched again."""
    return responses_in(Source(place, 0), LARGEST_RECORD + MAX_HEAD_BYTES, Position())


def _row(response: Response) -> dict[str, object]:
    etag, last_modified = validators_in(response.header)
    return {
        "url": response.url,
        "id": response.record.field("WARC-Record-ID"),
        "time": response.at,
        "is_sitemap": _role_of(response) == "sitemap",
        "is_rendered": response.record.field(NOT_EXTRACTED_FIELD) == RENDERED,
        "etag": etag,
        "last_modified": last_modified,
    }


def _role_of(response: Response) -> Role:
    return "sitemap" if response.record.field(NOT_EXTRACTED_FIELD) == "sitemap" else "page"


def _links_in(response: Response, settings: Settings) -> bytes:
    """Whatever their scope. Nothing if the page cannot be read, as links too would have found."""
    page = page_of(response, settings)
    page.task.role = _role_of(response)
    page.task.no_sitemaps = settings.no_sitemaps
    page.media_type = response.record.field("WARC-Identified-Payload-Type")
    try:
        links = links_of(page, response.payload, response.at)
    except Exception:
        return b""
    links.dropped = {}
    return msgspec.msgpack.encode(links)


def _main(share: Path) -> None:
    settings = children.handed_down()
    try:
        for place in msgspec.json.decode(share.read_bytes()):
            _read_file(place, settings, share.parent)
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
