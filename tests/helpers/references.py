"""What the reference kernels should compute, in NumPy."""

import numpy as np


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis=-1, keepdims=True)


def softmax_gradient(x, grad):
    y = softmax(x)
    return y * (grad - (y * grad).sum(-1, keepdims=True))


def attention(q, k, v, scale=None, causal=False, window=0):
    scores = q @ np.swapaxes(k, -1, -2) * (1 / np.sqrt(max(q.shape[-1], 1)) if scale is None else scale)
    queries, keys = scores.shape[-2:]
    end = np.minimum(np.arange(queries) + 1, keys)[:, None] if causal else keys
    seen = (np.arange(keys) < end) & (np.arange(keys) >= (end - window if window else 0))
    return softmax(np.where(seen, scores, -np.inf)) @ v


def attention_with_lse(q, k, v, causal):
    q, k, v = (array.astype("f8") for array in (q, k, v))
    scores = q @ np.swapaxes(k, -1, -2) / np.sqrt(q.shape[-1])
    scores = np.where(np.tri(q.shape[-2], dtype=bool) | (not causal), scores, -np.inf)
    return softmax(scores) @ v, np.logaddexp.reduce(scores, axis=-1)


def int4_matvec(packed, scales, x):
    nibbles = np.stack([packed & 15, packed >> 4], axis=-1).reshape(len(packed), 2 * packed.shape[1]).astype(int)
    return scales * (np.where(nibbles > 7, nibbles - 16, nibbles) @ x)


def convolution(x, weight, grad_y, dilation):
    """The causal convolution of examples/convolution, and its gradients for x and for the weight."""
    length = x.shape[-1]
    delays = np.array([np.eye(length, k=k * dilation) for k in range(weight.shape[1])])
    return (
        np.einsum("bcs,ck,kst->bct", x, weight, delays),
        np.einsum("bct,ck,kst->bcs", grad_y, weight, delays),
        np.einsum("bcs,bct,kst->ck", x, grad_y, delays),
    )
