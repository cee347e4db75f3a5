"""Integer expressions never wrap, evaluate only the side that they take, and hold whatever macros a hook uses."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support import module_fixture

m = module_fixture("language/arithmetic.cwrap")
TOP = 2**64 - 1
UNSIGNED = st.integers(0, TOP) | st.integers(0, 2**33) | st.sampled_from([0, 1, 2**63, TOP])
SIGNED = st.integers(-(2**63), 2**63 - 1) | st.integers(-9, 9)


def test_an_unsigned_default_or_value_does_not_wrap(m):
    assert (m.last(3), m.last(TOP), m.text_end("abc"), m.less_margin(10), m.halved(9)) == (2, TOP - 1, 2, 7, 4)
    for function, argument in [(m.last, 0), (m.text_end, ""), (m.less_margin, 0)]:
        with pytest.raises(OverflowError, match="must fit uint64.*got -"):
            function(argument)
    assert (m.real_before(0), m.wrapping(0)) == (-1, TOP)


@given(UNSIGNED, UNSIGNED)
def test_products_agree_with_python(m, a, b):
    if a * b + a <= TOP:
        assert m.product(a, b) == a * b + a
    else:
        with pytest.raises(OverflowError):
            m.product(a, b)


@given(UNSIGNED, SIGNED.filter(bool))
def test_mixed_signs_agree_with_python(m, a, b):
    quotient = a // abs(b) * (1 if b > 0 else -1)  # C rounds towards zero
    expected = quotient + a % abs(b) if a > b else min(-a * b, b >> 1)
    if -(2**63) <= expected < 2**63:
        assert m.mixed(a, b) == expected
    else:
        with pytest.raises(OverflowError):
            m.mixed(a, b)


@given(SIGNED, UNSIGNED, SIGNED.filter(bool))
@example(2**63 - 1, TOP - 1, 2)
@example(-(2**63), 2**63, -1)
def test_ceil_div_agrees_with_python(m, signed, unsigned, b):
    for function, a in [(m.rounded_up, signed), (m.rounded_up_in_cpp, signed), (m.rounded_up_unsigned, unsigned)]:
        expected = math.ceil(Fraction(a, b))
        if -(2**63) <= expected < 2**63:
            assert function(a, b) == expected
        else:
            with pytest.raises(OverflowError):
                function(a, b)
        with pytest.raises(ValueError, match="divides by zero"):
            function(a, 0)


def test_bounds_reach_the_largest_unsigned_number(m):
    assert (m.nonzero(1), m.nonzero(TOP - 1)) == (1, TOP - 1)
    for wrong in (0, TOP):
        with pytest.raises(IndexError, match=f"at least 1 and below {TOP} .*got {wrong}"):
            m.nonzero(wrong)
    m.natural(np.array([0, 2**63 - 1]))
    with pytest.raises(IndexError, match=r"k\[1\]"):
        m.natural(np.array([0, -1]))
    for step in (1, 2):
        m.high_half(np.array([2**63, TOP - 1], np.uint64).repeat(step)[::step])
        for wrong in (0, 2**63 - 1, TOP):
            with pytest.raises(IndexError, match=rf"k\[1\].*got {wrong}"):
                m.high_half(np.array([2**63, wrong], np.uint64).repeat(step)[::step])


def test_only_the_side_that_is_taken_is_evaluated(m):
    assert (m.columns(np.zeros(4)), m.columns(np.zeros((4, 3)))) == (1, 3)
    assert [m.is_wide(np.zeros(shape)) for shape in [(), (4,), (4, 2), (4, 3), (1, 3, 1)]] == [1, 1, 0, 1, 0]
    before = m.calls()
    assert (m.sized(-1).shape, m.calls()) == ((0,), before)
    assert (m.sized(2).shape, m.calls()) == ((2,), before + 1)


def test_the_stride_of_an_axis_that_is_not_there(m):
    assert m.step(np.zeros((2, 3, 4))) == 4
    with pytest.raises(IndexError, match="b has no axis 1"):
        m.step(np.zeros(4))


def test_a_macro_that_cwrap_cannot_see_changes_a_length_or_an_index(m):
    y = np.zeros(3)
    m.grown(y, -1)
    with pytest.raises(ValueError, match="or larger after before_call"):
        m.grown(y, 1)
    assert (y.tolist(), m.moved(1, 1)) == ([1, 1, 0], 2)
    with pytest.raises(IndexError, match="below 3, got 3"):
        m.moved(1, 2)


def test_a_macro_that_cwrap_cannot_see_writes_to_out(m):
    assert m.marked(2, out=np.full(2, 9.0)).tolist() == m.marked(2).tolist() == [6, 1]
    assert m.marked(3, out=np.full(3, 9.0)).tolist() == [1, 1, 1]
    out = np.full(1, 9.0)
    with pytest.raises(ValueError, match="one"):
        m.marked(1, out=out)
    assert out[0] == 9


def test_each_overload_is_chosen_with_the_macros_of_its_own_place(m):
    assert (m.size_class(9), m.size_class(50), m.size_class(50, 1)) == (0, 1, 2)


def test_a_keyword_that_no_overload_has_is_named(m):
    with pytest.raises(TypeError, match=r"size_class\(\): got an unexpected keyword argument 'scael'"):
        m.size_class(x=1, scael=2)
    with pytest.raises(TypeError, match="no overload takes"):
        m.size_class(scale=2)


def test_an_element_in_a_shape_must_exist(m):
    starts = np.array([5, 2, 0], np.intc)
    assert (m.stored(1, starts).shape, m.stored(2, starts[::-1]).shape) == ((2,), (5,))
    with pytest.raises(IndexError, match="starts has no element 3"):
        m.stored(3, starts)


def test_a_librarys_own_types_as_a_constant_and_by_address(m):
    assert (m.kUnit, m.visit(lambda length: length + 1)) == (1j, 8)


def test_a_divisor_that_c_supplies(m):
    with pytest.raises(ValueError, match="n divides by zero"):
        m.share(1)
