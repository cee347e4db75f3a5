"""`dtypes` with several names, and the argument with which Python chooses one."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

from support import assert_no_leak, failing, module_fixture
from three_targets import targets_fixture

t = targets_fixture("choosing/choosing.yaml")
m = module_fixture("choosing/choosing.yaml")
on_jax = module_fixture("choosing/choosing.yaml", target="jax")
on_torch = module_fixture("choosing/choosing.yaml", target="torch")
X = [1.0, -2.5, 1000.3]


def rounded(values, *dtypes):
    for dtype in dtypes:
        values = np.asarray(values).astype(dtype)
    return values.astype("float64").tolist()


@pytest.mark.parametrize("given", ["float16", "float32"])
@pytest.mark.parametrize("chosen", ["float16", "bfloat16", "float32"])
def test_every_combination_runs_its_own_kernel(t, given, chosen):
    expected = chosen, rounded(X, given, chosen)
    for _ in range(2):  # the second call finds the dtype in the cache
        assert t.values(t.m.scaled(t.array(X, given), out_t=chosen)) == expected
        assert t.values(t.m.scaled(t.array(X, given), 1, chosen)) == expected
        assert t.values(t.m.scaled(by=1, out_t=chosen, x=t.array(X, given))) == expected


def test_the_dtype_may_come_from_any_library(t):
    x, made = t.array(X), "".join(["bfloat", "16"])
    for dtype in (torch.bfloat16, jnp.bfloat16, ml_dtypes.bfloat16, np.dtype("bfloat16"), made):
        assert t.values(t.m.scaled(x, out_t=dtype))[0] == "bfloat16"
        assert t.values(t.m.scaled(x, **{"".join(["out", "_t"]): dtype}))[0] == "bfloat16"
    assert t.values(t.m.scaled(x, out_t=np.half))[0] == "float16"


def test_a_default_is_a_dtype_or_another_name(t):
    for dtype in ("float16", "float32"):
        x = t.array(X, dtype)
        for keywords in ({}, {"out_t": None}, {"by": 1.0}):
            assert t.values(t.m.scaled(x, **keywords))[0] == dtype
        assert t.values(t.m.product(x, t.array([1, 2, 3], "float16")))[0] == "float32"


def test_a_call_without_arrays_chooses_too(t):
    assert t.values(t.m.count_up(3)) == ("float32", [0, 1, 2])
    assert t.values(t.m.count_up(3, dtype=np.int8)) == ("int8", [0, 1, 2])


def test_a_type_that_no_array_has(t):
    x = t.array([2048, 1, 1])
    assert t.values(t.m.sum_in(x, "float16"))[1] == [2048]
    assert t.values(t.m.sum_in(x, "float32"))[1] == [2050]
    assert "sum_in()" in t.error(TypeError, t.m.sum_in, x, None)


def test_an_undeclared_combination_names_the_given_and_the_declared_ones(t):
    message = t.error(TypeError, t.m.product, t.array(X, "float16"), t.array(X), out_t=np.float16)
    given, line, *rest = message.split("\n")
    array = "ndarray[{}]" if t.name == "cpython" else "an array of {}"
    assert f"(x={array.format('float16')}, w={array.format('float32')}, out_t=float16)" in given
    assert line.startswith("  product(x: x_t[n], w: w_t[n], *, out_t: dtype = float32") and "-> out_t[n]" in line
    assert " ".join(" ".join(rest).split()) == (
        "with (x_t, w_t, out_t) as (float32, float16, float32), (float32, float32, float32), "
        "(float16, float16, float16) or (float16, float16, float32)"
    )


@pytest.mark.parametrize(
    "wrong", ["float64", "f2", "", "float16\0", "\ud800", "x" * 99, 2, np.floating, np.dtype(">f2"), dict, []]
)
def test_what_is_no_declared_dtype_is_refused(t, wrong):
    assert "no overload takes" in t.error(TypeError, t.m.scaled, t.array(X), out_t=wrong)


@pytest.mark.parametrize(("wrong", "shown"), [("int8", "int8"), (torch.int8, "int8"), ("f2", "'f2'")])
def test_the_refused_dtype_is_named(t, wrong, shown):
    given = t.error(TypeError, t.m.scaled, t.array(X), 1.0, wrong).split("\n")[0]
    assert shown in given.partition("out_t=")[2]


def test_a_loops_result_is_listed_by_its_name(t):
    message = t.error(TypeError, t.m.times, t.array([2]), t.array([2]))
    assert message.count("\n  times(") == 1 and "-> value_t[...]" in message


def test_python_name_and_cname_follow_the_dtypes(t):
    assert [int(function()) for function in (t.m.sizes_bf, t.m.sizes_hf, t.m.sizes_he)] == [14, 24, 22]
    assert not hasattr(t.m, "sizes")


def test_a_loop_promotes_each_name_on_its_own(t):
    assert t.values(t.m.times(t.array([2], "int8"), t.array([1.5]))) == ("float32", [4])
    assert t.values(t.m.times(t.array([2], "int16"), t.array([1.5], "float16"))) == ("float16", [7])


def test_tensors_and_parameters_choose_on_cpython(m):
    x, w = torch.ones(2), torch.nn.Parameter(torch.full((2,), 3, dtype=torch.float16), requires_grad=False)
    for _ in range(2):  # the second call takes the dispatcher's shortcut
        assert m.product(x, w).dtype == torch.float32
        assert m.product(w, w, out_t=torch.float16).tolist() == m.product(x=w, w=w, out_t="float16").tolist() == [9, 9]
        with pytest.raises(TypeError, match="no overload takes"):
            m.product(w, x)


def test_out_must_have_the_chosen_dtype(m):
    x, out = np.float32(X), np.zeros(3, "float16")
    assert m.scaled(x, out_t="float16", out=out) is out and out.tolist() == rounded(X, "float16")
    with pytest.raises(TypeError, match="float32"):
        m.scaled(x, out=out)


def test_many_dtype_objects_leak_nothing(m):
    x, wrong = np.float32(X), object()
    assert_no_leak(lambda: m.scaled(x, out_t="".join(["float", "16"])), x)
    assert_no_leak(failing(m.scaled, TypeError, x, out_t=wrong), wrong, times=500)


def test_help_lists_the_combinations_once(m):
    assert m.scaled.__doc__.count("scaled(") == 1 and "(float16, bfloat16)" in m.scaled.__doc__


@pytest.mark.parametrize(("x_t", "out_t"), [("float32", "float32"), ("float16", "float16"), ("float16", "float32")])
def test_backward_has_the_same_dtypes(on_torch, on_jax, x_t, out_t):
    x = torch.tensor([1.0, 2.0], dtype=getattr(torch, x_t), requires_grad=True)
    w = torch.tensor([3.0, 4.0], dtype=torch.float16, requires_grad=True)
    on_torch.product(x, w, out_t=getattr(torch, out_t)).sum().backward()
    assert (x.grad.dtype, x.grad.tolist(), w.grad.tolist()) == (x.dtype, [3, 4], [1, 2])
    gradient = jax.jit(jax.grad(lambda x, w: on_jax.product(x, w, out_t=out_t).sum(), (0, 1)))
    grad_x, grad_w = gradient(jnp.array([1, 2], x_t), jnp.array([3, 4], "float16"))
    assert (grad_x.dtype, grad_x.tolist(), grad_w.tolist()) == (x_t, [3, 4], [1, 2])


@pytest.mark.parametrize(("sum_t", "size"), [("float16", 2), ("float32", 4)])
def test_backward_gets_the_chosen_dtype(on_torch, on_jax, sum_t, size):
    x = torch.ones(2, requires_grad=True)
    on_torch.sum_in(x, sum_t).backward()
    assert x.grad.tolist() == jax.grad(lambda x: on_jax.sum_in(x, sum_t)[0])(jnp.ones(2)).tolist() == [size, size]


def test_the_frameworks_trace_a_chosen_dtype(on_torch, on_jax):
    x = torch.tensor([X, X])

    def model(x):
        return on_torch.scaled(x[0], out_t=torch.bfloat16), on_torch.scaled(x[1], 2.0), on_torch.count_up(2, "int8")

    for run in (model, torch.compile(model, backend="aot_eager", fullgraph=True), torch.fx.symbolic_trace(model)):
        assert [result.dtype for result in run(x)] == [torch.bfloat16, torch.float32, torch.int8]
    assert torch.vmap(lambda row: on_torch.scaled(row, out_t=torch.float16))(x).tolist() == [rounded(X, "float16")] * 2
    for dtype in ("float16", None):
        torch.library.opcheck(torch.ops.choosing.scaled, (x[0], 2.0, dtype))
    with pytest.raises(RuntimeError, match="with \\(in_t, out_t\\) as"):
        torch.ops.choosing.scaled(x[0], 1.0, "int8")
    mapped = jax.jit(jax.vmap(lambda row: on_jax.scaled(row, out_t=jnp.float16)))
    assert mapped(jnp.array([X, X])).tolist() == [rounded(X, "float16")] * 2
