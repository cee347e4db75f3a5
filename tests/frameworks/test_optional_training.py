"""`when` and `differentiable: false` under the frameworks' transforms, against their own operations."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from test_training_faults import Y, one, pair
from test_training_torch import WAYS, assert_same_gradients, compiled, random

from support import assert_no_leak, faults, module_fixture

on_cpython = module_fixture("frameworks/optional.yaml")
t = module_fixture("frameworks/optional.yaml", target="torch")
j = module_fixture("frameworks/optional.yaml", target="jax")
ops = torch.ops.optional

X = np.float32([[0.5, -2, 1], [1, 0, 0.25]])
ROUTES = ["eager", "general", "compiled"]


def combined(results):
    """One array that depends on each result which is there."""
    return sum(result * (position + 1) for position, result in enumerate(results) if result is not None)


def cases(m, xp, stop, on):
    """Pairs of a function of `x`, and the same in the framework's own operations. `on` says whether `when` holds."""

    def lse(x):
        return xp.log(xp.exp(x).sum())

    return {
        "constant": (lambda x: m.softmax(x, on), lambda x: (stop(lse(x)) if on else None, xp.exp(x - lse(x)))),
        "nullable": (lambda x: m.softmax_and_lse(x, on), lambda x: (lse(x) if on else None, xp.exp(x - lse(x)))),
        "zeros": (lambda x: m.powers(x, 2 + on), lambda x: (x**2, x**3 if on else None)),
        "gradient": (lambda x: [m.shift(x, x * x if on else None)], lambda x: [x + x * x if on else x]),
    }


each_case = pytest.mark.parametrize("case", ["constant", "nullable", "zeros", "gradient"])
on_and_off = pytest.mark.parametrize("on", [False, True])


@each_case
@on_and_off
@pytest.mark.parametrize("way", WAYS)
def test_gradients_on_torch(t, case, on, way):
    ours, theirs = cases(t, torch, torch.detach, on)[case]
    assert_same_gradients(WAYS[way](lambda x: combined(ours(x))), lambda x: combined(theirs(x)), random(3))


@each_case
@on_and_off
def test_vmap_of_grad_on_torch(t, case, on):
    def gradients(function):
        return torch.vmap(torch.func.grad(lambda x: combined(function(x)).square().sum()))(torch.tensor(X))

    torch.testing.assert_close(*map(gradients, cases(t, torch, torch.detach, on)[case]))


@each_case
@on_and_off
def test_vmap_of_grad_on_jax(j, case, on):
    def gradients(function):
        return jax.jit(jax.vmap(jax.value_and_grad(lambda x: (combined(function(x)) ** 2).sum())))(X)

    for ours, theirs in zip(*map(gradients, cases(j, jnp, jax.lax.stop_gradient, on)[case]), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@on_and_off
def test_opcheck(t, on):
    torch.library.opcheck(ops.powers.default, (random(3), 2 + on))
    # opcheck adds up the results in the type of the first, so it cannot differentiate an op whose first is no float.
    torch.library.opcheck(ops.softmax.default, (random(2, 3, grad=on), on))
    torch.library.opcheck(ops.followed.default, (torch.ones(2, 3).T, on), test_utils="test_faketensor")
    torch.library.opcheck(ops.survey.default, (random(3 if on else 5, grad=False), 63 * on, "NA"[on]))


@pytest.mark.parametrize("way", ROUTES)
def test_the_function_gives_none_and_no_gradient(t, way):
    assert WAYS[way](t.softmax)(random(2, 3), False)[0] is None
    assert [result.requires_grad for result in WAYS[way](t.softmax)(random(2, 3), True)] == [False, True]
    assert [result.requires_grad for result in WAYS[way](t.grow_and_slope)(random(3))] == [True, False]


def test_the_op_gives_a_placeholder(t):
    lse, _ = ops.softmax(random(2, 3))
    assert (lse.shape, lse.dtype, lse.untyped_storage().nbytes()) == ((2, 0), torch.bool, 0)


def test_it_stays_on_the_fast_route(t):
    x = random(2, 3)
    assert isinstance(t.softmax(x, False)[1].grad_fn, torch.autograd.function.BackwardCFunction)
    assert not hasattr(t.softmax(x, False)[1].grad_fn, "spread")  # which the general route keeps
    assert hasattr(ops.softmax(x, False)[1].grad_fn, "spread")
    assert_no_leak(lambda: t.softmax(x, False), x, times=2000)


def test_a_condition_on_a_symbolic_length(t):
    steps = compiled(lambda x: t.survey(x, 0)[1], dynamic=True)
    assert [steps(torch.ones(n)) is None for n in (3, 4, 5, 6, 2)] == [False, False, True, True, False]


def test_other_tracers(t):
    class Model(torch.nn.Module):
        def forward(self, x):
            return t.softmax(x, False)

    x = torch.tensor(X)
    for traced in (torch.fx.symbolic_trace(Model()), torch.export.export(Model(), (x,)).module()):
        torch.testing.assert_close(traced(x), (None, x.softmax(-1)))
    assert t.softmax(x.to("meta"), False)[0] is None


@on_and_off
@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
def test_rows_stay_on_their_devices(j, on, axis_type):
    mesh = jax.make_mesh((4,), ("rows",), axis_types=(axis_type,))
    x = jax.device_put(np.tile(X, (4, 1)), NamedSharding(mesh, PartitionSpec("rows")))

    def step(x):
        (lse, y), pull = jax.vjp(lambda x: j.softmax(x, on), x)
        return lse, y, pull((lse, x))[0]

    with jax.set_mesh(mesh):
        program = jax.jit(step).lower(x).compile()
        lse, y, gradient = program(x)
    assert "all-gather" not in program.as_text()
    assert lse.sharding.spec[0] == "rows" if on else lse is None
    expected, pull = jax.vjp(jax.nn.softmax, np.asarray(x))
    np.testing.assert_allclose([y, gradient], [expected, pull(np.asarray(x))[0]], atol=1e-6)


def test_a_backward_pass_that_reads_no_sharded_argument(j):
    mesh = jax.make_mesh((4,), ("rows",), axis_types=(AxisType.Auto,))
    x = jax.device_put(np.ones((4, 2), "f4"), NamedSharding(mesh, PartitionSpec("rows")))
    with jax.set_mesh(mesh):
        assert jax.jit(jax.grad(lambda x: j.passed_on(x).sum()))(x).tolist() == [[1, 1]] * 4


def gradient_on_torch(way):
    def gradient(function):
        x = torch.tensor(X[0], requires_grad=True)
        return torch.autograd.grad(WAYS[way](function)(x).sum(), x)[0]

    return gradient


@pytest.fixture(params=["jax", "eager", "general"])
def framework(request, t, j):
    """A module, and a function that gives the gradient of a function's sum at X[0]."""
    if request.param == "jax":
        return j, lambda function: jax.grad(lambda x: function(x).sum())(jnp.asarray(X[0]))
    return t, gradient_on_torch(request.param)


def test_a_backward_that_needs_what_was_left_out(framework):
    m, gradient = framework
    np.testing.assert_allclose(gradient(lambda x: m.grow(x, True)), np.exp(X[0]), rtol=1e-6)
    with pytest.raises(NotImplementedError, match=r"grow_backward\(\) needs slope, .* only when `training` holds"):
        gradient(lambda x: m.grow(x, False))


def test_a_gradient_that_was_left_out_is_not_dropped(framework):
    m, gradient = framework
    with pytest.raises(NotImplementedError, match="gives grad_bias only when `bias && !frozen` holds"):
        gradient(lambda x: m.shift(x, x, True))


def test_an_input_that_is_not_differentiable(framework):
    m, gradient = framework
    assert gradient(lambda x: m.times(x, x[1:2])).tolist() == [-2, -2, -2]
    assert gradient(lambda x: m.times(x * 0 + 1, x[1:2]) + x).tolist() == [1, 1, 1]


def test_a_function_of_constants_needs_no_backward(framework):
    m, gradient = framework
    assert gradient(lambda x: x / m.largest(x)).tolist() == [0.5, 0.5, 0.5]


def test_constants_in_forward_mode(t, j):
    x = torch.tensor(X[0])
    assert torch.func.jvp(lambda x: x / t.largest(x), (x,), (x,))[1].tolist() == (X[0] / 2).tolist()
    assert jax.jvp(lambda x: x / j.largest(x), (X[0],), (X[0],))[1].tolist() == (X[0] / 2).tolist()


def test_a_second_derivative_through_a_constant_output_is_refused(t, j):
    message = "cannot be differentiated twice: slope is not differentiable"
    with pytest.raises(NotImplementedError, match=message):
        jax.grad(lambda x: jax.grad(lambda x: j.grow_and_slope(x)[0].sum())(x).sum())(X[0])
    x = random(3)
    (first,) = torch.autograd.grad(t.grow_and_slope(x)[0].sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match=message):
        first.sum().backward()


def test_unless_the_backward_function_calls_it_a_constant(t, j):
    # The first derivative is 2 * y * slope, and only y counts in the second.
    expected = 2 * np.exp(2 * X[0])
    found = jax.grad(lambda x: jax.grad(lambda x: (j.grow_steadily(x) ** 2).sum())(x).sum())(X[0])
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    x = torch.tensor(X[0], requires_grad=True)
    (first,) = torch.autograd.grad((t.grow_steadily(x) ** 2).sum(), x, create_graph=True)
    np.testing.assert_allclose(torch.autograd.grad(first.sum(), x)[0], expected, rtol=1e-5)


@pytest.mark.parametrize("way", [*ROUTES, "inductor"])
def test_a_running_maximum_on_torch(t, way):
    def step(x, scale, amax, seen):
        t.observe(3 * x, seen)
        # The backward pass of the first call needs the maximum as that call left it.
        return t.normalised(x, amax) + t.normalised(2 * x, amax) + t.scaled(x, scale, amax) + t.times(x, scale)

    x, scale = torch.tensor(X[0], requires_grad=True), torch.tensor([4.0], requires_grad=True)
    amax, seen = torch.zeros(1), torch.zeros(1)
    y = (compiled(step, "inductor") if way == "inductor" else WAYS[way](step))(x, scale, amax, seen)
    y.sum().backward()
    assert (y.tolist(), x.grad.tolist()) == ((9 * X[0]).tolist(), [9, 9, 9])
    assert (amax.item(), seen.item(), amax.requires_grad, scale.grad) == (4, 6, False, None)


def test_a_condition_on_a_large_unsigned_number(j):
    assert [j.seeded(X[0], seed)[1] is None for seed in (0, 1, 2**63)] == [True, False, False]


def test_a_running_maximum_on_jax(j):
    def loss(x, scale, amax):
        amax, first = j.normalised(x, amax)
        amax, second = j.normalised(2 * x, amax)
        amax, third = j.scaled(x, scale, amax)
        return (first + second + third + j.scaled(x, scale, None)[1] + amax).sum(), j.observe(3 * x, amax)

    for transform in (lambda f: f, jax.checkpoint):
        gradients, amax = jax.jit(jax.grad(transform(loss), (0, 1, 2), has_aux=True))(
            X[0], jnp.full(1, 4.0), jnp.zeros(1)
        )
        assert [array.tolist() for array in (*gradients, amax)] == [[9, 9, 9], [0], [0], [6]]


def test_a_running_maximum_passes_pytorchs_checks(t):
    torch.library.opcheck(ops.normalised.default, (random(3), torch.zeros(1)))

    def loss(x, amax):
        return t.normalised(x, amax).sum()

    amax = torch.zeros(2, 1)
    assert torch.vmap(torch.func.grad(loss))(torch.tensor(X), amax).tolist() == [[0.5] * 3, [1] * 3]
    assert amax.tolist() == [[2], [1]]


def test_a_running_maximum_in_a_checkpoint(t):
    x, amax = torch.tensor(X[0], requires_grad=True), torch.zeros(1)
    WAYS["checkpoint"](lambda x: t.normalised(x, amax))(x).sum().backward()
    assert (x.grad.tolist(), amax.item()) == ([0.5] * 3, 2)


def test_what_is_written_must_not_require_grad(t):
    with pytest.raises(NotImplementedError, match="amax is written in place, so it must not require grad"):
        t.normalised(random(3), random(1) * 1)


def test_a_write_is_noticed_by_what_saved_the_old_value(t):
    x, amax = random(3), torch.ones(1)
    y = x * amax
    t.normalised(x, amax)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_list_that_is_written(t, j):
    x, counts = random(3), [torch.zeros(1), torch.ones(1)]
    t.count_calls(x, counts).sum().backward()
    assert (x.grad.tolist(), torch.cat(counts).tolist()) == ([1, 1, 1], [1, 2])

    def loss(x):
        counts, y = j.count_calls(x, [x[:1], x[1:2]])
        return (y + counts[0]).sum(), jnp.concatenate(counts)

    assert [array.tolist() for array in jax.grad(loss, has_aux=True)(X[0])] == [[1, 1, 1], [1.5, -1]]


def test_on_cpython_a_constant_loses_no_gradient(on_cpython):
    x, amax = torch.tensor(X[0], requires_grad=True), torch.zeros(1)
    on_cpython.observe(x, amax)
    assert (amax.item(), on_cpython.largest(x).item()) == (2, 2)
    with pytest.raises(ValueError, match="x requires grad"):
        on_cpython.normalised(x, amax)
    with pytest.raises(ValueError, match="amax is written to, so it must not require grad"):
        on_cpython.observe(x, random(1))


M = "{arg: 'float m[n]', output: true, differentiable: false}"
W = "{arg: 'const float w[n]', differentiable: false}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pair(f"{Y}, {M}", "'const float grad_m[n]'"), "'m' is not differentiable in f, so it has no gradient"),
        (pair(f"{Y}, {M}", "{arg: 'const float grad_m[n]', default: NULL}"), "'m' is not differentiable in f"),
        (pair(f"{W}, {Y}", "{arg: 'float grad_w[n]', output: true}"), "'w' is not differentiable in f"),
        (pair(f"'float amax[1]', {Y}", "'const float grad_y[n]'"), "for a running statistic, add `differentiable: false`"),
        (one("{arg: 'float w[1]', workspace: true, differentiable: false}"), "`differentiable` is for the arrays"),
        (one("{arg: const char* s, differentiable: false}"), "`differentiable` is for the arrays"),
        (one("{arg: 'float m[1]', output: true, saved: true, differentiable: true}"), "'m' is saved, so it has no gradient"),
    ],
)  # fmt: skip
def test_faults(tmp_path, text, message):
    said = faults(tmp_path, text, target="jax")
    assert message in said and said.startswith(f"{tmp_path / 'm.yaml'}:")
