"""Random arrays against the reference kernels: NumPy's answer, or a documented exception."""

import collections

import jax
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import references
from support import KERNELS, module_fixture

pytestmark = pytest.mark.sanitized

kernels = module_fixture(KERNELS)
Operand = collections.namedtuple("Operand", "passed values is_plain")


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


def to_jax(array):
    with jax.enable_x64():
        return jax.device_put(array.copy())


PRODUCERS = [np.asarray, np.asarray, memoryview, OnlyDLPack, torch.from_numpy, to_jax]


@st.composite
def operands(draw, shape, dtype):
    """Mostly what the kernel takes, with each property now and then spoilt."""

    def rarely(choices, usual):
        return draw(st.sampled_from(choices)) if draw(st.integers(0, 11)) == 11 else usual

    actual = np.dtype(rarely(["f4", "f8", "f2", "i4", "u1", "c8", ">f4", ">f8"], dtype))
    sizes = rarely([shape[1:], (*shape, 1), (*shape[:-1], shape[-1] + 1), shape[::-1]], shape)
    steps = [rarely([2, 3, -1], 1) for _ in sizes]
    room = [size * abs(step) + rarely([1, 2], 0) for size, step in zip(sizes, steps, strict=True)]
    offset = rarely([1, 3, actual.itemsize], 0)
    memory = np.zeros(
        int(np.prod(room)) * actual.itemsize + offset, "u1"
    )  # exact, so that a sanitizer sees any overrun
    array = np.ndarray(room, actual, memory, offset, order=rarely(["F"], "C"))
    array = array[(*(slice(None, None, step) for step in steps), ...)][(*map(slice, sizes), ...)]
    array[...] = np.random.default_rng(draw(st.integers(0, 99))).integers(0, 256, sizes) / (1 if actual == "u1" else 64)
    producer = draw(st.sampled_from(PRODUCERS))
    exportable = actual.isnative and array.flags.aligned and min(array.strides, default=0) >= 0
    if not exportable and producer is not memoryview:
        producer = np.asarray
    if producer is not torch.from_numpy:
        array.flags.writeable = rarely([False], True)
    plain = actual == dtype and sizes == shape and array.flags.carray and producer is not to_jax
    return Operand(producer(array), array, plain)


def check(function, reference, arguments, **keywords):
    before = [argument.values.copy() for argument in arguments]
    try:
        result = function(*(argument.passed for argument in arguments), **keywords)
    except (TypeError, ValueError) as error:
        assert not all(argument.is_plain for argument in arguments), error
        assert "(): " in str(error)
        assert all(np.array_equal(argument.values, old) for argument, old in zip(arguments, before, strict=True))
    else:
        expected = reference(*before, **keywords)
        result = arguments[-1].values if result is None or result is arguments[-1].passed else result
        assert tuple(result.shape) == expected.shape
        np.testing.assert_allclose(np.asarray(result), expected, rtol=2e-4, atol=1e-3)


SIZE, REAL = st.integers(0, 4), st.sampled_from(["f4", "f8"])
BATCH = st.lists(st.integers(0, 3), max_size=2).map(tuple)
many = settings(max_examples=400)


@many
@given(data=st.data(), n=SIZE, dtype=REAL)
def test_axpy(kernels, data, n, dtype):
    arguments = [data.draw(operands((n,), dtype)) for _ in "xy"]
    check(lambda x, y: kernels.axpy(0.5, x, y), lambda x, y: 0.5 * x + y, arguments)


@many
@given(data=st.data(), m=SIZE, n=SIZE, k=SIZE, dtype=REAL)
def test_gemm(kernels, data, m, n, k, dtype):
    arguments = [data.draw(operands(shape, dtype)) for shape in ((m, k), (k, n), (m, n))]
    check(kernels.gemm, lambda a, b, alpha: alpha * a @ b, arguments[:2], alpha=2)
    check(lambda a, b, c: kernels.gemm(a, b, out=c), lambda a, b, c: a @ b, arguments)


@many
@given(data=st.data(), batch=BATCH, n=SIZE, dtype=REAL)
def test_softmax(kernels, data, batch, n, dtype):
    check(kernels.softmax, references.softmax, [data.draw(operands((*batch, n), dtype))])


@many
@given(
    data=st.data(), batch=BATCH, sizes=st.tuples(SIZE, SIZE, SIZE, SIZE), dtype=REAL, causal=st.booleans(), window=SIZE
)
def test_attention(kernels, data, batch, sizes, dtype, causal, window):
    queries, keys, depth, width = sizes
    arguments = [
        data.draw(operands((*batch, *shape), dtype)) for shape in ((queries, depth), (keys, depth), (keys, width))
    ]
    scale = data.draw(st.sampled_from([{}, {"scale": 0.25}]))
    check(kernels.attention, references.attention, arguments, causal=causal, window=window, **scale)


@many
@given(data=st.data(), m=SIZE, pairs=SIZE)
def test_int4_matvec(kernels, data, m, pairs):
    arguments = [data.draw(operands(*spec)) for spec in (((m, pairs), "u1"), ((m,), "f4"), ((2 * pairs,), "f4"))]
    check(kernels.int4_matvec, references.int4_matvec, arguments)


def test_the_hook_of_attention(kernels):
    x = np.ones((1, 1))
    with pytest.raises(ValueError, match="window must not be negative, got -1"):
        kernels.attention(x, x, x, window=-1)
