"""The reference module's attention, which is a template on two types and two values, against NumPy."""

import itertools
import tracemalloc

import jax
import numpy as np
import pytest
import torch

import references
from support import KERNELS, module_fixture
from three_targets import targets_fixture

t = targets_fixture(KERNELS)
kernels = module_fixture(KERNELS)
on_jax = module_fixture(KERNELS, target="jax")
on_torch = module_fixture(KERNELS, target="torch")
DTYPES = ("float16", "float32")


def packed(depth, dtype="float32", length=5):
    return np.random.default_rng(depth).normal(size=(2, length, 3, depth)).astype(dtype)


def slices(qkv):
    return [qkv[:, :, part] for part in range(3)]


@pytest.mark.parametrize(("in_t", "out_t"), list(itertools.product(DTYPES, DTYPES)))
def test_every_instance_agrees_with_numpy(t, in_t, out_t):
    for depth, causal in itertools.product((32, 64), (False, True)):
        qkv = packed(depth, in_t)
        expected, expected_lse = references.attention_with_lse(*slices(qkv), causal)
        y, lse = t.m.fused_attention(*slices(t.array(qkv, in_t)), causal=causal, out_t=out_t, return_lse=True)
        assert (t.values(y)[0], t.values(lse)[0]) == (out_t, "float32")
        np.testing.assert_allclose(t.values(y)[1], expected, atol=2e-3 if out_t == "float16" else 1e-5)
        np.testing.assert_allclose(t.values(lse)[1], expected_lse, atol=1e-5)


def test_the_log_sum_exp_comes_only_on_request(t):
    y, lse = t.m.fused_attention(*slices(t.array(packed(32), "float16")))
    assert lse is None and t.values(y)[0] == "float16"


def test_a_head_size_without_a_kernel_is_refused(t):
    assert "depth must be 32 or 64, got 48" in t.error(ValueError, t.m.fused_attention, *slices(t.array(packed(48))))


def test_the_slices_are_not_copied(kernels, on_torch):
    qkv = packed(64, length=32)
    out = np.empty_like(qkv[:, :, 0])
    tracemalloc.start()
    kernels.fused_attention(*slices(qkv), out=(out, None))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < out.nbytes / 2
    given = slices(torch.from_numpy(qkv))
    with torch.profiler.profile() as profile:
        y, _ = on_torch.fused_attention(*given)
    assert not {"aten::copy_", "aten::clone"} & {event.name for event in profile.events()}
    assert np.array_equal(y, out)


@pytest.mark.parametrize("return_lse", [False, True])
def test_the_frameworks_trace_it(on_torch, on_jax, return_lse):
    qkv = packed(32, "float16")
    keywords = {"causal": True, "out_t": "float32", "return_lse": return_lse}
    torch.library.opcheck(torch.ops.kernels.fused_attention, tuple(slices(torch.from_numpy(qkv))), keywords)
    compiled = torch.compile(
        lambda qkv: on_torch.fused_attention(*slices(qkv), **keywords), backend="aot_eager", fullgraph=True
    )
    jitted = jax.jit(lambda qkv: on_jax.fused_attention(*slices(qkv), **keywords))
    for y, lse in (compiled(torch.from_numpy(qkv)), jitted(qkv)):
        np.testing.assert_allclose(y, references.attention_with_lse(*slices(qkv), True)[0], atol=1e-5)
        assert (lse is not None) == return_lse
