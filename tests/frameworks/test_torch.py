"""The `torch` target: schemas, gradients, function transforms and `torch.compile`."""

import importlib.util

import pytest
import torch
import torch._dynamo
from torch.autograd import forward_ad
from torch.testing import assert_close

from cwrap.testing import build
from support import KERNELS, assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.oldest_torch

kernels = module_fixture(KERNELS, target="torch")
m = module_fixture("frameworks/portable.yaml", target="torch")


def random(*shape, **keywords):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)), **keywords)


def test_schemas(kernels, m):
    assert str(torch.ops.kernels.axpy.default._schema) == "kernels::axpy(float alpha, Tensor x, Tensor(a2!) y) -> ()"
    assert str(torch.ops.portable.range.default._schema) == "portable::range(SymInt n) -> Tensor"
    assert torch.ops.kernels.gemm(torch.eye(2), torch.eye(2), 0.5).tolist() == [[0.5, 0], [0, 0.5]]
    assert [float(torch.ops.portable.overloaded(x)) for x in (1, 1.5)] == [101, 201.5]


@pytest.mark.parametrize(
    ("space", "name", "arguments", "keywords"),
    [
        ("kernels", "axpy", (2.0, random(3), random(6)[::2]), {}),
        ("kernels", "gemm", (random(3, 6)[:, :4], random(4, 1)), {}),
        ("kernels", "softmax", (random(2, 3, 4, requires_grad=True),), {}),
        ("kernels", "attention", (random(2, 3, 4), random(2, 5, 4), random(2, 5, 2)), {"causal": True}),
        ("kernels", "int4_matvec", (torch.ones(3, 2, dtype=torch.uint8), random(3), random(4)), {}),
        ("portable", "sum", (random(3, requires_grad=True),), {}),
        ("portable", "columns", (random(2, 3),), {}),
        ("portable", "range", (3,), {}),
        ("portable", "optional", (None,), {}),
        ("portable", "shaped", (random(4, 6), "left"), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_opcheck(kernels, m, space, name, arguments, keywords):
    results = torch.library.opcheck(getattr(getattr(torch.ops, space), name), arguments, keywords)
    assert set(results.values()) == {"SUCCESS"}


def test_gradcheck(kernels, m):
    x, w = random(2, 3, dtype=torch.float64, requires_grad=True), random(3, dtype=torch.float64)
    assert torch.autograd.gradcheck(kernels.softmax, x)
    assert torch.autograd.gradcheck(lambda x: m.affine(x, w, 3)[0], x)
    assert torch.autograd.gradcheck(lambda x: m.sum(x[0]), x)


def test_overloaded_and_complex_gradients(m):
    x, z = random(3, requires_grad=True), random(3, dtype=torch.complex64, requires_grad=True)
    assert torch.autograd.grad((m.times(5, x).add_(1) + m.times(x)).sum(), x)[0].tolist() == [6] * 3
    assert_close(*(torch.autograd.grad((f(2 + 3j, z) ** 2).real.sum(), z) for f in (m.turn, torch.mul)))


def test_a_tensor_is_no_scalar(kernels):
    with pytest.raises(TypeError, match="no overload takes"):
        kernels.gemm(random(2, 2), random(2, 2), torch.tensor(2.0, requires_grad=True))


def test_function_transforms(kernels):
    x = random(4, 3)
    ours, theirs = (torch.vmap(torch.func.jacrev(f))(x) for f in (kernels.softmax, lambda x: x.softmax(-1)))
    assert_close(ours, theirs)


def test_no_gradient_is_dropped(kernels, m):
    x, w = random(2, 2, requires_grad=True), random(2, requires_grad=True)
    for loss, message in (
        (kernels.gemm(x, x).sum(), r"gemm\(\) cannot be differentiated"),
        (m.affine(x, w)[0].sum(), "no gradient for w"),
        (m.affine(x, w.detach())[1].sum(), "takes no grad_squares"),
        (torch.autograd.grad(kernels.softmax(x)[0, 0], x, create_graph=True)[0].sum(), "softmax_backward.. cannot be"),
    ):
        with pytest.raises(NotImplementedError, match=message):
            loss.backward()
    with pytest.raises(NotImplementedError, match="writes in place"):
        kernels.axpy(1, w, torch.zeros(2))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        kernels.softmax(forward_ad.make_dual(random(2), random(2)))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(kernels.softmax, (random(2),), (random(2),))


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_a_write_bumps_the_version(kernels, mode):
    weight, y = random(2, requires_grad=True), torch.zeros(2)
    loss = (weight * y).sum()
    with mode():
        torch.ops.kernels.axpy(1, torch.ones(2), y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_pending_negation_is_resolved(kernels):
    x = torch._neg_view(random(3))
    assert_close(kernels.softmax(x), x.softmax(-1))


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
@torch._dynamo.config.patch(error_on_recompile=True)
def test_compile_with_dynamic_shapes(kernels, m, backend):
    def model(x, a):
        y = kernels.attention(x.detach(), x.detach(), x.detach(), causal=True) + m.range(x.shape[1])
        total = torch.zeros(x.shape[1])
        kernels.axpy(2, kernels.gemm(a, y)[0], total)
        return kernels.softmax(x * 2) * total + m.shaped(y, m.Side.left).sum()

    torch._dynamo.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=backend)
    for rows, columns in ((4, 7), (5, 9)):
        x, a = random(rows, columns, requires_grad=True), random(2, rows)
        results = [f(x, a) for f in (compiled, model)]
        assert_close(*results)
        assert_close(*(torch.autograd.grad(result.square().sum(), x) for result in results))


def test_export(kernels):
    class Model(torch.nn.Module):
        def forward(self, a, b):
            return kernels.softmax(kernels.gemm(a, b))

    program = torch.export.export(
        Model(), (random(3, 4), random(4, 5)), dynamic_shapes=({0: torch.export.Dim("rows")}, None)
    )
    assert "torch.ops.kernels.gemm" in program.graph_module.code
    assert_close(program.module()(random(6, 4), random(4, 5)), (random(6, 4) @ random(4, 5)).softmax(-1))


def test_meta_tensors_are_checked_too(kernels):
    a = torch.empty(2, 3, device="meta")
    assert kernels.gemm(a, torch.empty(3, 7, device="meta")).shape == (2, 7)
    with pytest.raises(ValueError, match=r"expected \(k=3, n\)"):
        kernels.gemm(a, a)


def test_vmap(kernels, m):
    x, w = random(5, 4, 3), random(4, 3)
    assert len(torch.vmap(torch.vmap(m.counted))(x).unique()) == 1
    assert_close(torch.vmap(kernels.softmax, in_dims=1)(x), x.transpose(0, 1).softmax(-1))
    assert_close(torch.vmap(m.affine, in_dims=(None, 0))(x[0], w)[0], 2 * x[0] * w[:, None])
    assert_close(torch.vmap(kernels.gemm, in_dims=(0, None))(x, w.T.contiguous()), x @ w.T)
    y = torch.zeros(3, 4)
    torch.vmap(lambda x, y: (kernels.axpy(2, x, y), y)[1], in_dims=(0, 1))(w, y)
    assert_close(y, 2 * w.T)


def test_nothing_leaks(kernels, m):
    x = random(13)
    assert_no_leak(lambda: m.scalars(1, 2, True, text="text" * 100), times=3000)
    assert_no_leak(failing(m.total, RuntimeError, x), x, times=3000)
    assert_no_leak(failing(kernels.attention, RuntimeError, *[random(30, 30)] * 3, window=-1), times=3000)


def test_loading_twice_and_two_builds_of_one_name(kernels):
    spec = importlib.util.spec_from_file_location("kernels_torch", kernels.__file__)
    again = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(again)
    assert_close(again.softmax(random(3)), kernels.softmax(random(3)))
    text = "module: twin\nfunctions: [{name: f, cname: int, return: int, arguments: [CONSTANT %d]}]"
    first = build(text % 1, target="torch")
    with pytest.raises(ImportError, match="another build"):
        build(text % 2, target="torch")
    assert first.f() == 1
