"""Layouts, overlap, `convert` and `copy`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import cwrap
from cwrap.testing import build
from support import assert_no_leak, failing, generated, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.sanitized]

m = module_fixture("arrays/arrays.yaml")
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SQUARE = np.arange(36.0).reshape(6, 6)
EVERY_LAYOUT = {"C", "F", "C_padded", "F_padded", "strided"}


@pytest.mark.parametrize(
    ("array", "layouts"),
    [
        (SQUARE, {"C", "C_padded", "strided"}),
        (SQUARE.T, {"F", "F_padded", "strided"}),
        (SQUARE[4:6, 4:6], {"C_padded", "strided"}),
        (SQUARE.T[1:3, 1:], {"F_padded", "strided"}),
        (SQUARE[::2, ::2], {"strided"}),
        (SQUARE[:, :1], {"C_padded", "strided"}),
        (SQUARE[::-1], set()),
        (np.broadcast_arrays(np.ones(3), np.ones((2, 3)))[0], set()),
        (np.ones((2, 2), [("a", "f8"), ("b", "f4")])["a"], set()),
        (as_strided(SQUARE, (3, 3), (8, 8)), {"strided"}),
        (as_strided(SQUARE, (1, 3), (-999, 8)), EVERY_LAYOUT),
        (as_strided(SQUARE, (0, 3), (5, -7)), EVERY_LAYOUT),
    ],
)
def test_which_layouts_take_an_array(m, array, layouts):
    for layout in EVERY_LAYOUT:
        function = getattr(m, f"as_{layout}")
        if layout in layouts:
            values, ld = function(array)
            assert np.array_equal(values, array)
            assert layout == "strided" or ld >= max(1, array.shape[layout[0] == "C"])  # what BLAS demands
        else:
            with pytest.raises(ValueError, match=f"as_{layout}\\(\\): a must .* got shape"):
                function(array)
    assert np.array_equal(m.converted_F(array), array)


def test_ld_of_a_submatrix(m):
    assert (m.as_C_padded(SQUARE[4:6, 4:6])[1], m.as_F_padded(SQUARE.T[:2, :3])[1]) == (6, 6)


@st.composite
def views(draw, memory, dtype):
    size = np.dtype(dtype).itemsize
    rows, columns, inner = (draw(st.integers(low, 4)) for low in (0, 1, 1))
    outer = columns * inner + draw(st.integers(0, 5))
    view = np.ndarray((rows, columns), dtype, memory, size * draw(st.integers(0, 12)), (outer * size, inner * size))
    return view.T if draw(st.booleans()) else view


@given(data=st.data())
def test_overlap_is_exact(m, data):
    memory = np.zeros(200)
    written, read = data.draw(views(memory, "f8")), data.draw(views(memory, "f4"))
    if np.shares_memory(written, read):
        with pytest.raises(ValueError, match="a is written to, so it must not overlap b"):
            m.disjoint(written, read)
    else:
        assert m.disjoint(written, read) is None


def test_large_interleaved_views_do_not_overlap(m):
    memory = np.zeros((2000, 2000))
    assert m.disjoint(memory[:, :1000], memory[:, 1000:].view("f4")) is None
    assert m.disjoint(memory.reshape(1, -1)[:, ::2], memory.reshape(1, -1).view("f4")[:, 2::8]) is None


def test_an_array_that_overlaps_itself(m):
    with pytest.raises(ValueError, match="must not overlap each other"):
        m.disjoint(as_strided(np.zeros(9), (3, 3), (8, 8)), np.ones((1, 1), "f4"))


def test_may_alias_keeps_the_input(m):
    x = np.arange(3.0)
    assert m.aliased(x, out=x).tolist() == [0, 1, 2]


def test_an_array_written_in_place_is_never_a_copy(m):
    for wrong in (np.zeros(3, "i4"), np.zeros(3), [0.0, 0.0]):
        with pytest.raises(TypeError, match="x must be an array of float32"):
            m.iota(wrong)


def test_convert_copies_only_when_it_must(m):
    x = np.ones(4)
    assert m.converted(x) == x.ctypes.data
    assert m.converted(x[::2]) != x.ctypes.data


@pytest.mark.parametrize("target", DTYPES)
def test_convert_casts_what_numpy_calls_safe(m, target):
    like = np.zeros(1, target)
    for source in DTYPES:
        limits = np.iinfo(source) if source[0] in "iu" else np.finfo(source) if source != "?" else None
        values = np.array([[0, 1], [limits.min, limits.max]] if limits else [[0, 1], [1, 0]], source)
        values = values * 1j + 1 if source[0] == "c" else values
        for array in (values, values.T, values[::-1], values.astype(values.dtype.newbyteorder())):
            if np.can_cast(source, target):
                assert np.array_equal(m.cast(array, like), array.astype(target))
            else:
                with pytest.raises(OverflowError if source[0] in "iu" and target[0] in "iu" else TypeError):
                    m.cast(array, like)


def test_byte_order_and_alignment(m):
    unaligned = np.frombuffer(bytearray(81), "f8", offset=1)
    unaligned[:] = 1
    for array, message in ((np.ones(10, ">f8"), "native byte order"), (unaligned, "aligned")):
        for passed in (array, memoryview(array)):
            with pytest.raises(ValueError, match=message):
                m.vector(passed)
            assert m.cast(passed, np.ones(1)).tolist() == [1] * 10


def test_lists(m):
    assert m.converted_F([[1, 2.5], (True, np.float32(4)), np.ones(2)]).tolist() == [[1, 2.5], [1, 4], [1, 1]]
    assert m.converted_F([]).shape == (0, 0)
    assert m.cast(range(3), np.ones(1, "u1")).tolist() == [0, 1, 2]
    assert (m.item_size([0.1]), m.item_size([np.float32(1)]), m.item_size(np.ones(1, "i2"))) == (8, 4, 4)
    with pytest.raises(OverflowError, match="each element of x must fit uint8"):
        m.cast([256], np.ones(1, "u1"))
    with pytest.raises(TypeError, match="each element of x must be an integer, got float"):
        m.cast([1.5], np.ones(1, "i4"))
    endless = []
    endless.append(endless)
    for ragged in ([[1, 2], [3]], [[1], 2], [[1], [[2]]], [1, 2], endless):
        with pytest.raises(ValueError, match="ragged|has shape|nested"):
            m.converted_F(ragged)


def test_copy(m):
    x = np.zeros((2, 2))
    x.flags.writeable = False
    assert m.private(x[0]) is None
    result = m.incremented(x)
    assert (result.tolist(), result.flags.f_contiguous, x.any()) == ([[1, 3], [2, 4]], True, False)
    assert m.incremented([[10, 20]]).tolist() == [[11, 22]]


def test_a_converted_argument_is_freed_when_a_later_one_fails(m):
    items, buffer, short = list(range(100)), memoryview(np.ones(200))[::2], np.ones(3)
    for first in (items, buffer):
        assert_no_leak(failing(m.pair, ValueError, first, short), first, short)


def test_pointers_take_other_spellings_of_one_layout(m):
    assert m.spellings(np.array([1]), np.array([20j]), np.array([300 + 0j]), b"\4") == 325


@pytest.mark.parametrize(
    ("declared", "parameter"), [("int64_t", "double*"), ("const int64_t", "long long*"), ("complex64", "double*")]
)
def test_any_other_mismatch_fails_to_compile(declared, parameter):
    with pytest.raises(Exception, match=r"\.yaml:2:\d+: error: .*(convert|matching)"):
        build(f"code: static void f({parameter}) {{}}\nfunctions: [{{name: f, arguments: ['{declared} x[1]']}}]")


def test_get_follows_the_strides(m):
    whole = np.arange(60.0).reshape(3, 4, 5)
    for part in (whole, whole[0, 0, ::2], whole[:, 1:, ::3], whole.T):
        assert [m.get_strided(part, i) for i in range(part.size)] == part.ravel().tolist()
    block = np.asfortranarray(whole[0])[:2, 1:]
    assert [m.get_F_padded(block, i) for i in range(block.size)] == block.ravel("F").tolist()


@pytest.mark.parametrize("may_alias", [False, True])
def test_overlap_among_many_arrays(tmp_path, may_alias):
    inputs = [f"{{arg: '{'const ' * (i % 2)}double a{i}[2]', layout: strided}}" for i in range(40)]
    outputs = [f"{{arg: 'double y{i}[2]', output: true}}" for i in range(2)]
    function = f"{{name: f, may_alias: {may_alias}, arguments: [{', '.join(inputs + outputs)}]}}"
    text = f"code: template <class... A> void f(A...) {{}}\nfunctions: [{function}]"
    assert generated(tmp_path, text).count("view_a0") < 8
    f, block = cwrap.load(tmp_path / "m.yaml").f, np.ones((2, 40))
    columns, other = list(block.T), np.ones(2)
    f(*columns[:3], columns[1], *columns[4:])  # interleaved, and read twice
    if may_alias:
        f(*columns, out=(block[0, :2], other))
        assert (block.min(), other.max()) == (1, 0)
        return
    with pytest.raises(ValueError, match="a30 is written to, so it must not overlap a3$"):
        f(*columns[:3], columns[30], *columns[4:])
    with pytest.raises(ValueError, match="y1 is written to, so it must not overlap a39"):
        f(*columns[:39], other, out=(None, other))
