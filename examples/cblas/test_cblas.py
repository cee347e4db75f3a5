"""The bindings of CBLAS, against NumPy."""

import itertools
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
blas = example_fixture(HERE / "blas.yaml", "libopenblas-dev")
OPERATIONS = {"none": lambda a: a, "transpose": lambda a: a.T, "adjoint": lambda a: a.conj().T}


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def matrix(request):
    real, imaginary = np.random.default_rng(0).normal(size=(2, 8, 9))
    return (real + 1j * imaginary if "complex" in request.param else real).astype(request.param)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_dot(blas, matrix):
    assert_close(blas.dot(matrix[0, :8], matrix[:, 2]), matrix[0, :8] @ matrix[:, 2])
    assert blas.dot(matrix[0, :0], matrix[1, :0]) == 0
    with pytest.raises(ValueError, match="positive strides"):
        blas.dot(matrix[0], matrix[1, ::-1])


@pytest.mark.parametrize("trans", OPERATIONS)
def test_gemv(blas, matrix, trans):
    a = matrix[1:4, 2:7]
    x = matrix[: OPERATIONS[trans](a).shape[1], 0]
    assert_close(blas.gemv(a, x, 2, trans=trans), 2 * OPERATIONS[trans](a) @ x)
    with pytest.raises(ValueError, match="x has shape"):
        blas.gemv(a, matrix[0], trans=trans)


@pytest.mark.parametrize(("left", "right"), list(itertools.product(OPERATIONS, repeat=2)))
def test_gemm(blas, matrix, left, right):
    a = matrix[:2, 1:4] if left == "none" else matrix[:3, 1:3]
    b = matrix[3:6, 5:] if right == "none" else matrix[3:7, 6:]
    result = blas.gemm(a, b, trans_a=left, trans_b=blas.Transpose[right])
    assert result.dtype == matrix.dtype
    assert_close(result, OPERATIONS[left](a) @ OPERATIONS[right](b))
    with pytest.raises(ValueError, match="b has shape"):
        blas.gemm(a, matrix, trans_a=left, trans_b=right)


def test_blocks_of_one_matrix_are_not_copied(blas):
    whole = np.random.default_rng(0).normal(size=(400, 400))
    expected = whole[:200, :200] @ whole[200:, :200]
    tracemalloc.start()
    blas.gemm(whole[:200, :200], whole[200:, :200], out=whole[:200, 200:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000
    assert_close(whole[:200, 200:], expected)


def test_the_demo(blas, run_demo):
    assert run_demo(HERE).startswith("56.0\n")
