"""`vectorize` and arrays of structs on the torch and jax targets."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import cwrap
from looping import as_bytes, as_tuple, assert_same, bodies, by_python_loop, calls, looped
from support import MODULES

RANDOM = np.random.default_rng(0)


def tensor(array):
    """With the array's strides, where a tensor can have them."""
    is_able = array.dtype.isnative and array.flags.aligned and min(array.strides, default=0) >= 0
    is_able = is_able and all(stride % array.itemsize == 0 for stride in array.strides)
    return torch.from_numpy(array if is_able else array.astype(array.dtype.newbyteorder("="), "C"))


def jax_array(array):
    return jnp.asarray(array.astype(array.dtype.newbyteorder("=")))


@pytest.fixture(autouse=True)
def with_64_bits():
    jax.config.update("jax_enable_x64", True)  # not the context manager, which XLA's compiling threads do not see
    yield
    jax.config.update("jax_enable_x64", False)


@pytest.fixture(scope="module", params=["torch", "jax"])
def framework(request):
    return looped(request.param), tensor if request.param == "torch" else jax_array


@settings(max_examples=80)
@given(calls(sides=3))
def test_agrees_with_a_python_loop(framework, call):
    (m, array), (name, operands, ranks) = framework, call
    assert_same(getattr(m, name)(*map(array, operands)), by_python_loop(name, operands, ranks))


def test_numbers_lists_defaults_and_array_likes(framework):
    m, array = framework
    x = array(np.array([2.0, 4]))
    assert m.blend(4, 0.1).item() == looped().blend(4, 0.1)
    assert m.offset(x).tolist() == [3, 6]
    assert m.offset(x, [[0], [1]]).tolist() == [[2, 4], [3, 5]]
    assert m.blend(pd.Series([4, 8]), np.zeros(2)).tolist() == [1, 2]
    assert m.sign_of(x, "negative").tolist() == [-1, -1]
    assert m.weighted([[1, 2], [3, 4]]).tolist() == [3, 7]
    assert m.powers(x, 3).tolist() == [[1, 2, 0], [1, 4, 0]]
    assert m.nibble_sum(array(np.array([[0x21], [0xFF]], "u1"))).tolist() == [3, -2]


@pytest.mark.parametrize("a", ["i1", "u2", "i8", "f4", "f8", "c8"])
@pytest.mark.parametrize("x", [2, 2.0, 2j, [2], np.float32(2), np.ones(1, "f4")])
def test_the_dtype_is_that_of_cpython(framework, a, x):
    m, array = framework
    given_x = array(x) if isinstance(x, np.ndarray) else x
    result, expected = np.asarray(m.scaled(array(np.ones(2, a)), given_x)), looped().scaled(np.ones(2, a), x)
    assert (result.dtype, result.tolist()) == (expected.dtype, expected.tolist())


def test_written_in_place(framework):
    m, array = framework
    y = array(np.ones((2, 3)).T)
    result = m.add_to([1, 2, 3], y)
    assert (y if result is None else result).tolist() == [[2, 3], [3, 5], [4, 7]]
    with pytest.raises(ValueError, match="y is written in place"):
        m.add_to([[1], [2]], y)


def test_errors_and_warnings(framework):
    m, array = framework
    with pytest.raises(ValueError, match=r"a of shape \(2,\) and b of shape \(3,\) do not broadcast"):
        m.blend(array(np.ones(2)), array(np.ones(3)))
    with pytest.raises(ValueError, match="p has shape"):
        m.rotate(array(np.eye(3)), array(np.ones((3, 2))))
    with pytest.raises(ValueError, match=r"-200 is too low \(at index 1\)"):
        np.asarray(m.split([0, -200])[0])
    with pytest.raises(OverflowError, match=r"must fit int8.* got 300 \(at index 1\)"):
        np.asarray(m.twice(array(np.array([1, 300]))))
    with pytest.raises(OverflowError, match="must fit int8"):
        m.twice(300)
    with pytest.raises(TypeError, match="x must be an array of int8"):
        m.twice(array(np.ones(2)))
    with pytest.warns(RuntimeWarning, match=r"200 is high \(2 of 3 elements\)"):
        np.asarray(m.split([0, 200, 300])[0])


def test_structs_are_bytes(framework):
    m, array = framework
    records = bodies(2, 3)
    given_bytes = array(as_bytes(records))
    assert m.Body.dtype == records.dtype
    assert m.total_mass(given_bytes).tolist() == records["mass"].sum(1).tolist()
    assert m.momentum(given_bytes, [0, 1, 2]).tolist() == looped().momentum(records, [0, 1, 2]).tolist()
    np.testing.assert_array_equal(m.make_body([1, 2], 3), as_bytes(looped().make_body([1, 2], 3)))
    np.testing.assert_array_equal(m.grow(given_bytes, 1), as_bytes(looped().grow(records, 1)))
    with pytest.raises(ValueError, match="last dimension of 48"):
        m.momentum(given_bytes[..., :40], 0)


SHAPES = [((3, 3), (3,), ()), ((3, 3), (4, 3), (4,)), ((2, 1, 3, 3), (4, 3), (2, 1)), ((1, 3, 3), (3,), (1, 5))]


def reference(r, p, gain):
    return (r * p[..., None, :]).sum(-1) * gain[..., None]


@pytest.mark.parametrize("shapes", SHAPES)
def test_gradients_are_summed_back(shapes):
    arrays = [RANDOM.random(shape) for shape in shapes]
    assert torch.autograd.gradcheck(
        looped("torch").rotate, [torch.tensor(array, requires_grad=True) for array in arrays]
    )
    ours, theirs = (
        jax.grad(lambda *a, f=f: (f(*a) ** 2).sum(), (0, 1, 2))(*map(jnp.asarray, arrays))
        for f in (looped("jax").rotate, reference)
    )
    jax.tree.map(np.testing.assert_allclose, ours, theirs)


def test_gradients_of_what_the_elements_share():
    c, x = RANDOM.random(3), RANDOM.random((2, 4))
    wanted = [(x**power).sum() for power in range(3)]
    assert torch.autograd.gradcheck(
        looped("torch").horner, [torch.tensor(array, requires_grad=True) for array in (c, x)]
    )
    np.testing.assert_allclose(jax.grad(lambda c: looped("jax").horner(c, x).sum())(jnp.asarray(c)), wanted)
    np.testing.assert_allclose(jax.grad(looped("jax").horner, 1)(jnp.asarray(c), 2.0), c[1] + 4 * c[2])
    p = torch.ones(3, dtype=torch.float64, requires_grad=True)
    looped("torch").rotate(np.eye(3), p).sum().backward()
    assert p.grad.tolist() == [1, 1, 1]


@pytest.mark.parametrize("axes", [(None, 0, None), (0, None, None), (1, 0, 0), (None, None, 0)])
def test_vmap_makes_one_call(axes):
    shapes = [[2, 3, 3], [3], [4, 1]]
    for shape, axis in zip(shapes, axes, strict=True):
        if axis is not None:
            shape.insert(axis, 5)
    arrays = [RANDOM.random(shape) for shape in shapes]
    wanted = jax.vmap(reference, axes)(*arrays)
    with torch.profiler.profile() as profile:
        np.testing.assert_allclose(torch.vmap(looped("torch").rotate, axes)(*map(torch.tensor, arrays)), wanted)
    assert sum(event.name == "loops::rotate" for event in profile.events()) <= 2  # the mapped call, and the real one
    mapped = jax.jit(jax.vmap(looped("jax").rotate, axes))
    np.testing.assert_allclose(mapped(*arrays), wanted)
    assert "while" not in mapped.lower(*arrays).as_text()


def test_vmap_over_what_is_one_value_a_call():
    c, x = RANDOM.random((4, 3)), RANDOM.random(2)
    wanted = np.polynomial.polynomial.polyval(x, c.T)
    np.testing.assert_allclose(torch.vmap(looped("torch").horner, (0, None))(torch.tensor(c), torch.tensor(x)), wanted)
    np.testing.assert_allclose(jax.vmap(looped("jax").horner, (0, None))(c, x), wanted)
    shifts = torch.arange(3)
    assert torch.vmap(lambda shift: looped("torch").scaled(2, 3, shift=shift))(shifts).tolist() == [6, 7, 8]


def test_torch_traces_it():
    m = looped("torch")
    r, p = torch.rand(3, 3, dtype=torch.float64, requires_grad=True), torch.rand(5, 3)
    torch.library.opcheck(torch.ops.loops.rotate.default, (r, p.double(), torch.tensor(2.0)))
    torch.library.opcheck(torch.ops.loops.make_body.default, (p, torch.tensor(2)))

    def function(r, p):
        return m.scaled(m.rotate(r, p, 2.0).detach(), 2, shift=3), *m.split(m.offset(p))

    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for given_p in (p, p[:4]):
        assert all(map(torch.equal, compiled(r, given_p), function(r, given_p)))


def test_jax_without_64_bits():
    m = looped("jax")
    with jax.enable_x64(False):
        x = jnp.arange(3.0)
        assert (m.blend(x, 4).dtype, m.blend(x, 4).tolist()) == ("float32", [3, 3.25, 3.5])
        assert jax.jit(m.scaled)(x, 2.0).tolist() == m.scaled(x, 2).tolist() == [1, 3, 5]
        assert m.scaled(1.5, 2).dtype == "float32"
        assert m.split(2460000.125 + 2**-10)[1] == jax.jit(lambda: m.split(2460000.125 + 2**-10))()[1] == 0.125 + 2**-10
        assert jax.vmap(lambda x: m.offset(x, 0.1))(x).tolist() == (np.arange(3) + 0.1).astype("f4").tolist()
        with pytest.raises(OverflowError, match="without jax_enable_x64"):
            np.asarray(m.offset(jnp.full(2, 3e38)))
    assert jax.jit(m.scaled)(jnp.ones(2, "f4"), 2.0).dtype == "float32"


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
def test_sharded_rows_stay_on_their_devices(axis_type):
    mesh = jax.make_mesh((4,), ("rows",), (axis_type,))
    r, p, gain = RANDOM.random((1, 2, 3, 3)), RANDOM.random((8, 1, 3)), RANDOM.random(2)
    rows = jax.device_put(p, NamedSharding(mesh, P("rows")))
    rotate = jax.jit(looped("jax").rotate)
    with jax.set_mesh(mesh):
        result = rotate(r, rows, gain)
        assert "all-gather" not in rotate.lower(r, rows, gain).compile().as_text()
    assert result.sharding.spec[0] == "rows"
    np.testing.assert_allclose(*as_tuple(result), reference(r, p, gain))


def test_a_tensor_in_gives_tensors_out():
    m = looped()
    assert torch.equal(m.blend(4, torch.arange(3.0)[None].T), torch.tensor([[1], [1.75], [2.5]], dtype=torch.float64))
    assert isinstance(m.blend(np.ones(3), torch.ones(3)), np.ndarray)
    y = torch.zeros(2, 2, dtype=torch.float64)
    m.add_to([1, 2], y)
    assert (y.tolist(), y._version) == ([[1, 2], [2, 4]], 1)


@pytest.mark.parametrize(
    ("target", "array"),
    [("cpython", np.asarray), ("cpython", torch.tensor), ("torch", torch.tensor), ("jax", jnp.asarray)],
)
def test_quantised_blocks_on_every_target(target, array):
    module = cwrap.load(MODULES / "arrays/records.yaml", target=target)
    blocks = np.zeros((2, 3), module.Block.dtype)
    blocks["scale"], blocks["weights"] = np.arange(6).reshape(2, 3) / 2, np.arange(-12, 12).reshape(2, 3, 4)
    given = array(blocks.view("u1").reshape(2, 3, 9))
    np.testing.assert_array_equal(
        module.dequantise(given), (blocks["scale"][..., None] * blocks["weights"]).reshape(2, 12)
    )
    two = array(np.array([(1, -1), (2, -2)], module.Point.dtype).view("u1").reshape(2, 8))
    assert np.asarray(module.shifted(two)).view("f4").ravel().tolist() == [2, -1, 3, -2]
    assert np.asarray(module.fill(1)).tobytes() == cwrap.load(MODULES / "arrays/records.yaml").fill(1).tobytes()
    assert module.corner(array(np.arange(8, dtype="f4").view("u1").reshape(2, 2, 8))) == 7
    with pytest.raises(ValueError, match="last dimension of 9"):
        module.dequantise(array(np.zeros((2, 3, 8), "u1")))
    samples = np.zeros(1, module.Sample.dtype)
    samples["phase"] = 10**9
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="1000000000, which is no member of Phase"):
        np.asarray(module.count_total(array(samples.view("u1").reshape(1, -1))))
