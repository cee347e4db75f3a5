"""Which Python values each C number type accepts, and that their values arrive exactly."""

import ctypes
import decimal
import fractions
import math
import os
import pathlib
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.each_python

m = module_fixture("calls/scalars.yaml")

C_TYPES = {
    "schar": ctypes.c_byte,
    "uchar": ctypes.c_ubyte,
    "size": ctypes.c_size_t,
    "ptrdiff": ctypes.c_ssize_t,
    "alias": ctypes.c_ushort,
    **{u + name: getattr(ctypes, f"c_{u}{name}") for u in ("", "u") for name in ("short", "int", "long", "longlong")},
    **{f"{u}int{bits}": getattr(ctypes, f"c_{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)},
}
LIMITS = {name: (np.iinfo(np.dtype(c)).min, np.iinfo(np.dtype(c)).max) for name, c in C_TYPES.items()}
LIMITS |= {"int4": (-8, 7), "uint3": (0, 7), "int1": (-1, 0)}
NEAR_POWERS = st.builds(lambda s, p, d: s * 2**p + d, st.sampled_from([1, -1]), st.integers(0, 70), st.integers(-2, 2))


@pytest.mark.parametrize("name", LIMITS)
def test_integer_limits(m, name):
    echo, (low, high) = getattr(m, f"echo_{name}"), LIMITS[name]
    assert (echo(low), echo(high), echo(0)) == (low, high, 0)
    before = m.calls()
    for value in (low - 1, high + 1, 2**70, -(2**70)):
        with pytest.raises(OverflowError, match=rf"echo_{name}\(\): x must fit .*\({low} to {high}\), got {value}"):
            echo(value)
    assert m.calls() == before


@given(name=st.sampled_from(sorted(LIMITS)), value=NEAR_POWERS | st.integers())
def test_an_integer_is_exact_or_refused(m, name, value):
    echo, (low, high) = getattr(m, f"echo_{name}"), LIMITS[name]
    if low <= value <= high:
        assert echo(value) == value
    else:
        with pytest.raises(OverflowError):
            echo(value)


class Index:
    def __index__(self):
        return 7


@pytest.mark.parametrize("value", [np.int64(4), np.uint8(4), True, np.bool_(True), np.array(5), Index()])
def test_anything_with_index_is_an_integer(m, value):
    assert m.echo_int(value) == int(value)
    assert m.echo_double(value) == float(value)


@pytest.mark.parametrize(
    "value", [3.0, np.float32(3.14), "3", None, [1], 1j, np.array([1]), np.array(1.0), decimal.Decimal(1), np.ma.masked]
)
def test_no_other_is(m, value):
    with pytest.raises(TypeError, match=r"echo_int\(\): x must be an integer, got \w+"):
        m.echo_int(value)


def test_bool(m):
    assert [m.echo_bool(x) for x in (True, False, np.bool_(True), np.bool_(False))] == [True, False, True, False]
    for value in (1, 0, 1.0, None, "yes"):
        with pytest.raises(TypeError, match="x must be a bool"):
            m.echo_bool(value)


@given(value=st.floats(allow_nan=False))
@pytest.mark.parametrize(("name", "code"), [("double", "d"), ("float", "<f"), ("float16", "<e")])
def test_reals_round_as_struct_does(m, name, code, value):
    echo = getattr(m, f"echo_{name}")
    try:
        expected = struct.unpack(code, struct.pack(code, value))[0]
    except OverflowError:
        with pytest.raises(OverflowError, match="x must fit float"):
            echo(value)
    else:
        assert repr(echo(value)) == repr(expected)


def test_every_float16_and_every_tie(m):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    values = np.sort(values[np.isfinite(values)].astype(np.float64))
    values = np.concatenate([values, (values[1:] + values[:-1]) / 2])
    assert [m.echo_float16(x) for x in values.tolist()] == values.astype(np.float16).tolist()


def test_what_counts_as_a_real(m):
    assert m.echo_double(10**20) == 1e20
    assert m.echo_double(np.float32(0.5)) == m.echo_double(fractions.Fraction(1, 2)) == 0.5
    assert math.isnan(m.echo_float(math.nan))
    assert m.echo_float(-math.inf) == -math.inf
    for value in (10**400, decimal.Decimal("1e999")):
        with pytest.raises(OverflowError):
            m.echo_double(value)
    for value in (1j, np.complex64(1), "1.0", np.ones(1), None):
        with pytest.raises(TypeError, match="x must be a real number"):
            m.echo_double(value)


def test_complex(m):
    assert m.echo_complex128(1 + 2j) == 1 + 2j
    assert m.echo_complex128(3) == 3
    assert m.echo_complex64(np.complex64(0.1 + 0.2j)) == complex(np.complex64(0.1 + 0.2j))
    with pytest.raises(OverflowError):
        m.echo_complex64(1e300j)
    with pytest.raises(TypeError):
        m.echo_complex128("1+2j")


def test_char(m):
    assert (m.echo_char("N"), m.echo_char(b"T")) == ("N", "T")
    for value in ("", "NT", 78):
        with pytest.raises(TypeError, match="one character"):
            m.echo_char(value)
    with pytest.raises(OverflowError, match="ASCII"):
        m.echo_char("é")


@given(text=st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"])))
def test_strings_are_utf8(m, text):
    assert m.echo_string(text) == text
    assert m.length(text) == len(text.encode())


def test_other_strings(m):
    assert m.echo_string(b"bytes") == "bytes"
    assert m.echo_string(pathlib.Path("a/é")) == "a/é"
    assert m.echo_string(m.echo_string(b"\xff")) == os.fsdecode(b"\xff")
    assert m.echo_nullable(None) is None
    with pytest.raises(ValueError, match="x must not contain a NUL"):
        m.echo_string("a\0b")
    with pytest.raises(ValueError, match="not valid text"):
        m.echo_string("\ud800")
    for value in (None, 1, bytearray(b"a")):
        with pytest.raises(TypeError, match="x must be a str, bytes or a path"):
            m.echo_string(value)


def test_nothing_leaks(m):
    path, big = pathlib.Path("some/path"), 2**70
    assert_no_leak(lambda: m.echo_string(path), path)
    assert_no_leak(failing(m.echo_long, OverflowError, big), big)
    assert_no_leak(failing(m.echo_long, TypeError, path), path)
