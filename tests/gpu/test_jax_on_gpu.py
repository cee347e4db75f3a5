"""What needs a real JAX with CUDA: XLA's runtime for GPUs, and its arrays."""

import numpy as np
import pytest
from real_libraries import find_library
from test_reference_on_gpu import assert_close, normal
from test_streams_on_gpu import LENGTH, filled, hold_back, is_all
from test_structs_on_gpu import CONVOLUTION

import references
from support import MODULES

jax = pytest.importorskip("jax")


def test_gemm(on_jax):
    to_gpu, a, b = on_jax.library.to_gpu, normal(3, 7), normal(7, 5)
    assert_close(on_jax, on_jax.cublas_kernels.gemm(to_gpu(a), to_gpu(b), alpha=2), 2 * a @ b)


def test_gradients_and_a_chain_of_calls(on_jax):
    softmax = on_jax.kernels.softmax
    x, weights = normal(2, 8, 5)
    gradient = jax.vmap(jax.grad(lambda x, w: (softmax(x) * w).sum()))(x, weights)
    assert_close(on_jax, gradient, references.softmax_gradient(x, weights))

    def chain(function, x):
        for _ in range(8):
            x = function(3 * x)
        return x

    jitted = jax.jit(lambda x: chain(softmax, x))
    for x in normal(20, 8, 5):
        assert_close(on_jax, jitted(x), chain(references.softmax, x))


def test_command_buffers_with_workspaces_and_an_empty_grid(on_jax):
    gpu = on_jax.gpu

    def chain(x):
        for _ in range(8):
            x = gpu.replayed_if(gpu.replayed(0.5, x), True) + 1
        return x, gpu.replayed_if(x, False)

    jitted = jax.jit(chain)
    for x in normal(20, 100):
        assert_close(on_jax, jitted(x)[0], x + 8)


def test_the_cpu_beside_a_gpu(on_jax):
    kernels, x = on_jax.kernels, normal(4, 4)
    np.testing.assert_allclose(kernels.attention(x, x, x), references.attention(x, x, x), rtol=1e-3, atol=1e-4)
    on_cpu = kernels.softmax(jax.device_put(x, jax.devices("cpu")[0]))
    assert on_cpu.devices() == {jax.devices("cpu")[0]}
    np.testing.assert_allclose(on_cpu, references.softmax(x), rtol=1e-3)
    with pytest.raises(ValueError, match="q must be on the CPU: pass jax.device_put"):
        kernels.attention(*[jax.device_put(x)] * 3)
    with pytest.raises(Exception, match="runs only on the CPU"):
        jax.jit(kernels.attention)(x, x, x).block_until_ready()


def test_cpython_does_not_write_to_a_jax_array(on_jax):
    saxpy = on_jax.library.load(MODULES / "cuda/gpu.yaml", "cpython").saxpy
    with pytest.raises(ValueError, match="y must be writable"):
        saxpy(2, jax.numpy.ones(LENGTH), jax.numpy.ones(LENGTH))


class OnlyDLPack:
    """JAX's arrays cannot be written, and those of a call must be of one library."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_cpython_waits_for_a_jax_array(on_cpython):
    if find_library("jax") is None:
        pytest.skip("needs jax with CUDA")
    library, saxpy = on_cpython.library, on_cpython.gpu.saxpy
    y = filled(library, 0)
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 5000, lambda _, x: x + 1, x))
    saxpy(0, OnlyDLPack(slow(jax.numpy.zeros(LENGTH))), OnlyDLPack(y))
    hold_back(library, y)
    saxpy(1, OnlyDLPack(slow(jax.numpy.zeros(LENGTH))), OnlyDLPack(y))
    assert is_all(library, y, 5000)


def test_the_gradients_of_a_kernel_that_takes_a_struct(on_jax):
    convolve = on_jax.library.load(CONVOLUTION, "jax").convolve
    (x, grad_y), weight = normal(2, 2, 3, 200), normal(3, 4)
    y, backward = jax.vjp(jax.jit(lambda x, weight: convolve(x, weight, 2)), x, weight)
    for result, expected in zip((y, *backward(grad_y)), references.convolution(x, weight, grad_y, 2), strict=True):
        assert_close(on_jax, result, expected)


@pytest.mark.parametrize("wanted", [False, True])
def test_optional_outputs_and_constants_in_training(on_jax, wanted):
    def loss(x):
        calls, y, squares = on_jax.gpu.with_squares(x, jax.numpy.zeros(1), wanted)
        return (y + squares if wanted else y).sum(), calls

    gradient, calls = jax.jit(jax.grad(loss, has_aux=True))(on_jax.library.to_gpu(normal(40)))
    assert (gradient.tolist(), calls.tolist()) == ([2] * 40, [1])
