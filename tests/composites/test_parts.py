"""Types whose value is one Python object that holds several arguments: `struct` with arrays, and `parts`."""

import collections
import gc
import types
import weakref

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support import assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("composites/parts.yaml")

DENSE = np.array([[1.0, 0, 2], [0, 3, 0], [4, 0, 5], [0, 6, 0]])


def csc(dense=DENSE):
    return scipy.sparse.csc_array(dense)


@given(st.integers(0, 6), st.integers(0, 6), st.sampled_from(["i4", "i8"]), st.integers(0, 9))
def test_a_sparse_matrix(m, rows, columns, index_dtype, seed):
    rng = np.random.default_rng(seed)
    dense, v = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.4), rng.normal(size=columns)
    a = csc(dense)
    a.indices, a.indptr = a.indices.astype(index_dtype), a.indptr.astype(index_dtype)
    assert_allclose(m.times(a, v), dense @ v, atol=1e-12)


def test_only_the_listed_classes_will_do(m):
    assert_array_equal(m.times(scipy.sparse.csc_matrix(DENSE), np.ones(3)), DENSE.sum(1))
    with pytest.raises(
        TypeError, match="a must be one of scipy.sparse.csc_array, scipy.sparse.csc_matrix, got csr_array"
    ):
        m.times(scipy.sparse.csr_array(np.triu(np.ones((3, 3)))), np.ones(3))
    with pytest.raises(TypeError, match="got None"):
        m.times(None, np.ones(3))


@pytest.mark.parametrize(
    ("attribute", "value", "error", "message"),
    [
        (
            "indices",
            np.array([0, 2, 1, 4, 0, 2]),
            IndexError,
            r"a.indices\[3\] must be at least 0 and below 4 \(bounds \[0, a.m\]\)",
        ),
        ("indices", np.array([0, 2**40, 1, 3, 0, 2]), OverflowError, "a.indices"),
        ("indices", np.array([0, 2]), ValueError, r"a.indices has shape \(2,\), expected \(a.nnz=6,\)"),
        ("indptr", np.array([0, 2, 4, 7]), IndexError, r"a.indptr\[3\]"),
        ("indptr", np.array([0, 2, 6]), ValueError, r"a.indptr has shape \(3,\), expected \(a.n \+ 1=4,\)"),
        ("data", np.ones(6, "f4"), TypeError, "a.data must be an array of float64"),
        ("data", None, TypeError, "a.data must not be None"),
        ("_shape", (2**31, 3), OverflowError, r"a.shape\[0\] must fit int32"),
        ("_shape", (4,), TypeError, r"a.shape\[1\] is missing"),
    ],
)
def test_a_message_names_the_path(m, attribute, value, error, message):
    a = csc()
    setattr(a, attribute, value)
    with pytest.raises(error, match=message):
        m.times(a, np.ones(3))
    assert_no_leak(failing(m.times, error, a, np.ones(3)), a, a.indices, times=300)


def test_its_dimensions_size_the_other_arguments(m):
    with pytest.raises(ValueError, match=r"v has shape \(4,\), expected \(a.n=3,\)"):
        m.times(csc(), np.ones(4))
    assert (m.cells(csc()), m.row(csc()), m.row(csc(), 0)) == (4 * 3 + 6, 3, 0)
    with pytest.raises(IndexError, match=r"i must be at least 0 and below 4 \(bounds \[0, a.m\]\)"):
        m.row(csc(), 4)
    assert_array_equal(m.ramp(csc()), np.arange(6))


def test_a_part_must_not_overlap_out(m):
    a = csc()
    with pytest.raises(ValueError, match="y is written to, so it must not overlap a.data"):
        m.times(a, np.ones(3), out=a.data[:4])
    assert_array_equal(a.toarray(), DENSE)
    out = np.ones(4)
    assert m.times(a, np.ones(3), out=out) is out and (out == DENSE.sum(1)).all()


def test_none_is_a_null_pointer(m):
    assert (m.rows_or_minus_one(), m.rows_or_minus_one(None), m.rows_or_minus_one(csc())) == (-1, -1, 4)


def test_a_hook_sees_the_struct_and_cannot_make_c_overrun(m):
    assert_array_equal(m.times_hooked(csc(), np.ones(3), -1), DENSE[:, :2].sum(1))
    with pytest.raises(ValueError, match="too small"):
        m.times_hooked(csc(DENSE[:1]), np.ones(3), 0)
    with pytest.raises(ValueError, match="or larger after before_call"):
        m.times_hooked(csc(), np.ones(3), 1)


Named = collections.namedtuple("Named", "label data")


@pytest.mark.parametrize(
    "form",
    [
        lambda x: (x,),
        lambda x: (2, x),
        lambda x: {"data": x},
        lambda x: types.MappingProxyType({"size": 2, "data": x}),
        lambda x: types.SimpleNamespace(data=x, size="of no concern"),
        lambda x: Named("by name", x),
    ],
)
def test_a_tuple_a_mapping_or_an_object(m, form):
    x = np.array([1.0, 2])
    m.twice(form(x))
    assert x.tolist() == [2, 4]
    x[:] = 0
    assert_no_leak(lambda: m.twice(form(x)), x, times=300)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ((), TypeError, r"v must have the items \(data\), got a tuple of 0"),
        ((1, 2, 3), TypeError, "got a tuple of 3"),
        ((3, np.ones(2)), ValueError, "v.size is 3, but the arrays make it 2"),
        ({"data": np.ones(2), "dat": 1}, TypeError, "v has the unknown key 'dat'; a Vector has data"),
        (collections.defaultdict(list), TypeError, "v.data is missing"),
        (1.5, TypeError, "v.data is missing: v must be a tuple, a mapping or an object with data, got float"),
        ((np.broadcast_to(1.0, 1),), ValueError, "v.data must be writable"),
    ],
)
def test_what_is_no_vector(m, given, error, message):
    with pytest.raises(error, match=message):
        m.twice(given)


def test_a_part_that_a_property_makes_is_held_and_its_error_is_kept(m):
    class Fresh:
        @property
        def data(self):
            return np.arange(1000.0)

    class Broken:
        @property
        def data(self):
            raise KeyError("not loaded")

    y = np.zeros(1000)
    m.add(Fresh(), (y,))
    assert_array_equal(y, np.arange(1000))
    with pytest.raises(KeyError, match="not loaded"):
        m.add(Broken(), (y,))


def test_two_of_one_type_have_their_own_dimensions(m):
    x = np.ones(3)
    with pytest.raises(ValueError, match="unequal"):
        m.add((x,), (np.ones(2),))
    with pytest.raises(ValueError, match="x.data is written to, so it must not overlap y.data"):
        m.add((x,), (x,))


def test_structs_nest_and_init_gives_defaults(m):
    problem = {"weights": (np.array([1.0, 9, 2]),), "origin": (0, 0.5), "label": "ab"}
    assert m.evaluate(problem) == 10 * 3 + 0.5 + 2 + 7
    assert m.evaluate(tuple(problem.values())) == m.evaluate(problem)
    assert m.evaluate({**problem, "matrix": csc(), "scale": 2, "norm": "first", "negative": True}) == -2 + 9.5 + 4000
    broken = csc()
    broken.indices[0] = -1
    with pytest.raises(IndexError, match=r"p.matrix.indices\[0\] must be at least 0"):
        m.evaluate({**problem, "matrix": broken})


def test_parts_reach_c_in_a_row_and_choose_an_overload(m):
    for dtype, size in (("f4", 4), ("f8", 8)):
        values, dense = np.array([2, 3], dtype), np.arange(5, dtype=dtype)
        assert m.sparse_dot({"values": values, "indices": [1, 4], "length": 5}, dense) == 14 + 100 * size
    with pytest.raises(IndexError, match=r"s.indices\[1\] must be at least 0 and below 4"):
        m.sparse_dot((values, [1, 4], 4), dense[:4])
    with pytest.raises(ValueError, match="too many"):
        m.sparse_dot((dense, [0] * 5, 5), dense)
    with pytest.raises(TypeError, match="s.values must be an array of float64"):
        m.sparse_dot((values.astype("f4"), [1, 4], 5), dense)


def test_a_plugins_type_with_parts(m):
    assert m.weighted({"x": [1, 2], "weights": [10, 100]}) == 210
    with pytest.raises(ValueError, match=r"s.weights has shape \(1,\), expected \(s.n=2,\)"):
        m.weighted(([1, 2], [10]))


def test_beside_a_loop(m):
    out = np.zeros(2)
    assert m.scaled_rows(csc(), 2) == 8
    assert m.scaled_rows(csc(), [1, 2], out=out) is out and out.tolist() == [4, 8]


def test_a_struct_without_arrays_takes_a_mapping_or_an_object_too(m):
    assert m.area((2, 3)) == m.area({"height": 3, "width": 2}) == m.area(types.SimpleNamespace(width=2, height=3)) == 6
    with pytest.raises(TypeError, match="size has the unknown key 'depth'"):
        m.area({"width": 2, "height": 3, "depth": 4})
    with pytest.raises(TypeError, match="size must be a Size or a tuple of 2, got list"):
        m.area([2, 3])


def test_keep_alive_holds_the_arrays_themselves(m):
    holder = types.SimpleNamespace(data=np.full(3, 7.0))
    keeper, array = m.Keeper(holder), weakref.ref(holder.data)
    holder.data = None
    gc.collect()
    assert array() is not None and keeper.first() == 7
    keeper.close()
    assert array() is None


@pytest.mark.parametrize("given", [3, [3], None, "level"])
def test_an_object_needs_some_part_even_if_all_have_defaults(m, given):
    assert m.level_of({}) == m.level_of(()) == 7
    with pytest.raises(TypeError, match="options must be a tuple, a mapping or an object with level"):
        m.level_of(given)
