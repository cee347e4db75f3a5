"""GSL's linear algebra against NumPy's, on whole arrays and on slices."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
linalg = example_fixture(HERE / "linalg.yaml", "libgsl-dev")

WHOLE = np.random.default_rng(0).normal(size=(12, 12))
sizes, steps = st.integers(1, 4), st.integers(1, 3)


@given(st.integers(0, 4), steps)
def test_vectors_with_any_step(linalg, n, step):
    whole = WHOLE.copy()
    row, column = whole[0, ::step][:n], whole[1:, 5][:n]
    assert linalg.dot(row, column) == pytest.approx(row @ column)
    expected = whole.copy()
    expected[1:, 5][:n] += 2 * row
    linalg.axpy(2, row, column)
    assert_allclose(whole, expected)


@given(st.integers(0, 4), st.integers(0, 4), st.integers(0, 4), steps)
def test_a_product_of_blocks_into_a_block(linalg, m, k, n, step):
    a, b, whole = WHOLE[::step][:m, 1 : 1 + k], WHOLE[2 : 2 + k, :n], np.ones((6, 6))
    linalg.matmul(a, b, out=whole[1 : 1 + m, 1 : 1 + n])
    assert_allclose(whole, np.pad(a @ b, ((1, 5 - m), (1, 5 - n)), constant_values=1), atol=1e-12)


@given(sizes, steps)
def test_lu(linalg, n, step):
    a = WHOLE[::step, ::step][:n, :n]
    factors, order, sign = linalg.lu(a)
    assert_allclose((np.tril(factors, -1) + np.eye(n)) @ np.triu(factors), a[order], atol=1e-12)
    assert sign * factors.diagonal().prod() == pytest.approx(np.linalg.det(a))


@given(sizes, steps)
def test_cholesky_in_a_block(linalg, n, step):
    a, whole, b = WHOLE[:n] @ WHOLE[:n].T, np.zeros((12, 12)), WHOLE[::step, 0][:n]
    block = whole[::step][:n, 2 : 2 + n]
    block[:] = a
    linalg.cholesky(block)
    assert_allclose(np.tril(block), np.linalg.cholesky(a))
    assert_allclose(linalg.cholesky_solve(block, b), np.linalg.solve(a, b))


def test_svd(linalg):
    u, v, s = linalg.svd(WHOLE[:, 3:7])
    assert_allclose(s, np.linalg.svd(WHOLE[:, 3:7], compute_uv=False))
    assert_allclose(u * s @ v.T, WHOLE[:, 3:7], atol=1e-12)


def test_errors(linalg):
    whole = WHOLE.copy()
    with pytest.raises(linalg.GslError, match="domain error"):
        linalg.cholesky(-np.eye(2))
    with pytest.raises(ValueError, match=r"b has shape \(3, 2\), expected \(k=2, n\)"):
        linalg.matmul(whole[:2, :2], whole[:3, :2])
    with pytest.raises(ValueError, match="a must"):  # a gsl_matrix has no step between columns
        linalg.matmul(whole[:2, :4:2], whole[:2, :2])
    with pytest.raises(ValueError, match="c is written to, so it must not overlap a"):
        linalg.matmul(whole[:2, :2], whole[4:6, :2], out=whole[1:3, 1:3])
    with pytest.raises(ValueError, match="GSL takes no empty matrix"):
        linalg.lu(np.zeros((0, 0)))
    assert_array_equal(whole, WHOLE)


def test_the_demo(linalg, run_demo):
    assert run_demo(HERE) == "[1.5 2. ]\n"
