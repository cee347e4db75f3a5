"""A loop over the arrays of pandas, xarray, Dask and numpy.ma."""

import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cwrap.testing
from looping import assert_same, bodies, looped
from support import MODULES, python


@pytest.fixture(scope="module")
def m():
    return looped()


def test_pandas(m):
    a, b = pd.Series([4.0, 8], list("xy"), name="a"), pd.Series([0.0, 4], list("yx"), name="a")
    pd.testing.assert_series_equal(m.blend(a, b), 0.25 * a + 0.75 * b)
    pd.testing.assert_series_equal(m.ufuncs.blend(a, b), 0.25 * a + 0.75 * b)
    pd.testing.assert_series_equal(m.offset(a), 1.5 * a)
    pd.testing.assert_series_equal(m.scaled(x=a.astype("f4"), a=2, shift=3), (2 * a + 3).astype("f4"))
    pd.testing.assert_series_equal(m.horner(np.array([1.0, 2]), a), 1 + 2 * a)
    pd.testing.assert_frame_equal(m.blend(a.to_frame(), 4), 0.25 * a.to_frame() + 3)
    assert m.sign_of(a, "negative").to_dict() == {"x": -1, "y": -1}
    assert [result.to_dict() for result in m.split(a / 8)] == [{"x": 0, "y": 1}, {"x": 0.5, "y": 0}]
    assert m.blend(pd.Series([4, None], dtype="Int64"), 0).tolist() == [1, pd.NA]
    assert m.weighted(pd.DataFrame({"a": [1, 2], "b": [3, 4]})).tolist() == [4, 6]
    assert m.make_body(a, b.astype(int)).map(lambda body: body["id"]).to_dict() == {"x": 4, "y": 0}


def test_a_function_may_have_the_name_of_an_operator():
    named = cwrap.testing.build("""
        code: "static double add(double a, double b) { return a - b; }"
        functions: [{name: add, vectorize: true, return: double, arguments: [double a, double b]}]
    """)
    assert named.add(pd.Series([3]), 1).tolist() == named.ufuncs.add(pd.Series([3]), 1).tolist() == [2]


def test_overloads_that_loop_over_other_arguments():
    mixed = cwrap.testing.build("""
        code: |
          static double f(const char* unit, double x) { return *unit == 'k' ? 1000 * x : x; }
          static double f(double a, double b) { return a + b; }
        functions:
          - {name: f, vectorize: true, return: double, options: [arguments: [const char* unit, double x], arguments: [double a, double b]]}
    """)
    a, b = pd.Series({"x": 1, "y": 2}), pd.Series({"y": 10, "x": 20})
    assert (mixed.f(a, b).to_dict(), mixed.f("k", a).to_dict()) == ({"x": 21, "y": 12}, {"x": 1000, "y": 2000})
    assert mixed.f(da.ones(2), 1).compute().tolist() == [2, 2]


def test_xarray(m):
    a, b = xr.DataArray([4.0, 8], {"x": [1, 2]}), xr.DataArray([0.0, 4, 8], {"y": [1, 2, 3]})
    xr.testing.assert_identical(m.blend(a, b), 0.25 * a + 0.75 * b)
    xr.testing.assert_identical(m.offset(xr.Dataset({"a": a})), xr.Dataset({"a": 1.5 * a}))
    lazy = m.blend(a.chunk(1), b)
    assert isinstance(lazy.data, da.Array)
    xr.testing.assert_identical(lazy.compute(), 0.25 * a + 0.75 * b)
    assert type(m.rotate(np.eye(3), b)) is np.ndarray


def test_masked_arrays(m):
    x = np.ma.array([[-999, 2.5], [3, 4]], mask=[[1, 0], [0, 0]])
    whole, rest = m.split(x)
    assert (whole.tolist(), rest.tolist()) == ([[None, 2], [3, 4]], [[None, 0.5], [0, 0]])
    assert m.blend(x, np.ma.array([0, 0], mask=[0, 1])).tolist() == [[None, None], [0.75, None]]
    assert m.ufuncs.blend(x, 0).mask.tolist() == x.mask.tolist()
    assert m.momentum(np.ma.array(bodies(2), mask=[0, 1]), 0).tolist() == [3, None]
    with pytest.raises(ValueError, match=r"at index \(1, 1\)"):
        m.split(-30 * x)
    with pytest.raises(TypeError, match="without a mask"):
        m.weighted(x)
    with pytest.raises(TypeError, match="without a mask"):
        m.ufuncs.weighted(x, x)


def test_a_type_that_declines_is_an_error(m):
    class Metres(np.ndarray):
        def __array_ufunc__(self, *_, **__):
            return NotImplemented

    with pytest.raises(TypeError, match="Metres cannot apply"):
        m.blend(np.ones(2).view(Metres), 1)
    assert m.blend(np.ones(2).view(np.recarray), 1).tolist() == [1, 1]


def test_dask_stays_lazy(m):
    def refuse(block):
        raise AssertionError("computed")

    never = da.ones((4, 3), chunks=2).map_blocks(refuse, meta=np.empty((0, 0)))
    assert [m.scaled(never, 2).shape, m.rotate(np.eye(3), never).shape, m.powers(never, 5).shape] == [
        (4, 3),
        (4, 3),
        (4, 3, 5),
    ]
    x = np.arange(12.0).reshape(4, 3)
    lazy = da.from_array(x, chunks=(3, 2))
    for name, arguments in {
        "scaled": (2,),
        "powers": (3,),
        "running": (),
        "offset": (x[0],),
        "blend": (lazy[:, :1],),
    }.items():
        result = getattr(m, name)(lazy, *arguments)
        expected = getattr(m, name)(x, *map(np.asarray, arguments))
        assert (type(result), result.dtype) == (da.Array, expected.dtype)
        np.testing.assert_array_equal(result.compute(), expected)
    assert m.scaled(lazy.astype("f4"), 2.0).dtype == "f4"
    assert_same(tuple(result.compute() for result in m.reverse(lazy)), list(m.reverse(x)))
    np.testing.assert_array_equal(m.momentum(da.from_array(bodies(4), 2), 0).compute(), m.momentum(bodies(4), 0))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_array_equal(m.ufuncs.blend(lazy, 4).compute(), m.blend(x, 4))
    with pytest.raises(ValueError, match="p has shape"):
        m.rotate(np.eye(3), lazy[:, :2])
    with pytest.raises(TypeError, match="writes nothing in place"):
        m.add_to(1, lazy)
    with pytest.raises(TypeError, match="labels are lost"):
        m.rotate(pd.DataFrame(np.eye(3)), pd.Series(x[0]), da.ones(2))


def test_dask_runs_on_distributed_workers(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
import cwrap, dask.array as da, numpy as np
from dask.distributed import Client

if __name__ == "__main__":
    m = cwrap.load({str(MODULES / "loops/loops.yaml")!r})
    with Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        x = da.ones((4, 3), chunks=2)
        lazy = m.rotate(np.eye(3), x, 2), m.sign_of(x, m.Sign.negative), m.ufuncs.blend(x, 5)
        print([float(result.sum().compute()) for result in lazy])
""")
    assert python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')") == "[24.0, -12.0, 48.0]"


@pytest.mark.parametrize("dtype", ["Float64", "Int64", "float64[pyarrow]"])
def test_c_never_sees_a_missing_value(m, dtype):
    x = pd.Series([-999, 2, 3], list("abc"), dtype=dtype).mask([True, False, False])  # split raises for -999
    whole, rest = m.split(x)
    assert (whole.to_dict(), rest.isna().tolist()) == ({"a": None, "b": 2, "c": 3}, [True, False, False])
    assert m.split(x.array)[0].tolist() == [pd.NA, 2, 3]
    assert m.blend(x, x[::-1].fillna(0)).tolist() == [pd.NA, 2, 3]
    assert m.sign_letter(x).tolist() == [pd.NA, b"+", b"+"]
    assert m.sign_of(x.to_frame())[0].tolist() == [pd.NA, 1, 1]
    with pytest.raises(ValueError, match="a missing value cannot be skipped"):
        m.running(x)


def test_a_list_takes_the_type_of_its_parameter(m):
    x = np.ma.array([2, 3], "f4", mask=[0, 1])
    assert m.product(x, [0.5, 1]).tolist() == [1, None]
    assert m.product([1, 2], x).tolist() == [2, None]
    assert m.product(da.from_array(x.data), [0.5, 1]).compute().tolist() == [1, 3]
    with pytest.raises(OverflowError, match="b must fit float32"):
        m.product(x, [1e300, 1])
    with pytest.raises(TypeError):
        m.plus(x.astype("i4"), [0.5, 1])
