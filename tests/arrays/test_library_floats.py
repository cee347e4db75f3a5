"""`types: {bf16_t: bfloat16}`: a library's own type gets the bits of the number, on every target."""

import re

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import cwrap
from support import MODULES, faults, module_fixture, write

pytestmark = pytest.mark.sanitized

PATH = MODULES / "arrays/library_floats.yaml"
BFLOAT16 = ml_dtypes.bfloat16

in_python = module_fixture("arrays/library_floats_in_python.yaml")


def as_tensor(array):
    if array.dtype == BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def plain(result):
    if isinstance(result, tuple):
        return tuple(map(plain, result))
    return result.tolist() if hasattr(result, "tolist") else result


@pytest.fixture(scope="module", params=[("cpython", np.asarray), ("torch", as_tensor), ("jax", jnp.asarray)], ids=["cpython", "torch", "jax"])  # fmt: skip
def call(request):
    target, convert = request.param
    module = cwrap.load(PATH, target=target)

    def converted(value):
        if isinstance(value, list):
            return list(map(converted, value))
        return convert(value) if isinstance(value, np.ndarray) else value

    return lambda name, *arguments: plain(getattr(module, name)(*map(converted, arguments)))


def bits(number):
    return int(np.array(number, BFLOAT16).view(np.uint16))


@pytest.mark.parametrize(("name", "dtype"), [("negate", BFLOAT16), ("negate", np.float16), ("negate_class", BFLOAT16)])
def test_arrays_values_and_outputs(call, name, dtype):
    x = np.array([1.5, -0.25], dtype)
    assert call(name, x, 0.75) == ([-1.5, 0.25, 0.75], -0.25)
    assert call(name, x) == ([-1.5, 0.25, 3], -0.25)
    assert call(name, np.int8([2, 5]), 1) == ([-2, -5, 1], 5)


def test_results_and_rounding(call):
    assert call("negated", 2.5) == -2.5
    assert call("bits_of", 0.1) == bits(0.1)
    with pytest.raises(OverflowError, match="x must fit bfloat16"):
        call("bits_of", 1e39)


def test_a_literal_is_a_number_and_a_constant_of_the_type_is_itself(call):
    assert (call("bits_of"), call("bits_of_two"), call("bits_of_third", 1)) == (bits(1.5), bits(2), bits(1 / 3))


def test_traced(call):
    assert call("traced_bits", 2.5, 0.5) == bits(2.5) << 16 | bits(0.5)
    assert call("traced_bits", np.array(2.5, BFLOAT16)) == bits(2.5) << 16 | bits(3)
    assert call("negate_traced", np.array([1.5, 2], BFLOAT16)) == [-1.5, -2]


def test_c_may_take_an_array_as_it_may_take_cwraps_own_halves(call):
    x = np.array([[1.5, 2]], BFLOAT16)
    assert call("respelled", x[0], x, x[0]) == bits(1.5) + bits(2) + 2


def test_loops(call):
    x = np.array([[1.5, 2], [3, -0.5]], BFLOAT16)
    assert call("negate_each", x) == [[-1.5, -2], [-3, 0.5]]
    assert call("negate_rows", x) == ([[-1.5, -2, 3], [-3, 0.5, 3]], [2, -0.5])
    assert call("negate_rows", x, x[0]) == ([[-1.5, -2, 1.5], [-3, 0.5, 2]], [2, -0.5])
    assert call("low_nibbles", cwrap.pack([[-6, 1], [0.5, 2]], "float4_e2m1fn")) == [15, 1]


def test_a_name_of_dtypes_is_the_librarys_type(call):
    assert [call("code_of", *given) for given in (["float32"], [], ["float16"], ["bfloat16"])] == [0, 1, 1, 2]


def test_lists_fields_and_packed_arrays(call):
    assert call("first_of", [0.5, 1.0]) == 0.5
    assert call("first_of_first", [np.float16([2.5])]) == 2.5
    assert call("scaling", 0.5, np.array([1, 2.5], BFLOAT16)) == (bits(0.5), 2.5)
    assert call("low_nibble", cwrap.pack([-6, 1], "float4_e2m1fn")) == 15


def test_structs_callbacks_constants_and_returned_arrays(in_python):
    pair = in_python.negate_pair((1.5, (0.25, 3)))
    assert (pair.first, pair.rest) == (-1.5, (3, 0.25))
    assert in_python.Pair.dtype["first"] == BFLOAT16
    assert in_python.apply(lambda x, one: x + float(one[0]), 0.5) == 1.5
    assert in_python.kOneAndAHalf == 1.5
    assert in_python.table().dtype == BFLOAT16 and in_python.table()[0] == 1.5


def test_what_would_spoil_the_bits_does_not_compile(tmp_path):
    text = """
        code: |
          typedef uint16_t bf16_t;
          typedef uint32_t wide_t;
          static void takes_float(float) {}
          static void takes_wide(wide_t) {}
          static void takes_half(bf16_t) {}
          static float gives_float() { return 1; }
        types:
          bf16_t: bfloat16
          wide_t: bfloat16
        functions:
          - {name: takes_wide, arguments: [wide_t x]}
          - {name: takes_float, arguments: [bf16_t x]}
          - {name: gives_float, return: bf16_t, arguments: []}
          - {name: takes_half, arguments: [{arg: int n, pass: false}, {arg: bf16_t x, value: n}]}
    """
    with pytest.raises(cwrap.Error) as caught:
        cwrap.load(write(tmp_path, {"m.yaml": text}))
    message = str(caught.value)
    assert re.search(r"m.yaml:10:.*wide_t is declared as bfloat16, but its size in bytes is not 2", message)
    assert all(f"m.yaml:{line}:" in message for line in (13, 14, 15))
    assert "this integer may be a number or its bits" in message


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("arguments: [{arg: bf16_t x, default: 0x3f80}]", "0x3f80 may be a number or its bits"),
        ("arguments: [{arg: bf16_t x, value: 0x3f80}]", "0x3f80 may be a number or its bits"),
        ("dtypes: [bfloat16, bf16_t], arguments: [real x]", "the dtype bfloat16 is listed twice"),
        ("dtypes: [pair_t], arguments: [real x]", "'pair_t' cannot be a dtype"),
    ],
)
def test_faults(tmp_path, function, message):
    text = f"types: {{bf16_t: bfloat16, pair_t: complex64}}\nfunctions: [{{name: f, {function}}}]"
    assert re.search(f"m.yaml:2:.*{message}", faults(tmp_path, text))


def test_a_function_on_the_cpu_cannot_have_a_type_that_only_nvcc_sees(tmp_path):
    text = """
        headers: [kernel.cuh]
        cuda: {archs: [90]}
        types: {bf16_t: bfloat16}
        functions: [{name: f, arguments: [bf16_t x]}]
    """
    write(tmp_path, {"kernel.cuh": "typedef unsigned short bf16_t;\n__global__ void kernel(bf16_t) {}"})
    assert re.search("m.yaml:4:.*only nvcc sees the type bf16_t", faults(tmp_path, text))
