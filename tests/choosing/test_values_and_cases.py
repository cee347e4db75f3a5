"""`values`, which C gets as compile-time constants, and `cases`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support import module_fixture
from three_targets import targets_fixture

t = targets_fixture("choosing/choosing.yaml")
m = module_fixture("choosing/choosing.yaml")
on_jax = module_fixture("choosing/choosing.yaml", target="jax")
on_torch = module_fixture("choosing/choosing.yaml", target="torch")


@pytest.mark.parametrize("width", [2, 3, 16])
@pytest.mark.parametrize("negated", [False, True])
def test_each_combination_runs_its_own_instance(t, width, negated):
    x = np.arange(2 * width).reshape(2, width)
    assert t.values(t.m.row_sums(t.array(x), negated))[1] == ((-x if negated else x).sum(1)).tolist()


def test_another_value_is_refused_with_the_list(t):
    assert "row_sums(): width must be 2, 3 or kWide, got 4" in t.error(ValueError, t.m.row_sums, t.array([[1] * 4]))
    assert "mode must be 'down' or 'up', got 'nearest'" in t.error(ValueError, t.m.rounding_value, "nearest")


def test_a_refused_call_leaves_out_alone(m):
    out = np.ones(1, "float32")
    with pytest.raises(ValueError, match="width must be"):
        m.row_sums(np.ones((1, 4), "float32"), out=out)
    assert out[0] == 1


def test_an_enum_is_its_constant(t):
    assert [int(t.m.rounding_value(*mode)) for mode in ([], ["down"], [t.m.Rounding.up])] == [5, -1, 5]


def test_a_hook_may_choose_the_value(t):
    assert [int(t.m.tile_for(size)) for size in (-1, 3, 32)] == [-1, 16, 32]
    assert "size must be -1, 16 or 32, got 17" in t.error(ValueError, t.m.tile_for, 17)


def test_each_element_of_a_loop_has_its_own_value(t):
    x = t.array([1, 3], "int32")
    assert t.values(t.m.shift(x, t.array([4, 1], "int32")))[1] == [16, 6]
    assert "by must be 1 or 4, got 2" in t.error(ValueError, t.m.shift, x, t.array([4, 2], "int32"))


def test_each_function_is_held_against_its_own_prototype(t):
    assert int(t.m.narrow(300, 2)) == 300
    assert "int8" in t.error(OverflowError, t.m.narrow, 300, 1)


@given(x=st.integers(-128, 300), by=st.sampled_from([1, 4]))
def test_the_first_case_that_holds_is_called(m, x, by):
    if x == 0:
        with pytest.raises(ValueError, match="`when` divides by zero"):
            m.first_case(x, by)
    elif x >= 100 and x % 2:
        with pytest.raises(ValueError, match="none of these holds: arg_x < 0; is_even && 100 / arg_x < 5; arg_x < 100"):
            m.first_case(x, by)
    else:
        assert m.first_case(x, by) == (x << by if x > 20 and x % 2 == 0 else x)


def test_the_last_case_needs_no_condition(t):
    assert t.values(t.m.last_resort(3, "int8")) == ("int8", [0, 1, 2])
    assert t.values(t.m.last_resort(2, "float32")) == ("float32", [4, 0])


def test_backward_has_the_same_values(on_torch, on_jax):
    x = torch.ones(2, 3, requires_grad=True)
    on_torch.row_sums(x, True).backward(torch.tensor([1.0, 2.0]))
    expected = [[-1] * 3, [-2] * 3]
    assert x.grad.tolist() == expected
    assert jax.grad(lambda x: on_jax.row_sums(x, True) @ jnp.array([1, 2]))(jnp.ones((2, 3))).tolist() == expected
    torch.library.opcheck(torch.ops.choosing.row_sums, (x, True))
