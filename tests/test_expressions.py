"""The C++ that a declaration holds: defaults, values, trims, and the constants in its shapes."""

import warnings

import numpy as np
import pytest

import cwrap
from support import command, module_fixture, write

m = module_fixture("expressions.yaml")


def test_values(m):
    assert (m.quotient(7, 2), m.quotient(7, 0, 1), m.square(3), m.real_square(65537)) == (3, 1, 9, 65537**2 // 65536)
    assert (m.called(-705, 2), m.passed(7, 4), m.ratio(1, 0), m.ratio(1, 2)) == (-52, 3, np.inf, 0.5)
    assert (m.at_least_one(0.5), m.at_least_one(2.5), m.flag(), m.flag(5)) == (1, 2.5, 1, 5)
    assert (m.trimmed(2).tolist(), m.fixed_callback(), m.no_callback()) == ([1, 0], 6, -1)
    assert (m.next_seed(2**63), m.sign(-0.5)) == (2**63 + 1, -1)
    assert (m.last_seed(2**63 + 5), m.top_bit(), m.own_names()) == (2**63 + 4, -(2**31), 8.001)
    assert (m.padded(2), m.share(2), m.second(2**40), m.index(2)) == (8, 4, 2**40, 8)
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


def test_a_lower_case_constant_is_a_warning(tmp_path):
    text = "code: constexpr int width = 4;\nfunctions: [{name: f, arguments: [CONSTANT arg_width, 'const double x[width]']}]"
    with pytest.warns(UserWarning, match=r"(?s)'width' takes any length.*constants: \[int width\]"):
        cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cwrap.generate(write(tmp_path, {"m.yaml": text.replace("arg_", "") + "\nconstants: [int width]"}), tmp_path)


def test_a_bare_name_in_a_constant(tmp_path):
    text = "code: static void f(int, double*) {}\nfunctions:\n- name: f\n  arguments:\n  - CONSTANT n\n  - double x[n]"
    write(tmp_path, {"m.yaml": text})
    assert "m.yaml:5:5: warning: 'n' is looked up in C" in command("check", "m.yaml", cwd=tmp_path).stderr
    said = command("build", "m.yaml", "-o", "out", cwd=tmp_path, check=False).stderr
    assert "m.yaml:5:5: error: 'n' is not declared in C" in said
    assert "hint: write arg_n" in said


def test_ones_own_min_and_max_go_first(tmp_path):
    text = """
        code: |
          static double max(const double* x, int n) { return x[n - 1]; }
          static int min(int a, int b) { return a < b ? a : b; }
        functions:
          - {name: last, cname: double, return: double, arguments: [{arg: "const double x[n]", pass: "max(arg_x, arg_n)"}]}
          - {name: least, cname: double, return: double, arguments: [{arg: double a, pass: "min(arg_a, 10)"}]}
    """
    m = cwrap.load(write(tmp_path, {"extremes.yaml": text}))
    assert (m.last(np.arange(3.0)), m.least(2.5)) == (2, 2)


def test_defines_reach_a_header_without_a_suffix(tmp_path):
    text = "headers: [core]\ndefines: [DIM=3]\nconstants: [int dim]"
    header = "#ifndef DIM\n#define DIM 2\n#endif\nconstexpr int dim = DIM;\n"
    assert cwrap.load(write(tmp_path, {"suffixless.yaml": text, "core": header})).dim == 3


def test_a_constant_that_tracing_cannot_see_is_a_warning(tmp_path):
    text = "code: constexpr int Wd{4};\nfunctions: [{name: f, arguments: [{arg: 'const float x[Wd]', default: NULL}]}]"
    with pytest.warns(UserWarning, match=r"(?s)while tracing, 'Wd' is 0.*constants: \[int Wd\]"):
        cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path, target="jax")
