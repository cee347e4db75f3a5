"""On `torch`, what a kernel does besides returning: it writes, keeps state, and raises."""

import contextlib
import functools

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

from support import module_fixture

pytestmark = pytest.mark.oldest_torch

m = module_fixture("frameworks/training.yaml", target="torch")
corners = module_fixture("frameworks/torch_corners.yaml", target="torch")
ops = torch.ops.training


class Watching(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args, kwargs=None):
        return function(*args, **kwargs or {})


def compiled(function):
    torch._dynamo.reset()
    return torch.compile(function, fullgraph=True, backend="aot_eager")


def keeping(*kept):
    return {"use_reentrant": False, "context_fn": functools.partial(create_selective_checkpoint_contexts, list(kept))}


@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode, lambda: torch.device("cpu")])
@pytest.mark.parametrize("is_op", [False, True])
def test_a_write_that_ends_in_an_error_bumps_the_version(corners, context, is_op):
    w, x = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (w * x).sum()
    with context(), pytest.raises(RuntimeError, match="spoilt"):
        (torch.ops.torch_corners if is_op else corners).spoil(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("use_reentrant", [False, True])
@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.no_grad, Watching])
@pytest.mark.parametrize("is_op", [False, True])
def test_a_checkpoint_never_runs_a_stateful_kernel_again(m, use_reentrant, context, is_op):
    def noisy(x):
        with context():
            noise = (ops if is_op else m).draw(torch.zeros(1))
        return x * noise

    m.seed(0)
    y = checkpoint(noisy, torch.ones(1, requires_grad=True), use_reentrant=use_reentrant)
    with pytest.raises(RuntimeError, match=r"draw\(\) is stateful.*torch.ops.training.draw.default"):
        y.backward()
    assert m.peek() == 1


def test_a_selective_checkpoint_must_keep_that_very_op(m, corners):
    x = torch.ones(1, requires_grad=True)
    with pytest.raises(NotImplementedError, match=r"ticket\(\) is stateful.*`stateful: false`"):
        checkpoint(lambda x: x * corners.ticket(), x, **keeping(ops.draw.default)).backward()
    y = checkpoint(lambda x: x * corners.ticket(), x, **keeping(torch.ops.torch_corners.ticket.default))
    assert torch.autograd.grad(y, x)[0] == y == corners.ticket() - 1
    assert torch.autograd.grad(checkpoint(lambda x: x * corners.answer(), x, use_reentrant=False), x)[0] == 42


def test_a_selective_checkpoint_cannot_keep_a_write(m):
    def noisy(x):
        noise = torch.zeros(1)
        m.draw_into(noise)
        return x * noise

    with pytest.raises(NotImplementedError, match="call it outside the checkpoint"):
        checkpoint(noisy, torch.ones(1, requires_grad=True), **keeping(ops.draw_into.default)).backward()


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoints_own_backward_pass_may_be_stateful(m, use_reentrant):
    class Noisy(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        backward = staticmethod(lambda ctx, grad: m.draw(grad.contiguous()))

    m.seed(0)
    x = torch.ones(1, requires_grad=True)
    checkpoint(lambda x: Noisy.apply(x) ** 2, x, use_reentrant=use_reentrant).backward()
    assert (x.grad.item(), m.peek()) == (3, 1)


def test_vmap_honours_randomness(m, corners):
    def draws(randomness, function):
        m.seed(0)
        return torch.vmap(function, randomness=randomness)(torch.zeros(3, 1)).flatten().tolist(), m.peek()

    def unmapped(x):
        return x + m.draw(torch.zeros(1))

    assert draws("different", unmapped) == draws("different", m.draw) == draws("error", m.draw) == ([1, 2, 3], 3)
    assert draws("same", unmapped) == draws("error", unmapped) == ([1, 1, 1], 1)
    assert draws("different", torch.func.grad(lambda x: (x * unmapped(0)).sum())) == ([1, 2, 3], 3)
    with pytest.raises(NotImplementedError, match='pass randomness="different"'):
        draws("same", m.draw)
    with pytest.raises(ValueError, match="must be mapped"):
        draws("different", lambda x: m.draw_into(torch.zeros(1)))


@pytest.mark.parametrize("outer", ["different", "same"])
@pytest.mark.parametrize("inner", ["different", "same"])
def test_nested_vmaps_draw_as_often_as_pytorch_does(corners, outer, inner):
    def count_draws(draw):
        nested = torch.vmap(torch.vmap(lambda x: x + draw(), randomness=inner), randomness=outer)
        return len(nested(torch.zeros(2, 3)).unique())

    assert count_draws(corners.ticket) == count_draws(lambda: torch.rand((), dtype=torch.float64))


def test_a_function_without_inputs_is_never_merged(corners):
    assert compiled(lambda: corners.ticket() - corners.ticket())() == -1
    rows = compiled(torch.vmap(lambda x: x + corners.ticket(), randomness="different"))(torch.zeros(3))
    assert rows.diff().tolist() == [1, 1]


def test_torchscript_merges_no_stateful_calls(m):
    traced = torch.jit.trace(lambda x: m.draw(x) - m.draw(x), torch.zeros(1), check_trace=False)
    assert [traced(torch.zeros(1)).item() for _ in range(3)] == [-1] * 3


def test_a_function_without_results_is_never_dropped(corners):
    checked = compiled(lambda x: (corners.expect_positive(x), x * 2)[1])
    assert checked(torch.ones(1)) == 2
    with pytest.raises(RuntimeError, match="not positive"):
        checked(-torch.ones(1))


def test_what_has_an_effect_stays_out_of_cuda_graphs(m):
    unsafe = [ops.seed, ops.draw, ops.draw_into, ops.draw_into_in_order]
    assert all(torch.Tag.cudagraph_unsafe in op.default.tags for op in unsafe)
    assert torch.Tag.cudagraph_unsafe not in ops.product.default.tags


def test_a_message_does_not_repeat_its_type(m, corners):
    with pytest.raises(ValueError, match=r"^product\(\): b has shape"):
        m.product(torch.ones(2), torch.ones(3))
    with pytest.raises(RuntimeError, match="^not positive$"):
        corners.expect_positive(-torch.ones(1))


def test_another_librarys_array_is_a_type_error(m):
    x = torch.ones(2)
    with pytest.raises(TypeError, match=r"^product\(\): b must be a tensor, got ndarray: use torch.from_numpy"):
        m.product(x, np.ones(2, "f4"))
    with pytest.raises(TypeError, match=r"g\[0\] must be a tensor"):
        m.descend([x], [np.ones(2, "f4")], 1)
    with pytest.raises(TypeError, match="w must be a tensor"):
        m.centre(x, np.ones(2, "f4"))
