"""`vectorize` on the cpython target, against a Python loop over the function without it."""

import signal
import threading
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cwrap.testing
from looping import as_tuple, assert_same, bodies, by_python_loop, calls, laid_out, looped, plain
from support import SANITIZED, assert_no_leak, failing, faults, python, resident_bytes

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]


@pytest.fixture(scope="module")
def m():
    return looped()


@pytest.fixture(scope="module")
def stateful():
    return cwrap.testing.build("""
        headers: [unistd.h, stdexcept]
        exceptions: {Loss: UserWarning}
        code: |
          struct Counter { long count; };
          static volatile int flag;
          static Counter* make() { return new Counter{0}; }
          static void destroy(Counter* counter) { delete counter; }
          static long next(Counter* counter, long by) { return counter->count += by; }
          static int nap(int microseconds) { return usleep(microseconds); }
          static int wait_for_flag(int) { for (int i = 0; i < 5000 && !flag; i++) usleep(1000); return flag; }
          static void set_flag(int value) { flag = value; }
          static double apply(double (*f)(double), double x) { return f(x); }
          static double root(double x) { if (x < 0) throw std::domain_error("negative"); return sqrt(x); }
          static size_t width(const char* text, size_t pad) { return strlen(text) + pad; }
          static void count_into(int n, long* bins, int bin) { bins[bin % n]++; }
          static double loop(double* x, short k) { return x[0] * k; }
        defaults: {vectorize: true}
        types:
          Counter*: {handle: Counter, free: destroy}
          Function: {callback: double(double x)}
        functions:
          - {name: make, constructor: true, return: Counter*}
          - {name: next, return: long, arguments: [Counter* self, long by]}
          - {name: nap, return: int, arguments: [int microseconds]}
          - {name: held_nap, cname: nap, return: int, release_gil: false, arguments: [int microseconds]}
          - {name: wait_for_flag, return: int, arguments: [int unused]}
          - {name: set_flag, vectorize: false, release_gil: true, arguments: [int value]}
          - {name: apply, return: double, arguments: [Function f, double x]}
          - {name: root, return: double, arguments: [double x]}
          - {name: width, return: size_t, arguments: [const char* text, size_t pad]}
          - {name: count_into, arguments: [int n, {arg: "long bins[n]", vectorize: false}, int bin]}
          - name: with_python
            cname: root
            return: double
            before_call: CWRAP_CHECK(PyGILState_Check(), "no GIL");
            arguments: [double x]
          - {name: loop, cast_const: true, return: double, arguments: ["const double x[1]", short k]}
          - {name: lossy, cname: root, vectorize: false, return: double, warns: {when: arg_x > 4, type: Loss}, arguments: [double x]}
    """)


@given(calls())
def test_agrees_with_a_python_loop(m, call):
    name, operands, ranks = call
    before = [operand.copy() for operand in operands]
    assert_same(getattr(m, name)(*operands), by_python_loop(name, operands, ranks))
    assert all(map(np.array_equal, operands, before))


@given(calls(), st.data())
def test_out_takes_arrays_of_any_strides(m, call, data):
    name, operands, ranks = call
    made = as_tuple(getattr(m, name)(*(operand[None] for operand in operands)))
    expected = by_python_loop(name, operands, ranks)
    out = tuple(data.draw(laid_out(np.full(e.shape, 1, r.dtype))) for e, r in zip(expected, made, strict=True))
    results = getattr(m, name)(*operands, out=out)
    assert all(a is b for a, b in zip(as_tuple(results), out, strict=True))
    assert_same(results, expected)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", ">f8"])
@pytest.mark.parametrize(
    "shapes", [((9001,), ()), ((70, 1), (130,)), ((3, 4099), (3, 1)), ((5000, 3), (3,)), ((2, 900, 1), (2, 1, 5))]
)
def test_loops_longer_than_a_buffer(m, shapes, dtype):
    a, b = (np.random.default_rng(0).integers(0, 99, shape).astype(dtype) for shape in shapes)
    np.testing.assert_array_equal(m.blend(a, b), 0.25 * a.astype("f8") + 0.75 * b.astype("f8"))
    np.testing.assert_array_equal(m.blend(b, a[::-1]), 0.25 * b.astype("f8") + 0.75 * a[::-1].astype("f8"))


def test_an_error_in_a_short_row_names_its_element(m):
    x = np.zeros((500, 6))[:, :3]
    x[400, 1] = -200
    with pytest.raises(ValueError, match=r"at index \(400, 1\)"):
        m.split(x)


def test_long_loops_over_cores(m):
    r, p = np.arange(9.0).reshape(3, 3).T, np.arange(9000, dtype="f4").reshape(3, -1).T
    np.testing.assert_array_equal(m.rotate(r, p, 2), 2 * p @ r.T)
    y = np.ones((3000, 4))[:, ::2]
    m.add_to(np.arange(3000), y)
    np.testing.assert_array_equal(y, 1 + np.arange(3000)[:, None] * [1, 2])


def test_without_leading_dimensions_it_is_the_plain_function(m):
    for name, arguments in {
        "blend": (1, np.float32(2)),
        "split": (np.array(2.5),),
        "scaled": (2, 3),
        "both": (True, np.True_),
        "turn": (1,),
        "offset": (3,),
        "powers": (2, 4),
        "make_body": (2, 3),
        "running": (np.ones(3),),
    }.items():
        assert repr(getattr(m, name)(*arguments)) == repr(getattr(plain(), name)(*arguments))
    assert m.sign_of(-2) is m.Sign.negative
    assert m.outer_plus(np.ones((2, 3)), np.ones(2)).flags.f_contiguous


def test_defaults_lists_and_values_of_the_call(m):
    assert m.offset([2, 4]).tolist() == [3, 6]
    assert m.offset([2, 4], [[0], [1]]).tolist() == [[2, 4], [3, 5]]
    assert m.sign_of(range(-1, 2), "negative").tolist() == [1, 0, -1]
    assert (m.sign_letter(-1), m.sign_letter([1, -1]).tolist()) == ("-", [b"+", b"-"])
    assert m.weighted([[1, 2], [3, 4]]).tolist() == m.weighted([[1, 2], [3, 4]], None).tolist() == [3, 7]
    assert m.weighted(np.ones((100, 2))).tolist() == [2] * 100
    assert m.horner([1, 2, 3], [0, 1, 2]).tolist() == [1, 6, 17]
    assert m.powers([2, 3, 4], 4).tolist() == [[1, 2, 4, 0], [1, 3, 9, 0], [1, 4, 16, 0]]
    with pytest.raises(TypeError, match="n must be an integer"):
        m.powers(2, [3, 4])


def test_packed_rows(m):
    values = np.arange(-8, 8).reshape(4, 4)
    assert m.nibble_sum(cwrap.pack(values, "int4")).tolist() == m.nibble_sum(values).tolist() == values.sum(1).tolist()


@given(
    st.lists(
        st.sampled_from(["?", "i1", "u1", "i2", "u2", "i4", "i8", "f2", "f4", "f8", "c8", 2, 2.0, 2j]),
        min_size=2,
        max_size=2,
    )
)
def test_dtypes_follow_numpys_promotion(m, given_types):
    a, x = (np.ones(2, given) if isinstance(given, str) else given for given in given_types)
    if np.ndim(a) or np.ndim(x):
        common = np.result_type(a, x)
        wanted = next(dtype for dtype in ("i2", "i8", "f4", "f8", "c16") if np.can_cast(common, dtype))
        if all(isinstance(given, str) for given in given_types):
            wanted = next(
                dtype for dtype in ("i2", "i8", "f4", "f8", "c16") if np.can_cast(a, dtype) and np.can_cast(x, dtype)
            )
        result = m.scaled(a, x)
        assert result.dtype == wanted
        np.testing.assert_array_equal(result, np.multiply(a, x) + 1)


def test_another_operand_has_no_say_in_the_dtype(m):
    assert m.scaled(np.ones(2, "f4"), 2, shift=np.arange(2)).dtype == "f4"
    assert m.scaled(np.ones(2, "i8"), 2, shift=np.arange(2)).dtype == "i8"
    assert m.scaled(1.5, 2, shift=np.arange(2)).dtype == "f8"
    assert m.scaled([1, 2], 2).dtype == "i8"


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        (
            "blend",
            (np.ones((2, 3)), np.ones(4)),
            ValueError,
            r"a of shape \(2, 3\) and b of shape \(4,\) do not broadcast",
        ),
        (
            "rotate",
            (np.ones((2, 3, 3)), np.ones((4, 3))),
            ValueError,
            r"r of shape \(2, 3, 3\) and p of shape \(4, 3\)",
        ),
        (
            "rotate",
            (np.ones((3, 3)), np.ones((5, 4))),
            ValueError,
            r"p has shape \(\.\.\., 4\), expected \(\.\.\., 3\)",
        ),
        ("rotate", (np.ones(3), np.ones(3)), ValueError, r"r has shape \(3,\), expected \(\.\.\., 3, 3\)"),
        ("rotate", (1.0, np.ones(3)), ValueError, r"r has shape \(\), expected"),
        ("twice", (np.array([[1, 2], [300, 4]]),), OverflowError, r"x must fit int8 .* got 300 \(at index \(1, 0\)\)"),
        ("twice", (np.array([2**64 - 1], "u8"),), OverflowError, "got 18446744073709551615"),
        ("twice", ([1, 300],), OverflowError, "must fit int8"),
        ("twice", (300,), OverflowError, "must fit int8"),
        ("twice", (np.ones(2),), TypeError, "got dtype float64"),
        ("total", (np.ones(4),), TypeError, "got dtype float64"),
        ("blend", ("1", 2), TypeError, "a must be a real number, got str"),
        ("blend", (np.array([None]), 2), TypeError, "dtype object"),
        ("blend", ([[1], [1, 2]], 2), ValueError, "ragged"),
        ("add_to", ([1, 2], np.ones(3)), ValueError, r"y is written in place, .* \(2,\), got \(3,\)"),
        ("add_to", (1, np.ones((2, 3), "f4")), TypeError, "y must be an array of float64, got dtype float32"),
        ("add_to", (1, np.broadcast_to(1.0, (2, 3))), ValueError, "y must be writable"),
        ("add_to", (1, np.lib.stride_tricks.as_strided(np.ones(3), (2, 3), (0, 8))), ValueError, "overlap each other"),
        ("split", ([1, 2, -200],), ValueError, r"^-200 is too low \(at index 2\)$"),
        ("split", (-200,), ValueError, "^-200 is too low$"),
        ("blend", (np.broadcast_to(1.0, (2**40, 1)), np.broadcast_to(1.0, 2**40)), OverflowError, "too large"),
    ],
)
def test_bad_input(m, name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(m, name)(*arguments)


def test_bad_out(m):
    for out, message in [
        (np.ones(3), r"shape \(2,\) for result, got \(3,\)"),
        (np.ones(2, "f4"), "float32"),
        (np.ones(2, ">f8"), "byte order"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            m.blend([1, 2], 3, out=out)
        assert out.all()


def test_an_output_that_overlaps_an_input_is_right_or_refused(m):
    x, r = np.arange(300.0), np.arange(9.0).reshape(3, 3)
    assert m.blend(x, 4, out=x).tolist() == (np.arange(300) / 4 + 3).tolist()
    p = x.reshape(-1, 3)
    wanted = p @ r.T
    np.testing.assert_array_equal(m.rotate(r, p, out=p), wanted)
    m.blend(x[::2], 0, out=x[1::2])
    for given_input, out in [(x[:-1], x[1:]), (x[::-1], x), (np.broadcast_to(x[:1], 300), x)]:
        with pytest.raises(ValueError, match="result is written to, so it must not overlap a"):
            m.blend(given_input, 1, out=out)
    with pytest.raises(ValueError, match="must not overlap c"):
        m.horner(x[:3], np.ones(3), out=x[:3])
    with pytest.raises(ValueError, match="y is written to, so it must not overlap a"):
        m.add_to(p[:, 0], p)


def test_one_warning_a_call_with_a_count(m, stateful):
    with pytest.warns(RuntimeWarning) as caught:
        whole, _ = m.split(np.arange(20_000))
        m.split(200)
    assert [str(warning.message) for warning in caught] == ["101 is high (19899 of 20000 elements)", "200 is high"]
    assert caught[0].filename == __file__
    assert whole.tolist() == list(range(20_000))
    with pytest.warns(stateful.Loss, match=r"lossy\(\) warns: arg_x > 4"):
        assert stateful.lossy(9) == 3
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert stateful.lossy(4) == 2
        with pytest.raises(RuntimeWarning, match="1 of 2"):
            m.split([0, 200])


def test_what_stays_one_value_a_call(stateful):
    assert stateful.Counter().next(np.ones((2, 2), int).T).tolist() == [[1, 2], [3, 4]]
    assert stateful.width("four", [0, 1]).tolist() == [4, 5]
    assert stateful.apply(lambda x: x + 1, [1, 2]).tolist() == [2, 3]
    bins = np.zeros(3, "l")
    assert stateful.count_into(bins, [0, 1, 1, 5]) is None
    assert bins.tolist() == [1, 2, 1]
    assert stateful.loop([[2], [3]], 2).tolist() == [4, 6]
    assert stateful.with_python([4] * 100).tolist() == [2] * 100


def test_other_exceptions_name_the_element_in_a_note(stateful):
    with pytest.raises(ZeroDivisionError) as caught:
        stateful.apply(lambda x: 1 / x, [[1, 0]])
    assert caught.value.__notes__ == ["at index (0, 1)"]
    with pytest.raises(ValueError, match="negative") as caught:
        stateful.root([1] * 50 + [-1])
    assert caught.value.__notes__ == ["at index 50"]


def test_other_threads_run_during_a_loop(stateful):
    stateful.set_flag(0)
    timer = threading.Timer(0.05, stateful.set_flag, [1])
    timer.start()
    assert stateful.wait_for_flag([0] * 100).all()


@pytest.mark.parametrize(
    ("name", "count", "length"), [("nap", 10**6, 1000), ("held_nap", 10**6, 1000), ("nap", 9, 900_000)]
)
def test_a_signal_stops_a_loop(stateful, name, count, length):
    out = np.full(count, 7, "i4")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            getattr(stateful, name)(np.full(count, length, "i4"), out=out)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert out[0] != 7 == out[-1]


def test_memory_does_not_grow_with_the_broadcast_size(m):
    r, p = np.ones((3, 3), "f4").T, np.broadcast_to(np.ones(3, "i2"), (2_000_000, 3))
    out = np.ones((2_000_000, 3))
    peak = []
    watcher = threading.Thread(target=lambda: [peak.append(resident_bytes()) for _ in range(200)])
    before = resident_bytes()
    watcher.start()
    m.rotate(r, p, out=out)
    watcher.join()
    assert (out == 3).all()
    assert SANITIZED or max(peak) - before < 2**23


def test_nothing_leaks(m):
    x, records = np.arange(100, dtype="f4"), bodies(3)
    out = np.empty(100)
    assert_no_leak(
        lambda: (m.blend(x, [1], out=out), m.split(x), m.split(1), m.grow(records, 1)), x, out, records, times=2000
    )
    assert_no_leak(failing(m.split, ValueError, x - 200), x, times=2000)
    assert_no_leak(failing(m.blend, ValueError, x, x[:2], out=out), x, out, times=2000)


@pytest.mark.unsanitized
def test_the_pybind11_target(monkeypatch):
    monkeypatch.setenv("CWRAP_PRECOMPILE", "0")  # too few tests use this target for precompiling to pay
    module = cwrap.testing.build(
        """
        module: looped_bound
        headers: [math.h]
        code: |
          void cwrap_bind_looped_bound(pybind11::module_&);
          PYBIND11_MODULE(looped_bound, m, pybind11::mod_gil_not_used()) { cwrap_bind_looped_bound(m); }
        functions: [{name: cbrt, vectorize: true, return: double, arguments: [double x]}]
        """,
        target="pybind11",
    )
    assert module.cbrt([8]).tolist() == module.ufuncs.cbrt([8]).tolist() == [2]


def test_numbers_need_no_numpy(m):
    code = f"""
        import sys
        sys.modules["numpy"] = None
        from cwrap.toolchain.importing import import_binary
        import pathlib
        m = import_binary(pathlib.Path({m.__file__!r}))
        print(m.blend(4, 4), m.momentum(m.make_body(2, 1), 0), "blend" in dir(m.ufuncs))
    """
    assert python(code) == "4.0 8.0 True"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ('arguments: ["const double x[...][3]"]', "does not combine with `...`"),
        ("device: cuda, arguments: [double x]", "cannot read a GPU's memory"),
        ("return: const char*, arguments: [double x]", "gathers numbers"),
        ('return: "double[3]", arguments: [double x]', "not an array that C returns"),
        ('return: int, arguments: [double x, {arg: "double y[3]", output: true, trim: result}]', "`trim` cannot apply"),
        ('arguments: [double x, {arg: "double y[3]", output: true, vectorize: false}]', "its own output 'y'"),
        (
            'arguments: [double x, {arg: int n, vectorize: true}, {arg: "double y[n]", output: true}]',
            "'n' sizes an array",
        ),
        ('arguments: [double x, {arg: "double y[3]", copy: true, vectorize: false}]', "one copy of 'y'"),
        ("release_gil: arg_x > 1, arguments: [double x]", "each element has its own 'x'"),
        ("arguments: [double x, {arg: double y, vectorize: false, default: arg_x}]", "each element has its own 'x'"),
        ("warns: {when: arg_x, type: ValueError}, arguments: [double x]", "ValueError is no warning"),
    ],
)
def test_what_cannot_loop_is_an_error_at_its_line(tmp_path, function, message):
    text = faults(tmp_path, f"functions:\n  - {{name: f, vectorize: true, {function}}}")
    assert "m.yaml:2:" in text
    assert message in text


def test_a_prototype_is_checked_for_each_element():
    with pytest.warns(UserWarning, match="'x' is declared as int64"):
        narrow = cwrap.testing.build("""
            code: "static int same(int x) { return x; }"
            functions: [{name: same, vectorize: true, return: int, arguments: [long x]}]
        """)
    with pytest.raises(OverflowError, match="at index 1"):
        narrow.same([1, 2**32])
