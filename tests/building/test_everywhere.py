"""What differs between platforms and compilers. scripts/test-platforms runs this on each."""

import ctypes
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import MODULES, command, module_fixture, python, write

pytestmark = [pytest.mark.each_platform, pytest.mark.each_python]

m = module_fixture("building/everywhere.yaml")
LONG = np.dtype(ctypes.c_long)


def test_long_has_the_platforms_width(m):
    low, high = np.iinfo(LONG).min, np.iinfo(LONG).max
    assert (m.echo_long(low), m.echo_ticks(high), m.echo_unsigned(2 * high + 1)) == (low, high, 2 * high + 1)
    for function, value in ((m.echo_long, high + 1), (m.echo_ticks, low - 1), (m.echo_unsigned, -1)):
        with pytest.raises(OverflowError, match=f"int{8 * LONG.itemsize} .*got {value}"):
            function(value)
    assert m.sum_longs(np.array([-1, 3], LONG)) == 2
    with pytest.raises(TypeError, match=f"must be an array of {LONG.name}"):
        m.sum_longs(np.zeros(2, "i4" if LONG.itemsize == 8 else "i8"))


def test_characters_and_enums_whatever_their_sign(m):
    assert (m.next_letter("a"), m.flip("high"), m.Level.low.value) == ("b", m.Level.low, -1)
    with pytest.raises(OverflowError, match="ASCII"):
        m.next_letter("é")


@pytest.mark.parametrize("dtype", ["f2", ">f4", ">f8", "i1", "u1", ">i2", "?"])
def test_conversions(m, dtype):
    x, y = (np.arange(-20, 20) * 3).astype(dtype), np.linspace(0, 1, 40)
    assert m.dot(x, y) == pytest.approx(x.astype(float) @ y)


def test_dimensions_and_messages(m):
    assert m.ramp(2, 1).tolist() == [0, 1, 2]
    for a, b in ((2**32, 2**31), (-1, -(2**63)), (2**62, 1), (0, -(2**63))):
        with pytest.raises(OverflowError):
            m.ramp(a, b)
    with pytest.raises(ValueError, match="13 is unlucky, and so is 25"):
        m.ramp(13, 1)


def test_records_and_fortran(m):
    items = np.array([(b"a", 2, 1.5), (b"b", -1, 1)], m.Item.dtype)
    assert (m.weigh(items), items.dtype["count"], m.triple(5)) == (2, LONG, 15)


def test_loops(m):
    a, b = np.arange(30_000.0).reshape(100, 300), np.arange(100, dtype="i2")[:, None]
    np.testing.assert_array_equal(m.blend(a[:, ::2], b), (a[:, ::2] + b) / 2)
    np.testing.assert_array_equal(m.ufuncs.blend(a, 1), (a + 1) / 2)


def test_callbacks(m):
    x = np.arange(3.0)
    m.apply(x, lambda value: value + 1)
    assert x.tolist() == [1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        m.apply(x, lambda value: value / 0)


def test_threads_take_turns_on_a_handle(m):
    heard, ended = [], m.counters_ended()
    with m.Counter(5) as counter, ThreadPoolExecutor(4) as pool:
        counter.listen(heard.append)
        list(pool.map(counter.add, [1] * 400))
        assert counter.total == 405
    assert (heard, m.counters_ended()) == (list(range(6, 406)), ended + 1)


def test_a_process_exits_while_its_threads_call(m):
    script = f"""
        import cwrap, threading, time
        counter = cwrap.load({str(MODULES / "building/everywhere.yaml")!r}).Counter(0)
        counter.listen(lambda total: time.sleep(0.001))
        def work():
            while True:
                counter.add(0)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
        print("done")
    """
    assert python(script) == "done"


def test_the_command_builds_and_notices_a_change(tmp_path):
    declaration = "headers: [k.h]\nsources: [k.c]\nfunctions: [{name: f, return: int}]"
    files = {"m.yaml": declaration, "k.h": "int f(void);", "k.c": '#include "n.h"\nint f(void) { return N; }'}
    path = write(tmp_path / "a folder", {**files, "n.h": "#define N 1"})
    abi3 = [] if sysconfig.get_config_var("Py_GIL_DISABLED") else ["--abi3"]
    for number in "12":
        write(path.parent, {"n.h": f"#define N {number}"})
        command("build", path, "-o", tmp_path, *abi3)
        assert python("import m; print(m.f())", cwd=tmp_path) == number
    write(path.parent, {"k.c": "int g(void) { return 0; }"})
    assert "the symbol 'f', which nothing defines" in command("build", path, "-o", tmp_path, *abi3, check=False).stderr
