"""Integers of fewer than 8 bits, packed into bytes by Python and by C."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cwrap
from support import module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("arrays/subbyte.yaml")


def pack_by_hand(row, bits):
    whole = sum(int(value) % 2**bits << i * bits for i, value in enumerate(row))
    return list(whole.to_bytes(-(-len(row) * bits // 8), "little"))


@st.composite
def samples(draw):
    bits, signed, rows = draw(st.integers(1, 7)), draw(st.booleans()), draw(st.sampled_from([(), (2,), (0,), (2, 1)]))
    shape = (*rows, 8 * draw(st.integers(0, 2)) if rows else draw(st.integers(0, 19)))
    low = -(2 ** (bits - 1)) * signed
    values = np.random.default_rng(draw(st.integers(0, 99))).integers(low, low + 2**bits, shape, dtype=np.int16)
    return f"{'int' if signed else 'uint'}{bits}", bits, values


@given(sample=samples())
def test_python_and_c_agree_with_the_definition(m, sample):
    dtype, bits, values = sample
    n, like = values.shape[-1], np.zeros(values.shape[-1], bool)
    packed, widen = cwrap.pack(values, dtype), getattr(m, f"widen_{dtype}")
    assert packed.dtype == np.uint8
    assert packed.ravel().tolist() == pack_by_hand(values.ravel(), bits)
    assert np.array_equal(cwrap.unpack(packed, dtype, n), values)
    assert np.array_equal(getattr(m, f"narrow_{dtype}")(values), packed)
    assert np.array_equal(getattr(m, f"narrow_{dtype}")(values, out=np.full_like(packed, 255)), packed)
    for passed in (packed, values, packed[..., ::-1].copy()[..., ::-1], *([values.tolist()] if values.size else [])):
        assert np.array_equal(widen(passed, like), values)


@pytest.mark.parametrize("dtype", ["int4", "uint4", "int2", "uint2"])
def test_the_packing_is_that_of_jax(m, dtype):
    limits = ml_dtypes.iinfo(dtype)
    values = np.random.default_rng(0).integers(limits.min, limits.max + 1, (3, 8))
    narrow = values.astype(getattr(ml_dtypes, dtype))
    expected = jax.lax.bitcast_convert_type(jnp.asarray(narrow).reshape(3, -1, 8 // limits.bits), jnp.uint8)
    assert np.array_equal(cwrap.pack(values, dtype), expected)
    assert np.array_equal(cwrap.pack(narrow, dtype), expected)
    assert np.array_equal(getattr(m, f"widen_{dtype}")(narrow, np.zeros(8, bool)), values)
    assert np.array_equal(getattr(m, f"widen_{dtype}")(jnp.asarray(narrow), np.zeros(8, bool)), values)


def test_packed_bytes_are_not_copied(m):
    packed = np.zeros((2, 3), np.uint8)
    assert m.address(packed) == packed.ctypes.data
    assert m.count(np.zeros(2, np.uint8)) == 5
    for other in (np.zeros((2, 6), np.int8), np.zeros((2, 6), ml_dtypes.int4), [[0, 0]]):
        with pytest.raises(TypeError, match="uint8 that holds packed int4"):
            m.address(other)


def test_wrong_arrays(m):
    like = np.zeros(3, bool)
    for values in ([0, 8, 0], np.array([0, -9, 0]), np.array([0, 2**63, 0], "u8")):
        with pytest.raises(OverflowError, match=r"must fit int4 \(-8 to 7\)"):
            m.widen_int4(values, like)
    with pytest.raises(TypeError):
        m.widen_int4(np.zeros(3), like)
    for values in (np.zeros(3, "u1"), np.zeros(1, "u1"), [0] * 4, np.zeros((2, 2), "u1")):
        with pytest.raises(ValueError, match="has shape"):
            m.widen_int4(values, like)
    with pytest.raises(ValueError, match="must fill whole bytes"):
        m.narrow_int4(np.zeros((2, 3), "i2"))
    with pytest.raises(ValueError, match="no whole number of 3-bit elements"):
        m.widen_int3(np.zeros((2, 1), "u1"), like)


@pytest.mark.parametrize(
    ("function", "arguments", "error"),
    [
        (cwrap.pack, ([8], "int4"), OverflowError),
        (cwrap.pack, ([-1], "uint4"), OverflowError),
        (cwrap.pack, ([2**70], "uint4"), OverflowError),
        (cwrap.pack, ([1.0], "int4"), TypeError),
        (cwrap.pack, ([1], "int8"), ValueError),
        (cwrap.pack, (1, "int4"), ValueError),
        (cwrap.pack, ([[1]], "int4"), ValueError),
        (cwrap.unpack, (np.zeros(1, "i1"), "int4", 2), TypeError),
        (cwrap.unpack, (b"\0", "int4", 3), ValueError),
        (cwrap.unpack, (b"\0\0", "int4", 2), ValueError),
        (cwrap.unpack, (b"", "int4", -1), ValueError),
    ],
)
def test_wrong_calls_of_pack_and_unpack(function, arguments, error):
    with pytest.raises(error):
        function(*arguments)
