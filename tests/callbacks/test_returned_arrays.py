"""A `void` callback that returns an array, where it should have filled the one that it was given."""

import numpy as np
import pytest
import torch

import cwrap.testing
from support import assert_no_leak, failing

DECLARATION = """
code: |
  static void step(void (*f)(int, const double*, float*, float*), int n, const double* y, float* slope, float* square) {
    f(n, y, slope, square);
  }
  static void show(void (*f)(int, const double*), int n, const double* y) { f(n, y); }
types:
  Slope: {callback: "void(int n, const double y[n], float slope[n], float square[n][n])"}
  Watch: {callback: "void(int n, const double y[n])"}
functions:
  - name: step
    arguments: [Slope f, int n, "const double y[n]", {arg: "float slope[n]", output: true}, {arg: "float square[n][n]", output: true}]
  - {name: show, arguments: [Watch f, int n, "const double y[n]"]}
"""
Y = np.array([0.1, 2.0])


@pytest.fixture(scope="module")
def m():
    return cwrap.testing.build(DECLARATION)


@pytest.mark.parametrize(
    "results",
    [-Y, [1, 2], (1.0, 2.0), np.eye(2), [[1, 2], [3, 4]], (-Y, np.eye(2)), torch.ones(2)],
    ids=["array", "list", "tuple", "matrix", "rows", "both", "tensor"],
)
def test_results_that_c_would_never_see_are_refused(m, results):
    with pytest.raises(TypeError, match=r"step\(\): the result of f is an array, but C ignores"):
        m.step(lambda y, slope, square: results, Y)


@pytest.mark.parametrize("y", [Y, np.zeros(2)], ids=["new values", "the values that were there"])
def test_a_callback_may_fill_its_array_and_return_it_too(m, y):
    def assign(y, slope, square):
        slope[:] = 2 * y
        return 2 * y

    for callback in (assign, lambda y, slope, square: np.multiply(y, 2, out=slope)):
        assert m.step(callback, y)[0].tolist() == (2 * y).astype("f4").tolist()


@pytest.mark.parametrize("value", [None, 7, np.float32(1), "no", ["a", "b"], (None, None), [1, [2]], np.ones(3), {}])
def test_any_other_value_is_ignored(m, value):
    assert not m.step(lambda y, slope, square: value, Y)[0].any()


def test_a_callback_with_nothing_to_fill_may_return_an_array(m):
    assert m.show(lambda y: -y, Y) is None


def test_the_check_leaks_nothing(m):
    assert_no_leak(failing(m.step, TypeError, lambda *_: Y, Y), Y, times=100)
