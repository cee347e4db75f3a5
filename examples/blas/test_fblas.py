"""The bindings of Fortran's BLAS, against SciPy and NumPy."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import blas as scipy_blas

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
blas = example_fixture(HERE / "fblas.yaml", "libopenblas-dev")
DTYPES = st.sampled_from(["float32", "float64", "complex64", "complex128"])
LENGTHS, OFFSETS, STEPS = st.integers(1, 5), st.integers(0, 3), st.sampled_from([1, 2, 3, -1, -2])
ORDERS, FLAGS, TRANS = st.sampled_from("CF"), st.integers(0, 1), st.integers(0, 2)
few = settings(max_examples=60)


def random(dtype, *shape, order="C"):
    real, imaginary = np.random.default_rng(shape).normal(size=(2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype, order)


def vector(dtype, count, offset, step, spare=0):
    return random(dtype, 1 + offset + (count - 1) * abs(step) + spare)


def scipys(name, dtype):
    renamed = {"dot": "dotu", "ger": "geru"} if "complex" in dtype else {"gerc": "ger"}
    return scipy_blas.get_blas_funcs(renamed.get(name, name), dtype=dtype)


def assert_agree(blas, name, dtype, *arguments, **keywords):
    """On the result, on whether it is one of the arguments, and on what becomes of those."""
    outcomes = []
    for function in (getattr(blas, name), scipys(name, dtype)):
        given = [argument.copy("K") if isinstance(argument, np.ndarray) else argument for argument in arguments]
        result = function(*given, **keywords)
        outcomes.append(
            [result, [result is argument for argument in given if isinstance(argument, np.ndarray)], *given]
        )
    for ours, theirs in zip(*outcomes, strict=True):
        if theirs is not None:
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("name", ["axpy", "dot", "dotc", "nrm2", "gemv", "ger", "gerc", "gemm"])
def test_the_signatures_are_scipys(blas, name):
    listed = re.search(r"\((.*)\)", scipys(name, "complex128").__doc__)[1]
    assert list(inspect.signature(getattr(blas, name)).parameters) == re.findall(r"\w+", listed)


@few
@given(DTYPES, LENGTHS, OFFSETS, STEPS, OFFSETS, STEPS, OFFSETS)
def test_level_1(blas, dtype, n, offx, incx, offy, incy, spare):
    x, y = vector(dtype, n, offx, incx, spare), 2 * vector(dtype, n, offy, incy, spare)
    assert_agree(blas, "axpy", dtype, x, y, n, 2.5, offx, incx, offy, incy)
    assert_agree(blas, "nrm2", dtype, x, n, offx, abs(incx))
    for name in ("dot", "dotc"):
        assert_agree(blas, name, dtype, x, y, n, offx=offx, incx=incx, offy=offy, incy=incy)
        assert_agree(blas, name, dtype, random(dtype, 9), random(dtype, 10), offx=offx, incx=incx)


@few
@given(DTYPES, LENGTHS, LENGTHS, ORDERS, TRANS, OFFSETS, STEPS, OFFSETS, STEPS, FLAGS, st.booleans())
def test_gemv(blas, dtype, m, n, order, trans, offx, incx, offy, incy, overwrite, has_y):
    a, x = random(dtype, m, n, order=order), vector(dtype, m if trans else n, offx, incx)
    y = 2 * vector(dtype, n if trans else m, offy, incy, spare=1) if has_y else None
    assert_agree(blas, "gemv", dtype, 1.5, a, x, 0.5, y, offx, incx, offy, incy, trans, overwrite)


@few
@given(DTYPES, st.sampled_from(["ger", "gerc"]), LENGTHS, LENGTHS, ORDERS, FLAGS, FLAGS, st.booleans())
def test_ger(blas, dtype, name, m, n, order, reverses, overwrite, has_a):
    a = random(dtype, m, n, order=order) if has_a else None
    x, y = random(dtype, m), 2 * random(dtype, n)
    assert_agree(blas, name, dtype, 1.5, x, y, -1 if reverses else 1, 1, a, overwrite_a=overwrite, overwrite_x=reverses)


@few
@given(DTYPES, LENGTHS, LENGTHS, LENGTHS, ORDERS, ORDERS, TRANS, TRANS, FLAGS, st.booleans())
def test_gemm(blas, dtype, m, n, k, order, order_c, trans_a, trans_b, overwrite, has_c):
    a, b = random(dtype, *((k, m) if trans_a else (m, k)), order=order), random(dtype, *((n, k) if trans_b else (k, n)))
    c = random(dtype, m, n, order=order_c) if has_c else None
    assert_agree(blas, "gemm", dtype, 1.5, a, b, 0.5, c, trans_a, trans_b, overwrite)


def test_nothing_reads_beyond_an_array(blas):
    x = np.ones(4)
    with pytest.raises(ValueError, match=r"y has shape \(4,\), expected .* so at least 7"):
        blas.dot(x, x, incy=2)
    with pytest.raises(IndexError, match="offx must be at least 0 and below 5"):
        blas.nrm2(x, offx=-1)
    with pytest.raises(ValueError, match="divides by zero"):
        blas.dot(x, x, incx=0)
    with pytest.raises(IndexError, match="trans must be at least 0 and below 3, got 3"):
        blas.gemv(1, np.eye(4), x, trans=3)
    with pytest.raises(ValueError, match="b has shape"):
        blas.gemm(1, np.eye(4), np.eye(3))


def test_the_demo(blas, run_demo):
    assert run_demo(HERE).startswith("6.0\nTrue [31. 41. 51.]\n")
