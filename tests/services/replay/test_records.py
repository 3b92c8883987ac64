import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.replay.records import Damage, Record, records_in, records_of
from spotcrawl.services.replay.sources import Position, sources_at
from spotcrawl.streams.errors import UserError
from tests.services.replay.warcs import members, response
from tests.support.gcs import gcs  # noqa: F401
from tests.support.store import text

A, B, C = (response(f"http://{name}/", text(name).encode()) for name in "abc")
PACKINGS = {
    "plain": b"".join,
    "a member for each record": members,
    "gzipped as a whole": lambda records: gzip.compress(b"".join(records)),
}
each_packing = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


def read(data, start=None, limit=1 << 20):
    return list(records_of(io.BufferedReader(io.BytesIO(data)), limit, start or Position()))


def in_short(found):
    """Each record's host, and `!` for damage."""
    return "".join(
        "!" if isinstance(each, Damage) else each.field("WARC-Target-URI")[7] for each in found
    )


@each_packing
def test_reading_can_go_on_from_any_record(pack):
    data = pack([A, B, C])
    assert [in_short(read(data, each.position)) for each in read(data)] == ["abc", "bc", "c"]
    assert read(data, Position(len(data))) == []


@each_packing
def test_only_the_start_of_a_long_record_is_kept(pack):
    found = read(pack([A, B]), limit=100)
    assert [(len(each.block), each.is_over_limit) for each in found] == [(100, True)] * 2


@each_packing
@pytest.mark.parametrize(
    ("damaged", "problem"),
    [
        (B.replace(b" w1", b" w2"), "does not match its WARC-Block-Digest"),
        (B.replace(b"Content-Length", b"Content-Lost"), "has no Content-Length"),
        (B[:-30] + b"and more words than there were before\r\n\r\n", "Content-Length is wrong"),
        (b"\0" * 500 + b"\n", "not a WARC record"),
    ],
    ids=["a changed byte", "no length", "a wrong length", "zeros"],
)
def test_damage_is_named_and_the_next_record_is_found(pack, damaged, problem):
    found = read(pack([A, damaged, C]))
    assert in_short(found) == "a!c"
    assert problem in found[1].problem


@pytest.mark.parametrize("pack", [b"".join, members])
def test_a_record_that_was_cut_does_not_swallow_the_next(pack):
    assert in_short(read(pack([A]) + pack([B])[:-400] + pack([C]))) == "a!c"
    assert in_short(read(pack([A, B[:60], C]))) == "a!c"
    assert in_short(read(pack([A, B])[:-400])) == "a!"


@settings(max_examples=200)
@given(st.sampled_from([b"".join, members]), st.floats(0, 0.99), st.binary(min_size=1, max_size=9))
def test_no_damage_to_one_record_costs_another_or_changes_a_page(pack, where, noise):
    middle = bytearray(pack([B]))
    at = int(where * (len(middle) - len(noise)))
    middle[at : at + len(noise)] = noise
    found = read(pack([A]) + middle + pack([C]))
    blocks = [each.block for each in found if isinstance(each, Record)]
    a, b, c = (each.block for each in read(A + B + C))
    assert blocks == [a, b, c] or (blocks == [a, c] and len(found) > 2)


def read_all(place):
    sources = sources_at(str(place))
    return in_short([each for source in sources for each in records_in(source, 1 << 20)])


def package(compression, **files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name.replace("_", "."), content)
    return packed.getvalue()


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_package_of_packages_is_read(tmp_path, compression):
    one, two = package(compression, a_warc=A), package(compression, b_warc_gz=members([B]))
    (tmp_path / "all.wacz").write_bytes(package(compression, one_wacz=one, two_wacz=two, c_warc=C))
    assert read_all(tmp_path) == "abc"


def test_no_damage_to_one_package_costs_another(tmp_path):
    sound = package(zipfile.ZIP_DEFLATED, a_warc=A)
    (tmp_path / "b.wacz").write_bytes(package(zipfile.ZIP_DEFLATED, b_warc=B))
    for at in [*range(60), *range(len(sound) - 120, len(sound))]:
        (tmp_path / "a.wacz").write_bytes(sound[:at] + bytes([sound[at] ^ 0x81]) + sound[at + 1 :])
        assert read_all(tmp_path).endswith("b")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_folder_is_searched_for_warc_files_and_packages(tmp_path, compression):
    (tmp_path / "inner").mkdir()
    (tmp_path / "A.WARC").write_bytes(A)
    (tmp_path / "inner" / "b.warc.gz").write_bytes(members([B]))
    (tmp_path / "inner" / "b.cdx").write_text("an index")
    with zipfile.ZipFile(tmp_path / "z.wacz", "w", compression) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("archive/data.warc.gz", members([C, A]))
    assert read_all(tmp_path) == "abca"


def test_a_prefix_of_a_bucket_is_read(gcs):  # noqa: F811
    output = open_output(gcs.location)
    output.create("2026-01.warc.gz", io.BytesIO(members([A] * 200 + [B])))
    output.create("2026-02/c.warc", io.BytesIO(C))
    output.create("2027.warc", io.BytesIO(A))
    assert read_all(f"{gcs.location}/2026") == "a" * 200 + "bc"


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("missing.warc", "No such file"),
        ("https://a.test/x.warc", "Download it first"),
        ("/dev/null", "a pipe or a device"),
    ],
)
def test_a_place_that_cannot_be_read_is_named(place, message):
    with pytest.raises(UserError, match=message):
        sources_at(place)
