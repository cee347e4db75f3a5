"""Float4, block scales and a library's own floats on a GPU, against NumPy and ml_dtypes."""

import numpy as np
import pytest

import cwrap
from support import MODULES

pytestmark = pytest.mark.gpu_on_stand_in

X = np.float32([1.5, 0, -0.25, 0])


def load(subject):
    return subject.library.load(MODULES / "cuda/library_floats.yaml", subject.target)


def bytes_on_host(subject, array):
    """NumPy cannot take PyTorch's scales as they are."""
    if type(array).__module__ == "torch":
        import torch

        array = array.view(torch.uint8)
    return subject.library.to_host(array).view(np.uint8)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_mxfp4_and_back(with_bfloat16, dtype):
    mxfp4 = pytest.importorskip("mxfp4", reason="needs ml_dtypes")
    subject, x = with_bfloat16, mxfp4.samples()
    w, scales = subject.kernels.to_mxfp4(subject.library.to_gpu(x))
    expected_w, expected_scales = mxfp4.quantize(x)
    assert np.array_equal(bytes_on_host(subject, w), expected_w)
    assert np.array_equal(bytes_on_host(subject, scales), expected_scales.view(np.uint8))
    y = subject.kernels.from_mxfp4(w, scales, out_t=dtype)
    assert str(y.dtype).endswith(dtype)
    expected = mxfp4.dequantize(expected_w, expected_scales, dtype)
    np.testing.assert_array_equal(subject.library.to_host(y), expected.astype("f4"))


def test_float4_and_a_scale_by_value(subject):
    w = subject.library.to_gpu(cwrap.pack([0.5, -6, 3, 0], "float4_e2m1fn"))
    assert subject.library.to_host(load(subject).scale_float4(w, 0.25, -1.5)).tolist() == [-1.375, -3, -0.75, -1.5]


def test_xla_packs_its_own_float4_as_the_kernel_expects(on_jax):
    w = on_jax.library.to_gpu(np.float32([0.5, -6, 3]), "float4_e2m1fn")
    assert on_jax.library.to_host(load(on_jax).scale_float4(w, 2, 0)).tolist() == [1, -12, 6]


def test_pytorchs_pairs(with_tensors):
    import torch

    w = with_tensors.library.to_gpu(cwrap.pack([0.5, -6], "float4_e2m1fn")).view(torch.float4_e2m1fn_x2)
    assert with_tensors.library.to_host(load(with_tensors).scale_float4(w, 2, 0)).tolist() == [1, -12]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("interleave", "bfloat16"),
        ("interleave", "float16"),
        ("interleave_deduced", "bfloat16"),
        ("interleave_local", "float16"),
    ],
)
def test_a_kernel_gets_the_bits(with_bfloat16, name, dtype):
    library = with_bfloat16.library
    y = getattr(load(with_bfloat16), name)(library.to_gpu(X, dtype), 0.75)
    assert library.to_host(y).tolist() == [1.5, 0.75, -0.25, 0.75]


def test_a_host_function_with_fields_an_output_and_a_result(on_cpython):
    result, y, same = load(on_cpython).interleave_raw(on_cpython.library.to_gpu(X, "float16"), 2.5)
    assert (result, on_cpython.library.to_host(y).tolist(), same) == (2.5, [1.5, 2.5, -0.25, 2.5], 2.5)
