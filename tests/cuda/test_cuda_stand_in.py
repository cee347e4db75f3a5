"""The stand-in itself: it must be able to show the faults that the other tests say are absent."""

import ctypes
import signal
import sys

import numpy as np
import pytest

import stand_in
from stand_in import cuda
from stand_in.arrays import gpu_address
from stand_in.fixtures import libraries, needs_nvcc, tidy_runtime  # noqa: F401
from support import run

pytestmark = needs_nvcc


@pytest.fixture
def memory():
    values = np.ones(4, "u1")
    return values, gpu_address(values.ctypes.data, 0)


def event_on(stream):
    event = ctypes.c_void_p()
    cuda("cudaEventCreateWithFlags", ctypes.byref(event), 0)
    cuda("cudaEventRecord", event, stream)
    return event


def test_the_host_cannot_read_a_gpus_memory():
    code = f"""if True:
        import ctypes
        memory = ctypes.c_void_p()
        ctypes.CDLL({str(stand_in.folder() / "libstand_in.so")!r}).cudaMallocAsync(ctypes.byref(memory), 8, None)
        print(bool(memory), flush=True)
        ctypes.string_at(memory, 1)
    """
    result = run(sys.executable, "-c", code, check=False)
    assert (result.stdout, result.returncode) == ("True\n", -signal.SIGSEGV)


def test_memory_and_streams_belong_to_a_gpu(memory):
    values, address = memory
    for other in (values.ctypes.data, gpu_address(values.ctypes.data, 1)):
        with pytest.raises(RuntimeError, match="error 1$"):
            cuda("cudaMemsetAsync", other, 0, 4, 0)
    with pytest.raises(RuntimeError, match="error 400"):
        cuda("cudaMemsetAsync", address, 0, 4, stand_in.TORCH_STREAM + 1)


def test_a_new_thread_has_no_context_until_a_device_is_set():
    def steps():
        before = stand_in.current_device(), stand_in.runtime().gpu_of_context()
        cuda("cudaSetDevice", 1)
        return before, stand_in.runtime().gpu_of_context(), stand_in.current_settings().contexts

    with stand_in.changed(contexts=0):
        assert stand_in.in_new_thread(steps) == ((0, -1), 1, 0b10)


def test_work_on_a_wrong_stream_overtakes(memory):
    values, address = memory
    with stand_in.held(8):
        cuda("cudaMemsetAsync", address, 7, 4, 8)
        cuda("cudaMemsetAsync", address, 9, 2, 0)
        cuda("cudaStreamWaitEvent", 10, event_on(8), 0)
        cuda("cudaMemsetAsync", address, 5, 1, 10)
        assert values.tolist() == [9, 9, 1, 1]
    assert values.tolist() == [5, 7, 7, 7]


def test_a_graph_reads_the_hosts_memory_again_and_misses_other_streams(memory):
    values, address = memory
    source = np.array([2], "u1")
    with stand_in.captured(8) as replay:
        cuda("cudaMemcpyAsync", address, source.ctypes.data, 1, 1, 8)
        cuda("cudaMemsetAsync", address + 1, 9, 1, 0)
    assert values.tolist() == [1, 9, 1, 1]
    values[:], source[:] = 0, 3
    replay()
    assert values.tolist() == [3, 0, 0, 0]


@pytest.mark.parametrize(
    ("forbidden", "status"),
    [
        (lambda earlier: cuda("cudaStreamSynchronize", 8), 900),
        (lambda earlier: cuda("cudaDeviceSynchronize"), 900),
        (lambda earlier: cuda("cudaStreamWaitEvent", 8, earlier, 0), 905),
        (lambda earlier: cuda("cudaStreamWaitEvent", 0, event_on(8), 0), 906),
    ],
)
def test_what_ruins_a_capture(forbidden, status):
    earlier = event_on(10)
    ruined = pytest.raises(RuntimeError, match="cudaStreamEndCapture: CUDA error 901")
    with ruined, stand_in.captured(8), pytest.raises(RuntimeError, match=f"error {status}"):
        forbidden(earlier)


def test_a_stream_that_enters_a_capture_must_be_joined(memory):
    with pytest.raises(RuntimeError, match="error 904"), stand_in.captured(8):
        cuda("cudaStreamWaitEvent", 10, event_on(8), 0)
        cuda("cudaMemsetAsync", memory[1], 0, 4, 10)
