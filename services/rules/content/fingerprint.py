"""What tells that two texts are the same, or nearly so.

Keys decide partitions and sketches are kept in the output, so neither may ever change. Hence
nothing here depends on the Unicode tables of one Python version.
"""

import hashlib
import re
import string
from operator import eq
from typing import Final

from rensa import RMinHash
from xxhash import xxh3_64_intdigest

NEAR = 0.8  # the share of their shingles that a near copy and its original have in common
ID_BYTES = 16  # of the content hash
SKETCH_BYTES = 64
_SHINGLE_WORDS: Final = 5
_BANDS = 8
_BAND_BYTES = 6
_SLICE = 1 << 18  # characters; a huge text is never split into words all at once

_FOLD = bytes.maketrans(
    (string.ascii_uppercase + string.punctuation).encode(),
    (string.ascii_lowercase + " " * len(string.punctuation)).encode(),
)
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces: each character counts as a word.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff])")


def content_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def content_key(text: str) -> str:
    """One MinHash value: two texts share it as often as they share a shingle."""
    return f"{min(map(xxh3_64_intdigest, shingles(text[:_SLICE]))):016x}"


def sketch_of(text: str) -> bytes:
    """A byte of each of 64 MinHash values (Li and König, "b-Bit Minwise Hashing")."""
    minhash = RMinHash(num_perm=SKETCH_BYTES, seed=1)
    for start in range(0, len(text), _SLICE):
        minhash.update(shingles(text[start : start + _SLICE]))
    return bytes(value & 0xFF for value in minhash.digest())


def bands_of(sketch: bytes) -> list[bytes]:
    """Keys to look a sketch up by. Near copies very likely share one, and other texts none."""
    return [bytes([n]) + sketch[n * _BAND_BYTES : (n + 1) * _BAND_BYTES] for n in range(_BANDS)]


def similarity(one: bytes, other: bytes) -> float:
    """Estimates, from two sketches, the share of shingles that their texts have in common."""
    agreeing: int = sum(map(eq, one, other))
    return agreeing / SKETCH_BYTES


def shingles(text: str) -> list[bytes]:
    """Each run of five words, without ASCII case and punctuation."""
    if not text.isascii():
        text = " ".join(_UNSPACED.split(text))
    raw = text.encode(errors="replace")
    words = raw.translate(_FOLD).split()
    joined = b" ".join(words)
    if len(words) < _SHINGLE_WORDS:
        return [joined or raw]
    found = []
    start = 0
    end = -1
    for index, word in enumerate(words):
        end += len(word) + 1
        if index >= _SHINGLE_WORDS - 1:
            found.append(joined[start:end])
            start += len(words[index - _SHINGLE_WORDS + 1]) + 1
    return found
