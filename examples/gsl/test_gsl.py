"""The bindings of the GNU Scientific Library: special functions, random numbers, splines and integrals."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, interpolate, special, stats

from support import example_fixture

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
gsl = example_fixture(HERE / "gsl.yaml", "libgsl-dev")


@pytest.mark.parametrize("x", [0.5, 5, -1.5, 100])
def test_gamma(gsl, x):
    result = gsl.gamma(x)
    assert result.val == pytest.approx(special.gamma(x), rel=1e-12)
    assert 0 <= result.err < 1e-10 * abs(result.val)


def test_a_domain_error(gsl):
    with pytest.raises(gsl.GslError, match="input domain error"):
        gsl.gamma(-1)


def test_the_mersenne_twister_is_that_of_numpy(gsl):
    with gsl.Rng(42) as rng:
        assert [rng.get() for _ in range(5)] == np.random.RandomState(42).randint(2**32, size=5, dtype="u4").tolist()
        twin = rng.clone()
        assert rng.get() == twin.get()
    assert (twin.name(), gsl.Rng(1, "taus2").name()) == ("mt19937", "taus2")


def test_gaussian(gsl):
    rng = gsl.Rng(1)
    assert stats.kstest([rng.gaussian(2) for _ in range(2000)], stats.norm(scale=2).cdf).pvalue > 0.01


def test_spline(gsl):
    x, points = np.array([0, 1, 2.5, 3, 5]), np.linspace(0, 5, 11)
    cubic, linear = gsl.Spline(x, np.sin(x)), gsl.Spline(x, np.sin(x), gsl.Kind.linear)
    assert [cubic(point) for point in points] == pytest.approx(
        interpolate.CubicSpline(x, np.sin(x), bc_type="natural")(points)
    )
    assert [linear(point) for point in points] == pytest.approx(np.interp(points, x, np.sin(x)))
    with pytest.raises(gsl.GslError, match="domain"):
        cubic(6)
    for wrong, message in (([0, 2, 1], "must increase"), ([0], "too few")):
        with pytest.raises(ValueError, match=message):
            gsl.Spline(wrong, wrong)


def test_qags(gsl):
    def singular(x):
        return math.log(x) / math.sqrt(x)

    outer, inner = gsl.Integrator(), gsl.Integrator()
    assert outer.qags(singular, 0, 1)[0] == pytest.approx(integrate.quad(singular, 0, 1)[0])
    nested = outer.qags(lambda x: inner.qags(lambda y: math.exp(x * y), 0, 1)[0], 0, 2)[0]
    assert nested == pytest.approx(integrate.dblquad(lambda y, x: math.exp(x * y), 0, 2, 0, 1)[0])
    with pytest.raises(ValueError, match="math domain error|expected a positive input"):
        outer.qags(singular, -1, 0)
    with pytest.raises(gsl.GslError):
        gsl.Integrator(limit=2).qags(singular, 0, 1)


def test_the_demo(gsl, run_demo):
    assert run_demo(HERE).startswith("Result(val=24.0, err=")
