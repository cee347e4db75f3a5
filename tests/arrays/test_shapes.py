"""Dimensions: inferred, solved, computed and checked."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import KERNELS, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("arrays/arrays.yaml")
kernels = module_fixture(KERNELS)
ones = np.ones


def test_the_message_names_everything(kernels):
    with pytest.raises(ValueError, match=r"^gemm\(\): b has shape \(4, 2\), expected \(k=3, n\)$"):
        kernels.gemm(ones((2, 3)), ones((4, 2)))
    with pytest.raises(ValueError, match=r"^gemm\(\): b has shape \(3,\), expected \(k, n\)$"):
        kernels.gemm(ones((2, 3)), ones(3))
    with pytest.raises(TypeError, match=r"^gemm\(\): b must be an array of float64, got dtype float32$"):
        kernels.gemm(ones((2, 3)), ones((3, 2), "f4"))


def test_an_inferred_dimension_must_fit_its_type(m):
    assert m.tiny(ones(127)) == 12700
    with pytest.raises(OverflowError, match="n must fit int8 .*got 128"):
        m.tiny(ones(128))


def test_an_empty_array_is_not_null(m):
    assert m.tiny(ones(0)) == 0


def test_linear_dimensions_are_solved(m):
    assert (m.indptr(ones(5, "i8")), m.interleaved(ones(6), ones(5))) == (4, 302)
    assert str(inspect.signature(m.interleaved)) == "(x, y)"
    with pytest.raises(ValueError, match=r"indptr has shape \(0,\), expected \(m \+ 1,\)"):
        m.indptr(ones(0, "i8"))
    with pytest.raises(ValueError, match=r"x has shape \(5,\), expected \(2 \* n,\)"):
        m.interleaved(ones(5), ones(5))


def test_a_visible_factor_and_a_macro(m):
    assert m.blocks(3, ones(12), ones(4)) == 403
    with pytest.raises(ValueError, match="x has shape"):
        m.blocks(5, ones(12), ones(4))
    with pytest.raises(ValueError, match=r"expected \(BLOCK=4,\)"):
        m.blocks(3, ones(12), ones(5))


def test_a_null_array_supplies_no_dimension(m):
    assert (m.optional(None), m.optional(ones(2)), m.optional(None, ones(3)), m.optional(ones(0))) == (
        0,
        20100,
        30001,
        100,
    )
    with pytest.raises(ValueError, match="x has shape"):
        m.optional(ones(2), ones(3))


@given(a=st.integers(0, 30), b=st.integers(1, 30))
def test_expressions(m, a, b):
    assert m.shaped(a, b).shape == (a // b + 1, min(a, b, 9), a % 5 + 3, 1 if a > b else 2)


def test_faulty_arithmetic(m):
    with pytest.raises(ValueError, match="a dimension of y divides by zero"):
        m.shaped(1, 0)
    with pytest.raises(ValueError, match="a dimension of y must not be negative, got -6"):
        m.product(-2, 3)
    for a, b in ((2**32, 2**32), (1, 2**63), (2**61, 1)):
        with pytest.raises(OverflowError):
            m.product(a, b)
    with pytest.raises(OverflowError, match="w of shape .* would be too large"):
        m.scratch(2**32, 2**32)


def test_every_ellipsis_is_one_shape(m):
    assert m.batches(ones((2, 3, 4)), ones((2, 3))) == 60304
    assert m.batches(ones(4), ones(())) == 10104
    with pytest.raises(
        ValueError, match=r"y has shape \(3, 2\), expected \(\.\.\.,\) where \.\.\. is \(2, 3\), as in x"
    ):
        m.batches(ones((2, 3, 4)), ones((3, 2)))
    with pytest.raises(ValueError, match=r"x has shape \(\), expected \(\.\.\., n\)"):
        m.batches(ones(()), ones(()))


def test_wrap_dim(m):
    assert (m.axis(ones((1, 1, 1)), -1), m.axis(ones((1, 1, 1)), 0, -4)) == (203, 0)
    for axis in (3, -4):
        with pytest.raises(IndexError, match=f"axis must be an axis from -3 to 2, got {axis}"):
            m.axis(ones((1, 1, 1)), axis)


def test_a_hook_may_shrink_a_dimension_but_not_grow_it(m):
    x = np.zeros(3, "f4")
    m.iota_hooked(x, -1)
    for change in (1, -4):
        with pytest.raises(ValueError, match="or larger after before_call|must not be negative"):
            m.iota_hooked(x, change)
    assert x.tolist() == [1, 2, 0]
