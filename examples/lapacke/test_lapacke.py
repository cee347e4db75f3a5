"""The bindings of LAPACKE: linear systems, eigenvalues and singular values."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
lapack = example_fixture(HERE / "lapack.yaml", "liblapacke-dev")


def random(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gesv(lapack, dtype):
    a, b = random(5, 5).astype(dtype), random(5, 2).astype(dtype)
    x = lapack.gesv(a, b)
    assert x.dtype == dtype
    assert_allclose(x, np.linalg.solve(a, b), rtol=1e-3, atol=1e-5)
    assert np.array_equal(a, random(5, 5).astype(dtype))


def test_failures(lapack):
    with pytest.raises(np.linalg.LinAlgError, match="singular matrix: pivot 2 is zero"):
        lapack.gesv(np.ones((2, 2)), np.ones((2, 1)))
    with pytest.raises(ValueError, match="argument 4 has an illegal value"):
        lapack.gesv([[np.nan]], [[1.0]])


@pytest.mark.parametrize("upper", [False, True])
def test_syev(lapack, upper):
    a = random(6, 6)
    vectors, values = lapack.syev(a, upper)
    expected = np.linalg.eigh(a, "U" if upper else "L")
    assert_allclose(values, expected.eigenvalues)
    assert_allclose(np.abs(vectors), np.abs(expected.eigenvectors), atol=1e-12)


@pytest.mark.parametrize("n", [0, 1, 70])
def test_the_workspace_query(lapack, n):
    assert_allclose(lapack.eigenvalues(random(n, n)), np.linalg.eigvalsh(random(n, n)))


@pytest.mark.parametrize("shape", [(5, 3), (3, 5), (1, 1)])
def test_gesvd(lapack, shape):
    a = random(*shape)
    s, u, vt = lapack.gesvd(a)
    assert_allclose(s, np.linalg.svd(a, compute_uv=False))
    assert_allclose(u * s @ vt, a)


def test_the_demo(lapack, run_demo):
    assert run_demo(HERE).endswith("[1. 3.]\nsingular matrix: pivot 2 is zero\n")
