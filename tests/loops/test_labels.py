"""pandas and xarray objects that C would pair by position."""

import jax
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from looping import looped
from support import assert_no_leak, failing

SERIES = pd.Series([1.0, 2, 3], list("abc"))
FRAME = pd.DataFrame([[1.0, 2], [3, 4]], list("ab"), list("xy"))
GRID = xr.DataArray([[1.0, 2], [3, 4]], dims=("x", "y"))
LINE = xr.DataArray([1.0, 2], {"x": [10, 20]})


@pytest.fixture(params=["cpython", "torch", "jax"])
def m(request):
    jax.config.update("jax_enable_x64", True)
    yield looped(request.param)
    jax.config.update("jax_enable_x64", False)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("dot", SERIES, SERIES[::-1]),
        ("dot", SERIES[1:], SERIES[:-1]),
        ("dot", FRAME, FRAME[::-1]),
        ("dot", FRAME, FRAME.loc["a"][::-1]),
        ("dot", GRID, GRID.T),
        ("dot", GRID, LINE),
        ("dot", LINE, LINE[::-1]),
        ("weighted", SERIES[:2], SERIES[1::-1]),
        ("matrix_dot", GRID, GRID.T),
        ("matrix_dot", FRAME, FRAME.T),
        ("matrix_dot", FRAME, FRAME[["y", "x"]]),
    ],
)
def test_labels_that_differ_are_refused(m, name, first, second):
    with pytest.raises(ValueError, match="have different labels"):
        getattr(m, name)(first, second)
    assert np.asarray(getattr(m, name)(first, second.to_numpy().copy())).sum() == (first.values * second.values).sum()


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("dot", SERIES, 2 * SERIES),
        ("dot", FRAME, FRAME.loc["b"]),
        ("dot", GRID.T, LINE),
        ("weighted", SERIES[:2], LINE.to_series()),  # two lengths of 2 need not be one dimension
        ("matrix_dot", GRID, GRID),
        ("matrix_dot", GRID, GRID.rename(x="y", y="z")),  # as for a product of matrices
    ],
)
def test_labels_that_agree(m, name, first, second):
    assert np.asarray(getattr(m, name)(first, second)).sum() == (first.values * second.values).sum()


def test_the_check_leaks_nothing():
    assert_no_leak(failing(looped().dot, ValueError, LINE, LINE[::-1]), LINE, times=100)
