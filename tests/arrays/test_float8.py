"""The float8 elements, on every target, against ml_dtypes."""

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import cwrap
from support import MODULES

pytestmark = pytest.mark.sanitized

DTYPES = {"to_e4m3": ml_dtypes.float8_e4m3fn, "to_e5m2": ml_dtypes.float8_e5m2}
ALL_BITS = np.arange(256, dtype=np.uint8)


def as_tensor(array):
    if array.dtype.name.startswith("float8"):
        return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))
    return torch.from_numpy(array)


def as_numpy(array):
    if isinstance(array, torch.Tensor) and "float8" in str(array.dtype):
        return array.view(torch.uint8).numpy().view(getattr(ml_dtypes, str(array.dtype).removeprefix("torch.")))
    return np.asarray(array)


@pytest.fixture(
    scope="module",
    params=[("cpython", np.asarray), ("cpython", as_tensor), ("cpython", jnp.asarray), ("torch", as_tensor), ("jax", jnp.asarray)],
    ids=["numpy", "tensors", "dlpack", "torch", "jax"],
)  # fmt: skip
def call(request):
    target, convert = request.param
    module = cwrap.load(MODULES / "frameworks/training.yaml", target=target)
    return lambda name, x: as_numpy(getattr(module, name)(convert(x) if isinstance(x, np.ndarray) else x))


@pytest.mark.parametrize("dtype", DTYPES.values())
def test_every_value_widens(call, dtype):
    x = ALL_BITS.view(dtype)
    np.testing.assert_array_equal(call("widen", x), x.astype(np.float32))
    assert np.signbit(call("widen", x)[128])


@pytest.mark.parametrize(("name", "dtype"), DTYPES.items())
def test_rounding_at_each_value_and_between(call, name, dtype):
    exact = np.sort(ALL_BITS.view(dtype).astype(np.float32))
    halves = (exact[1:] + exact[:-1]) / 2
    near = [np.nextafter(halves, np.float32(limit)) for limit in (np.inf, -np.inf)]
    x = np.concatenate([exact, halves, *near, np.float32([464, 465, 61439, 61440, 1e30, -np.inf, 1e-30])])
    result = call(name, x)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result.astype(np.float32), x.astype(dtype).astype(np.float32))


def test_convert_widens_and_never_narrows(call):
    x = np.float32([1.5, -448]).astype(ml_dtypes.float8_e4m3fn)
    assert call("to_e5m2", x).astype(float).tolist() == [1.5, -448]
    assert call("bits_of", x).tolist() == call("bits_of", [1.5, -448]).tolist() == x.view(np.uint8).tolist()
    for other in (np.float16, ml_dtypes.float8_e5m2, np.int8):
        with pytest.raises(TypeError, match="x must be an array of float8_e4m3fn"):
            call("bits_of", np.ones(2, other))
    for too_large in (465.0, float("inf")):
        with pytest.raises(OverflowError, match="must fit float8_e4m3fn"):
            call("bits_of", [too_large])
