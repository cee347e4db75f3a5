"""A declaration is held against C's prototype."""

import math
import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cwrap
from support import command, generated, write

pytestmark = pytest.mark.oldest_python

INTEGERS = ("int8_t", "uint8_t", "int", "unsigned", "int64_t", "uint64_t")
DTYPES = dict(zip(INTEGERS, ("i1", "u1", "i4", "u4", "i8", "u8"), strict=True))
PAIRS = [(declared, real) for declared in (*INTEGERS, "double") for real in INTEGERS]

HEADER = """
#include <stdarg.h>
#include <stdint.h>
#include <complex>
inline double scaled(int n, double alpha) { return n * alpha; }
inline int count(short n, const double*) { return n; }
inline long length(size_t n, const double*) { return long(n); }
inline int stride(int8_t step) { return step; }
inline double half(double x) { return x / 2; }
inline long double wide(double x) { return (long double)x * x; }
inline float single(float x) noexcept { return x; }
inline bool truth(bool flag) { return flag; }
inline int byte(char c) { return (unsigned char)c; }
inline long by_reference(const int& x, int y = 1) { return x + y; }
inline int variadic(int first, ...) { return first; }
inline int (*const through_pointer)(int8_t) = stride;
#define doubled(x) ((x) * 2)
#define renamed half
inline int overloaded(int) { return 4; }
inline int overloaded(long) { return 8; }
template <class T> int width(T) { return sizeof(T); }
template <class A, class B> A instance(B x) { return A(x); }
namespace hidden {
enum Side { left, right };
inline int found_by_argument(Side side, int x) { return side + x; }
inline int qualified(int x) { return x; }
}
struct Functor { long operator()(long x) const { return x; } };
inline Functor functor;
inline long three(char, char, long x) { return x; }
#define TWO 1, 2
inline int calls = 0;
"""
FUNCTIONS = """
headers: [k.hpp]
types: {"hidden::Side": {enum: ["hidden::left", "hidden::right"]}}
functions:
  - {name: scaled, return: double, arguments: [double n, double alpha]}
  - {name: count, return: int, arguments: [size_t n, "const double x[n]"]}
  - {name: length, return: long, arguments: [int n, "const double x[n]"]}
  - {name: stride, return: int, arguments: ["CONSTANT view_x.stride[0]", {arg: "const double x[2]", layout: strided, pass: false}]}
  - {name: half, return: int, arguments: [double x]}
  - {name: wide, return: double, arguments: [double x]}
  - {name: single, return: double, arguments: [double x]}
  - {name: truth, return: int, arguments: [double flag]}
  - {name: byte, return: int, arguments: [int c]}
  - {name: by_reference, return: long, arguments: [long x]}
  - {name: variadic, return: int, arguments: [long first, long second]}
  - {name: through_pointer, return: int, arguments: [int x]}
  - {name: doubled, return: int, arguments: [long x]}
  - {name: renamed, return: double, arguments: [int x]}
  - {name: overloaded, return: int, arguments: [long x]}
  - {name: width, return: int, arguments: [short x]}
  - {name: instance, cname: "instance<long, int>", return: long, arguments: [long x]}
  - {name: found_by_argument, return: int, arguments: ["hidden::Side side", int x]}
  - {name: qualified, cname: "hidden::qualified", return: int, arguments: [long x]}
  - {name: functor, return: long, arguments: [long x]}
  - {name: two_in_one, cname: three, return: long, arguments: ["CONSTANT ',', 2", long x]}
  - {name: two_in_a_macro, cname: three, return: long, arguments: [CONSTANT TWO, long x]}
  - {name: once, cname: stride, return: int, arguments: ["CONSTANT ++calls + arg_x", {arg: int x, pass: false}]}
  - {name: clamped, cname: stride, return: int, before_call: "if (arg_x > 9) arg_x = 9;", arguments: [int x]}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    header = HEADER + "".join(f"inline {real} same_{real}({real} x) {{ return x; }}\n" for real in INTEGERS)
    text = FUNCTIONS + "".join(
        f"  - {{name: {declared}_to_{real}, cname: same_{real}, return: {real}, arguments: [{declared} x]}}\n"
        for declared, real in PAIRS
    )
    path = write(tmp_path_factory.mktemp("prototypes"), {"held.yaml": text, "k.hpp": header})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        module = cwrap.load(path)
    lines = text.lstrip("\n").splitlines()
    found = {}
    for warning in caught:
        line, message = re.match(r".*?:(\d+):\d+: warning: (.*)", str(warning.message)).groups()
        found.setdefault(re.search(r"name: (\w+)", lines[int(line) - 1])[1], []).append(message)
    return module, found


@pytest.fixture
def m(built):
    return built[0]


def test_each_difference_is_a_warning_at_its_line(built):
    found = {name: messages for name, messages in built[1].items() if "_to_" not in name}
    assert found.pop("scaled") == ["'n' is declared as float64, but argument 1 of scaled is int32"]
    assert found.pop("half") == ["the result is declared as int32, but half returns float64"]
    assert sorted(found) == [
        *("by_reference", "byte", "clamped", "count", "instance", "qualified", "single", "through_pointer"),
        *("variadic", "wide"),
    ]
    for declared, real in PAIRS:
        is_safe = declared != "double" and np.can_cast(DTYPES[declared], DTYPES[real])
        assert (f"{declared}_to_{real}" in built[1]) != is_safe


def test_a_real_number_in_the_place_of_an_integer_is_an_error(tmp_path):
    text = """
        code: static double scaled(int n, double alpha) { return n * alpha; }
        functions: [{name: scaled, return: double, arguments: [double alpha, int n]}]
    """
    with pytest.raises(cwrap.Error, match=r"(?s)m.yaml:2:\d+: error: 'alpha' is declared as float64.*C's order"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


EDGES = st.builds(
    lambda bits, sign, step: sign * 2**bits + step,
    *map(st.sampled_from, ([0, 7, 8, 31, 32, 63, 64], [1, -1], [-1, 0, 1])),
)


@given(st.sampled_from(PAIRS), EDGES)
def test_a_value_arrives_whole_or_raises(built, pair, value):
    declared, real = pair
    function = getattr(built[0], f"{declared}_to_{real}")
    value = float(value) if declared == "double" else value
    if all(np.iinfo(DTYPES[ctype]).min <= value <= np.iinfo(DTYPES[ctype]).max for ctype in pair if ctype in DTYPES):
        assert function(value) == value
    else:
        with pytest.raises(OverflowError, match=r"_to_\w+\(\): x must fit u?int"):
            function(value)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda m: m.scaled(1.5, 2),
            ValueError,
            r"scaled\(\): n must be a whole number to become int32, got 1.5",
        ),
        (lambda m: m.scaled(math.nan, 2), ValueError, "whole number"),
        (lambda m: m.scaled(math.inf, 2), OverflowError, "n must fit int32"),
        (lambda m: m.count(np.zeros(40_000)), OverflowError, "n must fit int16"),
        (lambda m: m.stride(np.zeros(201)[::200]), OverflowError, r"view_x.stride\[0\] must fit int8"),
        (lambda m: m.half(3), ValueError, "the result must be a whole number"),
        (lambda m: m.half(2.0**40), OverflowError, "the result must fit int32"),
        (lambda m: m.wide(1e200), OverflowError, "the result must fit float64"),
        (lambda m: m.single(1e300), OverflowError, "x must fit float32"),
        (lambda m: m.byte(256), OverflowError, "c must fit"),
        (lambda m: m.by_reference(2**32), OverflowError, "x must fit int32"),
        (lambda m: m.variadic(2**32, 0), OverflowError, "first must fit int32"),
        (lambda m: m.through_pointer(128), OverflowError, "x must fit int8"),
        (lambda m: m.doubled(2**31), OverflowError, "the result must fit int32"),
        (lambda m: m.instance(2**32), OverflowError, "x must fit int32"),
        (lambda m: m.qualified(2**32), OverflowError, "x must fit int32"),
    ],
)
def test_what_c_would_change_raises(m, call, error, message):
    with pytest.raises(error, match=message):
        call(m)


def test_what_c_keeps_or_only_rounds_passes(m):
    assert (m.scaled(3.0, 2), m.count(np.zeros(3)), m.length(np.zeros(3)), m.half(4), m.wide(3)) == (6, 3, 3, 2, 9)
    assert (m.single(0.1), m.single(math.inf), m.truth(0.5)) == (np.float32(0.1), math.inf, 1)
    assert (m.byte(255), m.byte(-1), m.by_reference(2), m.variadic(1, 2**40), m.clamped(1000)) == (255, 255, 3, 1, 9)
    assert m.once(0) + 1 == m.once(0)


def test_macros_overloads_and_templates_build_as_they_are(m):
    assert (m.doubled(4), m.renamed(3), m.overloaded(2**40), m.width(1), m.functor(2**40)) == (8, 1.5, 8, 2, 2**40)
    assert m.two_in_one(1000) == m.two_in_a_macro(1000) == 1000
    assert m.found_by_argument("right", 2) == 3


def test_the_check_is_one_line_for_a_function_that_a_header_declares(tmp_path):
    text = "code: int twice(int x);\nfunctions: [{name: twice, return: int, arguments: [int x]}]"
    code = generated(tmp_path, text)
    assert "CWRAP_CHECK_PROTOTYPE(int, twice, (arg_x));" in code
    assert "#ifndef twice" not in code


def test_macros_that_only_the_compiler_sees(tmp_path):
    """The header declares each function, but not for this build, in which a file that cwrap never reads has macros."""
    files = {
        "m.yaml": f"""
            headers: [k.hpp]
            compile_args: [-include, "{tmp_path}/unseen.hpp"]
            functions:
              - {{name: only_macro, return: long, arguments: [long x]}}
              - {{name: swapped, return: long, arguments: [long wide, int narrow]}}
              - {{name: renamed, return: long, arguments: [long x]}}
              - {{name: from_table, return: long, arguments: [long x]}}
              - {{name: count_bits, return: int, arguments: [unsigned x]}}
        """,
        "k.hpp": """
            #ifndef UNSEEN
            long only_macro(long x);
            long swapped(long wide, int narrow);
            long renamed(long x);
            #endif
        """,
        "unseen.hpp": """
            #define UNSEEN
            #define only_macro(x) ((x) + 1)
            inline long swapped(int narrow, long wide) { return wide - narrow; }
            #define swapped(wide, narrow) swapped(narrow, wide)
            inline long negated(long x) { return -x; }
            #define renamed negated
            inline struct { long (*entry)(long); } table{negated};
            #define from_table table.entry
            #define count_bits __builtin_popcount
        """,
    }
    m = cwrap.load(write(tmp_path, files))
    assert (m.only_macro(2**40), m.swapped(2**40, 1)) == (2**40 + 1, 2**40 - 1)
    assert (m.renamed(3), m.from_table(4), m.count_bits(7)) == (-3, -4, 3)


def test_the_command_warns_each_time_and_werror_does_not_fail_it(tmp_path):
    text = "code: static int f(int x) { return x; }\nfunctions:\n  - {name: f, return: int, arguments: [long x]}"
    write(tmp_path, {"m.yaml": text})
    for _ in range(2):
        result = command("build", "m.yaml", "-o", "out", cwd=tmp_path, env={"LDFLAGS": "-Wl,--gc-sections"})
        assert "m.yaml:3:40: warning: 'x' is declared as int64" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message", "mended"),
    [
        ('int len, "const double x[n]"', "never told the length 'n' of 'x'", 'int n, "const double x[n]"'),
        ('int m, "const double a[m][n]"', "never told the length 'n' of 'a'", 'int m, "const double a[m][3]"'),
        (
            '{arg: int n, pass: false}, "double x[n]"',
            "never told the length 'n'",
            'CONSTANT view_x.size, "double x[n]"',
        ),
        (
            '"CONSTANT view_a.shape[0]", "double a[m][n]"',
            "never told the length 'n'",
            '"CONSTANT view_a.shape[0]", CONSTANT view_a.ld, "double a[m][n]"',
        ),
        (
            'int k, {arg: "float p[n]", list: k}',
            "never told the length 'n'",
            'int k, int n, {arg: "float p[n]", list: k}',
        ),
        ('int len, "float x[n]"', "never told the length 'n'", 'int len, {arg: "float x[n]", any_length: true}'),
        ('"const double x[...][3]"', "never told how many rows", 'CONSTANT view_x.batch, "const double x[...][3]"'),
        (
            'CONSTANT view_a.ld, "double a[2][N]"',
            "never told the length 'N'",
            '{arg: int k, value: N}, "double a[2][N]"',
        ),
    ],
)
def test_a_length_that_c_is_never_told(tmp_path, arguments, message, mended):
    with pytest.raises(cwrap.Error, match=rf"m.yaml:1:\d+: error: C is {message}"):
        generated(tmp_path, f"functions: [{{name: f, arguments: [{arguments}]}}]")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        generated(tmp_path, f"functions: [{{name: f, arguments: [{mended}]}}]")


@pytest.mark.parametrize(
    "keys",
    [
        "arguments: ['const double x[n]', {arg: int count, default: n}]",
        "arguments: ['const double x[n]', int count], before_call: 'CWRAP_CHECK(arg_n > 0, \"x is empty\");'",
    ],
)
def test_a_length_is_not_told_by_what_leaves_the_count_free(tmp_path, keys):
    with pytest.raises(cwrap.Error, match="C is never told the length 'n'"):
        generated(tmp_path, f"functions: [{{name: f, {keys}}}]")


def test_a_check_that_ties_the_count_to_the_length_tells_it(tmp_path):
    check = 'CWRAP_CHECK(arg_count <= arg_n, "x is too short");'
    text = f"functions: [{{name: f, arguments: ['const double x[n]', int count], before_call: '{check}'}}]"
    assert check in generated(tmp_path, text)


def test_release_gil_tells_c_no_length(tmp_path):
    with pytest.raises(cwrap.Error, match="C is never told the length 'n'"):
        generated(tmp_path, 'functions: [{name: f, release_gil: arg_n > 9, arguments: [int len, "float x[n]"]}]')
