"""The orbits example, against SciPy's integrator."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.spatial.distance import pdist

import cwrap

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def orbits():
    return cwrap.load(HERE / "orbits.yaml")


@pytest.fixture
def systems(orbits):
    """Two systems of three bodies."""
    random, bodies = np.random.default_rng(0), np.zeros((2, 3), orbits.Body.dtype)
    bodies["mass"] = random.uniform(0.5, 1, (2, 3))
    bodies["position"] = 3 * np.eye(3) + random.random((2, 3, 3))
    bodies["velocity"] = random.normal(0, 0.2, (2, 3, 3))
    return bodies


def solved_by_scipy(bodies, time):
    def derivative(_, state):
        position, velocity = state.reshape(2, 3, 3)
        offsets = position - position[:, None]
        cubes = np.linalg.norm(offsets, axis=-1) ** 3 + np.eye(3)
        return np.ravel([velocity, (offsets * (bodies["mass"] / cubes)[..., None]).sum(1)])

    start = np.ravel([bodies["position"], bodies["velocity"]])
    return solve_ivp(derivative, (0, time), start, rtol=1e-10, atol=1e-12).y[:9, -1].reshape(3, 3)


def test_each_system_moves_as_scipy_has_it(orbits, systems):
    expected = [solved_by_scipy(systems[0], 1), solved_by_scipy(systems[1], 2)]
    orbits.advance(systems, [1e-3, 2e-3], steps=1000)
    assert_allclose(systems["position"], expected, atol=1e-6)


def test_energy_and_speed(orbits, systems):
    speeds, bodies = np.linalg.norm(systems["velocity"], axis=-1), systems[0]
    potential = pdist(bodies["mass"][:, None], lambda a, b: a[0] * b[0]) / pdist(bodies["position"])
    assert_allclose(orbits.speed(systems), speeds)
    assert orbits.energy(bodies) == pytest.approx(bodies["mass"] @ speeds[0] ** 2 / 2 - potential.sum())
    assert orbits.speed(orbits.Body("probe", 0, (0, 0, 0), (3, 4, 0))) == 5


def test_the_demo(run_demo):
    assert run_demo(HERE) == "after half a year: [-1.  0.  0.]\nspeeds: [0. 1.]\n"
