"""Pages whose main text is known, for fitting the weights and for measuring."""

import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec
import zstandard

from spotcrawl.services.rules.content.charsets import decode_text
from spotcrawl.topics.keys import domain_of

FORMATS = (
    "JSON Lines (.zst and .gz too) with html, text and optionally url and set; "
    "or a folder in which each NAME.html has a NAME.txt"
)
FOLDS = 3
# Japanese, Chinese and Thai put no spaces between words, so each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


class Labelled(msgspec.Struct):
    html: str
    text: str
    url: str = ""
    set: str = "all"

    @property
    def fold(self) -> int:
        """By domain, so that no template is both fitted on and measured."""
        key = domain_of(self.url) if self.url.startswith(("http://", "https://")) else self.text
        return zlib.crc32(key.encode()) % FOLDS

    @property
    def held_out(self) -> bool:
        return self.fold == 0


def read_labelled(*paths: Path) -> list[Labelled]:
    """Raises OSError or ValueError, with a message for the user."""
    pages = []
    for path in paths:
        found = list(_from_folder(path) if path.is_dir() else _from_lines(path))
        if not found:
            raise ValueError(f"{path} holds no labelled pages. Give {FORMATS}.")
        pages += found
    return pages


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).replace("\xad", "").lower())


def runs_of(words: list[str], length: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(length)), strict=False))


def f1(text: str, label: str, length: int = 1) -> float:
    """Over runs of this many words, so that neither markup nor spacing counts."""
    found, wanted = (Counter(runs_of(words_of(each), length)) for each in (text, label))
    if not found and not wanted:
        return float(words_of(text) == words_of(label))
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def _from_folder(folder: Path) -> Iterator[Labelled]:
    for label in sorted(folder.rglob("*.txt")):
        page = label.with_suffix(".html")
        if page.is_file():
            html = decode_text(page.read_bytes(), "text/html")
            name = "all" if label.parent == folder else label.relative_to(folder).parts[0]
            yield Labelled(html, label.read_text(encoding="utf-8"), set=name)


def _from_lines(path: Path) -> Iterator[Labelled]:
    number = 0
    try:
        with _open(path) as lines:
            for line in lines:
                number += 1
                if line.strip():
                    yield msgspec.json.decode(line, type=Labelled)
    except (msgspec.DecodeError, zstandard.ZstdError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}, line {max(number, 1)}: {error}. Give {FORMATS}.") from error


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    if path.suffix == ".zst":
        return io.BufferedReader(zstandard.open(path, "rb"))
    if path.suffix == ".gz":
        return gzip.open(path)
    return path.open("rb")
