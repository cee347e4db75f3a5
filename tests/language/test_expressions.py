"""The C++ that a declaration holds: defaults, values, trims, and the constants in its shapes."""

import re
import warnings

import numpy as np
import pytest

import cwrap
from support import faults, generated, module_fixture, write

pytestmark = [pytest.mark.oldest_python, pytest.mark.sanitized]

m = module_fixture("language/expressions.yaml")


def test_values(m):
    assert (m.quotient(7, 2), m.quotient(7, 0, 1), m.square(3), m.real_square(65537)) == (3, 1, 9, 65537**2 // 65536)
    assert (m.called(-705, 2), m.passed(7, 4), m.ratio(1, 0), m.ratio(1, 2)) == (-52, 3, np.inf, 0.5)
    assert (m.at_least_one(0.5), m.at_least_one(2.5), m.flag(), m.flag(5)) == (1, 2.5, 1, 5)
    assert (m.trimmed(2).tolist(), m.fixed_callback(), m.no_callback()) == ([1, 0], 6, -1)
    assert (m.next_seed(2**63), m.sign(-0.5)) == (2**63 + 1, -1)
    assert (m.last_seed(2**63 + 5), m.top_bit(), m.own_names()) == (2**63 + 4, -(2**31), 8.001)
    assert (m.padded(2), m.share(2), m.second(2**40), m.index(2)) == (8, 4, 2**40, 8)
    assert (m.bare_default(np.zeros(3)), m.bare_default(np.zeros(3), 1), m.own_default()) == (2, 1, 3)
    assert m.no_constants(np.zeros((2, 3))) == 23
    assert (m.BYTES, m.bytes_out(bytes(12)).shape) == (12, (24,))


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("quotient", (7, 0), ValueError, r"quotient\(\): n divides by zero"),
        ("quotient", (-(2**31), -1), OverflowError, "n must fit int32"),
        ("square", (65537,), OverflowError, "n must fit int32"),
        ("real_square", (1,), ValueError, "n divides by zero"),
        ("called", (1, 0), ValueError, "n divides by zero"),
        ("called", (-(2**63), -1), OverflowError, "n overflows"),
        ("passed", (1, 0), ValueError, "a divides by zero"),
        ("passed", (-(2**31), -1), OverflowError, "a overflows"),
        ("biggest", (), OverflowError, "the result must fit int32"),
        ("shortened", (65541, 1), OverflowError, "must fit int16"),
        ("trimmed", (1.5,), ValueError, "trimmed to 1.5"),
        ("trimmed", (np.nan,), ValueError, "trimmed to nan"),
        ("bytes_out", (bytes(11),), ValueError, "BYTES=12"),
    ],
)
def test_arithmetic_is_checked(m, name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(m, name)(*arguments)


@pytest.mark.parametrize(("name", "length"), [("width", 4), ("depth", 3), ("count", 5), ("linked", 6), ("offset", 5)])
def test_the_compiler_says_what_is_a_constant(m, name, length):
    getattr(m, name)(np.zeros(length))
    for wrong in (length - 1, length + 1):
        with pytest.raises(ValueError, match=rf"x has shape \({wrong},\), expected \(.*={length},\)"):
            getattr(m, name)(np.zeros(wrong))


def test_a_constant_solves_and_sizes(m):
    assert (m.rows(np.zeros(12)), m.made().shape) == (3, (3,))


def test_a_capital_that_is_no_constant_is_a_dimension(m):
    assert m.capitals(np.zeros((1, 2, 3, 4, 5))) == 12345


def test_a_macro_from_the_flags_is_a_constant(tmp_path):
    text = "compile_args: [-DW=3]\nfunctions: [{name: f, cname: long, return: long, arguments: [CONSTANT arg_W, {arg: 'const double x[W]', pass: false}]}]"
    f = cwrap.load(write(tmp_path, {"flagged.yaml": text})).f
    assert f(np.zeros(3)) == 3
    with pytest.raises(ValueError, match="W=3"):
        f(np.zeros(2))


@pytest.mark.parametrize("code", ["constexpr int width = 4;", "enum { width = 4 };", "'#define width 4'"])
def test_a_lower_case_constant_must_be_listed(tmp_path, code):
    text = f"code: {code}\n" + "functions: [{name: f, arguments: [CONSTANT arg_width, 'const double x[width]']}]"
    with pytest.raises(cwrap.Error, match=r"(?s)'width' takes any length.*constants: \[int width\]"):
        cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cwrap.generate(write(tmp_path, {"m.yaml": text.replace("arg_", "") + "\nconstants: [int width]"}), tmp_path)


def test_a_length_that_only_the_compiler_can_tell_from_a_constant(tmp_path):
    text = "code: void f(int N, double*);\nfunctions:\n- {name: f, arguments: [int len, 'double x[N]']}"
    with pytest.raises(cwrap.Error, match=r"C is never told the length .?'N.?' of"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


@pytest.mark.parametrize(
    "rest",
    [
        "arguments: [CONSTANT y1, {arg: bool y1, pass: false}]",
        "arguments: [{arg: bool y1, pass: '!y1'}]",
        "arguments: [bool y1, {arg: 'double x[3]', copy: '!y1', output: true}]",
        "arguments: [bool y1], raises: {when: arg_y1, message: 'got {y1}'}",
    ],
)
def test_a_bare_name_that_would_be_the_c_librarys(tmp_path, rest):
    said = faults(tmp_path, f"functions:\n- {{name: f, {rest}}}")
    assert re.search(r"(?s)m.yaml:2:\d+: error: 'y1' is looked up in C.*write arg_y1; .*`::y1`", said)


def test_a_type_may_have_the_name_of_an_argument(tmp_path):
    with pytest.warns(UserWarning, match="'node' is looked up in C"):
        assert "(node*)arg_node" in generated(
            tmp_path, "functions: [{name: f, arguments: [{arg: long node, pass: (node*)arg_node}]}]"
        )


def test_a_default_that_may_mean_a_constant_or_an_argument(tmp_path):
    text = "code: enum { n = 4 };\nfunctions: [{name: f, arguments: [int n, {arg: int k, default: n}]}]"
    assert "'n' is both an argument and a constant of C's" in faults(tmp_path, text)
    assert "call.narrow<int>(n, " in generated(tmp_path, text + "\nconstants: [int n]")


def test_ones_own_min_max_and_ceil_div_go_first(tmp_path):
    text = """
        code: |
          static double max(const double* x, int n) { return x[n - 1]; }
          static int min(int a, int b) { return a < b ? a : b; }
          #define ceil_div(a, b) std::ceil((a) / (b))
        functions:
          - {name: up, cname: double, return: double, arguments: [{arg: double a, pass: "ceil_div(arg_a, 0.5) * arg_n"}, {arg: int n, value: "ceil_div(3, 2)", pass: false}]}
          - {name: last, cname: double, return: double, arguments: [{arg: "const double x[n]", pass: "max(arg_x, arg_n)"}]}
          - {name: least, cname: double, return: double, arguments: [{arg: double a, pass: "min(arg_a, 10)"}]}
    """
    m = cwrap.load(write(tmp_path, {"extremes.yaml": text}))
    assert (m.last(np.arange(3.0)), m.least(2.5), m.up(1.25)) == (2, 2, 6)


def test_defines_reach_a_header_without_a_suffix(tmp_path):
    text = "headers: [core]\ndefines: [DIM=3]\nconstants: [int dim]"
    header = "#ifndef DIM\n#define DIM 2\n#endif\nconstexpr int dim = DIM;\n"
    assert cwrap.load(write(tmp_path, {"suffixless.yaml": text, "core": header})).dim == 3


def test_a_constant_that_tracing_cannot_see_must_be_listed(tmp_path):
    text = "code: constexpr int Wd{4};\nfunctions: [{name: f, arguments: [{arg: 'const float x[Wd]', default: NULL}]}]"
    with pytest.raises(cwrap.Error, match=r"(?s)while tracing, 'Wd' is 0.*constants: \[int Wd\]"):
        cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path, target="jax")
