"""The `jax` target: values and gradients under `jit`, `vmap` and JAX's other transforms."""

import importlib.util
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from numpy.testing import assert_allclose

from cwrap.testing import build
from support import KERNELS, module_fixture

pytestmark = pytest.mark.newest_jax

kernels = module_fixture(KERNELS, target="jax")
m = module_fixture("frameworks/portable.yaml", target="jax")
X = np.random.default_rng(0).normal(size=(8, 4, 3)).astype("f4")
W = np.array([1, 2, 3], "f4")


def lowered(function, *arguments):
    return jax.jit(function).lower(*arguments).as_text()


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit, jax.vmap, lambda f: jax.jit(jax.vmap(f, 1))])
@pytest.mark.parametrize("inner", [lambda f: f, jax.vmap])
def test_values_and_gradients_under_transforms(kernels, outer, inner):
    def transformed(softmax):
        return outer(jax.value_and_grad(lambda x: (inner(softmax)(x) * W).sum()))(X)

    jax.tree.map(assert_close, transformed(kernels.softmax), transformed(jax.nn.softmax))


def test_gradients_of_a_scalar_result_and_with_attributes(m):
    assert_close(jax.grad(lambda x: m.sum(x) ** 2)(W), [12] * 3)
    assert_close(jax.grad(lambda x: m.affine(x, W, k=3)[0].sum())(X), np.broadcast_to(3 * W, X.shape))


def test_overloaded_and_complex_gradients(m):
    assert_close(jax.grad(lambda x: (m.times(5, x) + m.times(x)).sum())(W), [6] * 3)
    z = W * (1 + 2j)
    assert_close(*(jax.grad(lambda z, f=f: (f(2 + 3j, z) ** 2).real.sum())(z) for f in (m.turn, jnp.multiply)))


def test_gradients_through_shard_map(m):
    mesh, rows = jax.make_mesh((4,), ("rows",), axis_types=(AxisType.Auto,)), PartitionSpec("rows")

    def loss(affine, x, w):
        def local(x, w):
            return jax.lax.psum((affine(jnp.broadcast_to(w, x.shape), x[0, 0]) ** 2).sum(), "rows")

        return jax.shard_map(local, mesh=mesh, in_specs=(rows, PartitionSpec()), out_specs=PartitionSpec())(x, w)

    assert_close(*(jax.grad(loss, 2)(f, X, W) for f in (lambda x, w: m.affine(x, w)[0], lambda x, w: 2 * x * w)))


def test_a_large_unsigned_attribute(m):
    assert m.low_bits(2**64 - 1) == 255


def test_no_gradient_is_dropped(m, kernels):
    with pytest.raises(NotImplementedError, match=r"gemm\(\) cannot be differentiated"):
        jax.grad(lambda a: kernels.gemm(a, X[0].T).sum())(X[0])
    with pytest.raises(NotImplementedError, match="no gradient for w"):
        jax.grad(lambda w: m.affine(X, w)[0].sum())(W)
    with pytest.raises(NotImplementedError, match="takes no grad_squares"):
        jax.grad(lambda x: m.affine(x, W)[1].sum())(X)
    assert_close(jax.grad(lambda s: s * kernels.gemm(X[0], X[0].T).sum())(1.0), (X[0] @ X[0].T).sum())


def test_vmap_makes_one_call_if_batched_and_a_loop_if_not(m, kernels):
    assert len(np.unique(jax.vmap(jax.vmap(m.counted))(X))) == 1
    assert "while" not in lowered(jax.vmap(m.affine, (0, None)), X, W)
    assert_close(jax.vmap(m.affine, (None, 0))(X[0], X[1])[0], 2 * X[0] * X[1][:, None])
    assert_close(jax.vmap(kernels.gemm, (0, None))(X, X[0].T), X @ X[0].T)
    expected = kernels.attention(X, *[np.broadcast_to(X[0], X.shape)] * 2)
    assert_close(jax.vmap(kernels.attention, (0, None, None))(X, X[0], X[0]), expected)


def test_only_scalars_travel_as_attributes(kernels):
    text = lowered(lambda x: kernels.attention(x, x, x, window=2), X)
    assert re.findall(r"mhlo.backend_config = (\{.*?\})", text) == ["{causal = false, window = 2 : i32}"]


def test_an_array_written_in_place_is_aliased(kernels):
    y = jnp.ones(3)
    assert "output_operand_aliases" in lowered(lambda x, y: kernels.axpy(2, x, y), W, y)
    assert_close(kernels.axpy(2, y, y), [3] * 3)
    assert_close(jax.jit(lambda y: kernels.axpy(2, y + 1, y + 1))(y), [6] * 3)
    assert_close(y, [1] * 3)
    address = y.unsafe_buffer_pointer()
    assert jax.jit(lambda y: kernels.axpy(2, W, y), donate_argnums=0)(y).unsafe_buffer_pointer() == address


def test_shapes_are_checked_while_tracing_even_if_nothing_runs(kernels):
    with pytest.raises(ValueError, match=r"b has shape \(4, 0\), expected \(k=3, n\)"):
        jax.eval_shape(kernels.gemm, X[0], jnp.zeros((4, 0)))


def test_equal_python_scalars_are_not_confused(m):
    assert [float(m.overloaded(x)[0]) for x in (1.0, 1, True)] == [201, 101, 101]
    assert [float(m.scalars(1, x, True)[-1]) for x in (0.0, -0.0, 0)] == [0, 1, 0]
    with pytest.raises(TypeError, match="single must be known while tracing"):
        jax.jit(lambda x: m.scalars(1, x, True))(1.0)


def test_without_x64(m):
    assert (m.big(3).dtype, m.big(3)) == (np.int32, 3 << 20)
    with pytest.raises(Exception, match="without jax_enable_x64, a result must fit int32"):
        m.big(2**20).block_until_ready()
    with pytest.raises(TypeError, match="needs jax_enable_x64"):
        m.range64(2)
    with jax.enable_x64():
        assert (m.big(2**20), m.range64(2).dtype) == (2**40, np.float64)


@pytest.mark.parametrize(
    ("operand", "attributes", "message"),
    [
        (
            X[0],
            {"alpha": 1},
            r"gemm\(\): the attribute 'alpha' must be float32, got int64 \(declared at kernels.yaml:\d+\)",
        ),
        (X[0].astype("i4"), {}, "a must be an array of float32, got dtype int32"),
        (X[0], {"alpha": np.float32(2)}, r"c must be an array of float32 with shape \(4, 4\)"),
    ],
    ids=["mistyped", "dtype", "result"],
)
def test_the_handler_checks_for_itself(kernels, operand, attributes, message):
    call = jax.ffi.ffi_call("kernels.gemm_float32", jax.ShapeDtypeStruct((2, 2), "f4"))
    with pytest.raises(Exception, match=message):
        call(operand, X[0].T, **attributes).block_until_ready()


def test_a_missing_attribute(m):
    with pytest.raises(Exception, match=r"range\(\): the attribute 'n' is missing \(declared at portable.yaml:\d+\)"):
        jax.ffi.ffi_call("portable.range", jax.ShapeDtypeStruct((2,), "f4"))().block_until_ready()


def test_sub_byte_arrays_arrive_packed(m):
    values = np.random.default_rng(0).integers(-8, 8, (3, 4))
    for widen in (m.widen4, jax.jit(m.widen4)):
        assert widen(jnp.asarray(values, jnp.int4)).tolist() == values.tolist()
    assert m.widen2(jnp.asarray([1, -2, 0, -1, 1], jnp.int2)).tolist() == [1, -2, 0, -1, 1]
    with pytest.raises(ValueError, match="must fill whole bytes"):
        m.widen4(jnp.zeros((2, 3), jnp.int4))


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
def test_sharded_rows_are_not_gathered(kernels, m, axis_type):
    mesh = jax.make_mesh((4,), ("rows",), axis_types=(axis_type,))
    x = jax.device_put(X, NamedSharding(mesh, PartitionSpec("rows")))
    functions = [
        kernels.softmax,
        jax.vmap(kernels.softmax),
        jax.grad(lambda x: (kernels.softmax(x) * W).sum()),
        lambda x: kernels.attention(x, x, x, causal=True),
        lambda x: m.affine(x, W)[0],
    ]
    for function in functions:
        expected = function(X)
        with jax.set_mesh(mesh):
            assert "all-gather" not in jax.jit(function).lower(x).compile().as_text()
            for result in (jax.jit(function)(x), function(x)):
                assert result.addressable_shards[0].data.shape[0] == 2
                assert_close(result, expected)


def test_a_batched_function_is_exported_for_devices_that_are_not_there(m):
    rows = NamedSharding(jax.sharding.AbstractMesh((8,), ("rows",), (AxisType.Auto,)), PartitionSpec("rows"))
    checks = [jax.export.DisabledSafetyCheck.custom_call("portable.counted")]
    exported = jax.export.export(jax.jit(m.counted), disabled_checks=checks)(
        jax.ShapeDtypeStruct((8,), "f4", sharding=rows)
    )
    assert exported.nr_devices == 8


def test_an_abstract_mesh_can_be_lowered_for_as_the_manual_says(m):
    def lowered_for(axis_type, wrap=lambda function, mesh: function):
        mesh = jax.sharding.AbstractMesh((8,), ("rows",), (axis_type,))
        x = jax.ShapeDtypeStruct((8,), "f4", sharding=NamedSharding(mesh, PartitionSpec("rows")))
        return jax.jit(wrap(m.counted, mesh)).trace(x).lower(lowering_platforms=("cpu",)).as_text()

    def by_hand(function, mesh):
        return jax.shard_map(function, mesh=mesh, in_specs=PartitionSpec("rows"), out_specs=PartitionSpec("rows"))

    assert "portable.counted" in lowered_for(AxisType.Explicit)
    assert "portable.counted" in lowered_for(AxisType.Auto, by_hand)


def test_a_sharded_last_axis_and_shard_map(kernels):
    mesh = jax.make_mesh((4,), ("rows",), axis_types=(AxisType.Auto,))
    across = jax.device_put(X[:, :, 0], NamedSharding(mesh, PartitionSpec(None, "rows")))
    assert_close(jax.jit(kernels.softmax)(across), jax.nn.softmax(X[:, :, 0]))
    mapped = jax.shard_map(kernels.softmax, mesh=mesh, in_specs=PartitionSpec("rows"), out_specs=PartitionSpec("rows"))
    assert_close(mapped(X), jax.nn.softmax(X))


def test_loading_twice_and_two_builds_of_one_name(kernels):
    spec = importlib.util.spec_from_file_location("kernels_jax", kernels.__file__)
    again = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(again)
    assert_close(again.softmax(X), kernels.softmax(X))
    text = "module: twin\nfunctions: [{name: f, cname: int, return: int, arguments: [CONSTANT %d]}]"
    assert [int(build(text % n, target="jax").f()) for n in (1, 2, 1)] == [1, 2, 1]
