"""float4_e2m1fn and float8_e8m0fnu on every target, against ml_dtypes."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import cwrap
from support import MODULES, faults, module_fixture

pytestmark = pytest.mark.sanitized

PATH = MODULES / "arrays/microscaling.yaml"
FLOAT4, E8M0 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
ALL_BYTES = np.arange(256, dtype=np.uint8)
ALL_FLOAT4 = ALL_BYTES[:16].view(FLOAT4)

m = module_fixture(PATH)
on_jax = module_fixture(PATH, target="jax")
on_torch = module_fixture(PATH, target="torch")


def as_tensor(array):
    if array.dtype == E8M0:
        return torch.from_numpy(array.view(np.uint8)).view(torch.float8_e8m0fnu)
    return torch.from_numpy(array)


def as_numpy(array):
    if isinstance(array, tuple):
        return tuple(map(as_numpy, array))
    if isinstance(array, torch.Tensor) and array.dtype == torch.float8_e8m0fnu:
        return array.view(torch.uint8).numpy().view(E8M0)
    return np.asarray(array)


@pytest.fixture(
    scope="module",
    params=[("cpython", np.asarray), ("cpython", as_tensor), ("cpython", jnp.asarray), ("torch", as_tensor), ("jax", jnp.asarray)],
    ids=["numpy", "tensors", "dlpack", "torch", "jax"],
)  # fmt: skip
def call(request):
    target, convert = request.param
    module = cwrap.load(PATH, target=target)

    def call(name, *arguments):
        with jax.enable_x64():
            return as_numpy(getattr(module, name)(*(convert(x) if isinstance(x, np.ndarray) else x for x in arguments)))

    return call


def nibbles(packed):
    """A byte for each half of a byte, which is how ml_dtypes holds float4."""
    return np.stack([packed & 15, packed >> 4], axis=-1).reshape(*packed.shape[:-1], -1)


def assert_same_bits(actual, expected):
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(actual.view(np.uint8), expected.view(np.uint8))


def around_each_value(dtype):
    """Each value of both types, each midpoint, the neighbours of those in `dtype`, and the special values."""
    exact = np.unique([*ALL_FLOAT4.astype(float), 8, *2.0 ** np.arange(-130, 129)])
    points = np.concatenate([exact, (exact[1:] + exact[:-1]) / 2, 1.5 * 2.0 ** np.arange(-130, 128)])
    info = np.finfo(dtype)
    with np.errstate(over="ignore"):
        points = np.append(points, [np.inf, np.nan, info.max, info.smallest_subnormal]).astype(dtype)
        near = np.concatenate([points, *(np.nextafter(points, dtype(limit)) for limit in (np.inf, -np.inf))])
    return np.concatenate([near, -near])


def test_every_bit_pattern_widens(call):
    assert_same_bits(call("widen4", ALL_BYTES), nibbles(ALL_BYTES).view(FLOAT4).astype(np.float32))
    scales = ALL_BYTES.view(E8M0)
    np.testing.assert_array_equal(call("widen8", scales), scales.astype(np.float32))
    np.testing.assert_array_equal(call("same", scales), scales.astype(np.float32))  # float16 could not hold them


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_at_each_value_and_between(call, dtype):
    x = around_each_value(dtype)
    packed, scales = call("narrow", x)
    with np.errstate(all="ignore"):
        assert_same_bits(nibbles(packed).view(FLOAT4), x.astype(FLOAT4))
        assert_same_bits(scales, x.astype(E8M0))


def test_rows_and_odd_lengths(call):
    rows = ALL_BYTES[:24].reshape(2, 3, 4)
    for name in ("widen_rows", "widen_each"):
        assert_same_bits(call(name, rows), nibbles(rows).view(FLOAT4).astype(np.float32))
    assert call("narrow", np.float32([1, 2, -6]))[0].tolist() == [0x42, 0x0F]


def test_a_hook_reads_elements(m):
    with pytest.raises(ValueError, match="w starts with -1.5"):
        m.widen_rows(cwrap.pack([-1.5, 0], "float4_e2m1fn"))


@pytest.mark.parametrize("name", ["convert4", "copy4"])
def test_convert_rounds_a_list_and_packs_an_array_of_exact_values(call, name):
    x = around_each_value(np.float64)
    x = x[abs(x) < 7][1:]
    assert_same_bits(call(name, x.tolist()), x.astype(FLOAT4).astype(np.float32))
    assert call(name, np.float32([0.5, -6, 3])).tolist() == [0.5, -6, 3]
    assert call(name, np.uint8([0xF1])).tolist() == [0.5, -6]
    for unfit in (7, -7.0, np.inf, np.nan):
        with pytest.raises(OverflowError, match="must fit float4_e2m1fn"):
            call(name, [1, unfit])
    with pytest.raises(Exception, match="each element of w must be exactly a float4_e2m1fn, got 2.5"):
        call(name, np.float32([1, 2.5]))
    with pytest.raises(TypeError, match="w must be an array of uint8"):
        call(name, np.int8([1]))


def test_convert_makes_scales_only_of_numbers_that_they_can_hold(call):
    np.testing.assert_array_equal(call("convert8", [1, 3, 0.7, np.nan]), [1, 4, 0.5, np.nan])
    for unfit in (0, False, -1.0, np.inf, 1.5 * 2.0**127):
        with pytest.raises(OverflowError, match="must fit float8_e8m0fnu"):
            call("convert8", [unfit])
    for other in (bool, np.uint8, np.float32):
        with pytest.raises(TypeError, match="s must be an array of float8_e8m0fnu"):
            call("convert8", np.ones(2, other))


def test_scalars(call):
    assert (call("product", -2.5, 3), call("product", 6.9), call("halve", 2.9)) == (-8, 1.5, 1.5)
    for w, s in [(7, 1), (np.nan, 1), (np.inf, 1), (1, 0), (1, -2), (1, np.inf)]:
        with pytest.raises(OverflowError, match="w must fit float4_e2m1fn" if s == 1 else "s must fit float8_e8m0fnu"):
            call("product", w, s)


def test_a_loop_rounds_and_checks_each_scalar(call):
    assert_same_bits(call("halve_each", np.float32([5, 1.5, -6])), np.float32([2, 1, -3]))
    assert call("halve_each") == 1.5
    with pytest.raises(Exception, match="w must fit float4_e2m1fn, got 8"):
        call("halve_each", np.float32([1, 8]))


def test_an_array_of_ml_dtypes_has_a_byte_each_and_so_needs_convert(m):
    expected = ALL_FLOAT4.astype(np.float32)
    for array in (ALL_FLOAT4, jnp.asarray(ALL_FLOAT4)):
        assert_same_bits(m.convert4(array), expected)
    assert_same_bits(m.convert4(ALL_FLOAT4[::-3][1:]), expected[::-3][1:].copy())
    assert_same_bits(m.same(ALL_FLOAT4), expected)
    assert m.product(FLOAT4(3), E8M0(4)) == 12
    with pytest.raises(TypeError, match="uint8 that holds packed float4_e2m1fn, got dtype float4_e2m1fn"):
        m.widen4(ALL_FLOAT4)


@pytest.mark.parametrize("name", ["widen4", "convert4", "copy4", "same", "widen_each"])
def test_jax_takes_its_own_float4(on_jax, name):
    function, x = getattr(on_jax, name), ALL_FLOAT4[1:]
    assert_same_bits(np.asarray(jax.jit(function)(jnp.asarray(x))), x.astype(np.float32))
    rows = ALL_FLOAT4.reshape(4, 4)
    assert_same_bits(np.asarray(jax.vmap(function)(jnp.asarray(rows))), rows.astype(np.float32))


def test_jax_refuses_other_packed_types_and_ragged_bytes(on_jax):
    with pytest.raises(TypeError, match="got an array of uint4"):
        on_jax.widen4(jnp.zeros(4, jnp.uint4))
    with pytest.raises(ValueError, match="a row of w must fill whole bytes"):
        on_jax.widen_rows(jnp.zeros((2, 3), FLOAT4))


@pytest.mark.parametrize("target", ["cpython", "torch"])
def test_pytorchs_pairs_are_packed_float4(target):
    module, packed = cwrap.load(PATH, target=target), ALL_BYTES[:8]
    pairs, expected = torch.from_numpy(packed).view(torch.float4_e2m1fn_x2), nibbles(packed).view(FLOAT4).astype("f4")
    for function in (module.widen4, module.convert4, module.copy4, module.widen_each):
        assert_same_bits(function(pairs).numpy(), expected)
    assert_same_bits(module.widen_rows(pairs.view(2, 4)).numpy(), expected.reshape(2, 8))
    assert module.convert4(pairs[::2]).tolist() == expected.reshape(4, 4)[:, :2].ravel().tolist()
    with pytest.raises(TypeError, match="float4_e2m1fn_x2"):
        module.same(pairs)


@pytest.mark.oldest_torch
def test_torch_traces_pairs_and_scales(on_torch):
    def both(pairs, x):
        packed, scales = on_torch.narrow(x)
        return on_torch.widen4(pairs) + on_torch.widen4(packed) * on_torch.widen8(scales)

    pairs = torch.tensor([0x42], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    compiled = torch.compile(both, fullgraph=True, backend="aot_eager")
    assert compiled(pairs, torch.tensor([0.5, 3])).tolist() == [1.25, 14]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pack_rounds_and_unpack_widens(dtype):
    x = around_each_value(dtype)
    x = x[abs(x) < 7]
    packed = cwrap.pack(x, "float4_e2m1fn")
    assert_same_bits(nibbles(packed).view(FLOAT4), x.astype(FLOAT4))
    assert_same_bits(cwrap.unpack(packed, "float4_e2m1fn", len(x)), x.astype(FLOAT4).astype(np.float32))


def test_pack_takes_any_real_numbers_that_fit():
    assert cwrap.pack(ALL_FLOAT4, "float4_e2m1fn").tobytes().hex() == "1032547698badcfe"
    assert cwrap.pack([[1, 2], [-6, 5]], "float4_e2m1fn").tolist() == [[0x42], [0x6F]]
    for unfit in (7, np.nan, -np.inf):
        with pytest.raises(OverflowError, match=r"must fit float4_e2m1fn \(-6 to 6\)"):
            cwrap.pack([0, unfit], "float4_e2m1fn")
    with pytest.raises(TypeError, match="must be real numbers"):
        cwrap.pack([1j], "float4_e2m1fn")
    with pytest.raises(TypeError, match="must be integers"):
        cwrap.pack(ALL_FLOAT4, "int4")


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("{arg: float4_e2m1fn w, default: 7}", "the default 7 does not fit float4_e2m1fn"),
        ("{arg: float4_e2m1fn w, default: .nan}", "does not fit float4_e2m1fn"),
        ("{arg: float8_e8m0fnu s, default: 0}", "the default 0 does not fit float8_e8m0fnu"),
        ("{arg: 'const float4_e2m1fn w[4]', layout: strided}", "float4_e2m1fn"),
    ],
)
def test_faults(tmp_path, argument, message):
    assert message in faults(tmp_path, f"functions: [{{name: f, arguments: [{argument}]}}]")


def test_a_gradient_cannot_be_packed(tmp_path):
    text = """
        functions:
          - {name: f, backward: g, arguments: [int n, "const float4_e2m1fn w[n]", {arg: "float y[n]", output: true}]}
          - {name: g, arguments: [int n, "const float grad_y[n]", {arg: "float4_e2m1fn grad_w[n]", output: true}]}
    """
    assert "m.yaml:3:65: error: the gradient 'grad_w' cannot be packed" in faults(tmp_path, text, target="jax")
