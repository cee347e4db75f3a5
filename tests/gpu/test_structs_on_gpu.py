"""Kernels that take a struct or a descriptor, on a GPU and on every target."""

import numpy as np
import pytest
from test_reference_on_gpu import assert_close, normal

import references
from support import ROOT

pytestmark = pytest.mark.gpu_on_stand_in

CONVOLUTION = ROOT / "examples/convolution/convolution.yaml"


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_struct_that_only_nvcc_sees(subject, dtype):
    x = np.arange(100, dtype="f4")  # exact as a half
    assert_close(subject, subject.gpu.affine(2, [0.5, 4], subject.library.to_gpu(x, dtype)), 2 * x + 4.5)


def test_a_value_that_its_member_cannot_hold(on_cpython):
    with pytest.raises(ValueError, match="terms has 3 items, but its member holds 2"):
        on_cpython.gpu.affine(2, [1, 2, 3], on_cpython.library.to_gpu(normal(4)))


def test_descriptors(subject):
    a = normal(3, 5)
    assert_close(subject, subject.gpu.transposed(subject.library.to_gpu(a)), a.T)


def test_the_descriptor_of_a_slice(on_cpython):
    a, index = normal(6, 8), np.s_[::2, 1:6]
    part = on_cpython.library.part(on_cpython.library.to_gpu(a), index)
    assert_close(on_cpython, on_cpython.gpu.transposed(part), a[index].T)


def test_tables_of_descriptors(subject):
    to_gpu, values = subject.library.to_gpu, normal(2, 3, 4)
    written = [to_gpu(a) for a in values]
    returned = subject.gpu.add_blocks([to_gpu(a) for a in values], written)
    for array, a in zip(written if returned is None else returned, values, strict=True):
        assert_close(subject, array, 2 * a)


def test_a_host_function_with_init_and_an_output(with_streams):
    x = normal(100)
    y, blocks = with_streams.gpu.add_in_steps(with_streams.library.to_gpu(x))
    assert_close(with_streams, y, 3 * x)
    assert int(blocks) == 4


def test_one_object_that_holds_arrays_on_a_gpu(on_cpython):
    x = normal(100)
    assert_close(on_cpython, on_cpython.gpu.affine_of_object({"factor": 2, "x": on_cpython.library.to_gpu(x)}), 2 * x)
    with pytest.raises(ValueError, match="p.x must be on a GPU"):
        on_cpython.gpu.affine_of_object((2, x))


def test_the_convolution_example(subject):
    m, to_gpu = subject.library.load(CONVOLUTION, subject.target), subject.library.to_gpu
    (x, grad_y), weight = normal(2, 2, 3, 200), normal(3, 4)
    results = m.convolve(to_gpu(x), to_gpu(weight), 2), *m.convolve_backward(*map(to_gpu, (x, weight, grad_y)), 2)
    for result, expected in zip(results, references.convolution(x, weight, grad_y, 2), strict=True):
        assert_close(subject, result, expected)
