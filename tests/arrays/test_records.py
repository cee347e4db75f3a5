"""Arrays of structs, and structs with array fields, against ctypes' layouts."""

import ctypes

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import cwrap
import cwrap.testing
from support import assert_no_leak, failing, faults, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("arrays/records.yaml")


class Point(ctypes.Structure):
    _fields_ = [("x", ctypes.c_float), ("y", ctypes.c_float)]


class Sample(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * 6),
        ("phase", ctypes.c_uint),
        ("corners", Point * 2),
        ("is_valid", ctypes.c_bool),
        ("gain", ctypes.c_double * 2),
        ("counts", ctypes.c_int16 * 3 * 2),
        ("last", ctypes.c_uint8),
    ]


ONE = ("stone", "liquid", [(1, 2), (3, 4)], True, 1 + 2j, np.arange(6).reshape(2, 3), 9)


def points(m, *xs):
    return np.array([(x, -x) for x in xs], m.Point.dtype)


def test_the_dtype_is_cs_layout(m):
    dtype = m.Sample.dtype
    assert dtype.itemsize == ctypes.sizeof(Sample)
    assert [dtype.fields[name][1] for name in dtype.names] == [
        getattr(Sample, name).offset for name, _ in Sample._fields_
    ]
    assert [dtype[name] for name in ("name", "corners", "gain", "counts")] == [
        "S6",
        (m.Point.dtype, 2),
        "c16",
        ("i2", (2, 3)),
    ]
    assert np.concatenate([np.zeros(1, dtype)] * 2).dtype == dtype
    assert (m.Block.dtype.itemsize, m.Block.dtype.fields["scale"][1]) == (9, 1)


def test_which_structs_have_a_dtype(m):
    assert m.Partly("a", 2.0).dtype == 2
    assert not any(hasattr(thing, "dtype") for thing in (m.Bits, m.Text, m.Absent, m.Point(1, 2)))
    assert (m.same_bits((5, 1)), m.same_text(("a",))) == ((5, 1), ("a",))


def test_a_struct_that_can_only_be_a_result(m):
    assert m.owned(([True, False],)) == (None, (False, True))


def test_array_fields_are_tuples(m):
    sample = m.same(ONE)
    assert sample == ("stone", m.Phase.liquid, ((1, 2), (3, 4)), True, 1 + 2j, ((0, 1, 2), (3, 4, 5)), 9)
    assert sample.corners[1].x == 3
    assert m.same(sample._replace(name="slate")).name == "slate"
    for change, error, message in [
        ({"name": "granite"}, ValueError, "in sample, name has room for 5 bytes and a NUL, got 7"),
        ({"name": "marble"}, ValueError, "got 6. If C needs no NUL there, declare the field as an array of uint8_t"),
        ({"counts": [[1, 2, 3]]}, ValueError, "counts must have 2 items, got 1"),
        ({"counts": [[1, 2, 3], [4, 5, 2**15]]}, OverflowError, "counts must fit int16"),
        ({"corners": 1}, TypeError, "corners must be a sequence of 2"),
        ({"corners": [(1, 2), (3, "4")]}, TypeError, "y must be a real number"),
    ]:
        with pytest.raises(error, match=message):
            m.same(sample._replace(**change))


def test_an_element_of_a_structured_array_is_a_struct(m):
    records = np.zeros(1, m.Sample.dtype)
    records[0] = ("stone", 2, *ONE[2:])
    assert m.same(records[0]) == m.same(ONE)


def test_read_and_written_in_place(m):
    given = points(m, 1, 2, 4, 8)
    assert (m.sum_x(given), m.sum_x(given[::2]), m.sum_x(given[:0])) == (15, 5, 0)
    assert m.sum_x(given.view("u1").reshape(4, 8)) == 15
    m.shift(given)
    assert given["x"].tolist() == [2, 3, 5, 9]
    assert m.shifted(given[::-1])["x"].tolist() == m.shifted(given[::-1].tolist())["x"].tolist() == [10, 6, 4, 3]
    assert given["x"].tolist() == [2, 3, 5, 9]
    foreign = (Point * 2)((1, 2), (3, 4))
    m.shift(foreign)
    assert foreign[1].x == 4
    assert_no_leak(
        lambda: (m.shifted([(1, 2)]), m.shifted(given), m.sum_x(foreign)), given, foreign, m.Point.dtype, times=2000
    )


def other_layouts(dtype):
    fields = [(name, dtype[name]) for name in dtype.names]
    wider = [(name, ("i8", (2, 3)) if name == "counts" else own) for name, own in fields]
    return [np.dtype(fields), dtype.newbyteorder(">"), np.dtype(fields[::-1], align=True), np.dtype(wider)]


def test_another_layout_is_converted_or_refused(m):
    for dtype in other_layouts(m.Sample.dtype):
        given = np.zeros(2, dtype)
        given["counts"][:, 1, 2], given["phase"] = (300, 4), 1
        assert m.lenient(given) == 304
        with pytest.raises(TypeError, match="samples must be an array of Sample"):
            m.count_total(given)
    assert_no_leak(lambda: m.lenient(given), given, times=500)
    given["counts"] = 2**15
    with pytest.raises(OverflowError, match=r"samples\['counts'\] must fit int16"):
        m.lenient(given)
    assert m.lenient([ONE, m.same(ONE)]) == m.lenient((ONE, ONE)) == 10
    shifted = np.zeros(m.Sample.dtype.itemsize + 1, "u1")[1:].view(m.Sample.dtype)
    shifted["phase"] = 1
    assert m.lenient(shifted) == m.lenient([]) == 0
    with pytest.raises(ValueError, match="aligned for its struct"):
        m.count_total(shifted)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (np.zeros(2, [("x", "f4"), ("z", "f4")]), TypeError, "must have the dtype"),
        (np.zeros(2, [("x", "f8"), ("y", "f4")]), TypeError, r"points\['x'\] must have the dtype float32"),
        (np.zeros(2, [("x", "f4", 2), ("y", "f4")]), ValueError, r"points\['x'\] must have shape"),
        (np.zeros(2, "V8"), TypeError, "must have the dtype"),
        (np.zeros((2, 2), "f4"), TypeError, "must be an array of Point.* got dtype float32"),
        (np.zeros((2, 7), "u1"), ValueError, "last dimension of 8, the bytes of a Point"),
        (np.zeros((1, 2, 8), "u1"), ValueError, r"has shape \(1, 2\), expected \(n,\)"),
        ([(1, 2), (3,)], TypeError, "a Point or a tuple of 2"),
        ([[(1, 2)], []], ValueError, "ragged"),
        (None, TypeError, "got None"),
    ],
)
def test_bad_input(m, given, error, message):
    with pytest.raises(error, match=message):
        m.shifted(given)
    assert_no_leak(failing(m.shifted, error, given), times=300)


def test_padding_is_zeros(m):
    expected = np.zeros((2, ctypes.sizeof(Sample)), "u1")
    for name, _ in Sample._fields_:
        expected[:, getattr(Sample, name).offset :][:, : getattr(Sample, name).size] = 1
    assert m.fill(2).tobytes() == expected.tobytes()
    assert m.fill(2, out=np.full_like(expected, 9).view(m.Sample.dtype)[:, 0]).tobytes() == expected.tobytes()


def test_members_that_python_does_not_see_are_kept(m):
    assert m.hide(4).view("u1").reshape(2, 16)[:, 1].tolist() == [7, 7]


@pytest.mark.parametrize(
    "copy", [np.copy, lambda a: a[[0, 1, 2]], lambda a: np.concatenate([a[:1], a[1:]]), lambda a: a[::-1]]
)
def test_members_that_were_not_declared_survive_numpys_copies(m, copy):
    assert m.charges(copy(m.charged(3))) == 0.5 + 1.5 + 2.5
    pairs = copy(m.paired([7.0, 7.0, 7.0]))
    assert [m.second_charge(pair) for pair in pairs] == [7, 7, 7]


def test_a_partly_declared_struct_converts_by_its_declared_fields(m):
    assert m.Particle.dtype.names == ("mass", "_bytes_8")
    assert m.charges(np.ones(2, [("mass", "f4")])) == m.charges([(1,), (2,)]) == 0
    assert memoryview(m.hide(4)).nbytes == 32  # NumPy exports only fields that are in order


def test_bytes_for_a_field_of_uint8(m):
    assert m.same_key((b"RIF\xff", bytearray(b"\0\1"))) == ((82, 73, 70, 255), (0, 1))
    with pytest.raises(ValueError, match="tag must have 4 items, got 3"):
        m.same_key((b"RIF", (0, 1)))


@pytest.mark.parametrize(
    ("field", "data", "message"),
    [
        ("phase", (10**9).to_bytes(4, "little"), "Sample.phase is 1000000000, which is no member of Phase"),
        ("phase", bytes(4), "Sample.phase is 0, which is no member of Phase"),
        ("name", b"marble", "Sample.name has room for 5 bytes and a NUL, got 6"),
        ("is_valid", b"\xff", "Sample.is_valid is a bool, got the byte 255"),
    ],
)
def test_an_array_cannot_hold_what_a_tuple_could_not(m, field, data, message):
    good = np.array([("stone", 2, *ONE[2:])] * 2, m.Sample.dtype)
    assert (m.count_total(good), m.phase_of(good).tolist(), m.count_first([good[:1], good[1:]])) == (10, [2, 2], 5)
    bad = good.copy()
    raw = bad.view("u1").reshape(2, -1)
    raw[1, getattr(Sample, field).offset :][: len(data)] = list(data)
    for call, place in [
        (lambda: m.count_total(bad), "in samples at element 1"),
        (lambda: m.count_total(raw), "in samples at element 1"),
        (lambda: m.lenient(bad[::-1]), "in samples at element 0"),
        (lambda: m.phase_of(bad), "in sample"),
        (lambda: m.count_first([bad[:1], bad[1:]]), "in groups at element 0"),
    ]:
        with pytest.raises(ValueError, match=f"{place}, {message}"):
            call()


@hypothesis.settings(max_examples=50)
@hypothesis.given(st.integers(0, 2), st.integers(0, 599), st.sampled_from([1, 2, -1]), st.booleans())
def test_exactly_the_structs_of_a_view_are_checked(m, row, column, step, is_transposed):
    whole = np.zeros((3, 600), m.Sample.dtype)
    whole["phase"] = 1
    whole["phase"][row, column] = 64
    view = whole[:, ::step].T if is_transposed else whole[:, ::step]
    wrong = np.flatnonzero(view["phase"] == 64)
    if not len(wrong):
        assert m.count_grid(view) == view.size
        return
    with pytest.raises(ValueError, match=f"at element {wrong[0]}, Sample.phase is 64"):
        m.count_grid(view)


def test_wide_alignment_and_const_members(m):
    results = [m.spread([(range(16),)] * count) for count in range(1, 9)]
    assert [(result.ctypes.data % 64, result["lanes"][-1, -1]) for result in results] == [(0, 15)] * 8
    assert m.fixed([1, 3]).tolist() == [(1, 2), (3, 2)]


def test_overloads_by_struct(m):
    blocks = np.zeros(3, m.Block.dtype)
    assert [m.which(argument) for argument in (points(m, 1), blocks, [m.Block(0, 1, range(4))], [m.Point(1, 2)])] == [
        1,
        -3,
        -1,
        1,
    ]
    assert m.which(blocks.view("u1").reshape(3, 9)) == -3


def test_cast_const(m):
    assert m.first("A", np.broadcast_to(2.0, 1)) == 67


@pytest.mark.parametrize(
    ("fields", "argument", "message"),
    [
        ("const char* text", '"const S a[n]"', "an array cannot hold 'S'"),
        ('"const char* texts[2]"', "S a", "cannot hold 'const char*'"),
        ("char* text", "const S* a", "S cannot be an argument, because of its field 'text'"),
        ("char* text", "{arg: S a, list: 2}", "S cannot be an argument, because of its field 'text'"),
        ('"double x[...]"', "S a", "needs a fixed shape"),
        ("double x", '{arg: "const S a[n][n]", layout: F}', "the layout C or strided"),
    ],
)
def test_faults(tmp_path, fields, argument, message):
    assert message in faults(
        tmp_path, f"types: {{S: {{struct: [{fields}]}}}}\nfunctions: [{{name: f, arguments: [{argument}]}}]"
    )


def test_a_field_must_have_cs_shape():
    with pytest.raises(cwrap.Error, match="the field x is not declared as C has it"):
        cwrap.testing.build("""
            code: "struct S { double x[3]; }; static void f(S) {}"
            types: {S: {struct: ["double x[4]"]}}
            functions: [{name: f, arguments: [S s]}]
        """)
