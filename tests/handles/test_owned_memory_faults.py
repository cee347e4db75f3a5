"""What a declaration may get wrong about memory that C owns, and what cwrap makes of a sound one without compiling."""

import re

import pytest

import cwrap
from support import faults, generated, write

TYPES = """\
types:
  Csc: {struct: [int n, "const double x[nnz]"]}
  Loop: {struct: ["const int a[b[0]]", "const int b[a[0]]"]}
  Vector: {struct: [int n, "double x[n]"]}
  Pool*: {handle: Pool}
  Block*: {handle: Block, free: "give_back($pointer, $Pool)"}
"""
SUPPLIED = "{arg: 'double x[n]', output: true, free: free}"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("return: Csc, arguments: []", "a Csc cannot be returned: the dimension 'nnz' of 'x' is no member"),
        ("device: cuda, return: Vector, arguments: []", "on a GPU cannot return a struct with arrays"),
        (f"arguments: [{SUPPLIED[:-1]}, bounds: [0, 1]}}, int n]", "bounds"),
        ("return: Loop, arguments: []", "the shape of 'a' depends on itself"),
        ("return: Block*, arguments: []", "a Block needs $Pool, so f() must make it hold exactly one"),
        ("return: Block*, arguments: [{arg: Pool* p, keep_alive: false}]", "a Block needs $Pool"),
        ("return: Block*, arguments: [{arg: Pool* p, nullable: true}]", "a Block needs $Pool"),
        ("return: Block*, arguments: [Pool* p, Pool* q]", "a Block needs $Pool"),
        ("return: {type: Pool*, free: 'g($pointer, arg_n)'}, arguments: [int n]", "arg_n is gone by then"),
        ("return: {type: Pool*, free: g($ponter)}, arguments: []", "did you mean 'pointer'"),
        ("return: {type: char*, free: 'g($pointer, $Pool)'}, arguments: [Pool* p]", "this `free` has no $Pool"),
        ("return: {type: 'double[2]', strides: [1, 2]}, arguments: []", "does not have 2 axes"),
        (f"arguments: [{SUPPLIED}]", "nothing gives the dimension 'n' of 'x'"),
        (f"arguments: [{SUPPLIED}, double n]", "where an integer is needed"),
        (f"vectorize: true, arguments: [{SUPPLIED}, int n, double a]", "`vectorize` cannot gather 'x'"),
        (f"device: cuda, arguments: [{SUPPLIED}, int n]", "C cannot supply 'x' on a GPU"),
        ("arguments: [{arg: 'double x[2]', output: true, free: free, trim: 1}]", "`trim` cannot apply to 'x'"),
        ("arguments: [{arg: 'double* x[2]', output: true, free: free}]", "for which C gets a `double**`"),
        ("arguments: [{arg: 'double x[2]', output: true, free: free, borrowed: true}]", "not ours to free"),
        ("arguments: [{arg: 'double x[2]', borrowed: true}]", "`borrowed` cannot apply to 'x'"),
        ("arguments: [{arg: 'double x[2]', free: free}]", "`free` is for memory that C allocates"),
        ("arguments: [{arg: 'double x[2]', strides: [2]}]", "`strides` is for an array in C's memory"),
        ("arguments: [{arg: P* p, fields: [{arg: 'double x[2]', strides: [2]}]}]", "`strides` is for an array in C's"),
    ],
)
def test_a_faulty_function(tmp_path, function, message):
    found = faults(tmp_path, f"{TYPES}functions:\n  - {{name: f, {function}}}\n")
    assert message in found and "m.yaml:8:" in found


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("'double x[size]'", "the dimension 'size' of 'x' is no member"),
        ("double size, 'double x[size]'", "'size' cannot give a length of 'x'"),
        ("{arg: int n, borrowed: true}", "`borrowed` cannot apply to 'n'"),
        ("{arg: int n, default: 1}", "`default` cannot apply to a handle's field"),
        ("int n, {arg: 'double x[n]', layout: strided}", "does not say where C has the elements"),
    ],
)
def test_a_faulty_field(tmp_path, fields, message):
    assert message in faults(tmp_path, f"types:\n  T*: {{handle: T, fields: [{fields}]}}\nfunctions: []\n")


@pytest.mark.parametrize(
    ("members", "use", "message"),
    [
        ("'const real x[n]'", "return: S, dtypes: [float32]", "a S cannot be returned: 'x' has the type `real`"),
        ("{arg: int k, if_true: 7, if_false: 5}", "return: S", "a S cannot be returned: 'k' has `if_true`"),
        ("'double x[n][n]', {arg: int step, value: 8 * view_x.ld}", "return: S", "'step' does not show how far apart"),
        (
            "{arg: 'double x[n][n]', layout: any}, {arg: int step, value: 'view_x.stride[0]'}",
            "return: S",
            "no member has the stride of 'x' along axis 1",
        ),
        ("{arg: 'double x[n]', strides: [step]}", "arguments: [S s]", "the stride 'step' is no member"),
        ("{arg: 'double x[n]', strides: [n, 1]}", "arguments: [S s]", "does not have 2 axes"),
    ],
)
def test_a_faulty_struct(tmp_path, members, use, message):
    text = f"types:\n  S: {{struct: [int n, {members}]}}\nfunctions:\n  - {{name: f, {use}}}\n"
    assert message in faults(tmp_path, text)


def test_a_framework_refuses_an_array_that_c_supplies(tmp_path):
    text = f"functions:\n  - {{name: f, arguments: [int n, {SUPPLIED}]}}\n"
    assert "an array that C supplies" in faults(tmp_path, text, target="jax")


def test_the_stub(tmp_path):
    generated(tmp_path, f"{TYPES}functions:\n  - {{name: f, arguments: [const Vector* a, int n, {SUPPLIED}]}}\n")
    stub = (tmp_path / "out" / "m.pyi").read_text()
    assert "    n: int\n    x: numpy.typing.NDArray[numpy.float64]" in stub
    assert "-> numpy.typing.NDArray[numpy.float64]: ..." in stub and "_TensorT" not in stub.partition("def f")[2]


def test_the_prototype(tmp_path):
    seen = []

    class Prototypes(cwrap.Plugin):
        def process_option(self, option, wrapper):
            seen.append(str(wrapper.signature.c_prototype))

    text = f"functions:\n  - {{name: f, arguments: [int n, {SUPPLIED}]}}\n"
    cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path / "out", plugins=[Prototypes()])
    assert seen == ["void f(int n, double** x)"]


def test_c_must_take_the_address_of_a_pointer(tmp_path):
    text = f"code: static void f(int, double*) {{}}\nfunctions:\n  - {{name: f, arguments: [int n, {SUPPLIED}]}}\n"
    with pytest.raises(cwrap.Error, match=r"must take a T\*\*"):
        cwrap.load(write(tmp_path, {"m.yaml": text}))


WRONG_MEMBERS = """\
code: |
  struct Q { int n, k; double* x; float* f; };
  struct F : Q {}; struct R : Q {}; struct D : Q {}; struct H : Q {};
  static Q q() { return {}; } static F f() { return {}; } static R r() { return {}; } static void d(const D*) {}
types:
  Q:
    struct:
      - int n
      - double xx[n]  # Q has no member 'xx'
      - double k  # the field k is not declared as C has it
  F:
    struct:
      - int n
      - double f[n]  # 'f' does not have the type of the member f
  R:
    struct:
      - int n
      - int lacking  # R has no member 'lacking'
  D:
    array:
      rows: $view.shape[0]  # D has no member 'rows'
      f: $view.data  # '$view.data' does not have the type of the member f
  H*:
    handle: H
    fields:
      - int n
      - float x[n]  # 'x' does not have the type of the member x
      - int gone  # H has no member 'gone'
functions:
  - {name: q, return: Q}
  - {name: f, return: F}
  - {name: r, return: R}
  - {name: d, arguments: [{arg: "const double x[n]", as: const D*}]}
"""


def test_the_compiler_checks_each_member_at_its_line(tmp_path):
    with pytest.raises(cwrap.Error) as caught:
        cwrap.load(write(tmp_path, {"m.yaml": WRONG_MEMBERS}))
    for number, line in enumerate(WRONG_MEMBERS.splitlines(), 1):
        if message := line.partition("# ")[2]:
            assert re.search(rf"m\.yaml:{number}:\d+: error: {re.escape(message)}", str(caught.value))
