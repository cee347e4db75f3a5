"""The user's names and macros never meet those of the wrappers, the runtime or a stub."""

import sys

import jax
import numpy as np
import pytest
import torch

import cwrap
from support import command, run, write

PORTABLE = """
defines: [T=float, C=2, F=3, V=4, H=5]
compile_args: [-DW=6, -DU=7]
headers: [k.h]
types:
  module: int
  frame: {enum: [call, put]}
constants: [int places]
functions:
  - {name: stack, cname: stack<real>, dtypes: [float32], return: real, arguments: [real x]}
  - {name: result, cname: result<int>, return: module, arguments: [module x, {arg: frame kind, default: call}]}
  - {name: torch, return: int, arguments: [int n, {arg: "const float x[n][C]", layout: F}, {arg: "float y[max(1, n)]", output: true, uninitialized: true}]}
  - {name: name, cname: arg_max, return: int, arguments: [int max, int ctx]}
  - {name: angle, cname: wrap_angle, return: int, arguments: [int self]}
  - {name: scaled, arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}, {arg: int op, kwarg_only: true}, {arg: int keyset, kwarg_only: true, default: 1}]}
"""
HEADER = """
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define abs(a) max(a, -(a))
typedef int module;
enum frame { call, put };
enum { places = F + V + H + W + U };
template <class X> X stack(X x) { return x + 1; }
template <class X> X result(X x, frame kind) { return x + kind; }
static inline int torch(int n, const T* x, T* y) { y[0] = n ? x[0] : -1; return n; }
static inline int arg_max(int a, int b) { return max(a, b); }
static inline int wrap_angle(int a) { return a % 360; }
static inline void scaled(int n, const T* x, T* y, int a, int b) { while (n--) y[n] = x[n] * a * b; }
"""


@pytest.mark.parametrize(
    ("target", "array"), [("cpython", np.asfortranarray), ("jax", jax.numpy.array), ("torch", torch.tensor)]
)
def test_awkward_names(tmp_path, target, array):
    m = cwrap.load(write(tmp_path, {"awkward.yaml": PORTABLE, "k.h": HEADER}), target=target)
    assert [float(number) for number in (m.stack(1), m.result(1), m.result(1, "put"), m.places)] == [2, 1, 2, 25]
    assert [int(m.name(1, ctx=4)), int(m.angle(self=365))] == [4, 5]
    assert [result.tolist() for result in m.torch(array(np.ones((1, 2), "f4")))[1:]] == [[1]]
    if target != "cpython":
        vmap = jax.vmap if target == "jax" else torch.vmap
        assert vmap(lambda x: m.scaled(x, op=2, keyset=3))(array(np.ones((2, 1), "f4"))).tolist() == [[6], [6]]


PYTHON_ONLY = """
module: shadows
defines: [T=float]
code: |
  struct module { int count; };
  static module* call() { return new module{7}; }
  static void pointer(module* m) { delete m; }
  static int count_of(module* m) { return m->count; }
  enum kind { first, second, third };
  struct value { int count, index; kind kind_; double number; };
  template <class... A> void nothing(A...) {}
  static value same(value v) { return v; }
exceptions: {TimeoutError: OSError}
constants: [int numpy = 1]
types:
  module*: {handle: Module, free: pointer}
  kind: {enum: {name: first, value: second, typing: third}}
  value: {struct: [int count, int index, kind kind_, double number], python_name: Value}
  Each: {callback: void(int i)}
defaults: {cname: nothing}
functions:
  - {name: make, cname: call, constructor: true, return: module*}
  - {name: int, cname: count_of, return: int, arguments: [module* self]}
  - {name: kind, arguments: [module* self, kind which]}
  - {name: same, cname: same, return: value, arguments: [value v]}
  - {name: os, arguments: [const char* path]}
  - {name: enum, arguments: [kind which]}
  - {name: typing, arguments: [int n, {arg: "double y[n]", output: true}, "const double x[n]"]}
  - {name: object, arguments: [Each f]}
  - {name: collections}
  - {name: builtins}
  - {name: property}
  - {name: array}
  - {name: float, cname: double, return: double, arguments: [double x]}
"""


def test_awkward_names_in_classes_and_stubs(tmp_path):
    write(tmp_path, {"m.yaml": PYTHON_ONLY})
    command("build", "m.yaml", "-o", ".", cwd=tmp_path)
    use = """
        import shadows
        from typing import assert_type
        assert_type(shadows.float(1), float)
        assert assert_type(shadows.Module().int(), int) == 7
        assert assert_type(shadows.same((1, 2, "name", 3)).kind_, shadows.kind) is shadows.kind["name"]
        shadows.Module().kind("value")
        shadows.os("path")
        with shadows.Module() as module:
            assert_type(module.closed, bool)
    """
    write(tmp_path, {"use.py": use})
    run(sys.executable, "use.py", cwd=tmp_path)
    run(sys.executable, "-m", "mypy", "--strict", "use.py", "shadows.pyi", cwd=tmp_path)


def test_a_macro_that_clashes_is_named_in_a_short_message(tmp_path):
    functions = "".join(f"  - {{name: f{i}, cname: nothing, arguments: [int n, 'double x[n]']}}\n" for i in range(40))
    text = f"headers: [k.h]\nfunctions:\n{functions}"
    write(tmp_path, {"m.yaml": text, "k.h": "#define data 5\nstatic inline void nothing(int, double*) {}"})
    said = command("build", "m.yaml", "-o", ".", cwd=tmp_path, check=False).stderr
    assert len(said.splitlines()) < 50
    assert "the macro 'data' has a name that the wrappers use: add `#undef data` to `code`" in said
    write(tmp_path, {"m.yaml": text + 'code: "#undef data"'})
    command("build", "m.yaml", "-o", ".", cwd=tmp_path)
