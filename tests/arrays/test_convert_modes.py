"""`convert: layout` and `convert: unsafe`, on every target."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import cwrap
from support import MODULES, faults, module_fixture

m = module_fixture("arrays/strides.yaml")
ops = module_fixture("arrays/strides.yaml", target="torch")
handlers = module_fixture("arrays/strides.yaml", target="jax")
X = np.arange(6, dtype="f4").reshape(2, 3)
# The last two lie just past a tie of float16 and of float32, so rounding twice would miss them.
REALS = np.array([0.1, -1 / 3, 7e4, -1e300, 1e-7, np.inf, np.nan, 1 + 2**-11 + 2**-40, 1 + 2**-24 + 2**-50])
INTEGERS = np.array([0, -3, 2049, 2**24 + 1, 2**62 + 2**38 + 1])
ARRAYS = {"cpython": np.asarray, "torch": torch.from_numpy, "jax": jnp.asarray}


@pytest.fixture(params=ARRAYS)
def subject(request):
    """A module, and a function that makes its kind of array from NumPy's."""
    with jax.enable_x64():
        yield cwrap.load(MODULES / "arrays/strides.yaml", target=request.param), ARRAYS[request.param]


def test_layout_copies_only_what_it_must(m, ops):
    for module, x in ((m, X), (ops, torch.from_numpy(X))):
        assert module.address_of_relaid(x) == X.ctypes.data % 2**30 != module.address_of_relaid(x.T)
    for x in (X[::-1], X.astype(">f4"), np.broadcast_to(X, (2, 2, 3)), memoryview(X.T)):
        assert_array_equal(m.relaid_squares(x), np.square(x))


def test_layout_keeps_the_dtype(subject):
    module, array = subject
    assert_array_equal(module.relaid_squares(array(X.T)), X.T**2)
    assert_array_equal(module.counted_copy(array(X.T)), X.T + np.arange(1, 7).reshape(3, 2))
    for function in (module.relaid_squares, module.counted_copy):
        for wrong in (array(X.astype("f2")), array(X.astype("i1")), X.tolist(), 1.0):
            with pytest.raises(TypeError, match="no overload takes|x must be an array of float32, got"):
                function(wrong)


def test_bfloat16_stays_bfloat16(m, ops, handlers):
    x = X.astype(ml_dtypes.bfloat16).T
    for result in (m.relaid_squares(x), handlers.relaid_squares(jnp.asarray(x))):
        assert (result.dtype, result.tolist()) == (x.dtype, (X.T**2).tolist())
    result = ops.relaid_squares(torch.from_numpy(X).bfloat16().T)
    assert (result.dtype, result.tolist()) == (torch.bfloat16, (X.T**2).tolist())


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_unsafe_rounds_as_astype_does(subject, dtype):
    module, array = subject
    with np.errstate(all="ignore"):
        sources = [REALS, REALS[::2], REALS.astype("f4"), INTEGERS, INTEGERS.astype("i4"), abs(INTEGERS).astype("u8")]
        sources += [REALS.astype(">f8"), INTEGERS.astype(">i8")] if array is np.asarray else []
        for x in sources:
            assert_array_equal(module.rounded_like(array(x), array(np.ones(1, dtype))), x.astype(dtype), strict=True)


def test_unsafe_rounds_to_complex(m):
    with np.errstate(all="ignore"):
        for x in (REALS + 0.1j, REALS, INTEGERS):
            assert_array_equal(m.rounded_like(x, np.ones(1, "c8")), x.astype("c8"), strict=True)


def test_unsafe_drops_no_fraction_and_wraps_no_integer(subject):
    module, array = subject
    short = array(np.ones(1, "i2"))
    assert module.rounded_like(array(INTEGERS[:3]), short).tolist() == [0, -3, 2049]
    with pytest.raises(Exception, match="each element of x must fit int16"):
        jax.block_until_ready(module.rounded_like(array(INTEGERS), short))
    for x, like in ((REALS, short), (REALS + 1j, array(X[0, :1]))):
        with pytest.raises(TypeError, match="no overload takes|x must be an array of .*, got dtype"):
            module.rounded_like(array(x), like)


def test_the_overload_that_rounds_least_wins(subject):
    module, array = subject
    chosen = [np.asarray(module.rounded(array(X.astype(dtype)))).dtype for dtype in ("f2", "i1", "i4", "f4", "f8")]
    assert chosen == ["f2", "f2", "f4", "f4", "f4"]


def test_jax_rounds_a_numpy_array_once_without_x64(handlers):
    with np.errstate(over="ignore"):
        for x in (REALS, INTEGERS):
            assert_array_equal(handlers.rounded_like(x, jnp.ones(1, "f2")), x.astype("f2"), strict=True)
        assert_array_equal(handlers.widest(REALS[:3]), REALS[:3].astype("f4"), strict=True)


@pytest.mark.parametrize("name", ["relaid_squares", "rounded_squares"])
def test_gradients_have_the_callers_dtype(ops, handlers, name):
    x = torch.tensor(X, requires_grad=True)
    (gradient,) = torch.autograd.grad(getattr(ops, name)(x.T).sum(), x)
    assert_array_equal(gradient, 2 * X, strict=True)
    assert_array_equal(torch.vmap(torch.func.grad(lambda x: getattr(ops, name)(x).sum()))(x.detach().T), 2 * X.T)
    torch.library.opcheck(getattr(torch.ops.strides, name).default, (x.detach().T.requires_grad_(),))
    assert_array_equal(jax.grad(lambda x: getattr(handlers, name)(x.T).sum())(jnp.array(X)), 2 * X, strict=True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("arguments: [{arg: 'float x[1]', convert: layout}]", "writes to a converted 'x' would be lost"),
        ("arguments: [{arg: 'const float x[1]', convert: layuot}]", "did you mean 'layout'"),
        ("arguments: [{arg: 'const Point x[1]', convert: unsafe}]", "the fields of a struct are never rounded"),
        ("arguments: [{arg: 'const float4_e2m1fn x[2]', convert: unsafe}]", "nothing is rounded to float4_e2m1fn"),
        ("vectorize: true, arguments: [{arg: 'const float x[1]', convert: layout}]", "a loop takes any layout of 'x'"),
    ],
)
def test_faults(tmp_path, function, message):
    assert message in faults(tmp_path, f"types: {{Point: {{struct: [float x]}}}}\nfunctions: [{{name: f, {function}}}]")
