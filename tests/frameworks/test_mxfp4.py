"""The reference module's MXFP4 quantiser and its inverse, on every target, against NumPy and ml_dtypes."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import cwrap
import mxfp4
from support import KERNELS, module_fixture

on_torch = module_fixture(KERNELS, target="torch")
on_jax = module_fixture(KERNELS, target="jax")
DTYPES = ["float32", "float16", "bfloat16"]
WITHOUT_SCHEMA = ["test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"]


def as_tensor(array):
    return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))


def as_numpy(array):
    if isinstance(array, torch.Tensor):
        return array.view(torch.uint8).numpy().view(str(array.dtype).removeprefix("torch."))
    return np.asarray(array)


@pytest.fixture(scope="module", params=[("cpython", np.asarray), ("torch", as_tensor), ("jax", jnp.asarray)], ids=["cpython", "torch", "jax"])  # fmt: skip
def target(request):
    name, convert = request.param
    return cwrap.load(KERNELS, target=name), convert


def test_quantize(target):
    (kernels, convert), x = target, mxfp4.samples()
    for actual, expected in zip(kernels.to_mxfp4(convert(x)), mxfp4.quantize(x), strict=True):
        assert as_numpy(actual).dtype == expected.dtype
        np.testing.assert_array_equal(as_numpy(actual).view(np.uint8), expected.view(np.uint8))


@pytest.mark.parametrize("dtype", [None, *DTYPES])
def test_dequantize_every_element_under_every_scale(target, dtype):
    kernels, convert = target
    w = np.tile(np.arange(0, 256, 17, dtype=np.uint8) ^ np.uint8(15), (64, 4))
    scales = np.arange(256, dtype=np.uint8).reshape(64, 4).view(ml_dtypes.float8_e8m0fnu)
    y = as_numpy(kernels.from_mxfp4(convert(w), convert(scales), *filter(None, [dtype])))
    expected = mxfp4.dequantize(w, scales, dtype or "float32")
    assert y.dtype == expected.dtype
    np.testing.assert_array_equal(y.astype("f4"), expected.astype("f4"))
    from_bytes = kernels.from_mxfp4(convert(w), convert(scales.view(np.uint8)), dtype)
    assert as_numpy(from_bytes).tobytes() == y.tobytes()


def test_a_row_is_whole_blocks_with_a_scale_each(target):
    kernels, convert = target
    with pytest.raises(ValueError, match=r"x has shape \(2, 48\)"):
        kernels.to_mxfp4(convert(np.ones((2, 48), "f4")))
    w, scales = mxfp4.quantize(np.ones((2, 64), "f4"))
    with pytest.raises(ValueError, match="has shape"):
        kernels.from_mxfp4(convert(w), convert(scales[:, :1].copy()))


@pytest.mark.parametrize("dtype", DTYPES)
def test_opcheck(on_torch, dtype):
    x = torch.linspace(-9, 9, 128).view(2, 64)
    w, scales = on_torch.to_mxfp4(x)
    inverse = torch.ops.kernels.from_mxfp4
    checks = [
        torch.library.opcheck(torch.ops.kernels.to_mxfp4, (x,)),
        torch.library.opcheck(inverse, (w, scales.view(torch.uint8), dtype)),
        # The fourth test, test_schema, calls torch.allclose on each input, which PyTorch lacks for float8.
        torch.library.opcheck(inverse, (w, scales, dtype), test_utils=WITHOUT_SCHEMA),
    ]
    assert {result for check in checks for result in check.values()} == {"SUCCESS"}


def test_a_round_trip_compiles_and_maps(on_torch, on_jax):
    x = np.random.default_rng(0).normal(size=(3, 2, 64)).astype("f4")
    expected = mxfp4.dequantize(*mxfp4.quantize(x), "bfloat16")

    def with_torch(x):
        w, scales = on_torch.to_mxfp4(x)
        return on_torch.from_mxfp4(w.view(torch.float4_e2m1fn_x2), scales, torch.bfloat16)

    def with_jax(x):
        w, scales = on_jax.to_mxfp4(x)
        own = jax.lax.bitcast_convert_type(w, jnp.float4_e2m1fn).reshape(x.shape)
        return on_jax.from_mxfp4(own, scales, jnp.bfloat16)

    for function in (torch.compile(with_torch, fullgraph=True, backend="aot_eager"), torch.vmap(with_torch)):
        assert np.array_equal(as_numpy(function(torch.from_numpy(x))), expected)
    assert np.array_equal(jax.jit(jax.vmap(with_jax))(x), expected)
