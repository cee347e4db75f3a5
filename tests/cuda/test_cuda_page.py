"""The examples of docs/cuda.md, built by nvcc and launched on the stand-in. tests/gpu checks their numbers."""

import numpy as np
import pytest

import cuda_page
from stand_in import records
from stand_in.arrays import CuPyArray
from stand_in.fixtures import assert_refused, libraries, needs_nvcc, tidy_runtime  # noqa: F401
from stand_in.libraries import find_library

pytestmark = needs_nvcc


@pytest.mark.parametrize(("target", "library_name"), [("cpython", "cupy"), ("torch", "torch"), ("jax", "jax")])
def test_each_example_is_launched_as_the_page_says(target, library_name):
    library = find_library(library_name)
    m = library.load(cuda_page.declaration(), target)
    m.shift(library.to_gpu(np.ones((3, 129), "f4")), 2)
    for n in (257, 100_000):
        m.normalize(library.to_gpu(np.ones(n, "f4")))
    launches = [(step.grid, step.cooperative, step.programmatic) for step in records() if hasattr(step, "grid")]
    assert launches == [([3, 2, 1], False, True), ([2, 1, 1], True, False), ([132, 1, 1], True, False)]
    m.transpose(library.to_gpu(np.ones((33, 68), "f4")))
    tensor_map, launch = records()
    assert (tensor_map.sizes[:2], tensor_map.step, launch.grid, launch.block) == ([68, 33], 272, [3, 2, 1], [32, 32, 1])


def test_what_a_tensor_map_can_describe():
    transpose, a = find_library("cupy").load(cuda_page.declaration(), "cpython").transpose, np.ones((4, 12), "f4")
    part = CuPyArray.of(a[::2, 4:9])
    transpose(part)
    tensor_map = records()[0]
    assert (tensor_map.data, tensor_map.sizes[:2], tensor_map.step) == (part.data.ptr, [5, 2], 96)
    assert (transpose(CuPyArray.of(a[:0])).values.shape, records()) == ((12, 0), [])
    assert_refused(ValueError, "a must be aligned to 16 bytes", transpose, CuPyArray.of(a[:, 1:]))
    assert_refused(ValueError, "each row must start at a multiple of 16", transpose, CuPyArray.of(a.reshape(8, 6)))
