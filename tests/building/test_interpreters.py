"""What differs between Pythons. scripts/test-matrix runs this on each, and names the others."""

import ctypes
import importlib.util
import os
import pickle
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cwrap
from cwrap.testing import build
from support import MODULES, command, module_fixture, python, run

pytestmark = pytest.mark.each_python

m = module_fixture("handles/library.yaml")
arrays = module_fixture("arrays/arrays.yaml")
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_importing_leaves_the_gil_as_it_was(m):
    assert getattr(sys, "_is_gil_enabled", lambda: True)() != FREE_THREADED


def test_what_relies_on_the_gil_stays_serialised():
    module = build("""
        code: |
          static volatile long counted, hooked;
          static void bump(volatile long& counter) { long before = counter; for (volatile int i = 0; i < 200;) i = i + 1; counter = before + 1; }
          static long count(int, int) { return bump(counted), counted; }
          static long peek() { return hooked; }
        functions:
          - {name: count, return: long, release_gil: false, arguments: [int a, int b]}
          - {name: peek, return: long, before_call: bump(hooked);}
    """)

    def work(_):
        for _ in range(5000):
            module.count(b=1, a=2), module.count(1, b=2), module.peek()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (module.count(0, 0), module.peek()) == (40_001, 20_001)


def test_a_second_import_shares_the_classes(m):
    spec = importlib.util.spec_from_file_location("library", m.__file__)
    again = importlib.util.module_from_spec(spec)
    assert not hasattr(again, "Node")  # multi-phase: nothing runs before exec_module
    spec.loader.exec_module(again)
    assert again is not m
    assert (again.id_of(m.Node(3)), again.Color, again.ToyError) == (3, m.Color, m.ToyError)


def test_the_runtime_agrees_with_numpys_headers():
    module = build(f"""
        include_dirs: ['{np.get_include()}']
        defines: [NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION]
        code: |
          #include <numpy/ndarraytypes.h>
          namespace ours = cwrap::numpy;
          #define SAME(field, theirs) static_assert(offsetof(ours::NdArray, fields.field) == offsetof(PyArrayObject_fields, theirs))
          SAME(data, data); SAME(ndim, nd); SAME(shape, dimensions); SAME(strides, strides); SAME(descr, descr); SAME(flags, flags);
          static_assert(offsetof(ours::Descr, type_number) == offsetof(PyArray_Descr, type_num));
          static_assert(offsetof(ours::Descr, byte_order) == offsetof(PyArray_Descr, byteorder));
          static_assert(ours::kAligned == NPY_ARRAY_ALIGNED && ours::kWritable == NPY_ARRAY_WRITEABLE);
          static int half() {{ return ours::kByTypeNumber[NPY_HALF] == cwrap::DType::float16 ? sizeof(npy_half) : 0; }}
        functions: [{{name: half, return: int}}]
    """)
    assert module.half() == ctypes.sizeof(ctypes.c_uint16)


@pytest.mark.abi3
def test_one_abi3_binary_serves_every_python(tmp_path):
    result = command("build", MODULES / "handles/library.yaml", "--abi3", "-o", tmp_path, check=not FREE_THREADED)
    if FREE_THREADED:
        assert "free-threaded Python has no stable ABI" in result.stderr
        return
    script = """if True:
        import numpy as np, library as m
        with m.Node(id=2**31 - 1) as node:
            node.watch([1.5])
            values = np.array([3, 1, 2], np.int32)
            m.qsort(values, lambda a, b: a - b)
            print(node.id(), node.first(), values, m.squares(3), m.origin(), m.to_color(1), m.apply(abs, times=3))
            for _ in range(20_000):
                m.remember(abs), node.close(), m.truth(0), m.truth(1)
    """
    for interpreter in [sys.executable, *os.environ.get("CWRAP_TEST_PYTHONS", "").split()]:
        printed = run(interpreter, "-c", script, cwd=tmp_path).stdout
        assert printed == "2147483647 1.5 [1 2 3] [0. 1. 4.] Point(x=0.0, y=1) Color.red 3.0\n"
    assert [path.name for path in tmp_path.glob("*.so")] == ["library.abi3.so"]


@pytest.mark.parametrize("value", [0, 1, -1, 2**30 - 1, 2**30, -(2**30), 2**31 - 1, -(2**31)])
def test_integers_around_the_size_of_a_digit(m, value):
    assert m.flipped(((0, value), (0, 0), "red", "")).to.y == value


def test_complex_numbers_in_a_buffer(arrays):
    for name, dtype in (("c_float_complex", "c8"), ("c_double_complex", "c16")):
        values = (getattr(ctypes, name) * 2)(1j, 2) if hasattr(ctypes, name) else memoryview(np.array([1j, 2], dtype))
        result = arrays.duplicate(values)
        assert (result.dtype, result.tolist()) == (dtype, [1j, 2])


def test_a_pickle_loads_its_module_in_a_fresh_process(tmp_path):
    m = cwrap.load(MODULES / "handles/library.yaml")
    (tmp_path / "things").write_bytes(pickle.dumps((m.live, next(iter(m.Color)))))
    script = "import pickle; live, member = pickle.load(open('things', 'rb')); print(live(), member)"
    assert python(script, cwd=tmp_path) == f"0 {next(iter(m.Color))}"
