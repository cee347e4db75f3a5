"""`layout: rows`, on every target."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from torch.fx.experimental.proxy_tensor import make_fx

from support import faults, generated, module_fixture

m = module_fixture("arrays/strides.yaml")
ops = module_fixture("arrays/strides.yaml", target="torch")
handlers = module_fixture("arrays/strides.yaml", target="jax")
QKV = np.arange(120, dtype="f4").reshape(2, 4, 3, 5)
MEMORY = np.arange(400, dtype="f4")


def test_slices_of_a_packed_array_are_not_copied(m, ops):
    for module, qkv in ((m, QKV), (m, torch.from_numpy(QKV)), (ops, torch.from_numpy(QKV))):
        assert_array_equal(module.product(qkv[:, :, 0], qkv[:, :, 2]), QKV[:, :, 0] * QKV[:, :, 2])
        assert module.address_of_rows(qkv[:, :, 1]) == QKV[:, :, 1].ctypes.data % 2**30


@given(shape=st.tuples(*[st.integers(0, 3)] * 3), steps=st.tuples(*[st.integers(-1, 4)] * 3))
def test_which_strides_are_rows(m, shape, steps):
    x = as_strided(MEMORY[100:], shape, [4 * step for step in steps])
    suits = [steps[0] > 0, steps[1] > 0, steps[2] == 1]
    if not x.size or all(is_fine or length == 1 for is_fine, length in zip(suits, shape, strict=True)):
        assert_array_equal(m.product(x, x), x * x)
    else:
        with pytest.raises(ValueError, match="x must have a contiguous last axis, and positive strides"):
            m.product(x, x)


def test_written_rows_must_not_overlap(m, ops):
    for module, wrap in ((m, np.asarray), (ops, torch.from_numpy)):
        whole = np.zeros((2, 5), "f4")
        module.count_up(wrap(whole[:, 1:3]))
        assert whole.tolist() == [[0, 1, 2, 0, 0], [0, 3, 4, 0, 0]]
        with pytest.raises(ValueError, match="x is written to, so its elements must not overlap"):
            module.count_up(wrap(as_strided(whole, (2, 3), (8, 4))))


def test_out_may_have_gaps(m):
    whole = np.full((2, 3), 9, "f4")
    m.counted(2, 2, out=whole[:, 1:])
    assert whole.tolist() == [[9, 1, 2], [9, 3, 4]]
    assert m.counted(2, 2).flags.c_contiguous
    with pytest.raises(ValueError, match="must not overlap each other"):
        m.counted(2, 2, out=as_strided(whole, (2, 2), (4, 4)))


def test_a_loop_takes_any_strides(m):
    for x in (QKV[:, :, 1], QKV.transpose(0, 3, 2, 1), QKV[:, ::-1, :, :2]):
        assert_array_equal(m.corner(x), x[..., -1, -1])


def loss(module):
    return lambda qkv: module.product(qkv[:, :, 0], qkv[:, :, 2]).sum()


def test_gradients(ops, handlers):
    expected = QKV[:, :, ::-1] * np.array([1, 0, 1])[:, None]
    assert_array_equal(jax.jit(jax.grad(loss(handlers)))(jnp.array(QKV)), expected)
    compiled = torch.compile(loss(ops), fullgraph=True, dynamic=True, backend="aot_eager")
    for function in (loss(ops), compiled):  # the gradient of a sum has strides of zero
        qkv = torch.tensor(QKV, requires_grad=True)
        assert_array_equal(torch.autograd.grad(function(qkv), qkv)[0], expected)
    assert_array_equal(torch.vmap(torch.func.grad(loss(ops)))(torch.from_numpy(QKV)[None]), expected[None])


def test_the_backward_pass_copies_no_slice(ops):
    qkv = torch.tensor(QKV, requires_grad=True)
    x, y, grad_z = qkv[:, :, 0], qkv[:, :, 2], torch.ones(2, 4, 10)[..., :5]
    z = ops.product(x, y)
    traced = make_fx(lambda grad_z: torch.autograd.grad(z, (x, y), grad_z))(grad_z).code
    assert "product_backward" in traced
    assert "clone" not in traced


def test_vmap_writes_through_gaps(ops):
    for index in (np.s_[..., :2], np.s_[..., ::2]):  # rows, and what vmap must copy
        whole = torch.zeros(3, 2, 4)
        torch.vmap(lambda x: (ops.count_up(x), x)[1])(whole[index])
        assert (whole[index].tolist(), whole.sum()) == ([[[1, 2], [3, 4]]] * 3, 30)


def declaration(array, *more, keys=""):
    arguments = ", ".join(["int m", "int n", "int k", array, *more])
    return (
        f"types: {{Flat: {{array: {{data: $view.data}}}}}}\nfunctions:\n- {{name: f, {keys}arguments: [{arguments}]}}"
    )


CUBE = "{arg: 'const float x[m][n][k]', layout: rows}"


@pytest.mark.parametrize(
    ("text", "untold"),
    [
        (declaration(CUBE), "view_x.stride[0] or view_x.stride[1]"),
        (declaration(CUBE, "CONSTANT view_x.ld"), "view_x.stride[0]"),
        (declaration(CUBE, "'CONSTANT view_x.stride[0]'", "'CONSTANT view_x.stride[2]'"), "view_x.stride[1]"),
        (declaration(CUBE, "CONSTANT view_x.ld", "{arg: int s, default: 'view_x.stride[0]'}"), "view_x.stride[0]"),
        (
            declaration(
                CUBE, "CONSTANT view_x.ld", keys="before_call: 'CWRAP_CHECK(view_x.stride[0] % 8 == 0 && arg_k > 8);', "
            ),
            "view_x.stride[0]",
        ),
        (
            declaration(
                CUBE,
                "CONSTANT view_x.ld",
                keys="before_call: 'if (view_x.stride[0] % 8) CWRAP_RAISE(ValueError, \"no\");', ",
            ),
            "view_x.stride[0]",
        ),
        (declaration("{arg: 'float x[m][n]', layout: rows, output: true}"), "view_x.stride[0]"),
        (declaration("{arg: 'float x[m][n]', layout: rows, as: Flat}"), "view_x.stride[0]"),
        (declaration("{arg: 'float x[m][n]', layout: rows, pass: view_x.data}"), "view_x.stride[0]"),
        (declaration("{arg: 'float x[m][n]', layout: rows, list: k}"), "view_x.stride[0]"),
        (declaration("{arg: 'float x[m][n]', layout: rows}", keys="vectorize: true, "), "view_x.stride[0]"),
        (
            declaration("{arg: 'float x[...][n]', layout: rows}", "CONSTANT view_x.batch", "CONSTANT view_x.ld"),
            "view_x.stride",
        ),
    ],
)
def test_c_must_be_told_the_strides(tmp_path, text, untold):
    assert f"error: C is never told {untold}, so it cannot find the elements of 'x'" in faults(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        declaration("{arg: 'const float x[1][n]', layout: rows}"),
        declaration("{arg: 'float x[m][n]', layout: rows, copy: true}"),
        declaration("{arg: 'float x[m][n]', layout: rows, workspace: true}"),
        declaration("{arg: 'float x[m][n]', layout: rows, list: k}", "{arg: int ld, list: k, value: view_x.ld}"),
        declaration(
            CUBE, "CONSTANT view_x.ld", keys="before_call: 'CWRAP_CHECK(view_x.stride[0] == arg_n * view_x.ld);', "
        ),
    ],
)
def test_where_c_knows_the_strides(tmp_path, text):
    assert "cwrap::strided_rows" in generated(tmp_path, text)


def test_packed_elements_have_no_gaps(tmp_path):
    assert "an array of int4 has the layout C" in faults(tmp_path, declaration("{arg: 'int4 x[m][n]', layout: rows}"))
