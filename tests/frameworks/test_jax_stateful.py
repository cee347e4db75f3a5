"""Inside JAX's control flow, a `stateful` function is called as often as plain Python would call it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from support import module_fixture

pytestmark = pytest.mark.newest_jax

m = module_fixture("frameworks/training.yaml", target="jax")


@pytest.fixture
def draw(m):
    """Gives 1, 2, 3 and so on, though its argument never changes."""
    m.seed(0)
    return lambda: m.draw_into(jnp.zeros(1))[0]


def scan_three_times(step):
    return lambda a: lax.scan(lambda total, _: (total + step(a), None), 0.0, length=3)[0]


def sum_of_draws(draw, count):
    return lax.while_loop(lambda state: state[0] < count, lambda state: (state[0] + 1, state[1] + draw()), (0, 0.0))[1]


def test_a_function_without_inputs_is_stateful(m, draw):
    assert jax.jit(lambda: jnp.stack([m.peek(), draw(), m.peek()]))().tolist() == [0, 1, 1]


def test_the_refusal_of_several_devices_says_what_to_add(m):
    mesh = jax.make_mesh((4,), ("rows",), (jax.sharding.AxisType.Auto,))
    rows = jax.device_put(jnp.ones(4), jax.NamedSharding(mesh, jax.P("rows")))
    with pytest.raises(ValueError, match="unless it says `stateful: false`"):
        jax.jit(lambda x: x + m.peek())(rows)


def test_each_row_of_vmap_takes_only_its_own_branch(m, draw):
    chosen = jax.vmap(jax.vmap(lambda taken: lax.cond(taken, draw, lambda: 0.0)))
    taken = np.array([[True, False], [False, True], [True, True]])
    drawn = np.asarray(chosen(taken))
    assert (sorted(drawn[taken]), drawn[~taken].tolist(), m.peek()) == ([1, 2, 3, 4], [0, 0], 4)


def test_the_gradient_of_a_mapped_branch(m, draw):
    total = jax.grad(lambda x: jax.vmap(lambda a: lax.cond(a > 0, lambda: a * draw(), lambda: -a))(x).sum())
    assert (total(jnp.array([1.0, -1, 1])).tolist(), m.peek()) == ([1, -1, 2], 2)


def test_each_row_of_vmap_loops_only_as_long_as_it_should(m, draw):
    assert jax.vmap(lambda count: sum_of_draws(draw, count))(jnp.array([1, 0, 3])).tolist() == [1, 0, 2 + 3 + 4]
    assert m.peek() == 4


def test_control_flow_that_all_rows_share_runs_once(m, draw):
    def shared(a):
        _, total = lax.while_loop(lambda state: state[0] < 2, lambda state: (state[0] + 1, state[1] * draw()), (0, a))
        return lax.cond(True, lambda: total * draw(), lambda: total)

    assert (jax.vmap(shared)(jnp.array([1.0, 2])).tolist(), m.peek()) == ([6, 12], 3)


def test_pure_control_flow_keeps_the_rules_of_jax(m):
    def branch(a):
        return lax.cond(a > 0, m.product, jnp.add, a, a)

    assert not {"scan", "cond"} & {
        eqn.primitive.name for eqn in jax.make_jaxpr(jax.vmap(branch))(np.ones(2, "f4")).eqns
    }


@pytest.mark.parametrize(
    ("outer", "calls"),
    [
        (lambda step: jax.checkpoint(scan_three_times(step)), 3),
        (lambda step: jax.checkpoint(scan_three_times(jax.checkpoint(jax.jit(step)))), 3),
        (lambda step: scan_three_times(scan_three_times(step)), 9),
        (lambda step: jax.checkpoint(lambda a: a * sum_of_draws(lambda: step(1.0), 2)), 2),
        (lambda step: scan_three_times(lambda a: a * sum_of_draws(lambda: step(1.0), 2)), 6),
    ],
    ids=["checkpoint of scan", "two checkpoints", "two scans", "checkpoint of while", "scan of while"],
)
def test_a_gradient_keeps_every_call_and_adds_none(m, draw, outer, calls):
    total = sum(range(calls + 1))
    assert jax.value_and_grad(outer(lambda a: a * draw()))(1.0) == (total, total)
    assert m.peek() == calls


def test_a_call_that_jax_would_hoist_with_its_function_is_refused(m, draw):
    opaque = jax.custom_jvp(lambda a: a * draw())
    opaque.defjvp(lambda primals, tangents: (opaque(*primals), tangents[0]))
    gradient = jax.jit(jax.grad(scan_three_times(lambda a: a * opaque(1.0))))
    if jax.__version_info__ >= (0, 12, 2):
        assert gradient(1.0) == 6
    else:
        with pytest.raises(NotImplementedError, match="out of a scan.*make the call outside"):
            gradient(1.0)


def test_a_while_loop_that_would_run_twice_is_refused(m, draw):
    def power(a):
        return lax.while_loop(lambda state: state[0] < 2, lambda state: (state[0] + 1, state[1] * draw()), (0, a))[1]

    assert jax.jvp(power, (1.0,), (1.0,)) == (2, 2)
    with pytest.raises(NotImplementedError, match="twice to differentiate it: use lax.scan"):
        jax.linearize(power, 1.0)
