import gzip
import io
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from spotcrawl.services.rules.content.compression import Ending, unpack

TEXT = b"<p>" + random.Random(1).randbytes(20_000).hex().encode() * 8
LIMIT = 1 << 20
PACKERS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=2)),
    ("zstd", zstandard.compress),
]
each_packer = pytest.mark.parametrize(("name", "pack"), PACKERS)


@given(st.binary(max_size=2000), st.lists(st.sampled_from(PACKERS), max_size=4))
def test_layers_come_off_in_order(body, layers):
    data = body
    for _, pack in layers:
        data = pack(data)
    header = ", ".join(name.upper() for name, _ in layers)
    assert unpack(data, header, LIMIT, unlabelled=False) == (body, Ending.WHOLE)


@given(st.binary(), st.sampled_from(PACKERS), st.integers(0, 30), st.integers(0, 50))
def test_damaged_data_never_raises_or_passes_the_limit(junk, packer, keep, limit):
    name, pack = packer
    assert len(unpack(pack(TEXT[:500])[:keep] + junk, name, limit).body) <= limit


@each_packer
@pytest.mark.parametrize("junk", [b"\n", b"\0" * 9, b"<!-- cached -->" * 500], ids=len)
def test_junk_after_the_stream_is_ignored(name, pack, junk):
    assert unpack(pack(TEXT) + junk, name, LIMIT) == (TEXT, Ending.WHOLE)


@each_packer
@pytest.mark.parametrize("share", [0.0001, 0.01, 0.5, 0.99])
def test_a_cut_stream_is_never_taken_for_whole(name, pack, share):
    data = pack(TEXT)
    body, ending = unpack(data[: int(len(data) * share)], name, LIMIT)
    assert ending is Ending.CUT
    assert TEXT.startswith(body)


@each_packer
def test_a_bomb_stops_near_the_limit(name, pack):
    bomb = pack(b" " * (48 << 20))
    tracemalloc.start()
    try:
        assert unpack(bomb, name, LIMIT).ending is Ending.TOO_LARGE
        assert tracemalloc.get_traced_memory()[1] < 24 << 20
    finally:
        tracemalloc.stop()


@each_packer
def test_the_limit_is_exact(name, pack):
    assert unpack(pack(TEXT), name, len(TEXT)).ending is Ending.WHOLE
    assert unpack(pack(TEXT), name, len(TEXT) - 1).ending is Ending.TOO_LARGE


@pytest.mark.parametrize("name", ["gzip", "deflate", "br", "zstd", "none", "UTF-8"])
@pytest.mark.parametrize("body", [TEXT, b""], ids=len)
def test_a_label_on_a_body_that_was_never_packed_is_ignored(name, body):
    assert unpack(body, name, LIMIT) == (body, Ending.WHOLE)


def named_gzip(body):
    file = io.BytesIO()
    with gzip.GzipFile("page.html", "wb", fileobj=file) as packer:
        packer.write(body)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("", gzip.compress),
        ("deflate", gzip.compress),
        ("gzip", zlib.compress),
        ("x-gzip", named_gzip),
        ("gzip", lambda body: gzip.compress(gzip.compress(body))),
        ("gzip, gzip", gzip.compress),
        ("gzip", lambda body: gzip.compress(body)[:-8]),
        ("gzip", lambda body: gzip.compress(body[:99]) + gzip.compress(body[99:])),
        ("zstd", lambda body: zstandard.compress(body[:99]) + zstandard.compress(body[99:])),
    ],
)
def test_wrong_labels_lost_checksums_and_several_members_are_read(name, pack):
    assert unpack(pack(TEXT), name, LIMIT) == (TEXT, Ending.WHOLE)
