"""On JAX, C gets the numbers that it would get on the other targets, and gradients find their way back."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import module_fixture

pytestmark = pytest.mark.newest_jax

m = module_fixture("frameworks/jax_inputs.yaml", target="jax")
DAYS = np.array([2451545.123456, 2451546.654321, 2451547.9, 2451548.01])  # 32 bits hold only quarters of a day


@pytest.mark.parametrize("day", [DAYS, DAYS[::-2], DAYS.tolist(), DAYS[0], float(DAYS[0]), np.array(DAYS[0]), DAYS[:0]])
def test_a_loop_gets_every_digit_without_x64(m, day):
    expected = 2 * (np.asarray(day) % 1)
    assert_allclose(m.weigh(2, day), expected, rtol=1e-6)
    assert_allclose(jax.jit(lambda x: m.weigh(x, day))(2.0), expected, rtol=1e-6)


def test_an_array_gets_every_bit_without_x64(m):
    matrix = np.random.default_rng(0).random((2, 3)) * 1e300
    assert m.matrix_bytes(matrix).tobytes() == m.matrix_bytes(matrix.tolist()).tobytes() == matrix.tobytes("F")
    assert m.matrix_bytes(np.array([[2**40 + 1]])).tobytes() == np.float64(2**40 + 1).tobytes()
    assert m.integer_bytes([2**62 + 1, -1]).tobytes() == np.array([2**62 + 1, -1]).tobytes()
    assert m.complex_bytes(DAYS * (1 + 1j)).tobytes() == (DAYS * (1 + 1j)).tobytes()
    assert m.first_bytes([DAYS[:1], [0.5]]).tobytes() == DAYS[:1].tobytes()
    assert m.integer_bytes(np.arange(8, dtype="u1")).tobytes() == np.arange(8).tobytes()
    with pytest.raises(OverflowError, match="must fit int64"):
        m.integer_bytes(np.array([2**63], "u8")).block_until_ready()
    with pytest.raises(ValueError, match=r"x has shape \(4,\), expected \(m, n\)"):
        m.matrix_bytes(DAYS)


def test_every_digit_reaches_backward_and_each_row(m):
    x = jnp.arange(4.0)
    assert_allclose(jax.grad(lambda x: m.weigh(x, DAYS).sum())(x), DAYS % 1, rtol=1e-6)
    assert_allclose(jax.vmap(lambda x: m.weigh(x, DAYS))(x), np.outer(x, DAYS % 1), rtol=1e-6)
    mesh = jax.make_mesh((4,), ("rows",), (jax.sharding.AxisType.Auto,))
    rows = jax.device_put(x, jax.NamedSharding(mesh, jax.P("rows")))
    assert_allclose(m.weigh(rows, DAYS), x * (DAYS % 1), rtol=1e-6)


def test_a_float64_array_takes_the_float64_overload_without_x64(m):
    x, fractions = jnp.arange(4.0), DAYS % 1
    for days in (DAYS, DAYS.tolist()):
        assert_allclose(m.weigh_any(x, days), x * fractions, rtol=1e-6)
        assert_allclose(jax.jit(jax.grad(lambda x, days=days: m.weigh_any(x, days).sum()))(x), fractions, rtol=1e-6)
    for result in (m.first_fraction(DAYS[:1]), m.listed_fraction([DAYS[:1]]), m.fraction_of(np.array(DAYS[0]))):
        assert_allclose(result, fractions[0], rtol=1e-6)
    assert_allclose(m.weigh_any(1, DAYS.astype("f4")), DAYS.astype("f4") % 1)


@pytest.mark.parametrize("name", ["strict_fraction", "fractions"])
def test_digits_are_not_lost_where_the_float64_overload_cannot_run(m, name):
    function = getattr(m, name)
    with pytest.raises(TypeError, match=r"would round x from float64.*jax_enable_x64, or pass x.astype\('float32'\)"):
        function(DAYS[:1])
    assert function(DAYS[:1].astype("f4")) == DAYS[:1].astype("f4") % 1
    assert function(np.array([2.25])) == 0.25  # a float32 holds every digit of this one


def test_a_function_of_float32_alone_still_takes_a_float64_array(m):
    assert_allclose(m.doubled(DAYS), 2 * DAYS, rtol=1e-6)


def test_a_wide_argument_that_is_returned_is_narrowed_like_any_result(m):
    assert m.same(DAYS[:1]).tobytes() == DAYS[:1].astype("f4").tobytes()
    with pytest.raises(OverflowError, match="x is returned, and has elements that need jax_enable_x64"):
        m.same([1e300])


def test_the_handler_checks_the_bytes_of_wide_elements(m):
    call = jax.ffi.ffi_call("jax_inputs.integer_bytes", jax.ShapeDtypeStruct((8,), "u1"))
    with pytest.raises(Exception, match="the last dimension of x must be the bytes of"):
        call(np.zeros((1, 4), "u1"), **{"x.dtype": "int64"}).block_until_ready()


def test_subnormal_numbers_are_not_flushed(m):
    tiny = np.float32(1e-39)
    for log in (m.log_of, m.log_of_constant, jax.jit(m.log_of)):
        assert log(tiny) == pytest.approx(math.log(tiny))
    assert m.square(np.float32([1e-20])).tobytes() == (np.float32(1e-20) ** 2).tobytes()


def test_xla_keeps_its_own_treatment_of_subnormal_numbers(m):
    x = np.float32([1e-20, 2e-20])
    assert jax.jit(lambda x: m.doubled(x) * x)(x).tobytes() == jax.jit(lambda x: (x + x) * x)(x).tobytes()


@pytest.mark.parametrize(
    "listed",
    [
        lambda a: [a, a],
        lambda a: ([a, 0.1], range(2)),
        lambda a: [a * jnp.ones(2), np.ones(2)],
        lambda a: [a, a.astype(int)],
    ],
)
def test_a_gradient_goes_through_a_list(m, listed):
    def native(a):
        return (jnp.array([jnp.array(item) for item in listed(a)]) ** 2).sum()

    gradient = jax.value_and_grad(lambda a: m.square(listed(a)).sum())
    for ours in (gradient, jax.jit(gradient)):
        assert_allclose(ours(jnp.array(3.0)), jax.value_and_grad(native)(jnp.array(3.0)), rtol=1e-6)


def test_a_list_of_tracers_is_converted_or_refused(m):
    assert jax.grad(lambda a: m.doubled([a, 1, a]).sum())(3.0) == 4
    assert jax.vmap(lambda a: m.doubled([a, 1]))(jnp.arange(2.0)).tolist() == [[0, 2], [2, 2]]
    assert jax.jit(lambda a: m.matrix_bytes([[a, 3]]))(2**24 + 1).tobytes() == np.array([2.0**24 + 1, 3]).tobytes()
    with pytest.raises(TypeError, match=r"day has traced items.*jnp.array\(day\), or turn on jax_enable_x64"):
        jax.jit(lambda a: m.weigh(1, [a, DAYS[0]]))(1.0)
    with pytest.raises(NotImplementedError, match="no gradient for day"):
        jax.grad(lambda a: m.weigh(1, [a, a]).sum())(1.0)
    with pytest.raises(ValueError, match="ragged"):
        jax.jit(lambda a: m.square([a, [a]]))(1.0)
    with pytest.raises(TypeError, match="must hold int64"):
        jax.jit(lambda a: m.integer_bytes([a]))(1.0)


def test_a_workspace_that_c_sizes(m):
    assert jax.jit(m.doubled)(jnp.arange(3.0)).tolist() == [0, 2, 4]
