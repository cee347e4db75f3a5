"""What training needs of a JAX call: `saved`, lists, `traced`, `stateful`, and gradients that are left out."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from support import module_fixture

pytestmark = [pytest.mark.newest_jax, pytest.mark.sanitized]

m = module_fixture("frameworks/training.yaml", target="jax")


def scanned(function):
    return lambda *args: jax.lax.scan(lambda carry, _: (carry, function(*args)), 0, length=1)[1][0]


WAYS = {"eager": lambda f: f, "jit": jax.jit, "checkpoint": jax.checkpoint, "scan": scanned}


def random(*shape):
    return jnp.asarray(np.random.default_rng(sum(shape)).normal(size=shape), jnp.float32)


def assert_same_gradients(ours, theirs, *inputs, argnums=0):
    found = [jax.value_and_grad(lambda *args, f=f: (f(*args) ** 2).sum(), argnums)(*inputs) for f in (ours, theirs)]
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-5), *found)


@pytest.fixture
def compilations():
    events = []

    def listen(event, *_, **__):
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("argnums", "needed"), [(0, 1), (1, 2), ((0, 1), 3)])
def test_what_is_saved_reaches_backward_which_computes_only_what_is_needed(m, way, argnums, needed):
    def native(x, w):
        return w * (x - x.mean(-1, keepdims=True))

    assert_same_gradients(WAYS[way](m.centre), native, random(2, 3, 4), random(4), argnums=argnums)
    assert m.last_computed() == needed


def test_a_gradient_is_left_out_under_vmap_and_sharding(m):
    sharding = jax.NamedSharding(jax.make_mesh((4,), ("rows",), (jax.sharding.AxisType.Auto,)), jax.P("rows"))
    a, b = jax.device_put((random(4, 2), random(4, 2) + 1), sharding)
    for argnum, expected in enumerate((b, a)):
        gradient = jax.grad(lambda a, b: m.product(a, b).sum(), argnum)
        np.testing.assert_array_equal(jax.jit(jax.vmap(gradient))(a, b), expected)
        assert m.last_computed() == 1 + argnum


@pytest.mark.parametrize("way", WAYS)
def test_backward_takes_a_dimension(m, way):
    assert_same_gradients(WAYS[way](m.gather), lambda table, at: table[at], random(6), jnp.array([4, 0, 4]))


@pytest.mark.parametrize("way", ["eager", "jit"])
def test_a_list_that_is_written_comes_back(m, way):
    p, g = [[random(n) + shift for n in (3, 0, 5, 3)] for shift in (0, 1)]
    result = WAYS[way](m.descend)(p, tuple(g), 0.5)
    assert isinstance(result, list)
    for new, old, gradient in zip(result, p, g, strict=True):
        np.testing.assert_allclose(new, old - 0.5 * gradient)
    assert [array.tolist() for array in WAYS[way](m.bump)([jnp.zeros(1)] * 2)] == [[1], [1]]


def test_lists_of_every_kind(m):
    assert m.mix([np.ones(2), [1, 2]], (1, np.float32(2)), ["a", "bc"]).tolist() == [6, 8]
    assert m.mix([], []).tolist() == m.descend([], [], 1) == []
    parts = random(3, 2)
    np.testing.assert_allclose(jax.vmap(lambda row: m.mix([row, parts[0]], [2, 1]))(parts), 2 * parts + parts[0], 1e-6)
    assert_same_gradients(lambda x: m.tile((2, 3), x), lambda x: jnp.broadcast_to(x, (2, 3)), random(1))


def test_a_wrong_list_names_its_item_while_tracing(m):
    two, three = jnp.ones(2), jnp.ones(3)
    with pytest.raises(ValueError, match="g has 1 item, expected k=2"):
        jax.eval_shape(m.descend, [two, three], [two], 1)
    with pytest.raises(ValueError, match=r"g\[1\] has shape \(2,\), expected \(n=3,\)"):
        jax.eval_shape(m.descend, [two, three], [two, two], 1)
    with pytest.raises(TypeError, match=r"size\[0\] must be known while tracing"):
        jax.jit(m.tile)([1, 2], two[:1])


def test_no_gradient_is_dropped(m):
    with pytest.raises(NotImplementedError, match="cannot be differentiated"):
        jax.grad(lambda x: m.mix([x], [1]).sum())(jnp.ones(2))
    with pytest.raises(NotImplementedError, match="no gradient for factor"):
        jax.grad(lambda factor: m.scale(jnp.ones(2), factor).sum())(1.0)


@pytest.mark.parametrize("way", ["eager", "scan"])
def test_gradients_of_one_cached_call_do_not_disturb_each_other(m, way):
    def gradient(function, argnum, *inputs):
        return jax.grad(lambda *args: WAYS[way](lambda *arguments: function(*arguments))(*args).sum(), argnum)(*inputs)

    a, b = jnp.full(7, 2.0), jnp.full(7, 3.0)
    assert [gradient(m.product, argnum, a, b)[0] for argnum in (0, 1, 0, 1)] == [3, 2, 3, 2]
    for _ in range(2):
        assert gradient(m.scale, 0, a, b[0])[0] == 3
        with pytest.raises(NotImplementedError, match="no gradient for factor"):
            gradient(m.scale, 1, a, b[0])


def test_a_traced_number(m):
    x = random(3)
    for factor in (3, 3.0, np.float64(3), jnp.array(3), jnp.array(3.0, jnp.bfloat16)):
        assert_same_gradients(m.scale, lambda x, _: 3 * x, x, factor)
    np.testing.assert_array_equal(m.scale(x), 2 * x)
    np.testing.assert_array_equal(jax.vmap(m.scale)(x, x), x * x)
    assert m.split(0.1, whole=2**62 + 1).tobytes() == np.float64(0.1).tobytes() + np.int64(2**62 + 1).tobytes()
    assert jax.jit(m.split)(0.5, whole=-1).tobytes() == np.float64(0.5).tobytes() + np.int64(-1).tobytes()
    with pytest.raises(OverflowError, match="factor must fit float32"):
        m.scale(x, 1e300)
    with pytest.raises(TypeError, match="whole must be one int"):
        m.split(1, whole=jnp.ones(8, jnp.uint8))


@pytest.mark.parametrize("way", ["eager", "jit"])
def test_a_new_value_compiles_nothing(m, way, compilations):
    scale, x = WAYS[way](m.scale), jnp.ones(17)
    scale(x, 0.5)
    assert compilations
    compilations.clear()
    assert [np.asarray(scale(x, value))[0] for value in (1.5, 2.5, 3.5)] == [1.5, 2.5, 3.5]
    assert not compilations


@pytest.mark.parametrize("way", WAYS)
def test_stateful_calls_are_never_merged_dropped_or_reordered(m, way):
    def draws(x):
        m.seed(10)
        first, second = m.draw(x), m.draw(x)
        m.draw(x)
        small = m.draw_into(jnp.zeros(1))
        rows = jax.vmap(m.draw)(jnp.zeros(2))
        return jnp.concatenate([rows, small, second[:1], first[:1], m.peek()[None]])

    for _ in range(3):
        assert WAYS[way](draws)(jnp.zeros(200_000)).tolist() == [15, 16, 14, 12, 11, 16]


@pytest.mark.parametrize("way", WAYS)
def test_a_gradient_draws_once(m, way):
    m.seed(0)
    assert jax.grad(WAYS[way](lambda x: m.draw(x) * m.draw(x)))(0.0) == 3
    assert m.peek() == 2


def test_a_stateful_call_that_fails_harms_no_later_one(m):
    for _ in range(2):
        m.seed(-1)
        with pytest.raises(ValueError, match="not seeded"):
            m.draw(jnp.zeros(1)).block_until_ready()
        m.seed(1)
        with jax.disable_jit():
            assert m.draw(jnp.zeros(1)).tolist() == [2]


def test_a_second_derivative_is_right_or_an_error(m):
    x, w = random(3), random(3) + 1
    np.testing.assert_allclose(jax.grad(lambda x: m.square(x).sum())(x), 2 * x)
    with pytest.raises(NotImplementedError, match="slope is saved"):
        jax.jacrev(jax.grad(lambda x: m.square(x).sum()))(x)
    assert_same_gradients(*(jax.grad(lambda x, f=f: (f(x, w) ** 2).sum()) for f in (m.product, jnp.multiply)), x)


def test_what_the_kernel_does_not_read_has_a_gradient_of_zero(m):
    assert_same_gradients(lambda x: m.head(2, x), lambda x: x[:2], random(5))


@pytest.mark.parametrize("inner", ["eager", "jit"])
@pytest.mark.parametrize("outer", ["eager", "jit"])
def test_a_gradient_leaves_stateful_calls_in_their_loop(m, inner, outer):
    step = WAYS[inner](lambda total, a: total + a * m.draw_into(jnp.zeros(1))[0] + m.draw(a) + a * m.peek())

    def loop(a):
        return jax.lax.scan(lambda total, _: (step(total, a), None), 0.0, length=3)[0]

    m.seed(0)
    assert WAYS[outer](jax.value_and_grad(loop))(1.0) == (9 + 15 + 12, 9 + 3 + 12)
    assert m.peek() == 6


def test_exporting(m):
    checks = [jax.export.DisabledSafetyCheck.custom_call(f"training.{name}") for name in ("draw", "gather", "scatter")]
    saved = jax.export.export(jax.jit(lambda x: m.draw(x) * m.draw(x)), disabled_checks=checks)(0.0).serialize()
    m.seed(1)
    assert jax.export.deserialize(saved).call(0.0) == 6
    gradient = jax.jit(jax.grad(lambda table: m.gather(table, jnp.array([0])).sum()))
    with pytest.raises(TypeError, match="rows must be known while tracing, but is the symbolic n"):
        jax.export.export(gradient, disabled_checks=checks)(jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), "f4"))
