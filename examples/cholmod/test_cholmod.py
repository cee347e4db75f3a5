"""The bindings of CHOLMOD: a sparse Cholesky solve, against SciPy's sparse LU."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.linalg import spsolve

from support import assert_no_leak, example_fixture, failing

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
cholmod = example_fixture(HERE / "cholmod.yaml", "libsuitesparse-dev")


@pytest.fixture(scope="module")
def common(cholmod):
    with cholmod.Common() as made:
        made.print = 0
        yield made


def positive_definite(n, density=0.3, seed=0):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(n, n)) * (rng.random((n, n)) < density)
    return scipy.sparse.csc_array(root @ root.T + np.eye(n))


@given(st.sampled_from([1, 2, 7, 30, 150]), st.sampled_from(["i4", "i8"]), st.integers(0, 9))
def test_a_solve(common, n, index_dtype, seed):
    a, b = positive_definite(n, seed=seed), np.random.default_rng(seed).normal(size=n)
    expected = spsolve(a, b)
    a.indices, a.indptr = a.indices.astype(index_dtype), a.indptr.astype(index_dtype)
    assert_allclose(common.solve(common.cholesky(a), b).x, expected, atol=1e-10)


def test_an_empty_matrix(common):
    assert common.solve(common.cholesky(scipy.sparse.csc_array((0, 0))), []).x.shape == (0,)


@pytest.mark.parametrize("n", [3, 150])  # CHOLMOD has one method for small matrices, and one for large
@pytest.mark.parametrize("scale", [-1, 0])
def test_a_matrix_that_is_not_positive_definite(cholmod, common, n, scale):
    with pytest.raises(cholmod.NotPositiveDefinite):
        common.cholesky(positive_definite(n) * scale)


@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [
        ("indices", [0, 1, 0, 2], "out of range"),
        ("indices", [0, 0, 0, 1], "duplicate entries"),
        ("indptr", [0, 2, 5], "out of range"),
        ("indptr", [0, 3, 2], "out of order"),
        ("indptr", [0, 4], "a.indptr has shape"),
        ("data", [1.0], "has shape"),
    ],
)
def test_a_malformed_matrix(common, attribute, value, message):
    a = scipy.sparse.csc_array([[2.0, 1], [1, 2]])
    setattr(a, attribute, np.array(value))
    with pytest.raises((ValueError, IndexError), match=message):
        common.cholesky(a)


@given(st.integers(0, 500))
def test_no_indices_crash_it(common, seed):
    a, rng = positive_definite(4, density=0.6), np.random.default_rng(seed)
    for indices in (a.indices, a.indptr) * 10:
        before, position = indices.copy(), rng.integers(len(indices))
        indices[position] += rng.integers(-3, 4)
        with contextlib.suppress(ValueError, IndexError):
            common.solve(common.cholesky(a), np.ones(4))
        indices[:] = before


def test_other_wrong_arguments(common):
    with pytest.raises(TypeError, match="got csr_array"):
        common.cholesky(positive_definite(3).tocsr())
    with pytest.raises(ValueError, match="a must be square"):
        common.cholesky(scipy.sparse.csc_array((2, 3)))
    with pytest.raises(ValueError, match="b has shape"):
        common.solve(common.cholesky(positive_definite(3)), np.ones(4))


def test_the_permutation_outlives_its_factor_and_that_outlives_its_common(cholmod):
    with cholmod.Common() as common, common.cholesky(positive_definite(30)) as factor:
        permutation = factor.permutation
    assert sorted(permutation) == list(range(30))


def test_nothing_leaks(cholmod, common):
    a, b = positive_definite(20), np.ones(20)
    fail = failing(common.cholesky, cholmod.NotPositiveDefinite, -a)
    assert_no_leak(lambda: (common.solve(common.cholesky(a), b), fail()), a, b, common, times=1000)


def test_the_demo(cholmod, run_demo):
    assert run_demo(HERE).startswith("[2.5 4.  4.5 4.  2.5]")
