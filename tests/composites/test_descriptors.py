"""`as`: an array that C takes through a descriptor."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

from support import module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("composites/descriptors.yaml")

WHOLE = np.arange(48.0).reshape(6, 8)
ONE = np.ones(1, "f4")
FAR_APART = as_strided(WHOLE, (2, 2), (8 * 2**32, 8))


@pytest.fixture(autouse=True)
def _every_descriptor_is_freed(m):
    yield
    assert m.live_tensors() == 0


@given(st.integers(1, 3), st.integers(0, 8))
def test_members_describe_a_slice(m, step, columns):
    a = WHOLE[::step, :columns]
    assert_array_equal(m.transpose(a), a.T)
    whole = np.ones((8, 9))
    m.transpose(a, out=whole[:columns, : len(a)])
    assert_array_equal(whole[:columns, : len(a)], a.T)
    assert (whole[:, len(a) :] == 1).all()


def test_each_member_is_checked(m):
    with pytest.raises(OverflowError, match=r"a.ld must fit uint32 .* got 4294967296"):
        m.transpose(FAR_APART)
    with pytest.raises(OverflowError, match=r"a.shape\[0\] must fit int32"):
        m.transpose(np.zeros((2**31, 0)))


def test_a_refused_member_leaves_out_alone(m):
    out = np.ones((2, 2))
    with pytest.raises(OverflowError):
        m.transpose(FAR_APART, out=out)
    assert (out == 1).all()


def test_in_a_loop_and_in_a_struct(m):
    stack = np.arange(18.0).reshape(2, 3, 3)
    assert_array_equal(m.trace(stack), np.trace(stack, axis1=1, axis2=2))
    assert m.two_traces(*stack) == np.trace(stack[0]) + 10 * np.trace(stack[1])


def test_none_is_a_null_pointer(m):
    assert (m.trace_or_minus_one(), m.trace_or_minus_one([[1, 2], [3, 4]])) == (-1, 5)
    assert (m.first(None), m.first(ONE)) == (-1, 1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_an_expression_with_the_dtype(m, dtype):
    x = WHOLE.astype(dtype).reshape(2, 3, 8)
    assert_array_equal(m.negate(x), -x)


def test_a_null_descriptor_is_an_error(m):
    with pytest.raises(RuntimeError, match="x got a null pointer as its descriptor"):
        m.first(ONE.reshape(1, 1, 1, 1))


def test_a_descriptor_is_freed_on_every_way_out(m):
    assert m.first_and_trace(ONE, np.eye(2)) == 3
    with pytest.raises(OverflowError):  # a later descriptor fails
        m.first_and_trace(ONE, FAR_APART)
    with pytest.raises(RuntimeError, match="failed"):  # the call does
        m.first_and_trace(ONE, -np.eye(2))


def test_a_list_is_a_table_of_descriptors(m):
    matrices = [np.eye(2), 2 * np.eye(2), 4 * np.eye(2)]
    assert m.traces(matrices) == m.traces_in_a_row(matrices) == 14
    assert (m.firsts([]), m.firsts([ONE, 2 * ONE.reshape(1, 1)])) == (0, 3)
    with pytest.raises(RuntimeError, match=r"x\[2\] got a null pointer"):
        m.firsts([ONE, ONE, ONE.reshape(1, 1, 1, 1)])


def test_all_the_lengths_and_strides(m):
    x = WHOLE.astype("f4")[::-2, 1:6]
    assert (m.last(x), m.last(x[0])) == (x[-1, -1], x[0, -1])
    with pytest.raises(ValueError, match="x.shape has 3 axes, but its member holds 2"):
        m.last(x[None])
    with pytest.raises(OverflowError, match="x.shape must fit int16"):
        m.last(np.zeros(2**15, "f4"))


def test_a_class_template(m):
    assert m.total(WHOLE[1]) == WHOLE[1].sum()


def test_a_length_that_the_describing_function_cannot_take(m):
    assert m.length(np.zeros(255)) == 255
    with pytest.raises(OverflowError, match="size must fit uint8"):
        m.length(np.zeros(256))
