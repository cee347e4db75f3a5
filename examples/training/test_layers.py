"""The model's losses with the C kernels, against those with each framework's own layers."""

from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import pytest
import torch
import with_jax
import with_torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.nn import functional

import cwrap

pytestmark = pytest.mark.sanitized

LAYERS = Path(__file__).with_name("layers.yaml")


def torch_adam(parameters, gradients, means, squares, rate, step):
    steps = [step.float() - 1 for _ in parameters]
    options = {"amsgrad": False, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0, "eps": 1e-8, "maximize": False}
    torch.optim._functional.adam(parameters, list(gradients), means, squares, [], steps, lr=rate.item(), **options)


def jax_adam(parameters, gradients, means, squares, rate, step):
    means = jax.tree.map(lambda mean, gradient: 0.9 * mean + 0.1 * gradient, means, gradients)
    squares = jax.tree.map(lambda square, gradient: 0.999 * square + 0.001 * gradient**2, squares, gradients)

    def moved(parameter, mean, square):
        return parameter - rate * mean / (1 - 0.9**step) / (jnp.sqrt(square / (1 - 0.999**step)) + 1e-8)

    return jax.tree.map(moved, parameters, means, squares), means, squares


NATIVE_TORCH = SimpleNamespace(
    embed=lambda table, tokens: functional.embedding(tokens, table),
    layer_norm=lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
    gelu=functional.gelu,
    adam=torch_adam,
)
NATIVE_JAX = SimpleNamespace(
    embed=lambda table, tokens: table[tokens],
    layer_norm=lambda x, weight, bias: jax.nn.standardize(x, epsilon=1e-5) * weight + bias,
    gelu=lambda x: jax.nn.gelu(x, approximate=False),
    adam=jax_adam,
)


@pytest.fixture(scope="module")
def ops():
    return cwrap.load(LAYERS, target="torch")


@pytest.fixture(scope="module")
def expected():
    losses = list(with_torch.train(NATIVE_TORCH))
    assert losses[-1] < losses[0] / 20
    return losses


def test_pytorch(ops, expected):
    assert list(with_torch.train(ops)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("autocast", "backend", "tolerance"), [(False, "inductor", 1e-3), (True, "aot_eager", 0.05)])
def test_pytorch_compiles_each_function_once(ops, expected, autocast, backend, tolerance):
    torch._dynamo.reset()
    counter = CompileCounterWithBackend(backend)
    losses = list(with_torch.train(ops, torch.compile(fullgraph=True, backend=counter), autocast))
    assert losses == pytest.approx(expected, rel=tolerance)
    assert counter.frame_count == 2


def test_pytorch_under_autocast(ops, expected):
    losses = list(with_torch.train(ops, autocast=True))
    assert losses == pytest.approx(list(with_torch.train(NATIVE_TORCH, autocast=True)), rel=0.05)
    assert losses != pytest.approx(expected, rel=1e-4)


def test_jax_eagerly_and_compiled_once():
    layers, traces = cwrap.load(LAYERS, target="jax"), []

    def counting(function):
        return jax.jit(lambda *arguments: traces.append(1) or function(*arguments))

    expected = pytest.approx(list(with_jax.train(NATIVE_JAX, jax.jit)), rel=1e-3)
    assert list(with_jax.train(layers)) == expected
    assert list(with_jax.train(layers, counting)) == expected
    assert len(traces) == 1


def test_a_token_out_of_range(ops):
    with pytest.raises(IndexError, match=r"tokens\[0, 1\] must be at least 0 and below 3"):
        ops.embed(torch.zeros(3, 2), torch.tensor([[0, 3]]))
