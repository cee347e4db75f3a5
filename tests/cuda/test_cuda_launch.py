"""`launch`, over the stand-in: what reaches CUDA, and what is refused before that."""

import ctypes

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import stand_in
from stand_in import records
from stand_in.arrays import CuPyArray, tensor
from stand_in.fixtures import assert_refused, libraries, needs_nvcc, stand_in_fixture, tidy_runtime  # noqa: F401
from support import MODULES

pytestmark = [needs_nvcc, pytest.mark.sanitized]
gpu = stand_in_fixture(MODULES / "cuda/gpu.yaml")


def test_the_kernel_gets_its_sizes_and_arguments(gpu):
    x, y = tensor(np.ones(33, "f4")), tensor(np.ones(33, "f4"))
    gpu.saxpy(2.5, x, y)
    (launch,) = records()
    assert (launch.grid, launch.block, launch.cluster, launch.shared) == ([2, 1, 1], [32, 1, 1], [1, 1, 1], 0)
    assert launch.arguments == [33, 2.5, x.data_ptr(), y.data_ptr()]


@pytest.mark.parametrize(
    ("dtype", "kernel"),
    [
        (torch.float16, "take<__half>"),
        (torch.bfloat16, "take<__nv_bfloat16>"),
        (torch.int8, "take<signed char>"),
        (torch.complex64, "take_complex"),
    ],
)
def test_elements_reach_a_kernel_as_cudas_own_types(gpu, dtype, kernel):
    gpu.take(tensor(torch.ones(2, dtype=dtype)))
    assert [(record.what, record.grid[0]) for record in records()] == [(kernel, 6)]


@pytest.mark.parametrize(
    ("shape", "out_t", "expected"),
    [
        ((2, 8), None, ("tiled<__half, float, 8, false>", 2, 16, 16)),
        ((3, 16), torch.bfloat16, ("tiled<__half, __nv_bfloat16, 16, true>", 6, 32, 48)),
        ((1, 16), "bfloat16", ("untiled<__half, __nv_bfloat16>", 1, 2, 0)),
    ],
)
def test_dtypes_values_and_cases_choose_the_kernel_and_its_sizes(gpu, shape, out_t, expected):
    for _ in range(2):  # the second call takes the dispatcher's shortcut
        gpu.tiled(tensor(np.ones(shape, "f2")), out_t)
        assert [(launch.what, launch.grid[0], launch.block[0], launch.shared) for launch in records()] == [expected]


def test_a_value_without_a_kernel_launches_nothing(gpu):
    assert_refused(ValueError, "width must be 8 or 16, got 9", gpu.tiled, tensor(np.ones((2, 9), "f2")))


def test_values_choose_a_host_function_that_only_nvcc_sees(gpu):
    assert [gpu.width_from_nvcc(tensor(np.ones(width, "f4"))) for width in (8, 16)] == [8, 16]


def test_a_kernel_may_take_vectors_and_halves(gpu):
    memory = torch.ones(13)
    gpu.take_fours(tensor(memory[:12].view(3, 4)), 1.5)
    assert records()[0].grid == [2, 1, 1]
    assert_refused(ValueError, "x must be aligned to 16 bytes", gpu.take_fours, tensor(memory[1:].view(3, 4)), 1)
    assert_refused(OverflowError, "factor must fit float16", gpu.take_fours, tensor(memory[:4].view(1, 4)), 1e6)


def test_a_number_that_the_kernel_would_truncate(gpu):
    def huge(address):  # nothing reads it
        return CuPyArray.of(np.frombuffer((ctypes.c_float * 2**31).from_address(address), "f4"))

    assert_refused(OverflowError, "n must fit int32", gpu.scale, 2, huge(2**40), out=huge(2**41))


def test_an_empty_grid_launches_nothing(gpu):
    gpu.saxpy(2, tensor(np.ones(0, "f4")), tensor(np.ones(0, "f4")))
    gpu.sized(gy=0, bx=0)
    assert records() == []


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"gx": -1}, "grid.x must be from 0 to 2147483647, got -1"),
        ({"gx": 2**32 + 1}, "grid.x must be from 0 to 2147483647, got 4294967297"),
        ({"gy": 65536}, "grid.y must be from 0 to 65535"),
        ({"gz": 65536}, "grid.z must be from 0 to 65535"),
        ({"bx": 0}, "block.x must be from 1 to 1024, got 0"),
        ({"by": 1025}, "block.y must be from 1 to 1024"),
        ({"bz": 65}, "block.z must be from 1 to 64"),
        ({"bx": 64, "by": 32}, "the block has 2048 threads, but this kernel can have at most 1024"),
        ({"shared": -1}, "the shared memory must be from 0 to"),
        ({"shared": 232449}, "asks for 232449 bytes of shared memory, but this kernel can have at most 232448"),
    ],
)
def test_a_size_out_of_range_is_named(gpu, sizes, message):
    assert_refused(ValueError, message, gpu.sized, **sizes)


@given(
    st.lists(st.sampled_from([-1, 0, 1, 2, 32, 64, 65, 1024, 65535, 65536, 2**31, 2**32 + 1]), min_size=7, max_size=7)
)
def test_cuda_never_sees_a_bad_or_truncated_size(gpu, sizes):
    records()
    try:
        gpu.sized(*sizes)
    except ValueError:
        assert records() == []
    else:
        launched = [[*record.grid, *record.block, record.shared] for record in records() if record.what == "idle"]
        assert launched == ([sizes] if all(sizes[:3]) else [])


def test_much_shared_memory_is_allowed_once_a_device(gpu):
    stand_in.runtime().cudaSetDevice(1)
    for shared in (1000, 100_000, 232448, 50_000):
        gpu.sized(shared=shared)
    stand_in.runtime().cudaSetDevice(0)
    steps = [getattr(record, "shared", record.what) for record in records()[1:-1]]
    assert steps == [1000, "set_attribute", 100_000, 232448, 50_000]


def test_clusters(gpu):
    gpu.clustered(6, 3)
    gpu.clustered(8, 4, 4)
    gpu.in_pairs(4, 2)
    assert [record.cluster for record in records() if hasattr(record, "cluster")] == [[3, 1, 1], [4, 4, 1], [2, 1, 1]]
    assert_refused(ValueError, "cluster.x must be from 1 to 16, got 0", gpu.clustered, 4, 0)
    assert_refused(ValueError, r"the cluster \(3, 1, 1\) must divide the grid \(4, 4, 1\)", gpu.clustered, 4, 3)
    assert_refused(ValueError, r"the cluster \(8, 4, 1\) has more than 16 blocks", gpu.clustered, 8, 8, 4)
    assert_refused(ValueError, r"the kernel has __cluster_dims__\(2, 1, 1\)", gpu.in_pairs, 4, 4)
    with stand_in.changed(architecture=80):
        assert_refused(RuntimeError, "capability 9.0 or more, and this one has 8.0", gpu.for_an_older_gpu, 2, 2)


def last_launch():
    launch = [record for record in records() if hasattr(record, "grid")][-1]
    return launch.grid[0], launch.cooperative, launch.programmatic


def test_sm_count_is_that_of_the_calls_gpu(gpu):
    for device, count in [(0, 132), (1, 114), (0, 132)]:
        gpu.flagged(2, out=tensor(np.ones(4, "f4"), device))
        assert last_launch() == (count, False, False)


def test_a_cooperative_grid_must_be_resident(gpu):
    out = CuPyArray.of(np.ones(4, "f4"))
    for sizes, per_sm in [({}, 2), ({"threads": 32}, 32), ({"shared": 200_000}, 1), ({}, 2)]:
        message = f"it has {132 * per_sm + 1} blocks, and the 132 SMs hold {132 * per_sm} with"
        out.values[:] = 1
        assert_refused(ValueError, message, gpu.flagged, 2 * per_sm, 1, **sizes, together=True, out=out)
        assert out.values.all()
        gpu.flagged(2 * per_sm, **sizes, together=True, out=out)
        assert [(step.what, getattr(step, "cooperative", None)) for step in records()] == [
            ("memset", None),
            ("idle", 1),
        ]
    gpu.flagged(1000, out=out)
    assert last_launch() == (66000, False, False)


def test_a_cooperative_grid_of_clusters(gpu):
    gpu.all_flags(256)
    assert last_launch() == (256, True, True)
    assert_refused(ValueError, "it has 260 blocks, and the 132 SMs hold 256", gpu.all_flags, 260)


def test_a_launch_is_programmatic_only_if_its_code_can_wait(gpu):
    gpu.flagged(2, early=True, out=tensor(np.ones(4, "f4")))
    assert last_launch() == (132, False, True)
    with stand_in.changed(architecture=80):
        gpu.early_on_an_older_gpu()
    assert last_launch() == (3, False, False)


def test_a_refused_launch_leaves_out_as_it_was(gpu):
    out = CuPyArray.of(np.ones(4, "f4"))
    assert_refused(
        ValueError, "the block has 65 threads, but this kernel can have at most 64", gpu.at_most_64, 65, out=out
    )
    assert out.values.all()
    assert not gpu.at_most_64(64, out=out).values.any()


def test_cast_const(gpu):
    x, y = (tensor(torch.ones(2, dtype=torch.bfloat16)) for _ in range(2))
    gpu.take_marked(x)
    gpu.take_unmarked(x, y)
    gpu.take_writable(x)
    launches = records()
    assert [launch.what.partition("<")[0] for launch in launches] == ["take", "take_unmarked", "take"]
    assert {(launch.what.partition("<")[2], launch.arguments[1]) for launch in launches} == {
        ("__nv_bfloat16>", x.data_ptr())
    }


def test_a_host_template_on_complex_numbers(gpu):
    x = tensor(np.ones(2, "c8"))
    gpu.take_real(1j, x)
    (launch,) = records()
    assert ("cuda::std" in launch.what, launch.arguments) == (True, [2, x.data_ptr()])


def test_sizes_and_arguments_may_name_the_locals_of_a_hook(gpu):
    x = tensor(np.ones(70, "f4"))
    gpu.with_locals(5, x)
    launch = records()[-1]
    assert (launch.grid[0], launch.block[0], launch.arguments[:3]) == (3, 32, [70, 7.5, x.data_ptr()])


def test_a_size_may_be_an_element_of_an_array_on_the_cpu(gpu):
    sizes = np.array([5, 6], "i4")
    gpu.sized_by_items(1, sizes)
    assert records()[0].grid == [6, 1, 1]
    assert_refused(IndexError, "sizes", gpu.sized_by_items, 2, sizes)


def test_a_launcher_gets_the_view_of_a_list(gpu):
    x = tensor(np.ones(1, "f4"))
    gpu.take_first([x, x])
    assert records()[0].arguments == [2, x.data_ptr()]
