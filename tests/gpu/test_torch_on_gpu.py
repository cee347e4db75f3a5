"""What needs a real PyTorch with CUDA: its allocator, autograd's engine and its compiler."""

import numpy as np
import pytest
from test_reference_on_gpu import assert_close, normal
from test_streams_on_gpu import CAPTURABLE, filled, hold_back, is_all
from test_structs_on_gpu import CONVOLUTION

import references
from support import MODULES

torch = pytest.importorskip("torch")


@CAPTURABLE
def test_an_output_honours_record_stream(with_tensors, name):
    library = with_tensors.library
    saxpy = library.load(MODULES / "cuda/gpu.yaml", "cpython").saxpy
    x, copy, nines, side = filled(library, 7), filled(library, 0), filled(library, 9), library.new_stream()
    [nines.clone() for _ in range(65)]
    y = getattr(with_tensors.gpu, name)(2, x)
    saxpy(0, x, copy)
    with library.on(side):
        hold_back(library, x)
        saxpy(1, y, copy)
    y.record_stream(side)
    del y
    later = [nines.clone() for _ in range(64)]
    assert is_all(library, copy, 14)
    assert is_all(library, later[0], 9)


def test_gemm(on_torch):
    to_gpu, a, b = on_torch.library.to_gpu, normal(3, 7), normal(7, 5)
    assert_close(on_torch, on_torch.cublas_kernels.gemm(to_gpu(a), to_gpu(b), alpha=2), 2 * a @ b)


def test_gradients_vmap_and_reduce_overhead(on_torch):
    softmax, to_gpu = on_torch.kernels.softmax, on_torch.library.to_gpu
    assert torch.autograd.gradcheck(softmax, torch.randn(3, 4, dtype=torch.float64, device="cuda", requires_grad=True))
    torch.library.opcheck(torch.ops.kernels.softmax.default, (to_gpu(normal(3, 4)).requires_grad_(),))
    compiled = torch.compile(lambda x: softmax(x + 1) * 2, mode="reduce-overhead")
    for x in normal(6, 8, 5):  # a launch on another stream is right on the first step alone
        assert_close(on_torch, compiled(to_gpu(x)), 2 * references.softmax(x))
        assert_close(on_torch, torch.vmap(softmax)(to_gpu(x)), references.softmax(x))


@pytest.mark.parametrize("name", ["without_a_stream", "never_replayed", "replayed"])
def test_what_graph_decides_under_reduce_overhead(on_torch, name):
    function = getattr(on_torch.gpu, name)
    compiled = torch.compile(lambda x: function(3, x + 1) * 2, mode="reduce-overhead")
    for x in normal(6, 100):
        assert_close(on_torch, compiled(on_torch.library.to_gpu(x)), 6 * (x + 1))


def test_a_graph_replays_an_op_with_a_traced_number(on_torch):
    library, scaled_by = on_torch.library, on_torch.gpu.scaled_by
    x, a = filled(library, 2, "f8"), library.to_gpu(np.array(3.0))
    scaled_by(x, a)
    (by_number, by_tensor), replay = library.capture(lambda: (scaled_by(x, 0.1), scaled_by(x, a)))
    a.fill_(5)
    replay()
    assert is_all(library, by_number, 0.2) and is_all(library, by_tensor, 10)


def test_the_gradients_of_a_kernel_that_takes_a_struct(on_torch):
    convolve, to_gpu = on_torch.library.load(CONVOLUTION, "torch").convolve, on_torch.library.to_gpu
    (x, grad_y), weight = normal(2, 2, 3, 200), normal(3, 4)
    inputs = to_gpu(x).requires_grad_(), to_gpu(weight).requires_grad_()
    torch.library.opcheck(torch.ops.convolution.convolve.default, (*inputs, 2))
    for function in (convolve, torch.compile(convolve, fullgraph=True)):
        y = function(*inputs, 2)
        results = y, *torch.autograd.grad(y, inputs, to_gpu(grad_y))
        for result, expected in zip(results, references.convolution(x, weight, grad_y, 2), strict=True):
            assert_close(on_torch, result, expected)


@pytest.mark.parametrize("wanted", [False, True])
def test_optional_outputs_and_constants_in_training(on_torch, wanted):
    with_squares = on_torch.gpu.with_squares
    x, calls = torch.ones(40, device="cuda", requires_grad=True), torch.zeros(1, device="cuda")
    torch.library.opcheck(torch.ops.gpu.with_squares.default, (x, calls.clone(), wanted))
    for function in (with_squares, torch.compile(with_squares, fullgraph=True)):
        y, squares = function(x, calls, wanted)
        assert not squares.requires_grad if wanted else squares is None
        assert torch.autograd.grad(y.sum(), x)[0].tolist() == [2] * 40
    assert calls.item() == 2
