"""Kernels on a GPU, against NumPy, on every target."""

import concurrent.futures

import numpy as np
import pytest

import references

pytestmark = pytest.mark.gpu_on_stand_in

RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.normal(size=shape).astype("f4")


def assert_close(subject, array, expected):
    np.testing.assert_allclose(subject.library.to_host(array), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("n", [0, 1, 1000])
def test_axpy(subject, n):
    to_gpu, (x, y) = subject.library.to_gpu, normal(2, n)
    written = to_gpu(y)
    returned = subject.kernels.axpy(0.5, to_gpu(x), written)
    assert_close(subject, written if returned is None else returned, y + 0.5 * x)


def test_softmax(subject):
    x, grad = normal(2, 3, 300, 7)
    y = subject.kernels.softmax(subject.library.to_gpu(x))
    assert_close(subject, y, references.softmax(x))
    gradient = subject.kernels.softmax_backward(y, subject.library.to_gpu(grad))
    assert_close(subject, gradient, references.softmax_gradient(x, grad))


@pytest.mark.parametrize(
    ("in_t", "out_t", "depth", "causal"),
    [("float32", "float32", 32, False), ("float16", "float32", 64, True), ("float16", "float16", 32, True)],
)
def test_fused_attention(subject, in_t, out_t, depth, causal):
    qkv = normal(3, 2, 150, depth).astype(in_t)
    expected, expected_lse = references.attention_with_lse(*qkv, causal)
    q, k, v = map(subject.library.to_gpu, qkv)
    y, lse = subject.kernels.fused_attention(q, k, v, causal=causal, out_t=out_t, return_lse=True)
    np.testing.assert_allclose(subject.library.to_host(y), expected, atol=3e-3)
    assert_close(subject, lse, expected_lse)
    y, lse = subject.kernels.fused_attention(q, k, v, causal=causal, out_t=out_t)
    assert lse is None and subject.library.to_host(y).dtype == out_t


@pytest.mark.parametrize(("m", "n", "k"), [(3, 5, 7), (1, 4, 1), (2, 2, 0)])
def test_gemm(on_cpython, m, n, k):
    to_gpu, a, b = on_cpython.library.to_gpu, normal(m, k), normal(k, n)
    assert_close(on_cpython, on_cpython.cublas_kernels.gemm(to_gpu(a), to_gpu(b), alpha=2), 2 * a @ b)


def test_int4_matvec(subject):
    operands = RNG.integers(0, 256, (300, 8), "u1"), normal(300), normal(16)
    product = subject.kernels.int4_matvec(*map(subject.library.to_gpu, operands))
    assert_close(subject, product, references.int4_matvec(*operands))


@pytest.mark.parametrize("n", [5, 15000])
def test_a_cluster_with_little_and_much_shared_memory(subject, n):
    x = normal(1, 2, n)
    if subject.architecture < 90:
        with pytest.raises(Exception, match="a cluster needs a GPU of compute capability 9.0"):
            subject.library.to_host(subject.kernels.swap_pairs(subject.library.to_gpu(x)))
    else:
        assert_close(subject, subject.kernels.swap_pairs(subject.library.to_gpu(x)), x[:, ::-1])


def test_convert_copy_and_workspaces(subject):
    gpu, to_gpu = subject.gpu, subject.library.to_gpu
    x, y = RNG.integers(0, 9, (3, 4), "i2"), normal(3, 4)
    assert_close(subject, gpu.converting(to_gpu(x), to_gpu(y)), x + y)
    assert_close(subject, gpu.private_copy(to_gpu(y[0]), to_gpu(y[1])), y[0] + y[1])
    assert_close(subject, gpu.with_workspace(2, to_gpu(y[0])), 2 * y[0])


def test_lists(subject):
    to_gpu, x = subject.library.to_gpu, [normal(3), normal(1000)]
    written = [to_gpu(values) for values in x]
    returned = subject.gpu.add_each([to_gpu(values) for values in x], written)
    for array, values in zip(written if returned is None else returned, x, strict=True):
        assert_close(subject, array, 2 * values)


def assert_doubles(subject, dtype):
    x = np.arange(-50, 50, dtype="f4") / 4  # exact in either half
    for function in (subject.gpu.doubled, subject.gpu.double_all):  # a kernel, and a host template in a header
        assert np.array_equal(subject.library.to_host(function(subject.library.to_gpu(x, dtype))), 2 * x)


def test_float16(subject):
    assert_doubles(subject, "float16")


def test_bfloat16(with_bfloat16):
    assert_doubles(with_bfloat16, "bfloat16")


def test_complex_numbers(subject):
    x = normal(200).view("c8")
    assert np.array_equal(subject.library.to_host(subject.gpu.doubled(subject.library.to_gpu(x))), 2 * x)


def test_a_launch_gets_the_locals_of_a_hook(subject):
    x = normal(100)
    assert_close(subject, subject.gpu.with_locals(4, subject.library.to_gpu(x)), 4 * 0.5 * 3 * x)


def test_a_function_without_a_stream(subject):
    x = normal(100)
    assert_close(subject, subject.gpu.without_a_stream(3, subject.library.to_gpu(x)), 3 * x)


def test_out_is_zeroed_and_then_filled(on_cpython):
    x, out = normal(100), on_cpython.library.to_gpu(normal(100))
    assert on_cpython.gpu.scale(2, on_cpython.library.to_gpu(x), out=out) is out
    assert_close(on_cpython, out, 2 * x)


@pytest.mark.parametrize("index", [np.s_[:, :, 1:], np.s_[::2, ::3, ::2], np.s_[1:, 1:, 2:8]])
def test_out_with_gaps_is_zeroed_and_nothing_beside_it(on_cpython, index):
    expected = np.ones((20, 21, 22), "f4")
    whole = on_cpython.library.to_gpu(expected)
    expected[index] = 0
    on_cpython.gpu.zeros(*expected[index].shape, out=on_cpython.library.part(whole, index))
    assert_close(on_cpython, whole, expected)


def test_a_second_thread(subject):
    """There the call is the first to use CUDA, as on one of autograd's threads."""
    gpu, x = subject.gpu, normal(100)
    on_gpu = subject.library.to_gpu(x)
    first = subject.library.to_gpu(x[:1])
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        assert_close(subject, pool.submit(gpu.with_workspace, 2, on_gpu).result(), 2 * x)
    assert int(gpu.device_of_context(first)) == 0  # which also looks up the driver's function
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        assert int(pool.submit(gpu.device_of_context, first).result()) == 0
