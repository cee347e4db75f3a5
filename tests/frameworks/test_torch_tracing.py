"""On `torch`, calls under tracers and transforms that know less of an argument than an eager call does."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close

from looping import looped
from support import module_fixture

training = module_fixture("frameworks/training.yaml", target="torch")
portable = module_fixture("frameworks/portable.yaml", target="torch")
corners = module_fixture("frameworks/torch_corners.yaml", target="torch")


@pytest.fixture
def loops():
    return looped("torch")


@pytest.fixture
def read_as_numbers(training, portable, loops):
    """Calls in which a tensor of rank 0 is not an operand of the op."""
    x = torch.ones(2)
    return [
        lambda a: portable.converted([a, a]),
        lambda a: loops.blend([[a, 1.0]], x),
        lambda a: portable.times(a, x),
        lambda a: portable.turn(a, x.cfloat()).real,
        lambda a: training.mix([x], [a]),
        lambda a: training.mix([[a, a]], [1]),
    ]


def test_a_number_loses_no_derivative(read_as_numbers):
    a, one = torch.tensor(3.0), torch.tensor(1.0)
    for function in read_as_numbers:
        with pytest.raises(NotImplementedError, match="no derivative: detach"):
            torch.func.jvp(function, (a,), (one,))
        with pytest.raises(TypeError, match="must not require grad: detach"):
            torch.func.grad(lambda a, f=function: f(a).sum())(a)
        with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="no derivative: detach"):
            function(forward_ad.make_dual(a, one))
        assert_close(torch.func.jvp(lambda a, f=function: f(a.detach()) + a, (a,), (one,))[0], function(3.0) + 3)


def test_a_deque_loses_no_derivative(portable):
    a = torch.tensor(3.0)
    assert_close(portable.converted(deque([a, a])), portable.converted([3, 3]))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="no derivative: detach"):
        portable.converted(deque([forward_ad.make_dual(a, a), a]))


def test_a_number_loses_no_derivative_of_an_outer_transform(read_as_numbers):
    a = torch.tensor(3.0)
    for function in read_as_numbers:

        def inner_gradient(a, function=function):
            return torch.func.grad(lambda b: b * function(a * b.detach()).sum())(torch.tensor(1.0))

        with pytest.raises(NotImplementedError, match="no derivative"):
            torch.func.jvp(inner_gradient, (a,), (a,))
        with pytest.raises(NotImplementedError, match="no derivative"):
            torch.func.grad(inner_gradient)(a)
        assert_close(inner_gradient(a), function(3.0).sum().float())


@pytest.fixture
def on_selected(training, portable, loops, corners):
    def function(x, w):
        chosen, other = x[x > 0], w[x > 0]
        sized = portable.range(chosen.shape[0]), corners.halves(chosen)
        loop = loops.blend(chosen, w[:1]) + loops.blend(chosen, other)
        return training.product(chosen, w[1:]), training.centre(chosen, other), loop, *sized

    return function


SIGNS = [torch.tensor([1.0, -2, 3, 4]), torch.tensor([5.0, 6, 7, -8])]


@torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True, error_on_recompile=True)
def test_compiling_a_length_that_depends_on_data(training, loops, on_selected):
    torch._dynamo.reset()
    compiled, w = torch.compile(on_selected, fullgraph=True, backend="aot_eager"), torch.arange(4.0)
    for x in SIGNS:
        assert_close(compiled(x, w), on_selected(x, w))
    with pytest.raises(RuntimeError, match="assert|expected|shape"):
        compiled(torch.ones(4), w)

    def loss(x, c):
        chosen = x[x > 0]
        return loops.horner(c, chosen).sum() + training.product(chosen, chosen).sum()

    inputs = SIGNS[0].clone().requires_grad_(), w.double().requires_grad_()
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    assert_close(*(torch.autograd.grad(f(*inputs), inputs) for f in (compiled, loss)))


def exported(function, *inputs):
    module = type("Model", (torch.nn.Module,), {"forward": lambda self, *args: function(*args)})()
    return torch.export.export(module, inputs).module()


def test_exporting_a_length_that_depends_on_data(on_selected, corners):
    w = torch.arange(4.0)
    assert_close(exported(on_selected, SIGNS[0], w)(SIGNS[1], w), on_selected(SIGNS[1], w))
    count = exported(lambda x: torch.full((), corners.halves(x[x > 0]).shape[0]), torch.ones(7))
    assert [count(n - torch.arange(7.0)).item() for n in range(8)] == [int((n - 3) / 2) + 1 for n in range(8)]


def test_the_caches_on_disk_are_keyed_by_the_build(training, corners):
    def tag_seen_by_the_backend(function):
        seen = []
        with torch.compiler.config.patch(cache_key_tag="mine"):
            torch._dynamo.reset()
            backend = lambda graph, inputs: seen.append(torch.compiler.config.cache_key_tag) or graph  # noqa: E731
            torch.compile(lambda x: function(x), backend=backend)(torch.ones(2))
        return seen[0]

    with ThreadPoolExecutor(1) as other_thread:
        tags = list(other_thread.map(tag_seen_by_the_backend, [training.square, corners.halves, torch.neg]))
    assert len(set(tags)) == 3 and all(tag.startswith("mine") for tag in tags)


@pytest.mark.parametrize("is_op", [False, True])
def test_autocast_under_vmap(training, is_op):
    product = (torch.ops.training if is_op else training).product
    a, b = torch.ones(3, 2, dtype=torch.bfloat16, requires_grad=True), torch.arange(2.0)
    with torch.autocast("cpu"):
        assert_close(torch.vmap(product, (0, None))(a, b), a.float() * b)
        slopes = torch.vmap(torch.func.grad(lambda a: product(a, b).sum()))(a)
    assert_close(slopes, b.bfloat16().expand(3, 2))
    with pytest.raises(TypeError, match="float32"):
        torch.vmap(product, (0, None))(a, b)


def test_symbolic_trace_records_the_op_where_nothing_is_converted(training):
    graph = torch.fx.symbolic_trace(lambda a, b: training.scale_into(training.product(a, b), 2, b))
    targets = [node.target for node in graph.graph.nodes if node.op == "call_function"]
    assert targets == [torch.ops.training.product.default, torch.ops.training.scale_into.default]


def test_a_length_that_is_passed_on_stays_unbounded_in_a_strict_export(portable):
    class Model(torch.nn.Module):
        def forward(self, x):
            return x + portable.range(x.shape[0])

    program = torch.export.export(Model(), (torch.ones(3),), dynamic_shapes=[{0: torch.export.Dim("n")}], strict=True)
    assert_close(program.module()(torch.ones(5)), 1 + portable.range(5))


def test_symbolic_trace(training, portable, loops):
    def function(x, rate):
        y = portable.converted(x)
        training.descend([y], [y * 2], rate)
        whole, _ = loops.split(loops.blend(y, [1, 2]))
        return loops.sign_of(y), whole, training.scale(y, rate), portable.converted([x[0], 1]), portable.times(rate, y)

    graph = torch.fx.symbolic_trace(function)
    graph.graph.eliminate_dead_code()
    graph.recompile()
    x = torch.tensor([1.0, 2.0], dtype=torch.float16)
    assert_close(graph(x, 0.25), function(x, 0.25))
