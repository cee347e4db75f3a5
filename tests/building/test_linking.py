"""The user's symbols and flags never meet libm's, or reach the checks."""

import math
import os
import shutil

import pytest

import cwrap
from support import command, python, run, write

pytestmark = pytest.mark.oldest_python

GAMMA = "headers: [math.h]\nfunctions: [{name: gamma, return: double, arguments: [double x]}]\n"
SOURCE = '__attribute__((visibility("default"))) double gamma(double x) { return x + 100; }'
CC = os.environ.get("CC", "cc")


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"own.c": SOURCE})
    run(CC, "-fPIC", "-c", "own.c", cwd=tmp_path)
    return tmp_path


@pytest.mark.parametrize("keys", ["sources: [own.c]", "libraries: [m, own]\nlibrary_dirs: [.]"])
def test_ones_own_function_beats_libms(folder, keys):
    run("ar", "rc", "libown.a", "own.o", cwd=folder)
    assert cwrap.load(write(folder, {"own_gamma.yaml": GAMMA + keys})).gamma(1) == 101


def test_a_shared_librarys_function_that_libm_would_take_is_an_error(folder):
    run(CC, "-shared", "own.o", "-o", "libown.so", cwd=folder)
    with pytest.raises(cwrap.Error, match=r"'gamma' would be taken from \S*libm\.so"):
        cwrap.load(write(folder, {"m.yaml": GAMMA + "libraries: [own]\nlibrary_dirs: [.]"}))


def test_so_is_one_that_only_a_source_calls_even_without_binutils(folder, monkeypatch):
    run(CC, "-shared", "own.o", "-o", "libown.so", cwd=folder)
    monkeypatch.setattr(
        shutil, "which", lambda name, which=shutil.which: None if name in ("nm", "readelf") else which(name)
    )
    text = "sources: [user.c]\nlibraries: [own]\nlibrary_dirs: [.]\ncompile_args: [-fno-builtin]"
    with pytest.raises(cwrap.Error, match=r"(?s)'gamma' would be taken from.*if either one will do"):
        cwrap.load(
            write(folder, {"m.yaml": text, "user.c": "double gamma(double); double f(void) { return gamma(1); }"})
        )


def test_a_real_number_in_the_place_of_a_length_is_an_error(tmp_path):
    text = """
        code: static void fill(int n, double value, double* x) { while (n--) x[n] = value; }
        functions: [{name: fill, arguments: [double value, int n, "double x[n]"]}]
    """
    with pytest.raises(cwrap.Error, match=r"m.yaml:2:\d+: error: 'value' is declared as float64, but argument 1"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


def test_every_missing_symbol_is_named_at_once(tmp_path):
    text = (
        'code: extern "C" void a(), b(); void c(int);\nfunctions: [{name: a}, {name: b}, {name: c, arguments: [int x]}]'
    )
    with pytest.raises(cwrap.Error, match=r"uses the symbols 'a', 'b', 'c\(int\)', which nothing defines"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


def test_openmp_needs_only_its_compiler_flag(tmp_path):
    source = "int sum(int n) {\n int s = 0;\n#pragma omp parallel for reduction(+ : s)\n for (int i = 0; i < n; i++) s += i;\n return s; }"
    text = 'compile_args: [-fopenmp]\nsources: [k.c]\ncode: extern "C" int sum(int);\nfunctions: [{name: sum, return: int, arguments: [int n]}]'
    write(tmp_path, {"m.yaml": text, "k.c": source})
    command("build", "m.yaml", "-o", ".", cwd=tmp_path, env={"CC": "gcc", "CXX": "g++"})
    assert python("import m; print(m.sum(100))", cwd=tmp_path) == "4950"


FAST = """
headers: [k.h, math.h]
sources: [k.c]
functions:
  - {name: is_fast, return: int}
  - name: same
    return: float
    before_call: CWRAP_CHECK(!isnan(arg_x), "not a number");
    arguments: [float x]
"""
KERNELS = """
#include "k.h"
float same(float x) { return x; }
int is_fast(void) {
#ifdef __FAST_MATH__
  return 1;
#endif
  return 0;
}
"""


@pytest.mark.parametrize("in_header", [False, True])
def test_fast_math_reaches_the_kernels_alone(tmp_path, monkeypatch, in_header):
    monkeypatch.setenv("CFLAGS", "-Ofast")
    files = {"k.h": "float same(float x); int is_fast(void);", "k.c": KERNELS}
    if in_header:
        files = {"k.h": KERNELS.replace('#include "k.h"', ""), "k.c": ""}
    m = cwrap.load(
        write(tmp_path, {"fast.yaml": FAST + "compile_args: [-ffast-math, -std=c++11, -fno-exceptions]", **files})
    )
    assert (m.is_fast(), m.same(math.inf), math.ulp(0) * 2 > math.ulp(0)) == (1, math.inf, True)
    with pytest.raises(ValueError, match="not a number"):
        m.same(math.nan)
    with pytest.raises(OverflowError):
        m.same(1e300)


def test_ones_own_variable_beats_libms_function(tmp_path):
    write(tmp_path, {"own.c": "double gamma = 1.5; double pressure(double e) { return (gamma - 1) * e; }"})
    run(CC, "-w", "-fno-builtin", "-fPIC", "-c", "own.c", cwd=tmp_path)
    run("ar", "rc", "libown.a", "own.o", cwd=tmp_path)
    text = 'code: extern "C" double pressure(double);\nlibraries: [own]\nlibrary_dirs: [.]\nfunctions: [{name: pressure, return: double, arguments: [double e]}]'
    assert cwrap.load(write(tmp_path, {"gas.yaml": text})).pressure(10) == 5


def test_a_name_that_libc_keeps_for_old_programs_is_an_error(tmp_path):
    write(tmp_path, {"own.c": "double step(double x) { return x + 1; }"})
    run(CC, "-fPIC", "-shared", "own.c", "-o", "libown.so", cwd=tmp_path)
    text = 'code: extern "C" double step(double);\nlibraries: [own]\nlibrary_dirs: [.]\nfunctions: [{name: step, return: double, arguments: [double x]}]'
    with pytest.raises(cwrap.Error, match=r"'step' would be taken from \S*libc\.so"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


def test_a_misspelt_function_gets_the_compilers_suggestion(tmp_path):
    text = (
        "code: static int twice(int x) { return 2 * x; }\nfunctions: [{name: twise, return: int, arguments: [int x]}]"
    )
    with pytest.raises(cwrap.Error, match=r"m.yaml:2:\d+: error: .*twise.*did you mean .twice"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


def test_a_function_that_only_its_argument_finds(tmp_path):
    text = """
        compile_args: [-fdiagnostics-color=always]
        code: "namespace ns { enum Side { left }; inline int f(Side, int x) { return x; } }"
        functions: [{name: f, return: int, arguments: [CONSTANT ns::left, int x]}]
    """
    assert cwrap.load(write(tmp_path, {"found.yaml": text})).f(3) == 3
