"""The bindings of zlib's streams, against the standard library's `zlib`."""

import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import assert_no_leak, example_fixture, failing

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
zstream = example_fixture(HERE / "zstream.yaml", "zlib1g-dev")
PIECES = st.lists(st.builds(bytes.__mul__, st.binary(max_size=40), st.integers(1, 30)), max_size=5)


def pump(stream, step, data, flush, room):
    """All that the stream makes of `data`."""
    made = b""
    while True:
        has_ended, piece = step(data, flush, room)
        made, data = made + piece, data[len(data) - stream.avail_in :]
        if has_ended or (not data and len(piece) < room):
            return made


@given(PIECES, st.integers(1, 9), st.sampled_from([15, -12, 31]), st.integers(1, 300))
def test_deflate_agrees_with_the_standard_library(zstream, pieces, level, wbits, room):
    ours, theirs = zstream.Deflate(level, wbits), zlib.compressobj(level, wbits=wbits)
    made = b"".join(pump(ours, ours.deflate, piece, "none", room) for piece in pieces)
    made += pump(ours, ours.deflate, b"", "finish", room)
    assert made == b"".join(map(theirs.compress, pieces)) + theirs.flush()
    assert (ours.total_in, ours.total_out) == (sum(map(len, pieces)), len(made))


@given(PIECES, st.integers(1, 50), st.integers(1, 300))
def test_inflate_undoes_the_standard_library(zstream, pieces, size, room):
    text, stream = b"".join(pieces), zstream.Inflate()
    packed = zlib.compress(text)
    parts = [packed[start : start + size] for start in range(0, len(packed), size)]
    assert b"".join(pump(stream, stream.inflate, part, "none", room) for part in parts) == text
    assert stream.adler == zlib.adler32(text)


def test_a_copy_goes_its_own_way(zstream):
    first = zstream.Deflate()
    first.set_dictionary(b"hello")
    start = first.deflate(b"hello, ")[1]
    second = first.copy()
    for stream, ending in ((first, b"you"), (second, b"world")):
        packed = start + stream.deflate(ending, "finish")[1]
        stream.close()
        assert zlib.decompressobj(zdict=b"hello").decompress(packed) == b"hello, " + ending


def test_errors(zstream):
    stream = zstream.Inflate()
    with pytest.raises(zstream.ZlibError, match="incorrect header check"):
        stream.inflate(b"not zlib")
    assert stream.msg == "incorrect header check"
    with pytest.raises(TypeError, match="Deflate"):
        zstream.Deflate.deflate(stream, b"")
    assert_no_leak(failing(zstream.Deflate, zstream.ZlibError, 42))
    assert_no_leak(zstream.Deflate, times=300)


def test_the_demo(zstream, run_demo):
    assert run_demo(HERE).endswith("b'to be or not to be' False\n")
