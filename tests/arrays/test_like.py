"""`like`, on every target."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from support import assert_no_leak, faults, module_fixture

m = module_fixture("arrays/strides.yaml")
ops = module_fixture("arrays/strides.yaml", target="torch")
handlers = module_fixture("arrays/strides.yaml", target="jax")
MEMORY = torch.arange(100.0)
CUBE = np.arange(24, dtype="f4").reshape(2, 3, 4)


def image(*shape):
    return torch.randn(shape).clone(memory_format=torch.channels_last)


@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (1, 3, 4, 5), (2, 3, 1, 5), (2, 3, 4, 1), (1, 3, 1, 5)])
def test_channels_last_stays_so(m, ops, shape):
    x = image(*shape)
    for y in (m.twice(x), ops.twice(x), torch.from_numpy(m.twice(x.numpy()))):
        assert y.stride() == x.stride()
        assert_array_equal(y, 2 * x)


@given(axes=st.permutations(range(3)), steps=st.tuples(*[st.sampled_from([1, 2, -1])] * 3))
def test_the_order_is_that_of_numpy(m, axes, steps):
    x = np.arange(60, dtype="f4").reshape(3, 4, 5).transpose(axes)[tuple(np.s_[::step] for step in steps)]
    y = m.twice(x)
    assert (y.strides, y.flags.owndata) == (np.empty_like(x).strides, True)
    assert_array_equal(y, 2 * x)


@given(shape=st.tuples(*[st.sampled_from([0, 1, 1, 2, 2, 3])] * 3), strides=st.tuples(*[st.integers(0, 6)] * 3))
def test_a_traced_output_has_the_real_strides(m, ops, shape, strides):
    x = MEMORY.as_strided(shape, strides)
    meta = torch.empty_strided(shape, strides, device="meta")
    # Neither depends on the strides of axes of length 1, which Inductor does not keep.
    other = MEMORY.as_strided(shape, [50 if length == 1 else step for length, step in zip(shape, strides, strict=True)])
    for name in ("twice", "tiled", "twice_rows"):
        real = getattr(ops, name)(x)
        for y in (getattr(ops, name)(meta), getattr(ops, name)(other), getattr(m, name)(x)):
            assert y.stride() == real.stride()
        assert_array_equal(real[: shape[0], :, : shape[2]], 2 * x)


def test_the_order_is_the_callers_even_if_c_gets_a_copy(m):
    x = CUBE.transpose(1, 0, 2)
    y = m.tiled(x)
    assert (y.strides, y.ctypes.data % 64) == ((32, 128, 4), 0)
    assert_array_equal(y, 2 * np.tile(x, (2, 1, 2))[:4])
    assert m.tiled(None).shape == (1, 0, 0)


def test_rows_keep_a_last_stride_of_one(m):
    assert m.twice_rows(CUBE.T).strides == (8, 32, 4)
    assert_array_equal(m.twice_rows(CUBE.T), 2 * CUBE.T)
    with pytest.raises(ValueError, match="y must have a contiguous last axis"):
        m.twice_rows(CUBE, out=np.empty_like(CUBE, order="F"))


def test_out_keeps_its_own_strides(m):
    whole = np.ones((4, 3, 4), "f4")
    m.twice(CUBE.T, out=whole[..., ::2])
    assert_array_equal(whole[..., ::2], 2 * CUBE.T)
    assert (whole[..., 1::2] == 1).all()


def test_no_leak(m):
    x = CUBE.T
    assert_no_leak(lambda: (m.twice(x), m.tiled(x)), x, x.dtype)


def test_jax_gets_the_same_numbers(m, handlers):
    x = jnp.array(CUBE)
    for name in ("twice", "tiled", "twice_rows"):
        assert_array_equal(jax.jit(lambda x, name=name: getattr(handlers, name)(x.T))(x), getattr(m, name)(CUBE.T))
    assert_array_equal(jax.grad(lambda x: (handlers.twice(x.T) * x.T).sum())(x), 4 * CUBE)


def test_opcheck_and_vmap(ops):
    x = image(2, 3, 1, 5)
    torch.library.opcheck(torch.ops.strides.twice.default, (x.clone().requires_grad_(),))
    assert_array_equal(torch.vmap(ops.twice, in_dims=1)(x), 2 * x.movedim(1, 0))


def test_a_compiled_graph_follows_each_layout(ops):
    compiled = torch.compile(lambda x: ops.twice(x), fullgraph=True, dynamic=True, backend="aot_eager")
    for x in (image(2, 3, 4, 5), torch.randn(2, 3, 4, 5)):
        y = compiled(x.requires_grad_())
        (gradient,) = torch.autograd.grad(y, x, x.detach())
        assert y.stride() == gradient.stride() == x.stride()
        assert_array_equal(gradient, y.detach())


X = "{arg: 'const float x[m][n]', layout: strided}"
TOLD = "CONSTANT view_x.stride, CONSTANT view_y.stride"


def output(keys="like: x", declarator="float y[m][n]"):
    return f"{{arg: '{declarator}', output: true, {keys}}}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{X}, {output()}, CONSTANT view_x.stride", "never told view_y.stride[0] or view_y.stride[1], so"),
        (f"{X}, {output()}, CONSTANT view_x.stride, CONSTANT view_y.ld", "never told view_y.stride[1], so"),
        (f"{X}, {output()}, CONSTANT view_y.stride", "never told view_x.stride[0] or view_x.stride[1], so"),
        (f"'const float x[m][n]', {output()}", "if C needs it contiguous, remove `like`"),
        (f"{X}, {output('like: z')}, {TOLD}", "`like` names one of the caller's arrays, and 'z' is none"),
        (f"{X}, {output('like: y')}, {TOLD}", "and 'y' is none"),
        (f"{{arg: 'const float x[m][n]', list: 2}}, {output()}", "and 'x' is none"),
        (f"{X}, {output('like: x, copy: true')}, {TOLD}", "cannot apply to 'y', which is no new output array"),
        (f"{X}, {output('like: x, layout: F')}, {TOLD}", "`like` and `layout: F` both give the order"),
        (f"{X}, {output(declarator='float y[m]')}, {TOLD}", "'y[m]' and 'x[m][n]' must have the same number of axes"),
        (f"{X}, {output(declarator='int4 y[m][n]')}, {TOLD}", "cannot order the axes of an array of int4"),
    ],
)
def test_faults(tmp_path, arguments, message):
    assert message in faults(tmp_path, f"functions: [{{name: f, arguments: [int m, int n, {arguments}]}}]")


def test_a_loop_has_no_like(tmp_path):
    text = f"functions: [{{name: f, vectorize: true, arguments: [int m, int n, {X}, {output()}, {TOLD}]}}]"
    assert "a loop's outputs are in C order" in faults(tmp_path, text)
