"""The reference kernels on a GPU, against NumPy, on every target."""

import cupy
import jax
import numpy as np
import pytest
import torch

import cwrap
import references
from support import KERNELS, MODULES

DECLARATION = KERNELS.with_name("kernels_cublas.yaml")
TO_GPU = {"torch": lambda array: torch.from_numpy(array).cuda(), "cupy": cupy.asarray, "jax": jax.device_put}
RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.normal(size=shape).astype("f4")


def assert_close(array, expected):
    if isinstance(array, torch.Tensor):
        assert array.is_cuda
        array = array.detach().cpu()
    np.testing.assert_allclose(
        array.get() if isinstance(array, cupy.ndarray) else array, expected, rtol=1e-3, atol=1e-4
    )


def softmax_gradient(x, grad):
    y = references.softmax(x)
    return y * (grad - (y * grad).sum(-1, keepdims=True))


@pytest.fixture(params=["cpython-torch", "cpython-cupy", "torch-torch", "jax-jax"])
def subject(request):
    target, library = request.param.split("-")
    return cwrap.load(DECLARATION, target=target), TO_GPU[library]


@pytest.mark.parametrize("n", [0, 1, 1000])
def test_axpy(subject, n):
    kernels, to_gpu = subject
    x, y = normal(2, n)
    written = to_gpu(y)
    returned = kernels.axpy(0.5, to_gpu(x), written)
    assert_close(written if returned is None else returned, y + 0.5 * x)


def test_softmax(subject):
    kernels, to_gpu = subject
    x, grad = normal(2, 3, 300, 7)
    y = kernels.softmax(to_gpu(x))
    assert_close(y, references.softmax(x))
    assert_close(kernels.softmax_backward(y, to_gpu(grad)), softmax_gradient(x, grad))


@pytest.mark.parametrize(("m", "n", "k"), [(3, 5, 7), (1, 4, 1), (2, 2, 0)])
def test_gemm(subject, m, n, k):
    kernels, to_gpu = subject
    a, b = normal(m, k), normal(k, n)
    assert_close(kernels.gemm(to_gpu(a), to_gpu(b), alpha=2), 2 * a @ b)


def test_int4_matvec(subject):
    kernels, to_gpu = subject
    operands = RNG.integers(0, 256, (300, 8), "u1"), normal(300), normal(16)
    assert_close(kernels.int4_matvec(*map(to_gpu, operands)), references.int4_matvec(*operands))


@pytest.mark.parametrize("n", [5, 15000])
def test_a_cluster_with_little_and_much_shared_memory(subject, n):
    kernels, to_gpu = subject
    x = normal(3, 2, n)
    if torch.cuda.get_device_capability() < (9, 0):
        with pytest.raises(RuntimeError):
            jax.block_until_ready(kernels.swap_pairs(to_gpu(x)))
    else:
        assert_close(kernels.swap_pairs(to_gpu(x)), x[:, ::-1])


@pytest.mark.parametrize("name", ["cpython-torch", "cpython-cupy", "torch-torch", "jax-jax"])
def test_convert_copy_and_workspaces(name):
    target, library = name.split("-")
    gpu, to_gpu = cwrap.load(MODULES / "gpu.yaml", target=target), TO_GPU[library]
    x, y = RNG.integers(0, 9, (3, 4), "i2"), normal(3, 4)
    assert_close(gpu.converting(to_gpu(x), to_gpu(y)), x + y)
    assert_close(gpu.private_copy(to_gpu(y[0]), to_gpu(y[1])), y[0] + y[1])
    assert_close(gpu.with_workspace(2, to_gpu(y[0])), 2 * y[0])


def test_torch_gradients_vmap_and_reduce_overhead():
    softmax = cwrap.load(DECLARATION, target="torch").softmax
    assert torch.autograd.gradcheck(softmax, torch.randn(3, 4, dtype=torch.float64, device="cuda", requires_grad=True))
    torch.library.opcheck(torch.ops.kernels_cublas.softmax.default, (TO_GPU["torch"](normal(3, 4)).requires_grad_(),))
    compiled = torch.compile(lambda x: softmax(x + 1) * 2, mode="reduce-overhead")
    for x in normal(6, 8, 5):  # a launch on another stream is right on the first step alone
        assert_close(compiled(TO_GPU["torch"](x)), 2 * references.softmax(x))
        assert_close(torch.vmap(softmax)(TO_GPU["torch"](x)), references.softmax(x))


def test_jax_gradients_and_a_chain_of_calls():
    softmax = cwrap.load(DECLARATION, target="jax").softmax
    x, weights = normal(2, 8, 5)
    assert_close(jax.vmap(jax.grad(lambda x, w: softmax(x) @ w))(x, weights), softmax_gradient(x, weights))

    def chain(function, x):
        for _ in range(8):
            x = function(3 * x)
        return x

    jitted = jax.jit(lambda x: chain(softmax, x))
    for x in normal(20, 8, 5):
        assert_close(jitted(x), chain(references.softmax, x))


def test_jax_on_the_cpu_beside_a_gpu():
    kernels, x = cwrap.load(DECLARATION, target="jax"), normal(4, 4)
    assert_close(kernels.attention(x, x, x), references.attention(x, x, x))
    on_cpu = kernels.softmax(jax.device_put(x, jax.devices("cpu")[0]))
    assert on_cpu.devices() == {jax.devices("cpu")[0]}
    assert_close(on_cpu, references.softmax(x))
    with pytest.raises(ValueError, match="q must be on the CPU: pass jax.device_put"):
        kernels.attention(*[jax.device_put(x)] * 3)
    with pytest.raises(Exception, match="runs only on the CPU"):
        jax.jit(kernels.attention)(x, x, x).block_until_ready()
