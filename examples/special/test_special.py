"""The vectorised special functions, against SciPy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.special
from numpy.testing import assert_allclose

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
special = example_fixture(HERE / "special.yaml", "libgsl-dev")
X = np.linspace(0.1, 20, 200)


def test_against_scipy(special):
    orders = np.arange(5)[:, None]
    assert_allclose(special.gamma(X)["val"], scipy.special.gamma(X), rtol=1e-12)
    assert_allclose(special.bessel_jn(orders, X)["val"], scipy.special.jv(orders, X), atol=1e-13)
    assert_allclose(special.zeta(X + 1)["val"], scipy.special.zeta(X + 1), rtol=1e-12)
    assert_allclose(special.zeta(X + 1, orders + 1)["val"], scipy.special.zeta(X + 1, orders + 1), rtol=1e-12)
    assert_allclose(special.airy_ai(-X)["val"], scipy.special.airy(-X)[0], atol=1e-12)
    assert_allclose(special.airy_ai(-X, "single")["val"], scipy.special.airy(-X)[0], atol=1e-6)
    assert_allclose(special.elliptic(X, orders / 5), scipy.special.ellipj(X, orders / 5)[:3], atol=1e-12)
    assert_allclose(special.legendre(4, X / 20), scipy.special.eval_legendre(orders, X / 20).T, atol=1e-13)


def test_a_number_gives_a_number(special):
    assert special.gamma(5) == special.Estimate(24, pytest.approx(0, abs=1e-13))
    assert special.elliptic(0, 0.5) == (0, 1, 1)


def test_statuses(special):
    with pytest.raises(special.GslError, match=r"input domain error \(at index 1\)"):
        special.gamma([1, 0, -1])
    with pytest.warns(special.GslWarning, match=r"overflow \(2 of 3 elements\)"):
        assert special.gamma([2, 200, 300])["val"].tolist() == [1, np.inf, np.inf]


def test_ufuncs_and_pandas(special):
    sn = special.ufuncs.elliptic.outer(X, [0, 0.5])[0]
    assert_allclose(sn[:, 0], np.sin(X), atol=1e-13)
    u = pd.Series(X, name="u")
    pd.testing.assert_series_equal(special.elliptic(u, 0)[1], np.cos(u))


def test_the_demo(special, run_demo):
    assert run_demo(HERE).endswith("input domain error (at index 1)\n")
