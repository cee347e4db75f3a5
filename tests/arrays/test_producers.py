"""Arrays from NumPy, the buffer protocol, DLPack, PyTorch and JAX."""

import array
import ctypes
import mmap
import pickle
import warnings

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from cwrap.testing import build
from support import MODULES, SANITIZED, assert_no_leak, failing, module_fixture, python

pytestmark = pytest.mark.sanitized

m = module_fixture("arrays/arrays.yaml")
library = module_fixture("handles/library.yaml")
NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128"


@pytest.mark.parametrize("name", NAMES.split())
def test_every_dtype_from_every_producer(m, name):
    values = np.array([[0, 1, 1]]).astype(getattr(ml_dtypes, name, name))
    result = m.duplicate(values)
    assert (m.address(values), result.dtype, result.tolist()) == (values.ctypes.data, values.dtype, values.tolist())
    tensor = torch.tensor([[0, 1, 1]]).to(getattr(torch, name))
    result = m.duplicate(tensor)
    assert (m.address(tensor), result.dtype, result.tolist()) == (tensor.data_ptr(), tensor.dtype, tensor.tolist())
    device = jnp.asarray(values)
    result = m.duplicate(device)
    assert (m.address(device), type(result)) == (device.unsafe_buffer_pointer(), np.ndarray)
    assert (result.dtype, result.tolist()) == (device.dtype, device.tolist())


def test_numpy_dtypes_match_on_kind_and_size(m):
    for values in (
        pickle.loads(pickle.dumps(np.arange(3.0))),
        np.arange(3, dtype=np.longlong),
        np.arange(3, dtype="l"),
    ):
        assert m.duplicate(values).tolist() == [0, 1, 2]
    assert m.vector(np.ones(2).view(np.recarray))


@pytest.mark.parametrize("dtype", ["O", "U1", "M8[s]", "f8,f8", np.longdouble, ml_dtypes.float8_e5m2, ml_dtypes.int4])
def test_other_dtypes(m, dtype):
    for function in (m.vector, m.address):
        with pytest.raises(TypeError):
            function(np.zeros(2, dtype))


def test_masked_arrays(m):
    for function in (m.vector, m.converted, m.address, m.byte_count):
        with pytest.raises(TypeError, match="without a mask"):
            function(np.ma.array([1.0, 2.0], mask=[0, 1]))


def test_read_only(m):
    x = np.zeros(2, "f4")
    x.flags.writeable = False
    for passed in (x, memoryview(x), jnp.zeros(2)):
        assert m.address(passed)
        with pytest.raises(ValueError, match="x must be writable"):
            m.iota(passed)


def test_buffers(m):
    for buffer in (array.array("f", [0, 0]), (ctypes.c_float * 2)(), memoryview(mmap.mmap(-1, 8)).cast("f")):
        m.iota(buffer)
        assert list(buffer) == [1, 2]
    assert m.duplicate(b"ab").tolist() == [97, 98]
    assert m.duplicate(memoryview(np.array([1j]))).tolist() == [1j]


def test_void_counts_bytes(m):
    assert [m.byte_count(x) for x in (b"abc", np.ones((2, 3)), torch.ones(2), np.zeros(2, "M8[s]"), bytearray())] == [
        3,
        48,
        8,
        16,
        0,
    ]
    with pytest.raises(ValueError, match="contiguous"):
        m.byte_count(np.ones(4)[::2])
    for wrong in ("text", np.zeros(1, object), (ctypes.py_object * 1)()):
        with pytest.raises(TypeError):
            m.byte_count(wrong)


def test_a_buffer_is_released(m):
    data = bytearray(8)
    assert_no_leak(lambda: m.byte_count(data), data)
    assert_no_leak(failing(m.vector, TypeError, data), data)
    data.append(0)  # impossible while it is exported


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context_and_deleter", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


class HandMade:
    """Two float32 elements, four bytes into their memory, with null strides."""

    def __init__(self, **changes):
        self.memory, self.shape = np.zeros(3, "f4"), (ctypes.c_int64 * 1)(2)
        fields = {"version": (1, 0), "device": (1, 0), "ndim": 1, "code": 2, "bits": 32, "lanes": 1, "byte_offset": 4}
        self.tensor = DLTensor(data=self.memory.ctypes.data, shape=self.shape, **fields | changes)

    def __dlpack__(self, max_version=None):
        new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return new(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(self.tensor), b"dltensor_versioned", None)


def test_dlpack_offset_and_null_strides(m):
    producer = HandMade()
    m.iota(producer)
    assert producer.memory.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"flags": 1}, ValueError, "writable"),
        ({"flags": 2}, ValueError, "writable"),
        ({"device": (2, 0)}, ValueError, "on the CPU"),
        ({"version": (2, 0)}, ValueError, "DLPack 1.x"),
        ({"byte_offset": 1}, ValueError, "aligned"),
        ({"lanes": 2}, TypeError, "float32"),
        ({"code": 0, "bits": 4}, TypeError, "packed 4-bit"),
        ({"code": 0, "bits": 4, "flags": 4}, TypeError, "got dtype int4"),
    ],
)
def test_dlpack_refusals(m, changes, error, message):
    with pytest.raises(error, match=message):
        m.iota(HandMade(**changes))


class Legacy:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self):
        return self.values.__dlpack__()


def test_a_legacy_capsule_is_read_only_and_is_released(m):
    values = np.ones(2, "f4")
    assert m.address(Legacy(values)) == values.ctypes.data
    with pytest.raises(ValueError, match="writable"):
        m.iota(Legacy(values))
    assert_no_leak(lambda: m.address(Legacy(values)), values)


def test_the_exchange_api_of_another_producer(m):
    class Other(torch.Tensor):
        def __dlpack__(self, **keywords):
            raise AssertionError("the slow way")

    tensor = torch.zeros(2).as_subclass(Other)
    m.iota(tensor)
    assert tensor.tolist() == [1, 2]


def test_the_first_array_decides_what_comes_out(m):
    assert type(m.cast(torch.ones(2), np.ones(1))) is torch.Tensor
    assert type(m.cast(np.ones(2), torch.ones(1).double())) is np.ndarray
    assert m.positives(torch.tensor([1.0, -1.0]).double()).tolist() == [1]
    result = m.incremented(torch.zeros(2, 2))
    assert (result.tolist(), result.stride()) == ([[1, 3], [2, 4]], (1, 2))
    with torch.device("meta"):
        assert m.duplicate(torch.ones(1, device="cpu")).device.type == "cpu"


def test_tensors_with_a_pending_sign_change(m):
    z = torch.tensor([1 + 2j], dtype=torch.complex128)
    with pytest.raises(ValueError, match=r"resolve_conj\(\)"):
        m.duplicate(z.conj())
    for function in (m.vector, m.converted):
        with pytest.raises(ValueError, match=r"resolve_neg\(\)"):
            function(z.conj().imag)


def test_tensors_without_plain_memory(m):
    with FakeTensorMode():
        fake = torch.ones(2, dtype=torch.float64)
    for tensor in (fake, torch.ones(2, device="meta").double(), torch.ones(2).double().to_sparse()):
        for function in (m.vector, m.converted):
            with pytest.raises(ValueError, match=r"\w+\(\): x must"):
                function(tensor)
    assert m.duplicate(torch.ones(0)).shape == (0,)
    assert m.tiny(torch.ones(0).double()) == 0


def test_a_write_reaches_autograd(m):
    weight, x = torch.ones(2, requires_grad=True), torch.zeros(2)
    loss = (weight * x).sum()
    m.iota(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    out = torch.zeros(2).double()
    with pytest.raises(ValueError, match="out must have shape"):
        m.range(3, out=out)
    assert out._version == 0
    assert m.range(2, out=out)._version > 0


def test_a_tensor_that_requires_grad(m):
    weight = torch.nn.Parameter(torch.zeros(2))
    assert m.address(weight) == weight.data_ptr()
    with pytest.raises(ValueError, match=r"must not require grad outside torch.no_grad"):
        m.iota(weight)
    with torch.no_grad():
        m.iota(weight)
    assert weight.tolist() == [1, 2]
    with torch.inference_mode():
        assert m.range(2, out=torch.zeros(2).double()).tolist() == [1, 2]


LARGE = 5_000_000  # freeing so much unmaps it


@pytest.mark.parametrize("make", [lambda x: x, torch.nn.Parameter])
def test_keep_alive_holds_a_tensors_storage(library, make):
    node, x = library.Node(0), make(torch.full((LARGE,), 3.0, dtype=torch.float64))
    node.watch(x)
    with pytest.raises(RuntimeError, match="not resizable"):
        x.detach().resize_(2 * LARGE)
    x.data = x.data * 2
    assert node.first() == 3
    assert_no_leak(lambda: node.watch(x), x, times=2000)
    x.data = x.data * 2
    assert node.first() == 6


@pytest.mark.parametrize("rebind", [lambda x: setattr(x, "data", x * 2), lambda x: x.set_(x * 2)])
def test_a_call_holds_a_tensors_storage(rebind):
    module = build("""
        code: |
          static float last(int n, const float* x, int, void (*f)()) { return f(), x[n - 1]; }
        types: {Visit: {callback: void()}}
        functions: [{name: last, return: float, arguments: [int n, "const float x[n]", int k, Visit f]}]
    """)

    class Rebinding:
        def __index__(self):
            rebind(x)
            return 0

    x = torch.ones(2 * LARGE)
    assert (module.last(x, 0, lambda: rebind(x)), module.last(x, Rebinding(), int), x[0]) == (1, 2, 4)
    x.resize_(3 * LARGE)  # a call leaves no mark


def test_tensors_that_are_read_together():
    dot = build("""
        code: static float dot(int n, const float* x, const float* y) { float s = 0; while (n--) s += x[n] * y[n]; return s; }
        functions: [{name: dot, release_gil: false, return: float, arguments: [int n, "const float x[n]", "const float y[n]"]}]
    """).dot
    x, empty, negated = torch.arange(4.0), torch.ones(0), torch.ones(4)._neg_view()
    assert (dot(x, x), dot(x, x.numpy()), dot(x.numpy(), x), dot(empty, empty)) == (14, 14, 14, 0)
    for pair in ((x, negated), (negated, x)):
        with pytest.raises(ValueError, match="neg bit"):
            dot(*pair)
    assert_no_leak(failing(dot, ValueError, x, torch.ones(8)[::2]), x, times=2000)


def test_a_write_to_a_row_of_broadcast_arrays_gets_numpys_warning(m):
    m.iota(np.zeros(3, "f4"))
    base = np.zeros(3, "f4")
    row = np.broadcast_arrays(base, np.zeros((2, 3)))[0][0]
    with warnings.catch_warnings(action="error"), pytest.raises(DeprecationWarning, match="broadcast_arrays"):
        m.iota(row)
    assert not base.any()


def test_ctypes_structs(m):
    def struct(**fields):
        return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})()

    assert m.byte_count(struct(GPIO=ctypes.c_int32, O=ctypes.c_int32)) == 8
    with pytest.raises(TypeError, match="an array of numbers"):
        m.byte_count(struct(GPIO=ctypes.c_int32, item=ctypes.py_object))


def test_tensors_do_not_leak(m):
    tensor = torch.zeros(50)
    assert_no_leak(lambda: m.iota(m.duplicate(tensor)), tensor, times=2000)


def test_a_module_imports_and_runs_without_numpy(m):
    script = f"""
        import sys
        sys.modules["numpy"] = None
        import array, cwrap
        m = cwrap.load({str(MODULES / "arrays/arrays.yaml")!r})
        x = array.array("f", [0, 0])
        m.iota(x), m.converted([1, 2])
        try:
            m.range(2)
        except ImportError:
            print(list(x), m.letters(b"aB"))
    """
    assert python(script) == "[1.0, 2.0] b'a'"
    linked = python(f"import subprocess; subprocess.run(['readelf', '-d', {m.__file__!r}])")
    assert "libc.so" in linked
    assert not any(name in linked for name in ("torch", "jax", "numpy"))


def test_a_gibibyte_adds_no_memory(m):
    script = f"""
        import cwrap, resource, numpy as np
        m = cwrap.load({str(MODULES / "arrays/arrays.yaml")!r})
        x = np.ones(2**28, "f4")
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        m.iota(x), m.address(x), m.address(memoryview(x)), m.byte_count(x)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, x[1])
    """
    kibibytes, value = python(script).split()
    assert int(kibibytes) < (8192 if SANITIZED else 1024)
    assert float(value) == 3


def test_trim_gives_the_rest_of_a_tensor_back(m):
    x = torch.zeros(100_000, dtype=torch.float64)
    x[5] = 2
    kept = m.positives(x)
    assert (kept.tolist(), kept.untyped_storage().nbytes()) == ([2], 8)
