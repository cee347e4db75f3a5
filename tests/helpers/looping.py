"""Helpers for the tests of `vectorize`: the modules, random operands, and a Python loop that gives the right answer."""

import functools

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import cwrap
import cwrap.testing
from support import MODULES

# Each function's operands: the core shape, in which a letter is any length, and the dtypes to try.
REALS = ("f8", "f4", "i4", "u1", "?", ">f8")
OPERANDS = {
    "blend": [((), REALS), ((), REALS)],
    "rotate": [((3, 3), REALS), ((3,), REALS), ((), REALS)],
    "outer_plus": [(("m", "n"), REALS), (("m",), REALS)],
    "strided_sum": [(("n",), REALS)],
    "split": [((), REALS)],
    "running": [(("n",), REALS)],
    "reverse": [(("n",), REALS)],
    "last": [(("n",), REALS)],
    "twice": [((), ("i1", "i8", "u2", ">i4"))],
    "both": [((), ("?",)), ((), ("?",))],
    "turn": [((), ("c16", "c8", "f8", "i2"))],
    "offset": [((), REALS)],
    "weighted": [((2,), REALS), ((2,), REALS)],
    "total": [((4,), ("f4", "i2", "f2"))],
}


@functools.cache
def looped(target="cpython"):
    """Returns the module whose functions are vectorised."""
    return cwrap.load(MODULES / "loops/loops.yaml", target=target)


@functools.cache
def plain():
    """Returns the same functions without `vectorize`, so that each call handles one element."""
    text = (MODULES / "loops/loops.yaml").read_text().replace("defaults: {vectorize: true}", "")
    return cwrap.testing.build(text, files={"loops.h": (MODULES / "loops/loops.h").read_text()})


@st.composite
def laid_out(draw, array):
    """Draws a copy of the array with another memory layout: with gaps, reversed, transposed or misaligned."""
    order = draw(st.permutations(range(array.ndim)))
    steps = [draw(st.sampled_from([1, 1, 2, -1])) for _ in order]
    lengths = [array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    shift = draw(st.sampled_from([0, 0, 0, 1]))
    memory = np.zeros(int(np.prod(lengths)) * array.itemsize + shift, "u1")[shift:].view(array.dtype).reshape(lengths)
    view = memory[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order).astype(int))
    view[...] = array
    return view


@st.composite
def calls(draw, sides=4):
    """Draws a call: the function's name, its operands, and how many dimensions of each operand make one element."""
    name = draw(st.sampled_from(sorted(OPERANDS)))
    shapes = mutually_broadcastable_shapes(num_shapes=len(OPERANDS[name]), max_dims=3, min_side=0, max_side=sides)
    lengths = {"m": draw(st.integers(0, 3)), "n": draw(st.integers(0, 4))}
    random = np.random.default_rng(draw(st.integers(0, 99)))
    operands = []
    for leading, (core, dtypes) in zip(draw(shapes).input_shapes, OPERANDS[name], strict=True):
        dtype = np.dtype(draw(st.sampled_from(dtypes)))
        values = random.integers(0, 2 if dtype.kind == "b" else 50, (*leading, *(lengths.get(n, n) for n in core)))
        operands.append(draw(laid_out(np.asarray(values / 4 if dtype.kind in "fc" else values).astype(dtype))))
    return name, operands, [len(core) for core, _ in OPERANDS[name]]


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def by_python_loop(name, operands, ranks):
    """Calls the plain function once for each element of the broadcast operands. Returns one array for each result."""
    function, core_dtype = getattr(plain(), name), "f4" if name == "total" else "f8"
    cores = [array.shape[array.ndim - rank :] for array, rank in zip(operands, ranks, strict=True)]
    shape = np.broadcast_shapes(
        *(array.shape[: array.ndim - rank] for array, rank in zip(operands, ranks, strict=True))
    )

    def one(elements):
        return as_tuple(
            function(*(np.array(array, core_dtype, order="C") if array.ndim else array.item() for array in elements))
        )

    whole = [np.broadcast_to(array, shape + core) for array, core in zip(operands, cores, strict=True)]
    rows = [one([array[(*index, ...)] for array in whole]) for index in np.ndindex(shape)]
    sample = one([np.zeros(core, array.dtype) for array, core in zip(operands, cores, strict=True)])
    return [np.array([row[i] for row in rows]).reshape(shape + np.shape(result)) for i, result in enumerate(sample)]


def assert_same(results, expected):
    assert len(as_tuple(results)) == len(expected)
    for result, wanted in zip(as_tuple(results), expected, strict=True):
        assert np.shape(result) == wanted.shape
        np.testing.assert_array_equal(np.asarray(result), wanted)


def bodies(*shape):
    """Returns an array of `Body` structs of the given shape, each with different values."""
    records = np.zeros(shape, looped().Body.dtype)
    records["mass"] = np.arange(records.size).reshape(shape) + 1
    records["state"] = np.arange(records.size * 6).reshape(*shape, 2, 3)
    return records


def as_bytes(records):
    """Returns the bytes of an array of structs as a last dimension, which is how PyTorch and JAX pass structs."""
    return np.ascontiguousarray(records).reshape(*records.shape, 1).view("u1")
