"""The ways in which a binding gives a wrong number with no error.

A kernel that spins holds a stream back, so no outcome rests on a close race. Each test first warms its kernels and the
allocator, since a first launch waits for the GPU. Streams are non-blocking, since a blocking one hides a wrong stream.
"""

import numpy as np
import pytest

from support import MODULES

pytestmark = pytest.mark.gpu_on_stand_in

LENGTH, HOLD_NANOSECONDS = 1000, 200_000_000
FUNCTIONS = pytest.mark.parametrize("name", ["scale", "with_workspace", "without_a_stream"])
CAPTURABLE = pytest.mark.parametrize("name", ["scale", "with_workspace"])


def filled(library, value, dtype="f4"):
    """It is ready on every stream."""
    array = library.to_gpu(np.full(LENGTH, value, dtype))
    library.synchronize()
    return array


def is_all(library, array, value):
    return bool((library.to_host(array) == value).all())


def hold_back(library, array):
    """Finishes all work, and then keeps the current stream of the array's library busy."""
    spin = library.load(MODULES / "cuda/gpu.yaml", "cpython").spin
    spin(0, array)
    library.synchronize()
    spin(HOLD_NANOSECONDS, array)


@FUNCTIONS
def test_it_follows_the_callers_stream(with_streams, name):
    library, function = with_streams.library, getattr(with_streams.gpu, name)
    x = filled(library, 0)
    with library.on(library.new_stream()):
        library.fill(x, 1)
        function(2, x)
        hold_back(library, x)
        library.fill(x, 7)
        assert is_all(library, function(2, x), 14)


@FUNCTIONS
def test_its_result_is_ready_on_the_callers_stream(with_streams, name):
    library, function = with_streams.library, getattr(with_streams.gpu, name)
    x, side = filled(library, 1), library.new_stream()
    with library.on(side):
        library.copy(function(2, x))
        library.fill(x, 7)
    with library.on(library.default_stream()):
        hold_back(library, x)
    with library.on(side):
        y = function(2, x)
        assert is_all(library, library.copy(y), 14)


@FUNCTIONS
def test_it_does_not_wait_for_the_gpu(with_streams, name):
    library, function = with_streams.library, getattr(with_streams.gpu, name)
    x = filled(library, 1)
    function(2, x)
    hold_back(library, x)
    function(2, x)
    assert not library.is_idle()


def test_a_traced_number_does_not_wait_either(on_cpython):
    library, x = on_cpython.library, filled(on_cpython.library, 2, "f8")
    [on_cpython.gpu.scaled_by(x, 0.3) for _ in range(2)]
    hold_back(library, filled(library, 0))
    first, second = on_cpython.gpu.scaled_by(x, 0.1), on_cpython.gpu.scaled_by(x, 0.7)
    assert not library.is_idle()
    assert is_all(library, first, 0.2) and is_all(library, second, 1.4)


@CAPTURABLE
def test_it_replays_in_a_graph_without_touching_later_arrays(with_streams, name):
    library, function = with_streams.library, getattr(with_streams.gpu, name)
    x = filled(library, 1)
    function(2, x)
    y, replay = library.capture(lambda: function(2, x))
    later = [filled(library, 9) for _ in range(64)]
    library.fill(x, 7)
    library.synchronize()
    for _ in range(2):  # the second finds what the first left, unless the zeroing was captured too
        replay()
        assert is_all(library, y, 14)
    assert all(is_all(library, array, 9) for array in later)


@pytest.mark.parametrize(("name", "message"), [("without_a_stream", "sets_stream"), ("never_replayed", "graph: false")])
def test_a_function_refuses_a_graph_and_leaves_it_whole(with_streams, name, message):
    library, gpu = with_streams.library, with_streams.gpu
    x = filled(library, 7)
    gpu.scale(2, x)

    def record():
        y = gpu.scale(2, x)
        with pytest.raises(RuntimeError, match=message):
            getattr(gpu, name)(2, x)
        return y

    y, replay = library.capture(record)
    replay()
    assert is_all(library, y, 14)


def test_a_graph_replays_a_traced_number_and_follows_a_traced_array(on_cpython):
    library, scaled_by = on_cpython.library, on_cpython.gpu.scaled_by
    x, a = filled(library, 2, "f8"), library.to_gpu(np.array(3.0))
    scaled_by(x, a)
    (by_number, by_array), replay = library.capture(lambda: (scaled_by(x, 0.1), scaled_by(x, a)))
    library.fill(a, 5)
    library.synchronize()
    replay()
    assert is_all(library, by_number, 0.2) and is_all(library, by_array, 10)


@CAPTURABLE
def test_its_workspace_goes_to_no_work_on_another_stream(with_streams, name):
    library, function = with_streams.library, getattr(with_streams.gpu, name)
    x, nines, side = filled(library, 7), filled(library, 9), library.new_stream()
    [library.copy(nines) for _ in range(64)]
    with library.on(side):
        function(2, x)
        hold_back(library, x)
        y = function(2, x)
    later = [library.copy(nines) for _ in range(64)]
    assert is_all(library, y, 14)
    assert all(is_all(library, array, 9) for array in later)


def test_it_joins_the_streams_that_array_interfaces_name(on_cpython):
    library, with_workspace = on_cpython.library, on_cpython.gpu.with_workspace
    x, y, first, second = filled(library, 1), filled(library, 0), library.new_stream(), library.new_stream()
    foreign_x, foreign_y = library.as_foreign(x, first), library.as_foreign(y, second)
    with library.on(second):
        library.fill(y, 0)
        with_workspace(2, foreign_x, out=foreign_y)
        library.copy(y)
        hold_back(library, y)
        library.fill(y, 7)  # the call must come after this
        with_workspace(3, foreign_x, out=foreign_y)
        assert is_all(library, y, 3)
    with library.on(first):
        hold_back(library, x)
    with library.on(second):
        with_workspace(4, foreign_x, out=foreign_y)
        assert is_all(library, library.copy(y), 4)  # and before this


@pytest.mark.parametrize("sizes", [{"bx": 1025}, {"gx": 2**32 + 1}, {"shared": 2**20}])
def test_the_next_call_works_after_a_refusal(on_cpython, sizes):
    library, gpu = on_cpython.library, on_cpython.gpu
    with pytest.raises(ValueError):
        gpu.sized(**sizes)
    with pytest.raises(RuntimeError, match="CUDA error"):
        gpu.launch_unchecked(0, library.to_gpu(np.zeros(1, "f4")))
    assert is_all(library, gpu.scale(2, filled(library, 7)), 14)
