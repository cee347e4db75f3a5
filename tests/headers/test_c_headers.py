"""C headers: those that only C accepts, and those that would mean something else in C++."""

import math
import os
import sysconfig

import numpy as np
import pytest

import cwrap
from support import command, module_fixture, python, run, write

pytestmark = pytest.mark.oldest_python

m = module_fixture("headers/only_c.yaml")
meaning = module_fixture("headers/c_meaning.yaml")
A = np.arange(1.0, 10).reshape(3, 3)


def test_parameters_of_c99(m):
    assert m.rotate(1 + 2j, new=1) == (1 + 2j) * 1j
    assert (m.trace(A), m.corner(A[:2], namespace=1), m.sum3(A[0])) == (np.trace(A), 7, 6)
    assert m.diagonal(A) == A.diagonal().prod()


def test_keywords_of_cpp_as_names(m):
    assert m.throw(try_=2) == -2
    assert m.tight(5) == ("\0", 5)
    assert m.make_shape("private") == (m.kind.private, (0, 2), 7, 9)
    assert m.apply(lambda new, scale: new * int(scale[0]), 21) == 42


def test_bodies_and_initialisers_are_compiled_as_c(m):
    with m.new(3) as items:
        items.template += 1
        assert items.first() == 4
    assert m.count_calls() == 101
    assert (m.is_odd([1, 2]).tolist(), m.next(1)) == ([True, False], 2)
    assert (m.SIDE, m.PRIMES, m.PRIME_BYTES, m.ROUND, m.LETTERS) == (3, 4, 16, 4, "abc")


@pytest.mark.zig
def test_c_says_how_long_a_table_is(m):
    assert (m.SPARSE_BYTES, m.LAST, m.PAIR_BYTES) == (8 * 4, 70, 4 * 4)


def test_members_after_atomic_and_empty_ones_are_where_c_has_them(m):
    assert m.atomics() == (1, "\2", 3)


def test_a_layout_that_differs_is_an_error(tmp_path):
    header = "#include <stdint.h>\nstruct s { char a; int new; };"
    command(
        "generate",
        write(tmp_path, {"m.yaml": "headers: [m.h]", "m.h": header}),
        "-o",
        tmp_path / "out",
        "--adapt-headers",
    )
    check = [
        *os.environ.get("CXX", "c++").split(),
        "-std=c++17",
        "-w",
        "-fsyntax-only",
        "-xc++",
        tmp_path / "out/m.headers.h",
    ]
    run(*check)
    assert "C and C++ disagree on the offset of new in struct s" in run(*check, "-fpack-struct", check=False).stderr


def test_math_has_the_prototypes_of_c_in_a_c_header(meaning):
    single = np.float32(0.1)
    assert meaning.big(100) == meaning.big_macro(100) == math.exp(100)
    assert meaning.big_macro([100, 1]).tolist() == meaning.big([100, 1]).tolist() == [math.exp(100), math.exp(1)]
    assert meaning.mixed(single) == math.pow(single, single) + math.sqrt(single) + math.ldexp(single, 200) + 3


def test_so_has_a_call_that_is_not_spelled_as_a_plain_one(meaning):
    assert meaning.bracketed(100) == 2 * math.cosh(100) + math.ldexp(100, 200)
    assert meaning.bracketed_macro(100) == math.sinh(100)
    assert meaning.handed_on(100) == 2.0**200 + math.expm1(100)


def test_cpp_in_a_branch_that_c_skips_does_not_make_a_header_cpp(meaning):
    assert meaning.beside_branches(100) == math.exp(100)


def test_cpp_keeps_its_overloads(meaning):
    assert meaning.in_code(100) == meaning.in_cpp_header(100) == meaning.in_hook(100) == math.inf
    assert meaning.in_a_method(1000) == pytest.approx(1000)


def test_such_a_header_is_still_compiled_with_the_wrappers(meaning):
    """So a loop can inline its functions."""
    assert meaning.is_cpp()


def test_where_the_prototypes_cannot_be_imposed_c_compiles_the_header(tmp_path):
    header = "#include <stdlib.h>\ndouble exp(double);\nstatic inline double f(float x) { return exp(x) * abs(-1.5); }"
    text = "{headers: [m.h], compile_args: [-w], functions: [{name: f, return: double, arguments: [float x]}]}"
    assert cwrap.load(write(tmp_path, {"m.yaml": text, "m.h": header})).f(100) == math.exp(100)


def test_so_are_the_calls_of_macros(m):
    assert (m.size_in_bits(np.float32(1)), m.size_in_bits(1.0), m.doubled(2)) == (32, 64, 4)


SMALL = {
    "m.yaml": "{headers: [m.h], functions: [{name: bits, return: int, arguments: [long x]}]}",
    "m.h": "#define bits(x) _Generic((x), long: 64, default: 0)\n",
}


def test_a_macro_alone_may_need_c_and_an_edit_may_end_that(tmp_path):
    path = write(tmp_path, SMALL)
    assert cwrap.load(path).bits(1) == 64
    write(tmp_path, {"m.h": "static inline int bits(long new) { return 32 + new; }\n"})
    assert cwrap.load(path).bits(1) == 33
    write(tmp_path, {"m.h": "#ifdef __cplusplus\nstatic inline int bits(long) { return 16; }\n#endif\n"})
    assert cwrap.load(path).bits(1) == 16


def test_the_prototype_is_still_checked_and_other_faults_still_show(tmp_path):
    path = write(tmp_path, {**SMALL, "m.h": "static inline int bits(short new) { return new; }\n"})
    with pytest.warns(UserWarning, match="'x' is declared as int64, but argument 1 of bits is int16"):
        cwrap.load(path)
    path.write_text(SMALL["m.yaml"].replace("name: bits", "name: bist"))
    with pytest.raises(cwrap.Error, match="bist") as caught:
        cwrap.load(path)
    assert "short new" not in str(caught.value)


def test_another_build_system_gets_the_two_files(tmp_path):
    command("generate", write(tmp_path, SMALL), "-o", tmp_path / "out", "--adapt-headers")
    flags = ["-fPIC", f"-I{tmp_path}", f"-I{cwrap.get_include()}", f"-I{sysconfig.get_path('include')}"]
    run(*os.environ.get("CC", "cc").split(), *flags, "-c", "m.headers.c", cwd=tmp_path / "out")
    cxx = os.environ.get("CXX", "c++").split()
    run(*cxx, *flags, "-std=c++17", "-shared", "m.cpp", "m.headers.o", "-o", "m.so", cwd=tmp_path / "out")
    assert python("import m; print(m.bits(1))", cwd=tmp_path / "out") == "64"
