"""pandas and xarray objects as the items of a `list`."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cwrap.testing
from support import assert_no_leak, failing

DECLARATION = """
code: |
  static double weigh(int k, int n, const double** x, const double* w) {
    double sum = 0;
    for (int i = 0; i < k * n; i++) sum += x[i / n][i % n] * w[i % n];
    return sum;
  }
  static double dots(int k, const int* n, const double** a, const double** b) {
    return k ? weigh(1, *n, a, *b) + dots(k - 1, n + 1, a + 1, b + 1) : 0;
  }
  static double corners(int k, int n, const double** x) { return k ? (*x)[n - 1] + corners(k - 1, n, x + 1) : 0; }
functions:
  - name: weigh
    return: double
    arguments: [int k, int n, {arg: "const double x[n]", list: k, convert: true}, {arg: "const double w[n]", convert: true}]
  - name: dots
    return: double
    arguments:
      - int k
      - {arg: int n, list: k}
      - {arg: "const double a[n]", list: k, convert: true}
      - {arg: "const double b[n]", list: k, convert: true}
  - {name: corners, return: double, arguments: [int k, int n, {arg: "const double x[n][n]", list: k, convert: true}]}
"""
SERIES = pd.Series([1.0, 2, 3], list("abc"))
OTHER = pd.Series([4.0, 5, 6], list("xyz"))
GRID = xr.DataArray([[1.0, 2], [3, 4]], dims=("x", "y"))
ONES = np.ones(3)


@pytest.fixture(scope="module")
def m():
    return cwrap.testing.build(DECLARATION)


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda m: m.weigh([ONES, SERIES, SERIES, SERIES[::-1]], ONES), r"x\[1\] and x\[3\]"),
        (lambda m: m.weigh((SERIES, OTHER), ONES), r"x\[0\] and x\[1\]"),
        (lambda m: m.weigh([SERIES], SERIES[::-1]), r"x\[0\] and w"),
        (lambda m: m.dots([SERIES, OTHER], [SERIES, OTHER[::-1]]), r"a\[1\] and b\[1\]"),
        (lambda m: m.corners([GRID, GRID.T]), r"x\[0\] and x\[1\]"),
    ],
)
def test_labels_that_differ_are_refused(m, call, names):
    with pytest.raises(ValueError, match=f"{names} have different labels"):
        call(m)


def test_labels_that_agree(m):
    assert m.weigh([SERIES, ONES, 2 * SERIES], SERIES) == (3 * SERIES + 1) @ SERIES
    assert m.corners([GRID, GRID]) == 4


def test_items_with_their_own_lengths_are_unrelated(m):
    assert m.dots([SERIES, OTHER, SERIES[::-1]], [SERIES, OTHER, ONES]) == SERIES @ SERIES + OTHER @ OTHER + 6


def test_torch_refuses_items_with_labels():
    m = cwrap.testing.build(DECLARATION, target="torch")
    with pytest.raises(TypeError, match=r"x\[1\] has labels"):
        m.weigh([ONES, SERIES], ONES)
    assert m.weigh([ONES, SERIES.to_numpy()], ONES) == 9


def test_the_check_leaks_nothing(m):
    assert_no_leak(failing(m.weigh, ValueError, [SERIES, OTHER], ONES), SERIES, times=100)
