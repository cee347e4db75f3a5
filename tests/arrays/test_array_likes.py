"""What `convert` takes beyond arrays and lists: array-likes, numbers and wider integers."""

import collections

import dask.array as da
import jax.numpy as jnp
import numpy as np
import pandas as pd
import PIL.Image
import pyarrow as pa
import pytest
import torch
import xarray as xr
from hypothesis import given
from hypothesis.extra import numpy as arrays

import cwrap.testing

pytestmark = pytest.mark.sanitized

DECLARATION = """
code: |
  template <class T> static void same(int64_t size, const T* x, T* y) { while (size--) y[size] = x[size]; }
  inline int number(int chosen) { return chosen; }
defaults:
  cname: same<real>
  arguments: [CONSTANT view_x.size, {arg: "const real x[...]", convert: true}, {arg: "real y[...]", output: true}]
functions:
  - {name: single, dtypes: [float32]}
  - {name: short_, dtypes: [int16]}
  - {name: unsigned_, dtypes: [uint32]}
  - {name: integers, dtypes: [int8, int32, int16]}
  - {name: reals, dtypes: [float64, float32], targets: [cpython, torch]}
  - name: earlier
    cname: number
    return: int
    targets: [cpython]
    options:
      - arguments: [CONSTANT 1 + 0 * view_x.size, {arg: "const int32_t x[...]", convert: true, pass: false}]
      - arguments: [CONSTANT 2 + 0 * view_x.size, {arg: "const double x[n]", convert: true, pass: false}]
      - arguments: [CONSTANT 3 + 0 * arg_x, {arg: double x, pass: false}]
"""


@pytest.fixture(scope="module", params=["cpython", "torch", "jax"])
def m(request):
    return cwrap.testing.build(DECLARATION, target=request.param)


@pytest.fixture(scope="module")
def cpython():
    return cwrap.testing.build(DECLARATION)


def own_array(m, values):
    return torch.tensor(values) if m.__name__.endswith("torch") else values


VALUES = np.array([[1, 2], [3, 4]], "u1")


@pytest.mark.parametrize(
    "like",
    [
        pd.DataFrame(VALUES),
        pd.Series(VALUES[0]),
        pd.Index(VALUES[0]),
        xr.DataArray(VALUES),
        pa.array(VALUES[0]),
        pa.array([True, False]),
        pa.chunked_array(VALUES),
        PIL.Image.fromarray(VALUES),
        collections.deque(VALUES),
        da.from_array(VALUES),
        3,
        True,
        np.int8(3),
    ],
    ids=lambda like: type(like).__name__,
)
def test_array_likes_and_numbers(m, like):
    for function in (m.single, m.integers):
        result = np.asarray(function(like))
        assert (result.shape, result.tolist()) == (np.shape(like), np.asarray(like).tolist())


def test_the_dtype_of_an_array_like_chooses(cpython):
    assert [cpython.reals(pd.Series([1], dtype=dtype)).dtype for dtype in ("f4", "f8", "i8")] == ["f4", "f8", "f8"]
    assert (cpython.reals(1.5).dtype, cpython.reals(np.float32(1)).dtype, cpython.single(0.5)) == ("f8", "f4", 0.5)


@given(
    arrays.arrays(
        arrays.integer_dtypes() | arrays.unsigned_integer_dtypes(), arrays.array_shapes(min_side=0, max_side=3)
    )
)
def test_wider_integers_fit_or_raise(cpython, values):
    for function, limits in ((cpython.short_, np.iinfo("i2")), (cpython.unsigned_, np.iinfo("u4"))):
        if all(limits.min <= value <= limits.max for value in values.ravel().tolist()):
            assert function(values).tolist() == values.tolist()
        else:
            with pytest.raises(OverflowError, match="each element of x must fit"):
                function(values)


def test_values_never_choose_an_overload(m):
    assert np.asarray(m.integers(own_array(m, np.array([1], "u4")))).dtype == np.asarray(m.integers(1)).dtype == "i4"
    with pytest.raises(OverflowError, match="must fit int16"):
        np.asarray(m.short_(own_array(m, np.array([2**15], "i4"))))
    with pytest.raises(OverflowError, match="must fit"):
        m.single(1e300)


def test_they_are_tried_last(cpython):
    class Unwilling:
        def __array__(self, *_, **__):
            raise AssertionError("made an array")

        def __float__(self):
            return 1.0

    assert [cpython.earlier(value) for value in (np.ones(2, "i8"), 3, Unwilling(), pd.Series([1], dtype="i4"))] == [
        2,
        3,
        3,
        1,
    ]


@pytest.mark.parametrize(
    "wrong", ["12", None, {1: 2}, pd.Series(["a"]), pd.Series([1.5]), 1.5, np.ma.array([1]), pa.array([1, None])]
)
def test_what_is_still_refused(m, wrong):
    for function in (m.short_, m.integers):
        with pytest.raises(TypeError):
            function(wrong)


def test_a_jax_array_narrows_too():
    assert cwrap.testing.build(DECLARATION, target="jax").short_(jnp.arange(3)).tolist() == [0, 1, 2]
