"""`fields`: a struct that the wrapper fills from the function's own arguments."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

from support import module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("composites/fields.yaml")

WHOLE = np.arange(48, dtype="f4").reshape(6, 8)


@given(st.integers(1, 3), st.integers(0, 8), st.booleans())
def test_fields_are_the_functions_own_arguments(m, step, length, negate):
    x = WHOLE[::step, :length]
    for function in (m.copy_rows, m.copy_rows_by_address, m.copy_rows_by_value):
        assert_array_equal(function(x, negate=negate), -x if negate else x)


def test_they_have_the_checks_of_any_argument(m):
    assert str(inspect.signature(m.copy_rows)) == "(x, negate=False, *, out=None)"
    with pytest.raises(TypeError, match="x must be an array of float32"):
        m.copy_rows(np.zeros((2, 2)))
    x = WHOLE.copy()
    with pytest.raises(ValueError, match="y is written to, so it must not overlap x"):
        m.copy_rows(x, out=x)
    assert_array_equal(x, WHOLE)


def test_a_stride_that_its_member_cannot_hold(m):
    with pytest.raises(OverflowError, match=r"x_stride must fit uint32 .* got 4294967296"):
        m.copy_rows(as_strided(WHOLE, (2, 1), (4 * 2**32, 4)))


def test_members_are_filled_after_the_hook(m):
    assert_array_equal(m.copy_rows_hooked(WHOLE), 100 - WHOLE)
    with pytest.raises(ValueError, match="or larger after before_call"):
        m.copy_rows_hooked(WHOLE, more=1)


def test_what_is_left_out_keeps_what_init_gave_it(m):
    untouched = 1 + 1000  # limits.least and secret
    assert m.sum_settings() == (0.5 + 7 + 3 + 2 + 5 + untouched, 43, 0.25)
    given = m.sum_settings(tolerance=8, method="bisect", steps=20, most=30, flags=0)
    assert given == (8 + 3 + 20 + 30 + untouched, 60, 4)


def test_a_bit_field_is_checked(m):
    with pytest.raises(OverflowError, match="flags must fit its bit-field, got 8"):
        m.sum_settings(flags=8)


def test_without_init_the_rest_is_zeros(m):
    assert m.sum_without_init(2, 4) == (2 + 4 + 3, 3)
    assert m.sum_without_init(2, 4, most=5, method=True) == (2 + 4 + 500 + 7, 3)
    with pytest.raises(IndexError, match="least must be at least 0 and below 10"):
        m.sum_without_init(2, 10)
    with pytest.raises(ValueError, match="6 steps"):  # `raises` sees what C has left in the member
        m.sum_without_init(5, 4)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_struct_that_is_a_template(m, dtype):
    y = m.scale(3, np.arange(4, dtype=dtype))
    assert y.dtype == dtype and y.tolist() == [0, 3, 6, 9]


def test_each_element_of_a_loop_gets_a_fresh_struct(m):
    x = np.arange(4.0)
    for function in (m.on_line, m.on_any_line):
        assert_array_equal(function(x), 2 * x + 1)
        assert_array_equal(function(x, 5), 5 * x + 1)
    assert_array_equal(m.on_any_line(x, x), x * x + 1)


def test_a_member_that_is_an_array_gets_a_copy(m):
    weights, x = np.array([[0, 0], [0.5, 0]], "f4"), np.ones(3)
    assert m.sum_packed("\1", [10, 20], "abc", weights, x) == 1 + 30 + ord("a") + 0.5 + 3
    with pytest.raises(ValueError, match="sizes has 4 items, but its member holds 3"):
        m.sum_packed("\1", [1, 2, 3, 4], "abc", weights, x)
    with pytest.raises(OverflowError, match="sizes must fit int16"):
        m.sum_packed("\1", [2**15], "abc", weights, x)
    with pytest.raises(ValueError, match="name must have at most 3 bytes, got 4"):
        m.sum_packed("\1", [], "abcd", weights, x)


def test_one_argument_fills_two_structs(m):
    assert m.dot(np.array([1.0, 2]), np.array([3.0, 4])) == 11
    with pytest.raises(ValueError, match=r"y has shape \(1,\), expected \(n=2,\)"):
        m.dot(np.ones(2), np.ones(1))


def test_a_callback_and_its_userdata(m):
    assert m.at_ends(lambda x: x * x, 3) == 18
    with pytest.raises(ZeroDivisionError):
        m.at_ends(lambda x: 1 / x, 0)


def test_a_member_may_spell_its_type_in_another_way(m):
    assert m.sum_spelled(np.array([0, 100]), np.arange(6.0).reshape(2, 3), np.array([0, 20j])) == 125


def test_a_member_with_rows_takes_only_such_rows(m):
    x = np.arange(6.0).reshape(2, 3)
    assert m.in_cells(cells=x) == m.in_columns(x.T) == m.in_rows(x) == 2
    wide = np.zeros((2, 4))
    for call in (
        lambda: m.in_cells(cells=x.reshape(3, 2)),
        lambda: m.in_columns(np.asfortranarray(x)),
        lambda: m.in_rows(wide),
        lambda: m.in_rows(wide[:, :3]),
    ):
        with pytest.raises(ValueError, match="must lie in memory as its member does, in rows of 3"):
            call()


def test_kwarg_only_holds_for_each_field(m):
    assert str(inspect.signature(m.in_cells)) == "(*, cells)"
