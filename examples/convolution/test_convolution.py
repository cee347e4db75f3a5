"""The convolution and its gradients on the CPU, against NumPy. tests/gpu runs its CUDA kernels."""

from pathlib import Path

import jax
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import cwrap
import references

pytestmark = [pytest.mark.sanitized, pytest.mark.filterwarnings("ignore:(?s).*nvcc")]

HERE = Path(__file__).parent
X, GRAD_Y = np.random.default_rng(0).normal(size=(2, 2, 3, 9)).astype("f4")
WEIGHT = np.random.default_rng(1).normal(size=(3, 4)).astype("f4")


def load(target):
    return cwrap.load(HERE / "convolution.yaml", target=target)


def assert_close(actual, expected):
    for one, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(one, wanted, rtol=1e-4, atol=1e-5)


@pytest.fixture(scope="module")
def m():
    return load("cpython")


@settings(max_examples=30)
@given(st.integers(1, 3), st.integers(1, 5), st.integers(1, 4))
def test_on_slices_of_numpy_arrays(m, step, dilation, width):
    x, weight, grad_y = X[:, :, ::step], WEIGHT[:, :width].copy(), GRAD_Y[:, :, ::step].copy()
    results = m.convolve(x, weight, dilation), *m.convolve_backward(x, weight, grad_y, dilation)
    assert_close(results, references.convolution(x, weight, grad_y, dilation))


def test_a_stride_that_the_struct_cannot_hold(m):
    with pytest.raises(OverflowError, match="batch_stride must fit uint32"):
        m.convolve(as_strided(X, strides=(4 * 2**32, 36, 4)), WEIGHT)


def test_on_torch():
    convolve = load("torch").convolve
    x, weight = torch.tensor(X, requires_grad=True), torch.tensor(WEIGHT, requires_grad=True)
    expected = references.convolution(X, WEIGHT, GRAD_Y, 2)
    for function in (convolve, torch.compile(convolve, fullgraph=True, backend="aot_eager")):
        y = function(x, weight, dilation=2)
        assert_close((y.detach(), *torch.autograd.grad(y, (x, weight), torch.tensor(GRAD_Y))), expected)
    assert_close(torch.autograd.grad(convolve(x.detach(), weight, 2), weight, torch.tensor(GRAD_Y)), expected[2:])
    torch.library.opcheck(torch.ops.convolution.convolve.default, (x, weight, 2))


def test_on_jax():
    convolve = load("jax").convolve

    @jax.jit
    def both_ways(x, weight):
        y, backward = jax.vjp(lambda x, weight: convolve(x, weight, dilation=2), x, weight)
        return y, *backward(GRAD_Y)

    assert_close(both_ways(X, WEIGHT), references.convolution(X, WEIGHT, GRAD_Y, 2))


def test_the_demo(run_demo):
    assert run_demo(HERE) == "[[[1.0, 1.0, 2.0, 4.0]]] [[15.0, 7.0]]\n"
