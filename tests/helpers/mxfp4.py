"""What the reference module's MXFP4 kernels should compute, in NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np


def quantize(x):
    """Packed float4 and scales, by the conversion in the OCP Microscaling specification."""
    blocks = x.reshape(*x.shape[:-1], -1, 32).astype(np.float64)
    largest = abs(blocks).max(-1, keepdims=True)
    is_finite = np.isfinite(largest)
    exponents = np.frexp(np.where(is_finite, largest, 1).clip(2.0**-125))[1] - 1
    scales = np.where(is_finite, 2.0 ** (exponents - 2), np.nan)
    elements = np.where(is_finite, blocks / scales, 0).astype(ml_dtypes.float4_e2m1fn)
    codes = elements.view(np.uint8).reshape(x.shape)
    return codes[..., ::2] | codes[..., 1::2] << 4, scales[..., 0].astype(ml_dtypes.float8_e8m0fnu)


def dequantize(packed, scales, dtype):
    codes = np.stack([packed & 15, packed >> 4], axis=-1).reshape(*scales.shape, 32)
    with np.errstate(over="ignore"):
        values = codes.view(ml_dtypes.float4_e2m1fn).astype(float) * scales.astype(float)[..., None]
        return values.astype(np.float32).astype(dtype).reshape(*scales.shape[:-1], -1)


def samples():
    """Random blocks of every magnitude that float32 has, and blocks with ties, zeros, an infinity and a NaN."""
    blocks = np.random.default_rng(0).uniform(-1, 1, (300, 32)) * 2.0 ** np.linspace(-150, 128, 300).round()[:, None]
    blocks[0], blocks[1], blocks[2] = 0, np.arange(32) / 4, np.arange(32) * -8
    blocks[3, 5], blocks[4, 31] = -np.inf, np.nan
    return blocks.astype(np.float32).reshape(2, 50, 96)
