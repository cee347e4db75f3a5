"""`bounds`, `layout: any`, `align`, least lengths, `copy: if_needed`, `signature` and Fortran, on every target."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from scipy import sparse

import cwrap
from cwrap.testing import build
from support import MODULES, assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("arrays/conventions.yaml")
X = np.arange(5.0) * 10
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.fixture(scope="module", params=["cpython", "torch", "jax"])
def target(request):
    jax.config.update("jax_enable_x64", True)
    array = {"cpython": np.array, "torch": lambda values: torch.from_numpy(np.array(values)), "jax": jnp.array}
    yield cwrap.load(MODULES / "arrays/conventions.yaml", target=request.param), array[request.param]
    jax.config.update("jax_enable_x64", False)


def test_bounds_name_the_position_and_the_value(target):
    m, array = target
    assert_array_equal(m.gather(array(X), array([4, 0, 4])), X[[4, 0, 4]])
    with pytest.raises(IndexError, match=r"at\[1\] must be at least 0 and below 5 \(bounds \[0, n\]\), got 5"):
        m.gather(array(X), array([4, 5, -1]))
    with pytest.raises(IndexError, match=r"i must be at least 0 and below 5 .*, got -1"):
        m.pick(array(X), -1)
    with pytest.raises(IndexError, match=r"at\[2\] must be at least -2 and below 4 .*, got -3"):
        m.nibbles([-2, 3, -3, 0])


def test_bounds_hold_after_hooks_and_in_loops(target):
    m, array = target
    assert m.pick_next(array(X), -1) == 0
    with pytest.raises(IndexError, match="got 5"):
        m.pick_next(array(X), 4)
    assert_array_equal(m.pick_each(array(X), array([[1, 2]])), [[10, 20]])
    with pytest.raises(IndexError, match=r"got 7 \(at index \(0, 1\)\)"):
        m.pick_each(array(X), array([[1, 7]]))
    assert_array_equal(m.gather_each(array([X, -X]), array(np.int32([1]))), [[10], [-10]])
    with pytest.raises(IndexError, match=r"at\[0\] .* got 5$"):
        m.gather_each(array([X, -X]), array(np.int32([5])))


def test_a_csr_matrix_cannot_read_out_of_range(m):
    matrix = sparse.random_array((6, 5), density=0.5, format="csr", rng=0)
    parts = [matrix.indptr, matrix.indices, matrix.data, X]
    np.testing.assert_allclose(m.spmv(*parts), matrix @ X)
    out = np.ones(6)
    for position, wrong in ((0, matrix.nnz + 1), (1, 5), (1, -1)):
        broken = [array.copy() for array in parts]
        broken[position][-1] = wrong
        with pytest.raises(IndexError, match=f"got {wrong}"):
            m.spmv(*broken, out=out)
    assert out.tolist() == [1] * 6


@given(st.data(), st.sampled_from(INTEGERS), st.integers(0, 150))
def test_bounds_agree_with_python(m, data, dtype, count):
    limits = np.iinfo(dtype)
    edges = st.sampled_from([int(limits.min), int(limits.max), limits.max // 2, 0, 2**63 - 1, -(2**63)])
    near = st.builds(lambda edge, by: max(-(2**63), min(edge + by, 2**63 - 1)), edges, st.integers(-3, 3))
    low, high = data.draw(near), data.draw(near)
    values = [max(int(limits.min), min(bound, int(limits.max))) for bound in (low, high - 1, (low + high) // 2)]
    at = np.resize(np.array(values, dtype), count)
    if count and data.draw(st.booleans()):
        odd = st.sampled_from([low - 1, high, int(limits.min), int(limits.max)])
        at[data.draw(st.integers(0, count - 1))] = max(int(limits.min), min(data.draw(odd), int(limits.max)))
    at = at[:: data.draw(st.sampled_from([1, 1, 1, -1, 2]))]
    outside = [i for i, value in enumerate(at.tolist()) if not low <= value < high]
    if not outside:
        assert m.within(at, low, high) is None
        return
    with pytest.raises(IndexError, match=rf"at\[{outside[0]}\] .* got {at[outside[0]]}$"):
        m.within(at, low, high)


def test_bounds_give_each_axis_of_a_position(m):
    with pytest.raises(IndexError, match=r"at\[1, 0\]"):
        m.within(np.array([[0, 9], [0, 0]]).T, 0, 2)


def test_if_needed_writes_in_place_only_what_fits(m):
    y = X.copy()
    assert m.twice(y) is y
    assert_array_equal(y, 2 * X)
    frozen, rows = X.copy(), np.broadcast_arrays(X.copy()[None], np.ones((2, 1)))[0]
    frozen.flags.writeable = False
    for other in (frozen, X.astype("f4"), X.astype(">f8"), X.repeat(2)[::2], X.tolist(), rows[0]):
        assert_array_equal(m.twice(other), 2 * X)
        assert_array_equal(other, X)
    tensor = torch.ones(2, dtype=torch.float64)
    assert m.twice(tensor) is tensor
    assert (tensor.tolist(), tensor._version) == ([2, 2], 1)
    points = np.zeros(4, m.Point.dtype)
    assert m.shift(points) is points
    assert m.shift(points[::2])["x"].tolist() == [2, 2]
    assert points["x"].tolist() == [1] * 4
    assert_no_leak(lambda: (m.twice(y[:0]), m.accumulate(X), m.accumulate(X, y, True)), y, X)


def test_a_condition_chooses_between_a_copy_and_the_array(m):
    y = np.ones(5)
    assert_array_equal(m.accumulate(X, y), X + 1)
    assert m.accumulate(X, y, overwrite=True) is y
    assert_array_equal(y, X + 1)
    assert_array_equal(m.accumulate(y, y), 2 * y)
    with pytest.raises(ValueError, match="y is written to, so it must not overlap x"):
        m.accumulate(y, y, overwrite=True)
    m.destroy(y, False)
    assert_array_equal(y, X + 1)
    m.destroy(y, True)
    assert_array_equal(y, 2 * X + 2)


def test_zeros_stand_in_for_what_is_left_out(target):
    m, array = target
    for result in (m.accumulate(array(X)), m.accumulate(array(X), None), m.accumulate(array(X), overwrite=True)):
        assert type(result) is type(array(X))
        assert_array_equal(result, X)
    assert_array_equal(m.accumulate(array(X), array(X), True), 2 * X)
    with pytest.raises(ValueError, match=r"y has shape \(2,\), expected \(n=5,\)"):
        m.accumulate(array(X), array(X[:2]))


def test_the_frameworks_trace_them_and_leave_their_inputs_alone():
    m = cwrap.load(MODULES / "arrays/conventions.yaml", target="torch")
    x, y = torch.tensor(X), torch.tensor(X)
    for arguments in ((x,), (x, y, True)):
        torch.library.opcheck(torch.ops.conventions.accumulate, arguments)
    assert_array_equal(torch.vmap(m.accumulate)(x.expand(2, 5)), [X, X])
    m.destroy(y, True)
    assert_array_equal(y, X)
    with pytest.raises(ValueError, match="so at least 7"):
        m.every(3, x.to("meta"), 3)


@st.composite
def views(draw, shape):
    base = np.arange(400.0).reshape(20, 20)
    steps = [draw(st.sampled_from([1, 2, -1, -3])) for _ in shape]
    view = (base.T if draw(st.booleans()) else base)[:: steps[0], :: steps[1]]
    return view[: shape[0], : shape[1]]


@given(st.data(), arrays.array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=4), st.booleans())
def test_any_strides(m, data, shape, is_broadcast):
    a, out = data.draw(views(shape)), data.draw(views(shape))
    a = np.broadcast_to(a[:1], shape) if is_broadcast else a
    whole = out.base.copy()
    assert m.add_any(a, out=out) is out
    assert_array_equal(out, a)
    assert np.count_nonzero(out.base != whole) <= out.size


def test_any_strides_are_checked_for_overlap(m):
    a = np.arange(16.0).reshape(4, 4)
    assert_array_equal(m.add_any(a[::-2], out=a[2::-2]), [[12, 13, 14, 15], [4, 5, 6, 7]])
    with pytest.raises(ValueError, match="b is written to, so it must not overlap a"):
        m.add_any(a[:2], out=a[3::-2])
    with pytest.raises(ValueError, match="must not overlap each other"):
        m.add_any(a, out=np.lib.stride_tricks.as_strided(np.zeros(4), (4, 4), (0, 8)))
    assert m.add_any(torch.ones(1, 2, dtype=torch.float64).expand(2, 2)).tolist() == [[1, 1], [1, 1]]


def test_what_the_kernel_gets_is_aligned(target):
    m, array = target
    x = np.arange(20, dtype="f4")
    for start in range(4):
        misalignment, y = m.add_aligned(array(x)[start:])
        assert misalignment == 0
        assert_array_equal(y, x[start:] + 1)
    misalignments, y = m.add_aligned_rows(array(x.reshape(4, 5)))
    assert_array_equal(misalignments, [0] * 4)
    assert_array_equal(y, x.reshape(4, 5) + 1)


def test_large_alignments_and_refusals(m):
    for x in (np.ones(3, "f4"), torch.ones(3), [1, 1, 1]):
        misalignment, y = m.add_paged(x)
        assert (misalignment, y.tolist(), np.asarray(y).ctypes.data % 4096) == (0, [2, 2, 2], 0)
    aligned = m.add_aligned(np.ones(8, "f4"))[1]
    assert m.strictly_aligned(aligned[:4]) == 0
    with pytest.raises(ValueError, match="x must be aligned to 32 bytes, got address 0x"):
        m.strictly_aligned(aligned[4:])
    with pytest.raises(ValueError, match="y must be aligned to 64 bytes"):
        m.add_aligned([1], out=aligned[1:2])
    assert_no_leak(lambda: m.add_paged([1]), times=1000)


def test_a_least_length(target):
    m, array = target
    assert [float(m.every(n, array(X), 2)) for n in (-5, 0, 2, 3)] == [0, 0, 20, 60]
    with pytest.raises(ValueError, match=r"x has shape \(5,\), expected \(>= 1 \+ \(n - 1\) \* step,\), so at least 7"):
        m.every(4, array(X), 2)
    assert (m.ramp(3).tolist(), m.ramp(-3).tolist()) == ([0, 1, 2], [])


def test_out_may_be_longer_than_a_least_length(m):
    assert m.ramp(2, out=np.ones(3)).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="y has shape"):
        m.ramp(4, out=np.ones(3))


def test_rows_of_several_fixed_dimensions(m):
    assert m.corner(np.arange(12.0).reshape(2, 2, 3)) == 11


def test_a_signature_orders_parameters_and_results(target):
    m, _ = target
    assert str(inspect.signature(m.mix)).replace(", out=None", "") == "(x, /, n=2, *, a)"
    assert [np.asarray(result).tolist() for result in m.mix(0.5, a=7)] == [[7, 7], 2, [0.5, 0.5], -7]
    for wrong in (lambda: m.mix(x=0.5, a=7), lambda: m.mix(0.5, 2, 7), lambda: m.mix(0.5)):
        with pytest.raises(TypeError):
            wrong()


def test_out_follows_the_signature(m):
    v, w = np.empty(2), np.empty(2)
    m.mix(0.5, a=7, out=(v, w))
    assert (v[0], w[0]) == (7, 0.5)
    assert_no_leak(failing(m.mix, TypeError, x=1.0, a=1))


def test_fortran(target):
    m, array = target
    a = np.arange(6.0).reshape(2, 3)
    scaled, info = m.scale(2, array(a))
    assert_array_equal(scaled, 2 * a * [1, 2, 3])
    assert info == 2
    assert m.lengths("U", True, "abc", array(np.frombuffer(b"xy", "u1"))) == 1132


@pytest.mark.parametrize("headers", ["[]", "[routines.h]"])
def test_fortran_needs_no_header_and_tolerates_one(tmp_path, headers):
    (tmp_path / "routines.h").write_text("float _Complex cmul_(void*, void*);\nint odd_(int* n);\n")
    (tmp_path / "routines.c").write_text(
        "float _Complex cmul_(float _Complex* a, float _Complex* b) { return *a * *b; }\n"
        "int odd_(int* n) { return (*n)++ % 2 * 256; }\n"
    )
    (tmp_path / "m.yaml").write_text(
        f"{{headers: {headers}, sources: [routines.c], defaults: {{convention: fortran}}, functions: ["
        "{name: cmul, return: complex64, arguments: [complex64 a, complex64 b]},"
        "{name: odd, return: bool, arguments: [int n]}]}"
    )
    m = cwrap.load(tmp_path / "m.yaml")
    assert (m.cmul(1 + 2j, 3j), m.odd(3), m.odd(4)) == ((1 + 2j) * 3j, True, False)


@pytest.fixture(scope="module")
def converter():
    dtypes = ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", "complex128"]
    copy = "{arg: 'real x[...]', copy: true, output: true, layout: %s}"
    functions = [
        f"{{name: {dtype}_{order}, cname: nothing, dtypes: [{dtype}], arguments: [{copy % order}, CONSTANT view_x.size]}}"
        for dtype in dtypes
        for order in "CF"
    ]
    return build(f"code: static void nothing(const void*, int64_t) {{}}\nfunctions: [{', '.join(functions)}]")


@settings(max_examples=600)
@given(st.data())
def test_copies_agree_with_numpy(converter, data):
    dtypes = arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.unsigned_integer_dtypes()
    dtypes |= arrays.floating_dtypes() | arrays.complex_number_dtypes()
    source, wanted, order = data.draw(dtypes), data.draw(dtypes).newbyteorder("="), data.draw(st.sampled_from("CF"))
    narrows = source.kind in "iu" and wanted.kind in "iu"
    if not narrows and not np.can_cast(source, wanted):
        source = wanted.newbyteorder(source.byteorder)
    shape = data.draw(st.sampled_from([(), (0, 2), (1,), (37,), (300,), (3, 1, 19), (2, 3, 4)]))
    x = data.draw(arrays.arrays(source, shape))
    if shape:
        x = data.draw(st.sampled_from([x, x, x.T, x[::-1], x[..., ::2], np.broadcast_to(x[..., :1], shape)]))
    function = getattr(converter, f"{wanted.name}_{order}")
    if narrows and any(not np.iinfo(wanted).min <= value <= np.iinfo(wanted).max for value in x.ravel().tolist()):
        with pytest.raises(OverflowError, match="each element of x must fit"):
            function(x)
        return
    copy = function(x)
    with np.errstate(invalid="ignore"):
        assert_array_equal(copy, x.astype(wanted), strict=True)
    assert copy.flags[f"{order}_CONTIGUOUS"]


@pytest.mark.unsanitized
def test_a_framework_takes_headers_that_only_c_accepts():
    assert cwrap.load(MODULES / "headers/only_c.yaml", target="torch").trace(torch.eye(3, dtype=torch.float64)) == 3
