"""What training needs of an op: `saved`, lists, `traced`, `stateful`, `autocast`, and gradients that are left out."""

import functools

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounter
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

from support import assert_no_leak, module_fixture

pytestmark = pytest.mark.oldest_torch

m = module_fixture("frameworks/training.yaml", target="torch")
ops = torch.ops.training


def compiled(function, backend="aot_eager", **keywords):
    torch._dynamo.reset()
    return torch.compile(function, fullgraph=True, backend=backend, **keywords)


WAYS = {
    "eager": lambda f: f,
    "general": lambda f: lambda *args: with_mode(f, *args),
    "compiled": compiled,
    "checkpoint": lambda f: lambda *args: checkpoint(f, *args, use_reentrant=False),
}


def with_mode(function, *args):
    with torch.device("cpu"):  # any function mode leads past the shortcut
        return function(*args)


def random(*shape, dtype=torch.float32, grad=True):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape))).requires_grad_(grad)


def assert_same_gradients(ours, theirs, *inputs):
    wanted = [tensor for tensor in inputs if tensor.requires_grad]
    results = [function(*inputs) for function in (ours, theirs)]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad((result * result).sum(), wanted) for result in results))


def native_centre(x, w):
    return w * (x - x.mean(-1, keepdim=True))


@pytest.mark.parametrize("way", WAYS)
def test_what_is_saved_reaches_only_backward(m, way):
    assert_same_gradients(WAYS[way](m.centre), native_centre, random(2, 3, 4), random(4))


def test_what_is_saved_passes_pytorchs_checks(m):
    x, w = random(3, 4, dtype=torch.float64), random(4, dtype=torch.float64)
    assert [result.requires_grad for result in ops.centre(x, w)] == [True, False]
    torch.library.opcheck(ops.centre.default, (x, w))
    assert torch.autograd.gradcheck(m.centre, (x, w))
    torch.testing.assert_close(
        torch.func.jacrev(m.centre, (0, 1))(x, w), torch.func.jacrev(native_centre, (0, 1))(x, w)
    )


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("needed", [1, 2, 3])
def test_a_nullable_gradient_is_computed_only_if_needed(m, way, needed):
    x, w = random(3, 4, grad=bool(needed & 1)), random(4, grad=bool(needed & 2))
    assert_same_gradients(WAYS[way](m.centre), native_centre, x, w)
    assert m.last_computed() == needed


def test_it_is_left_out_under_vmap_and_made_in_a_plain_call(m):
    a, b = random(3, 2), random(3, 2, grad=False) + 1
    torch.testing.assert_close(torch.vmap(torch.func.grad(lambda a, b: m.product(a, b).sum()))(a, b), b)
    assert m.last_computed() == 1
    assert [gradient.shape for gradient in m.product_backward(b, b, b)] == [b.shape] * 2
    torch.library.opcheck(ops.product_backward.default, (b, b, b, 2))


@pytest.mark.parametrize("way", WAYS)
def test_backward_takes_a_dimension(m, way):
    at = torch.tensor([4, 0, 4], dtype=torch.int32)
    assert_same_gradients(WAYS[way](m.gather), lambda table, at: table[at], random(6), at)


def test_an_op_that_only_writes(m):
    torch.library.opcheck(ops.scale_into.default, (torch.ones(3), 2.0, torch.empty(3)))
    torch.library.opcheck(ops.scale_into.default, (torch.ones(3), 2.0), {"out": torch.empty(3)})


@pytest.mark.parametrize("way", ["eager", "general", "compiled"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_list_that_is_written(m, way, dtype):
    p, g = [[random(n, dtype=dtype, grad=False) + shift for n in (3, 0, 5)] for shift in (0, 1)]
    expected = [a - 0.5 * b for a, b in zip(p, g, strict=True)]
    assert WAYS[way](m.descend)(p, tuple(g), torch.tensor(0.5)) is None
    torch.testing.assert_close(p, expected)
    assert all(tensor._version for tensor in p) and not any(tensor._version for tensor in g)


def test_the_schemas_of_lists(m):
    assert "(Tensor(a0!)[] p, Tensor[] g, Tensor rate) -> ()" in str(ops.descend.default._schema)
    assert "(SymInt[] size, Tensor x) -> Tensor" in str(ops.tile.default._schema)
    torch.library.opcheck(
        ops.descend.default, ([torch.ones(2), torch.ones(3)], [torch.ones(2), torch.ones(3)], torch.tensor(1.0))
    )
    torch.library.opcheck(ops.tile.default, ([2, 3], random(1)))
    torch.library.opcheck(ops.mix.default, ([torch.ones(2)] * 2, [1.0, 2.0], ["a", "bc"]))


def test_lists_of_every_kind(m):
    assert m.mix([torch.ones(2), [1, 2]], (1, np.float32(2)), ["a", "bc"]).tolist() == [6, 8]
    assert m.mix([torch.ones(2, dtype=torch.float16)], [3.0]).tolist() == [3, 3]
    assert m.mix([], []).tolist() == [] and m.descend([], [], 1) is None
    parts = random(3, 2, grad=False)
    torch.testing.assert_close(torch.vmap(lambda row: m.mix([row, parts[0]], [2, 1]))(parts), 2 * parts + parts[0])
    x = torch.ones(2)
    assert_no_leak(lambda: m.mix([x, x], [1.0, 2.0], ["a", "b"]), x, times=2000)
    assert x._use_count() == 1


def test_integers_size_an_output_without_compiling_again(m):
    counter = CompileCounter()
    tiled = compiled(lambda like, x: m.tile([like.shape[0], 2 * like.shape[0]], x), counter, dynamic=True)
    assert [tiled(torch.ones(n), torch.ones(1)).shape for n in (2, 3, 5)] == [(2, 4), (3, 6), (5, 10)]
    assert counter.frame_count == 1
    assert_same_gradients(lambda x: m.tile((2, 3), x), lambda x: x.expand(2, 3), random(1))


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_wrong_list_names_its_item(m, device):
    two, three = torch.ones(2, device=device), torch.ones(3, device=device)
    with pytest.raises(ValueError, match="g has 1 item, expected k=2"):
        m.descend([two, three], [two + 1], 1)
    with pytest.raises(ValueError, match=r"g\[1\] has shape \(2,\), expected \(n=3,\)"):
        m.descend([two, three], [two + 1, two + 1], 1)
    with pytest.raises(TypeError, match=r"weights\[1\] must be float, got str"):
        m.mix([two, two], [1, "x"])
    with pytest.raises(TypeError, match="a list of float32, float64"):
        m.descend([two, two.double()], [two, two], 1)
    with pytest.raises(ValueError, match="size has 3 items, expected 2"):
        m.tile([1, 2, 3], two[:1])


def test_written_items_must_not_overlap(m):
    matrix = torch.zeros(3, 500)
    m.bump(list(matrix.T))
    assert matrix.eq(1).all()
    with pytest.raises(
        ValueError, match=r"columns\[(7|500)\] is written to, so it must not overlap columns\[(7|500)\]"
    ):
        m.bump([*matrix.T, matrix[:, 7]])


def test_no_gradient_is_dropped(m):
    x = random(2)
    with pytest.raises(NotImplementedError, match="cannot be differentiated"):
        m.mix([x], [1]).sum().backward()
    with pytest.raises(NotImplementedError, match="no argument may require grad"):
        m.descend([x], [torch.ones(2)], 1)
    with pytest.raises(NotImplementedError, match="no gradient for factor"):
        m.scale(x, random()).sum().backward()


def test_a_traced_number(m):
    x = random(3)
    for factor in (3, 3.0, np.float64(3), torch.tensor(3), torch.tensor(3.0, dtype=torch.float64)):
        assert_same_gradients(lambda x, factor=factor: m.scale(x, factor), lambda x: 3 * x, x)
    torch.testing.assert_close([m.scale(x), ops.scale(x)], [2 * x] * 2)
    torch.testing.assert_close(torch.vmap(m.scale)(x, x.detach()), x * x)
    assert m.split(0.1, whole=2**62 + 1).numpy().tobytes() == np.float64(0.1).tobytes() + np.int64(2**62 + 1).tobytes()
    for wrong, error in (
        (torch.ones(1), TypeError),
        ("3", TypeError),
        (1e300, OverflowError),
        (torch.tensor(1e300, dtype=torch.float64), OverflowError),
    ):
        with pytest.raises(error, match="factor|no overload"):
            m.scale(x, wrong)
    with pytest.raises(TypeError, match="whole must be one int"):
        m.split(1, whole=torch.tensor(1.5))


@pytest.mark.parametrize(("wrap", "frames"), [(torch.tensor, 1), (float, 2)])
def test_a_new_value_compiles_nothing(m, wrap, frames):
    """PyTorch takes a Python number for a constant until it has seen it change."""
    counter = torch._dynamo.testing.CompileCounterWithBackend("aot_eager")
    scaled = compiled(m.scale, counter)
    assert [scaled(torch.ones(1), wrap(value)).item() for value in (0.5, 1.5, 2.5, 3.5, 4.5)] == [
        0.5,
        1.5,
        2.5,
        3.5,
        4.5,
    ]
    assert counter.frame_count <= frames + (wrap is float)


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_stateful_calls_are_never_merged_dropped_or_reordered(m, backend):
    def draws(x):
        m.seed(10)
        first, second = m.draw(x), m.draw(x)
        m.draw(x)
        a, b = torch.zeros(2), torch.zeros(2)
        m.draw_into(a)
        m.draw_into(torch.zeros(2))
        m.draw_into(b)
        return b, second * first, a, m.peek()

    x = torch.zeros(2, requires_grad=True)
    b, product, a, count = compiled(draws, backend)(x)
    assert (product.tolist(), a.tolist(), b.tolist(), count.item()) == ([132] * 2, [14] * 2, [16] * 2, 16)
    assert torch.autograd.grad(product.sum(), x)[0].tolist() == [23] * 2
    assert m.peek() == 16


@pytest.mark.parametrize("way", ["eager", "general", "compiled", "op"])
def test_autocast(m, way):
    scale, product = (ops.scale, ops.product) if way == "op" else map(WAYS[way], (m.scale, m.product))
    x, factor = random(3), torch.tensor(1.001)
    with torch.autocast("cpu", torch.bfloat16):
        half = scale(x, factor)
        whole = product(half, x)
    assert (half.dtype, whole.dtype, scale(x, factor).dtype) == (torch.bfloat16, torch.float32, torch.float32)
    torch.testing.assert_close(half, (x.bfloat16().float() * 1.001).bfloat16())
    torch.testing.assert_close(torch.autograd.grad(whole.sum(), x)[0], 2.002 * x, rtol=0.02, atol=0)
    with pytest.raises(RuntimeError, match="a must be an array of float32"):
        product(half, x)


@pytest.mark.parametrize("way", ["eager", "general"])
def test_a_second_derivative_through_what_is_saved_is_an_error(m, way):
    x = random(3)
    (slope,) = torch.autograd.grad(WAYS[way](m.square)(x).sum(), x, create_graph=True)
    torch.testing.assert_close([slope, torch.func.grad(lambda x: m.square(x).sum())(x)], [2 * x] * 2)
    with pytest.raises(NotImplementedError, match="cannot be differentiated"):
        torch.autograd.grad(slope.sum() + x.sum(), x)
    with pytest.raises(NotImplementedError, match="cannot be differentiated"):
        torch.func.jacrev(torch.func.grad(lambda x: m.square(x).sum()))(x)
    torch.library.opcheck(ops.square.default, (x,))


def test_a_second_derivative_beside_a_gradient_that_was_left_out(m):
    def slope(product):
        return lambda a, b: torch.autograd.grad((product(a, b) ** 2).sum(), a, create_graph=True)[0]

    assert_same_gradients(slope(m.product), slope(torch.mul), random(3), random(3, grad=False) + 1)


@pytest.mark.parametrize("way", ["eager", "compiled"])
def test_what_the_kernel_does_not_read_has_a_gradient_of_zero(m, way):
    assert_same_gradients(WAYS[way](lambda x: m.head(2, x)), lambda x: x[:2], random(5))


def test_vmap_over_a_tensor_that_is_given_by_keyword(m):
    x, y = random(2, 3, grad=False), torch.zeros(2, 3)
    torch.vmap(lambda x, y: (m.copy_into(x, to=y), y)[1])(x, y)
    torch.testing.assert_close(y, x)


@pytest.mark.parametrize(("factor", "fullgraph"), [(torch.tensor(3.0), True), (3.0, False)])
def test_compiled_autograd(m, factor, fullgraph):
    x = random(3)
    loss = m.scale(x, factor).sum()
    torch._dynamo.reset()
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="eager", fullgraph=fullgraph)):
        loss.backward()
    assert x.grad.tolist() == [3] * 3


def test_traced_numbers_of_other_types(m):
    assert m.scale(torch.ones(1), 2**70).item() == 2**70
    assert compiled(m.scale, "eager")(torch.ones(1), np.float64(3)).item() == 3


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoint_never_draws_again(m, use_reentrant):
    def noisy(x):
        return m.draw(x) ** 2

    x = torch.zeros(1, requires_grad=True)
    m.seed(0)
    with pytest.raises(NotImplementedError, match=r"draw\(\) is stateful.*torch.ops.training.draw.default"):
        checkpoint(noisy, x, use_reentrant=use_reentrant).backward()
    keeping = functools.partial(create_selective_checkpoint_contexts, [ops.draw.default])
    checkpoint(noisy, x, use_reentrant=False, context_fn=keeping).backward()
    assert (x.grad.item(), m.peek()) == (4, 2)
