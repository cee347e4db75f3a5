"""The bindings of Zstandard, against the `zstandard` package."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
zstd = example_fixture(HERE / "zstd.yaml", "libzstd-dev")


@given(data=st.builds(bytes.__mul__, st.binary(), st.integers(0, 50)), level=st.integers(-5, 12))
def test_against_another_binding(zstd, data, level):
    assert zstandard.decompress(zstd.compress(data, level)) == data
    assert zstd.decompress(zstandard.compress(data, level)) == data


def test_threads_share_contexts(zstd):
    messages = [bytes([i]) * (5000 + i) for i in range(64)]
    with zstd.Compressor() as compressor, zstd.Decompressor() as decompressor, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda data: decompressor.decompress(compressor.compress(data)), messages)) == messages
    with pytest.raises(ValueError, match="closed"):
        compressor.compress(b"")


def test_a_frame_that_states_no_size(zstd):
    packed = zstandard.ZstdCompressor(write_content_size=False).compress(b"abc" * 99)
    assert zstd.decompress(packed, max_size=1000) == b"abc" * 99
    with pytest.raises(zstd.ZstdError, match="Destination buffer is too small"):
        zstd.decompress(packed)


def test_corrupt_input_raises_with_the_message_of_zstd(zstd):
    with pytest.raises(zstd.ZstdError, match="^Unknown frame descriptor$"):
        zstd.decompress(b"this is not a frame")
    with pytest.raises(zstd.ZstdError, match="^Src size is incorrect$"):
        zstd.decompress(zstd.compress(bytes(range(256)))[:-5])


def test_the_demo(zstd, run_demo):
    assert run_demo(HERE).endswith("b'cwrap cwrap '\nUnknown frame descriptor\n")
