"""`module.ufuncs`, through NumPy's own machinery."""

import pickle

import numpy as np
import pytest
from hypothesis import given

from looping import assert_same, bodies, by_python_loop, calls, looped
from support import assert_no_leak, python

pytestmark = [pytest.mark.oldest_python, pytest.mark.newest_python, pytest.mark.free_threaded, pytest.mark.sanitized]


@pytest.fixture(scope="module")
def m():
    return looped()


@given(calls())
def test_a_ufunc_agrees_with_a_python_loop(m, call):
    name, operands, ranks = call
    if name == "offset":
        operands, ranks = operands * 2, ranks * 2
    results = getattr(m.ufuncs, name)(*operands)
    assert_same(results, by_python_loop(name, operands, ranks))


def test_which_functions_have_one(m):
    assert isinstance(m.ufuncs.blend, np.ufunc)
    assert m.ufuncs.blend is m.ufuncs.blend
    assert (m.ufuncs.blend.__name__, m.ufuncs.blend.signature, m.ufuncs.split.nout) == ("blend", None, 2)
    assert [m.ufuncs.rotate.signature, m.ufuncs.total.signature] == ["(3,3),(3),()->(3)", "(4)->()"]
    assert m.ufuncs.outer_plus.signature == "(m,n),(m)->(m,n)"
    for name in ("add_to", "powers", "horner", "sign_of", "nibble_sum", "missing"):
        assert name not in dir(m.ufuncs)
        with pytest.raises(AttributeError, match=name):
            getattr(m.ufuncs, name)


def test_numpys_machinery(m):
    blend, x = m.ufuncs.blend, np.arange(300.0)
    running = [x[0]]
    for value in x[1:]:
        running.append(0.25 * running[-1] + 0.75 * value)
    assert blend.reduce(x) == running[-1]
    assert blend.accumulate(x).tolist() == running
    assert blend.reduce(np.stack([x, x], 1)).tolist() == [running[-1]] * 2
    assert blend.outer([4, 8], [0, 4]).tolist() == [[1, 4], [2, 5]]
    assert blend(x[:3], 4, out=np.full(3, -1.0), where=[True, False, True]).tolist() == [3, -1, 3.5]
    y = np.full(2, 16.0)
    blend.at(y, [0, 0], 0)
    assert y.tolist() == [1, 16]
    y = x.copy()
    np.testing.assert_array_equal(blend(y[:-1], 0, out=y[1:]), x[:-1] / 4)
    r, p = np.arange(9.0).reshape(3, 3), x.reshape(-1, 3).copy()
    np.testing.assert_array_equal(m.ufuncs.rotate(r, p.T, 1, axes=[(0, 1), 0, (), 0]), r @ p.T)
    np.testing.assert_array_equal(m.ufuncs.rotate(r, p, 1, out=p), x.reshape(-1, 3) @ r.T)
    assert m.ufuncs.twice(np.array([1, 2])).tolist() == [2, 4]
    with pytest.raises(OverflowError, match="x must fit int8"):
        m.ufuncs.twice(np.array([1, 200]))
    shift = np.arange(1)
    assert [m.ufuncs.scaled(np.ones(1, dtype), np.ones(1, dtype), shift).dtype for dtype in "bfd"] == ["i2", "f4", "f8"]


def test_errors_and_warnings_of_a_ufunc(m):
    pieces = np.arange(40_000, dtype="f4").reshape(200, 200)[:, :150]
    with pytest.warns(RuntimeWarning) as caught:
        m.ufuncs.split(pieces)
    assert [str(warning.message) for warning in caught] == [f"101 is high ({(pieces > 100).sum()} of 30000 elements)"]
    with pytest.raises(ValueError, match="^-101 is too low$"):
        m.ufuncs.split(-pieces)
    x = np.ones(4)
    assert_no_leak(lambda: m.ufuncs.split(x), x, times=2000)


def test_structs_in_a_ufunc(m):
    records, axis = bodies(4), np.int32(1)
    for _ in range(2):  # NumPy remembers its choice
        np.testing.assert_array_equal(m.ufuncs.momentum(records, 1), records["mass"] * records["state"][:, 1, 1])
        with pytest.raises(TypeError, match="no loop"):
            m.ufuncs.momentum(np.zeros(4, [("a", "f8")]), axis)
        with pytest.raises(TypeError, match="no loop"):
            m.ufuncs.momentum(records[["id", "mass", "state", "tag"]], axis)
        with pytest.raises(TypeError):
            m.ufuncs.grow(records, 1, out=np.zeros(4, [("a", "f8")]))
    packed = records.astype([(name, records.dtype[name]) for name in records.dtype.names])
    np.testing.assert_array_equal(m.ufuncs.momentum(packed, axis), m.momentum(records, 1))
    assert m.ufuncs.momentum(m.make_body(2, 1), [0, 1]).tolist() == [8, 10]
    assert m.ufuncs.total_mass([m.make_body(2, 1)] * 2) == 4
    assert m.ufuncs.make_body([1, 2], 3).tobytes() == m.make_body([1, 2], 3).tobytes()


def test_a_ufunc_is_pickled_for_a_fresh_process(m):
    assert pickle.loads(pickle.dumps(np.add)) is np.add
    assert python(f"import pickle; print(pickle.loads({pickle.dumps(m.ufuncs.blend)!r}).reduce([4, 4]))") == "4.0"


def test_a_narrow_integer_kernel_reduces_int64(m):
    plus, x = m.ufuncs.plus, np.arange(600).reshape(20, 30)
    assert plus.reduce([1, 2, 3]) == 6
    for array in (x, x.T, x.astype("i4"), x.astype("i2")):
        for axis in (0, 1):
            np.testing.assert_array_equal(plus.reduce(array, axis), array.sum(axis))
            np.testing.assert_array_equal(plus.accumulate(array, axis), array.cumsum(axis))
    assert plus.reduceat(x[0], [0, 4]).tolist() == np.add.reduceat(x[0], [0, 4]).tolist()
    assert [plus(array, 1).dtype for array in (x, x.astype("i4"))] == ["i8", "i4"]
    for wide in ([2**40, 1, 1], [1, 1, 2**40]):
        with pytest.raises(OverflowError, match="must fit int32"):
            plus.reduce(wide)


def test_a_reduction_of_bools_that_are_other_bytes(m):
    flags = np.frombuffer(bytes([255, 2] * 50 + [0, 4]), bool)
    assert (m.ufuncs.both.reduce(flags[:100]), m.ufuncs.both.reduce(flags)) == (True, False)
    assert m.ufuncs.both.accumulate(flags).view("u1").tolist() == [1] * 100 + [0, 0]


def test_characters_go_into_out(m):
    out = np.zeros(4, "S1")
    assert m.sign_letter([1, -1], out=out[::2]).base is out
    assert out.tolist() == [b"+", b"", b"-", b""]
    with pytest.raises(TypeError, match="out must have the dtype S1"):
        m.sign_letter([1, -1], out=np.zeros(2, "S2"))
    with pytest.raises(TypeError, match=r"pass out.view\('u1'\)"):
        m.ufuncs.sign_letter([1.0] * 4, out=out)
    m.ufuncs.sign_letter([1.0] * 4, out=out.view("u1"))
    assert out.tobytes() == b"++++"
