"""The cpython target on a GPU, over the stand-in: devices, streams, memory and libraries."""

import gc
import importlib.util
import shutil
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import references
import stand_in
from stand_in import CUPY_STREAM, TORCH_STREAM, outline, records
from stand_in.arrays import CuPyArray, DLPackArray, InterfaceArray, LegacyArray, host, tensor, torch_started
from stand_in.fixtures import assert_refused, libraries, needs_nvcc, stand_in_fixture, tidy_runtime  # noqa: F401
from support import KERNELS, MODULES, assert_no_leak, failing, python

pytestmark = [needs_nvcc, pytest.mark.sanitized]
gpu = stand_in_fixture(MODULES / "cuda/gpu.yaml")
kernels = stand_in_fixture(KERNELS)
LIBRARIES = pytest.mark.parametrize(
    ("on_gpu", "stream"), [(tensor, TORCH_STREAM), (CuPyArray.of, CUPY_STREAM)], ids=["torch", "cupy"]
)


def floats(count=40, dtype="f4"):
    return np.arange(count, dtype=dtype)


@LIBRARIES
def test_a_call_runs_on_the_arrays_device_and_the_current_stream(gpu, on_gpu, stream):
    x = on_gpu(floats(), 1)
    y = gpu.scale(2, x)
    assert outline() == [
        ("set_device", 1, None),
        ("memset", 1, stream + 1),
        ("add_scaled<float>", 1, stream + 1),
        ("set_device", 0, None),
    ]
    assert type(y) is type(x)
    assert gpu.where(y) == 1000 + stream + 1
    assert np.array_equal(host(y), 2 * floats())


@LIBRARIES
def test_one_function_serves_both_devices(gpu, on_gpu, stream):
    assert np.array_equal(gpu.scale(2, floats()), 2 * floats())
    assert torch.equal(gpu.scale(2, torch.ones(3)), torch.full((3,), 2.0))
    assert records() == []
    gpu.scale(2, on_gpu(floats(dtype="f8")))
    gpu.scale(x=on_gpu(floats()), a=2)
    assert [record.what for record in records()] == ["memset", "add_scaled<double>", "memset", "add_scaled<float>"]


@LIBRARIES
def test_an_output_and_a_workspace_start_as_zeros(gpu, on_gpu, stream):
    assert np.array_equal(host(gpu.with_workspace(3, on_gpu(floats()))), 3 * floats())
    assert outline() == [("memset", 0, stream)] * 2 + [("add_scaled<float>", 0, stream)] * 2


def test_under_capture_cupys_pool_holds_no_scratch(gpu):
    x = CuPyArray.of(floats(), 1)
    with stand_in.captured(CUPY_STREAM + 1):
        gpu.with_workspace(3, x)
        steps = outline()
        assert_refused(RuntimeError, "start needs a copy, which CuPy cannot keep", gpu.private_copy, x, x)
    assert (steps[1], steps[-2]) == (("malloc", 1, CUPY_STREAM + 1), ("free", 1, CUPY_STREAM + 1))


@given(data=st.data(), shape=st.tuples(*[st.integers(0, 3)] * 3), order=st.permutations(range(3)))
def test_out_is_zeroed_and_nothing_beside_it(gpu, data, shape, order):
    steps = [data.draw(st.integers(1, 2)) for _ in shape]
    room = [size * step + data.draw(st.integers(0, 1)) for size, step in zip(shape, steps, strict=True)]
    whole, expected = (np.ones(np.take(room, order), "f4").transpose(np.argsort(order)) for _ in range(2))
    part = tuple(slice(0, size * step, step) for size, step in zip(shape, steps, strict=True))
    expected[part] = 0
    out = CuPyArray.of(whole[part], 1)
    assert gpu.zeros(*shape, out=out) is out
    assert np.array_equal(whole, expected)
    work = [step[1:] for step in outline() if step[0] != "set_device"]
    assert work == [(1, CUPY_STREAM + 1)] * all(shape)  # one pass


@LIBRARIES
def test_convert_and_copy_stay_on_the_device(gpu, on_gpu, stream):
    x, y = floats(6, "i2").reshape(2, 3), floats(6).reshape(2, 3)
    result = gpu.converting(on_gpu(x, 1), on_gpu(y, 1))
    assert np.array_equal(host(result), x + y)
    assert host(result).flags.f_contiguous
    assert (result.device.index if on_gpu is tensor else result.gpu) == 1
    assert np.array_equal(host(gpu.private_copy(on_gpu(y.ravel()), on_gpu(y.ravel()))), 2 * floats(6))
    assert np.array_equal(y.ravel(), floats(6))
    assert_refused(
        TypeError, "cast to that safely, got dtype float64", gpu.converting, on_gpu(y.astype("f8")), on_gpu(y)
    )
    assert_refused(TypeError, "x must be an array on a GPU, got list", gpu.converting, [[1.0]], on_gpu(y))


@LIBRARIES
def test_every_check_of_the_cpu_holds(gpu, on_gpu, stream):
    x, y = on_gpu(floats(), 1), on_gpu(floats(), 1)
    misaligned = np.zeros(161, "u1")[1:].view("f4")
    assert_refused(
        TypeError, "y must be an array of float32, got dtype float64", gpu.saxpy, 2, x, on_gpu(floats(dtype="f8"), 1)
    )
    assert_refused(ValueError, r"y has shape \(3,\), expected \(n=40,\)", gpu.saxpy, 2, x, on_gpu(floats(3), 1))
    assert_refused(ValueError, "y must be C-contiguous", gpu.saxpy, 2, x, on_gpu(floats(80)[::2], 1))
    assert_refused(ValueError, "y must be aligned for float32", gpu.saxpy, 2, x, on_gpu(misaligned, 1))
    assert_refused(ValueError, "y is written to, so it must not overlap x", gpu.saxpy, 2, x, x)
    assert_refused(ValueError, "y is written to, so it must not overlap x", gpu.scale, 2, x, out=x)
    assert_refused(ValueError, "aligned to 8 bytes on a GPU", gpu.take, on_gpu(floats(5)[1:].view("c8")))
    gpu.saxpy(2, x, y)
    assert np.array_equal(host(y), 3 * floats())


def test_what_only_tensors_have(gpu):
    x, y = tensor(floats()), tensor(floats())
    gpu.saxpy(2, x, y)
    assert y._version == 1
    assert_refused(ValueError, "must not require grad", gpu.saxpy, 2, x, y.requires_grad_())
    assert_refused(ValueError, "x requires grad", gpu.scale, 2, y)
    with torch.no_grad():
        assert np.array_equal(host(gpu.scale(2, y)), 6 * floats())
    torch._C._set_neg(x, True)
    assert_refused(ValueError, "x has PyTorch's neg bit set", gpu.scale, 2, x)


def test_a_read_only_or_reversed_cupy_array(gpu):
    fixed = floats()
    fixed.flags.writeable = False
    assert_refused(ValueError, "y must be writable", gpu.saxpy, 2, CuPyArray.of(floats()), CuPyArray.of(fixed))
    assert_refused(ValueError, r"strides of \(-4,\) bytes", gpu.scale, 2, CuPyArray.of(floats()[::-1]))


def test_arrays_that_do_not_belong_together(gpu, kernels):
    x = tensor(floats(), 1)
    assert_refused(ValueError, r"^saxpy\(\): y is on cuda:0, but x is on cuda:1$", gpu.saxpy, 2, x, tensor(floats()))
    assert_refused(ValueError, "y is on cuda:0, but x is on cuda:1", gpu.scale, 2, x, out=tensor(floats()))
    assert_refused(TypeError, "y comes from CuPy, but x from PyTorch", gpu.saxpy, 2, x, CuPyArray.of(floats(), 1))
    assert_refused(TypeError, "y comes from stand_in, but x from PyTorch", gpu.saxpy, 2, x, DLPackArray(floats(), 1))
    for on_cpu in (floats(), torch.ones(40), memoryview(floats())):
        assert_refused(ValueError, "y must be on a GPU, got an array on the CPU", gpu.saxpy, 2, x, on_cpu)
    assert_refused(ValueError, "y must be on the CPU, got an array on cuda:1", kernels.axpy, 2, floats(), x)
    assert_refused(ValueError, "must be on the CPU, got an array on cuda:1", kernels.axpy, 2, x=x, y=floats())
    assert_refused(ValueError, "q must be on the CPU, got an array on cuda:1", kernels.attention, x, x, x)
    assert_refused(RuntimeError, "CUDA error 101", gpu.scale, 2, CuPyArray.of(floats(), 5))


def test_an_array_may_stay_on_the_cpu(gpu):
    last = gpu.with_host_array(np.array([4, 5], "i4"), tensor(floats(2)))
    assert (last.device.type, last.tolist()) == ("cpu", [5])
    assert_refused(
        ValueError, "sizes must be on the CPU", gpu.with_host_array, tensor(floats(2, "i4")), tensor(floats(2))
    )


def test_without_arrays_the_call_goes_where_other_work_does(gpu):
    assert gpu.where() == CUPY_STREAM
    with torch_started(1):
        assert gpu.where() == 1000 + TORCH_STREAM + 1


def test_without_arrays_the_only_library_in_use_allocates(gpu):
    y, z = gpu.counted(3)
    assert (type(y), y.values.tolist(), z.values.tolist()) == (CuPyArray, [0, 1, 2], [0, -1, -2])
    assert {step[1:] for step in outline()} == {(0, CUPY_STREAM)}
    with torch_started(1):
        assert_refused(TypeError, "pass out= for y: PyTorch and CuPy are both imported", gpu.zeros, 1, 1, 1)
        y, z = gpu.counted(3, out=(None, tensor(floats(3), 1)))
        assert (y.device.index, host(y).tolist()) == (1, [0, 1, 2])
    with pytest.MonkeyPatch.context() as patch:  # so that the answer does not change once PyTorch starts
        patch.setattr(torch.cuda, "is_available", lambda: True)
        assert_refused(TypeError, "both imported", gpu.zeros, 1, 1, 1)


def test_without_arrays_or_cupy_pytorch_allocates(gpu):
    """In a new process, since a module remembers CuPy."""
    printed = python(
        f"""
        import stand_in, pathlib
        from stand_in import arrays
        gpu = stand_in.load(pathlib.Path({str(MODULES / "cuda/gpu.yaml")!r}))
        with arrays.torch_with_cuda():
            try: gpu.counted(3)
            except TypeError as error: print(error)
            with arrays.torch_started(1):
                y, z = gpu.counted(3)
            print(y.device, arrays.host(z).tolist(), {{step[1:] for step in stand_in.outline() if step[2]}})
        """,
        cwd=MODULES.parent / "helpers",
    )
    assert printed.splitlines() == [
        "counted(): pass out= for y, or import CuPy or a PyTorch with CUDA to allocate it",
        f"cuda:1 [-0.0, -1.0, -2.0] {{(1, {TORCH_STREAM + 1})}}",
    ]


def test_an_array_interface_names_the_stream(gpu):
    x, y = InterfaceArray(floats(), 1, stream=7), InterfaceArray(floats(), 1, stream=9)
    assert gpu.with_workspace(2, x, out=y) is y
    steps = records()
    assert [record.what for record in steps if record.what != "add_scaled<float>"] == [
        *("set_device", "malloc", "memset", "wait", "memset", "wait", "free", "wait", "host_function", "set_device")
    ]
    side = steps[-2].stream  # a host function would stall the call's own
    assert side not in (0, 7, 9)
    assert [(record.stream, record.after) for record in steps if record.what == "wait"] == [(7, 9), (9, 7), (side, 7)]
    assert {record.stream for record in steps if record.what not in ("wait", "set_device", "host_function")} == {7}
    assert steps[1].pool_keeps_it
    assert np.array_equal(y.values, 2 * floats())
    assert_refused(TypeError, "pass out= for y", gpu.scale, 2, x)
    assert_refused(TypeError, "start needs a copy, which only PyTorch and CuPy", gpu.private_copy, x, x)


@pytest.mark.parametrize(
    ("entries", "error", "message"),
    [
        ({"gpu": None}, ValueError, "must be on a GPU, got an array on the CPU"),
        ({"mask": 1}, TypeError, "without a mask"),
        ({"typestr": ">f4"}, ValueError, "native byte order"),
        ({"typestr": "<M8[ns]"}, TypeError, "must be an array of float32"),
        ({"typestr": 4}, ValueError, "faulty 'typestr'"),
        ({"shape": (-1,)}, ValueError, "faulty 'shape'"),
        ({"shape": (1,) * 65}, ValueError, "faulty 'shape'"),
        ({"strides": (4, 4)}, ValueError, "faulty 'strides'"),
        ({"data": None}, ValueError, "faulty 'data'"),
        ({"data": (0, False)}, ValueError, "must have data"),
        ({"stream": "fast"}, ValueError, "faulty 'stream'"),
    ],
)
def test_a_faulty_array_interface(gpu, entries, error, message):
    assert_refused(error, message, gpu.saxpy, 2, InterfaceArray(floats(), **entries), InterfaceArray(floats()))


def read_only(values):
    values.flags.writeable = False
    return values


@pytest.mark.parametrize("on_gpu", [DLPackArray, LegacyArray])
def test_a_dlpack_array_is_waited_for_and_kept_until_the_gpu_is_done(gpu, on_gpu):
    x = on_gpu(read_only(floats()))
    alive = weakref.ref(x)
    with stand_in.held(0):
        assert (gpu.where(x), x.waited) == (0, 1)
        del x
        assert gpu.where(on_gpu(read_only(floats()), 1)) == 1000
        gc.collect()
        assert alive()
    gc.collect()
    assert not alive()


@pytest.mark.parametrize("on_gpu", [DLPackArray, LegacyArray])
def test_a_dlpack_array_that_can_change_is_done_with_when_the_call_returns(gpu, on_gpu):
    """Its producer cannot be told to wait."""
    x, y = on_gpu(floats()), on_gpu(floats())
    with stand_in.held(0):
        gpu.saxpy(2, x, y)
        assert np.array_equal(y.values, 3 * floats())
    assert [step[0] for step in outline()] == ["add_scaled<float>", "synchronize"]


def test_a_legacy_capsule_is_writable_only_if_the_interface_says_so_of_that_memory(gpu):
    x, elsewhere = LegacyArray(floats()), LegacyArray(floats())
    elsewhere.values = floats()  # as if the capsule held a copy
    for y in (LegacyArray(read_only(floats())), elsewhere):
        assert_refused(ValueError, "y must be writable", gpu.saxpy, 2, x, y)


def test_an_array_interface_without_a_stream_is_on_the_default_one(gpu):
    gpu.saxpy(2, InterfaceArray(floats(), stream=8), InterfaceArray(floats()))
    assert [(record.stream, record.after) for record in records() if record.what == "wait"][:2] == [(8, 0), (0, 8)]


def test_array_interfaces_under_capture(gpu):
    x, y = InterfaceArray(floats(), stream=8), InterfaceArray(floats(), stream=8)
    with stand_in.captured(8) as replay:
        gpu.with_workspace(2, x, out=y)
        apart = InterfaceArray(floats(), stream=10)
        assert_refused(RuntimeError, "a graph is capturing only one", gpu.saxpy, 2, x, apart)
    assert np.array_equal(y.values, floats())
    replay()
    assert np.array_equal(y.values, 2 * floats())


def test_pinned_memory_is_on_the_cpu_whatever_else_it_offers(gpu):
    pinned = InterfaceArray(floats())
    pinned.__dlpack_device__, pinned.__dlpack__ = lambda: (3, 0), pinned.values.__dlpack__
    assert np.array_equal(gpu.scale(2, pinned), 2 * floats())
    assert records() == []


def test_a_host_function_that_only_nvcc_sees(gpu):
    assert gpu.hidden_launcher(tensor(floats(4, "f2"))) == (7, 5)
    (launch,) = records()
    assert (launch.what, launch.grid, launch.stream) == ("take<__half>", [5, 1, 1], TORCH_STREAM)
    assert_refused(OverflowError, "n must fit int16", gpu.hidden_launcher, tensor(floats(40000)))


def test_a_function_without_a_stream_is_ordered_with_the_callers(gpu):
    y = tensor(floats(1))
    gpu.on_default_stream(y, 0)
    assert outline() == [("wait", 0, 0), ("take<float>", 0, 0), ("wait", 0, TORCH_STREAM)]
    with pytest.raises(RuntimeError, match="CUDA error 1: invalid argument"):
        gpu.on_default_stream(y, 1)  # its declaration has no `return`
    assert outline()[-1] == ("wait", 0, TORCH_STREAM)
    with stand_in.captured(TORCH_STREAM):
        assert_refused(RuntimeError, "a graph cannot capture it.*`sets_stream: true`", gpu.on_default_stream, y, 0)


def test_only_the_key_says_that_a_hook_hands_the_stream_over(gpu):
    x = tensor(floats())
    gpu.without_a_stream(2, x)  # its hook names `stream`
    assert [step[0] for step in outline()] == ["memset", "wait", "add_scaled<float>", "wait"]
    with stand_in.captured(TORCH_STREAM):
        assert gpu.where(x) == TORCH_STREAM
    assert records() == []


def test_a_stream_that_the_declaration_computes_is_ordered_too(gpu):
    x, own = tensor(floats()), stand_in.new_stream()
    with stand_in.held(TORCH_STREAM):
        y = gpu.on_own_stream(x, own)
    assert np.array_equal(host(y), 2 * floats())
    waits = [(record.stream, record.after) for record in records() if record.what == "wait"]
    assert waits == [(own, TORCH_STREAM), (TORCH_STREAM, own)]
    with stand_in.captured(TORCH_STREAM) as replay:  # which takes in the other stream
        y = gpu.on_own_stream(x, own)
    replay()
    assert np.array_equal(host(y), 2 * floats())


def test_a_new_thread_gets_a_context(gpu):
    assert stand_in.in_new_thread(lambda: gpu.device_of_context(tensor(floats(1)))) == 0


@pytest.mark.parametrize("contexts", [0b10, 0b11])
def test_a_call_on_the_second_gpu_leaves_the_first_alone(gpu, tmp_path, contexts):
    # A copy has yet to look up the driver, so that its first call takes another path than its second.
    spec = importlib.util.spec_from_file_location(gpu.__name__, shutil.copy(gpu.__file__, tmp_path))
    spec.loader.exec_module(fresh := importlib.util.module_from_spec(spec))

    def call_twice():
        devices = [fresh.device_of_context(CuPyArray.of(floats(1), 1)) for _ in range(2)]
        return devices, stand_in.runtime().gpu_of_context()

    with stand_in.changed(contexts=contexts):
        assert stand_in.in_new_thread(call_twice) == ([1, 1], 0 if contexts & 1 else -1)
        assert stand_in.current_settings().contexts == contexts


def test_a_failure_is_raised_once(gpu):
    x = tensor(floats(1), 1)
    assert_refused(RuntimeError, r"^launch_unchecked\(\): CUDA error 1: invalid argument$", gpu.launch_unchecked, 0, x)
    assert_refused(RuntimeError, r"set_device\(\): CUDA error 101", gpu.set_device, 9)
    assert gpu.set_device(0) is None
    with stand_in.changed(has_no_code=1):
        message = "no code for this GPU: build it with 90 among `archs`"
        assert_refused(RuntimeError, message, gpu.launch_unchecked, 1, x)
        assert_refused(RuntimeError, message, gpu.never_loaded)
    gpu.launch_unchecked(1, x)
    gpu.never_loaded()
    assert [record.what for record in records() if record.what != "set_device"] == ["take<float>", "never_loaded"]


@LIBRARIES
def test_the_reference_kernels(kernels, on_gpu, stream):
    rng = np.random.default_rng(0)
    x, y, grad = rng.normal(size=(3, 2, 150, 4))
    first, second = x.ravel()[::2], y.ravel()[::2]
    expected = second + 0.5 * first
    kernels.axpy(0.5, on_gpu(first), on_gpu(second))
    np.testing.assert_allclose(second, expected)
    soft = references.softmax(x)
    np.testing.assert_allclose(host(kernels.softmax(on_gpu(x))), soft)
    np.testing.assert_allclose(
        host(kernels.softmax_backward(on_gpu(soft), on_gpu(grad))), kernels.softmax_backward(soft, grad)
    )
    operands = rng.integers(0, 256, (300, 3), "u1"), rng.random(300, "f4"), rng.random(6, "f4")
    np.testing.assert_allclose(
        host(kernels.int4_matvec(*map(on_gpu, operands))), references.int4_matvec(*operands), atol=1e-5
    )
    pairs = rng.random((2, 2, 20000), "f4")
    assert np.array_equal(host(kernels.swap_pairs(on_gpu(pairs))), pairs[:, ::-1])


@pytest.mark.skipif(not stand_in.has_cublas, reason="needs cuBLAS")
def test_the_reference_gemm():
    gemm = stand_in.load(KERNELS.with_name("kernels_cublas.yaml")).gemm
    a, b = floats(15).reshape(3, 5)[:, :4], floats(8).reshape(4, 2)
    assert np.array_equal(host(gemm(tensor(a, 1), tensor(b, 1), alpha=2)), 2 * a @ b)
    assert outline()[1:-1] == [("gemm", 1, TORCH_STREAM + 1)]
    assert np.array_equal(gemm(a, b), a @ b)


@pytest.mark.parametrize("on_gpu", [tensor, CuPyArray.of, DLPackArray, InterfaceArray])
def test_nothing_leaks(gpu, on_gpu):
    x, y = on_gpu(floats()), on_gpu(floats())
    with stand_in.changed(is_recording=0):
        assert_no_leak(lambda: gpu.with_workspace(2, x, out=y), x, y, times=1000)
        assert_no_leak(failing(gpu.saxpy, ValueError, 2, x, x), x, y, times=1000)


@LIBRARIES
def test_a_traced_number_is_filled_in_on_the_stream_or_is_an_array(gpu, on_gpu, stream):
    x = floats(dtype="f8")
    for a, expected in (((), 0.1), ((-3,), -3), ((on_gpu(np.array(0.5, "f4"), 1),), 0.5)):
        assert np.array_equal(host(gpu.scaled_by(on_gpu(x, 1), *a)), expected * x)
        work = ["memset", "scaled_by<double>"] if expected == 0.5 else ["memcpy", "memset", "scaled_by<double>"]
        assert sorted(step for step in outline() if step[0] != "set_device") == [(name, 1, stream + 1) for name in work]
    assert np.array_equal(gpu.scaled_by(x, 2), 2 * x)
    assert_refused(ValueError, r"a must be one number, got shape \(40,\)", gpu.scaled_by, on_gpu(x), on_gpu(x))
    assert_refused(ValueError, "a is on cuda:1, but x is on cuda:0", gpu.scaled_by, on_gpu(x), on_gpu(np.array(1.0), 1))


@LIBRARIES
def test_a_list_of_arrays(gpu, on_gpu, stream):
    x, y = [on_gpu(floats(3, "i2")), on_gpu(floats())], [on_gpu(floats(3)), on_gpu(floats())]
    gpu.add_each(x, y)
    assert [host(array).tolist() for array in y] == [(2 * floats(n)).tolist() for n in (3, 40)]
    assert outline()[-2:] == [("add_scaled<float>", 0, stream)] * 2
    assert_refused(ValueError, r"y\[1\] is on cuda:1", gpu.add_each, [x[1]] * 2, [y[1], on_gpu(floats(), 1)])
