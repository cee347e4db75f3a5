"""The ways in which a binding gives a wrong number with no error.

A kernel that spins holds a stream back, so no outcome rests on a close race. Each test first warms its kernels and the
allocator, since a first launch waits for the GPU. Streams are non-blocking, since a blocking one hides a wrong stream.
"""

import cupy
import jax
import pytest
import torch

import cwrap
from support import MODULES

LENGTH, HOLD_NANOSECONDS = 1000, 200_000_000


@pytest.fixture(scope="module")
def gpu():
    module = cwrap.load(MODULES / "gpu.yaml")
    module.spin(1, filled(0))
    return module


@pytest.fixture(params=["scale", "with_workspace"])
def function_name(request):
    return request.param


@pytest.fixture(params=["cpython", "torch"])
def double(request, function_name):
    function = getattr(cwrap.load(MODULES / "gpu.yaml", target=request.param), function_name)
    return lambda x: function(2, x)


def filled(value):
    return torch.full((LENGTH,), float(value), device="cuda")


def is_all(array, value):
    torch.cuda.synchronize()
    return bool((array == value).all())


def test_it_follows_the_callers_stream(gpu, double):
    x = filled(0)
    with torch.cuda.stream(torch.cuda.Stream()):
        double(x.fill_(1))
        torch.cuda.synchronize()
        gpu.spin(HOLD_NANOSECONDS, x)
        assert is_all(double(x.fill_(7)), 14)


def test_it_follows_cupys_stream(gpu, function_name):
    function = getattr(gpu, function_name)
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(LENGTH, "f4")
        x.fill(1)
        function(2, x)
        torch.cuda.synchronize()
        gpu.spin(HOLD_NANOSECONDS, x)
        x.fill(7)
        assert is_all(function(2, x), 14)


def test_its_result_is_ready_on_cupys_stream(gpu, function_name):
    function, on_default_stream = getattr(gpu, function_name), filled(0)
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.ones(LENGTH, "f4")
        function(2, x).copy()
        x.fill(7)
        torch.cuda.synchronize()
        gpu.spin(HOLD_NANOSECONDS, on_default_stream)
        assert is_all(function(2, x).copy(), 14)


def test_it_does_not_wait_for_the_gpu(gpu, double):
    x = filled(1)
    double(x)
    torch.cuda.synchronize()
    gpu.spin(HOLD_NANOSECONDS, x)
    double(x)
    assert not torch.cuda.current_stream().query()


def test_it_replays_in_a_graph(double):
    x, graph = filled(1), torch.cuda.CUDAGraph()
    double(x)
    with torch.cuda.graph(graph):
        y = double(x + 0)
    x.fill_(7)
    for _ in range(2):  # the second finds what the first left, unless the zeroing was captured too
        graph.replay()
        assert is_all(y, 14)


def test_it_replays_in_cupys_graph_without_touching_later_arrays(gpu):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.ones(LENGTH, "f4")
        gpu.with_workspace(2, x)
        stream.begin_capture()
        y = gpu.with_workspace(2, x)
        graph = stream.end_capture()
        later = [cupy.full(LENGTH, 9, "f4") for _ in range(64)]
        x.fill(7)
        graph.launch(stream)
        graph.launch(stream)
        assert is_all(y, 14)
        assert all(is_all(each, 9) for each in later)


def test_its_workspace_goes_to_no_work_on_another_stream(gpu, double):
    x, side = filled(7), torch.cuda.Stream()
    with torch.cuda.stream(side):
        double(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        gpu.spin(HOLD_NANOSECONDS, x)
        y = double(x)
    later = [filled(9) for _ in range(64)]
    assert is_all(y, 14)
    assert all(is_all(each, 9) for each in later)


def test_its_output_honours_record_stream(gpu, double):
    x, copy, side = filled(7), filled(0), torch.cuda.Stream()
    y = double(x)
    gpu.saxpy(0, x, copy)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        gpu.spin(HOLD_NANOSECONDS, x)
        gpu.saxpy(1, y, copy)
    y.record_stream(side)
    del y
    later = [filled(9) for _ in range(64)]
    assert is_all(copy, 14)
    assert is_all(later[0], 9)


class Foreign:
    """A CuPy array as another library would offer it."""

    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_it_joins_the_streams_that_array_interfaces_name(gpu):
    first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    with first:
        x = Foreign(cupy.ones(LENGTH, "f4"))
    with second:
        y = Foreign(cupy.zeros(LENGTH, "f4"))
        y.array.fill(0)
        gpu.saxpy(0, x, y)
        y.array.copy()
        torch.cuda.synchronize()
        gpu.spin(HOLD_NANOSECONDS, y.array)
        y.array.fill(7)
        gpu.saxpy(2, x, y)
        assert is_all(y.array.copy(), 9)


class OnlyDLPack:
    """JAX's arrays cannot be written, and those of a call must be of one library."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_it_waits_for_a_jax_array_and_keeps_it(gpu):
    y = filled(0)
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 5000, lambda _, x: x + 1, x))
    gpu.saxpy(0, OnlyDLPack(slow(jax.numpy.zeros(LENGTH))), OnlyDLPack(y))
    torch.cuda.synchronize()
    gpu.spin(HOLD_NANOSECONDS, y)
    gpu.saxpy(1, OnlyDLPack(slow(jax.numpy.zeros(LENGTH))), OnlyDLPack(y))
    later = [jax.numpy.full(LENGTH, 9.0) for _ in range(64)]
    assert is_all(y, 5000)
    assert is_all(later[0], 9)
    with pytest.raises(ValueError, match="y must be writable"):
        gpu.saxpy(2, jax.numpy.ones(LENGTH), jax.numpy.ones(LENGTH))


@pytest.mark.parametrize("sizes", [{"bx": 1025}, {"gx": 2**32 + 1}, {"shared": 2**20}])
def test_the_next_call_works_after_a_refusal(gpu, sizes):
    with pytest.raises(ValueError):
        gpu.sized(**sizes)
    with pytest.raises(RuntimeError, match="CUDA error"):
        gpu.launch_unchecked(0, filled(0)[:1])
    assert is_all(gpu.scale(2, filled(7)), 14)


@pytest.mark.parametrize("target", ["cpython", "torch"])
def test_a_graph_replays_a_traced_number_and_follows_a_traced_tensor(target):
    module = cwrap.load(MODULES / "gpu.yaml", target=target)
    x, a = filled(2).double(), torch.tensor(3.0, dtype=torch.float64, device="cuda")
    module.scaled_by(x, a)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        by_number, by_tensor = module.scaled_by(x, 0.1), module.scaled_by(x, a)
    a.fill_(5)
    graph.replay()
    assert is_all(by_number, 0.2) and is_all(by_tensor, 10)


def test_lists_on_each_target():
    for target in ("cpython", "torch"):
        y = [filled(1), filled(2)[:3]]
        cwrap.load(MODULES / "gpu.yaml", target=target).add_each([filled(3), filled(4)[:3]], y)
        assert is_all(y[0], 4) and is_all(y[1], 6)
    ones = [jax.numpy.ones(3), jax.numpy.ones(LENGTH)]
    assert all(is_all(each, 2) for each in cwrap.load(MODULES / "gpu.yaml", target="jax").add_each(ones, ones))
