"""What a declaration may get wrong about `fields`, parts and `as`, and what cwrap then says."""

import re

import pytest

import cwrap
from support import faults, write

TYPES = """\
types:
  Vector: {struct: [int n, "const double x[n]"]}
  Pair: {parts: [int n, "const double x[n]"]}
  Matrix: {array: {rows: "$view.shape[0]", columns: "$view.shape[1]", data: $view.data}}
  Tensor: {array: "make($view.data, $view.size, $dtype)", dtypes: {float32: F32}}
  Sized: {parts: [{arg: int n, from: count, default: 3}, "const double x[n]"]}
  Bare: {array: {data: $view.data}}
"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{arg: P p, fields: [CONSTANT 1]}", "a field needs a name"),
        ("{arg: P p, fields: [{arg: int n, defualt: 1}]}", "did you mean 'default'"),
        ("{arg: P p, fields: [int n, {arg: int m, member: n}]}", "the member n is filled twice"),
        ("{arg: P p, fields: [{arg: int n, member: n + 1}]}", "'n + 1' is not the name of a member"),
        (
            "{arg: P p, fields: [{arg: int n, output: true}]}",
            "C cannot set 'n', since it gets 'p' as const or by value",
        ),
        ("{arg: P* p, fields: [int n], output: true}", "`output` cannot apply to 'p', which has `fields`"),
        ("{arg: P* p, fields: [int n], default: NULL}", "`default` cannot apply to 'p', which comes from its fields"),
        ("{arg: 'P p[2]', fields: [int n]}", "'p' has `fields`, so it is one struct"),
        ("{arg: P p, fields: [int n]}, double n", "'n' is declared twice, in different ways"),
        ("{arg: P p, fields: ['const double x[n]']}", "C is never told the length 'n' of 'x'"),
        ("{arg: P p, fields: [int n]}, {arg: 'char w[bytes(p)]', workspace: true}", "'p' is filled only after"),
        ("{arg: int n, member: m}", "`member` cannot apply to 'n', which is no field"),
        ("{arg: int n, from: size}", "`from` cannot apply to 'n'"),
        ("{arg: int n, init: start}", "`init` cannot apply to 'n', which has no `fields`"),
        ("Vector* v", "whatever C writes to 'v' is lost"),
        ("const Vector* v, 'const double y[v.m]'", "'v' has no 'm'"),
        ("const Vector* v, 'const double y[v]'", "the dimension 'v' of 'y' is not an integer"),
        ("{arg: Vector v, list: count}, int count", "a list cannot hold a 'Vector', which has parts"),
        ("'const Vector v[k]', int k", "an array cannot hold 'Vector'"),
        ("{arg: Vector v, default: zero}", "a Vector can only default to None"),
        ("{arg: const Vector* v, keep_alive: true}", "the struct that C gets for 'v' lasts only for the call"),
        ("{arg: Sized p, nullable: true}", "C would get a null 'p.x', but 'p.count' would not be 0"),
        (
            "{arg: 'const double a[m][n]', as: Matrix*, keep_alive: true}",
            "the descriptor that C gets for 'a' lasts only",
        ),
        ("const Pair* p", "C has no Pair, and gets the parts of 'p' one by one"),
        ("const Matrix* a", "as: const Matrix*}`"),
        ("Matrix a", "Matrix only describes an array"),
        ("{arg: int n, as: Matrix}", "`as` cannot apply to 'n', which has no shape"),
        ("{arg: 'const double a[m][n]', as: Matirx*}", "did you mean 'Matrix'"),
        ("{arg: 'const double a[n]', as: Matrix}", "Matrix needs axis 1 of 'a', whose shape is [n]"),
        ("{arg: 'const double a[n]', as: Tensor}", "Tensor cannot describe an array of float64"),
        ("{arg: 'const double a[n]', as: Bare}", "C is never told the length 'n' of 'a'"),
        ("{arg: 'const float a[n]', as: Tensor, pass: arg_a}", "`as` and `pass` both say what C gets"),
        ("{arg: 'const float a[n]', as: {float64: Tensor}}", "`as` has no descriptor for float32"),
    ],
)
def test_an_argument(tmp_path, arguments, message):
    text = faults(tmp_path, f"{TYPES}functions:\n  - {{name: f, arguments: [{arguments}]}}\n")
    assert re.search(r"m\.yaml:9:\d+: error: ", text) and message in text


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{struct: [{arg: int n, from: 'shape(0)'}]}", "'shape(0)' is not a path"),
        ("{struct: [int n], instance_of: a b}", "'a b' is not the name of a class"),
        ("{struct: ['const double x[n]']}", "C is never told the length 't.n' of 't.x'"),
        ("{struct: ['const double x[k * k]']}", "nothing gives the dimension 't.k' of 't.x'"),
        ("{struct: [int n, 'const double x[n]', const T* next]}", "is defined in terms of itself"),
        ("{struct: [int n], parts: [int n]}", "a type has `struct` or `parts`, not both"),
        ("{parts: []}", "the type has no parts"),
        ("{array: {data: $veiw.data}}", "`array` has no $veiw"),
        ("{array: 'make($view.data, $dtype)'}", "nothing says what $dtype stands for"),
        ("{array: 'make($view.data)', dtypes: {flaot32: F}}", "did you mean 'float32'"),
    ],
)
def test_a_type(tmp_path, entry, message):
    text = faults(tmp_path, f"types:\n  T: {entry}\nfunctions:\n  - {{name: f, arguments: [T t]}}\n")
    assert re.search(r"m\.yaml:2:\d+: error: ", text) and message in text


@pytest.mark.parametrize("target", ["jax", "torch"])
def test_a_framework_takes_no_object_with_parts(tmp_path, target):
    text = faults(tmp_path, f"{TYPES}functions:\n  - {{name: f, arguments: [Vector v]}}\n", target=target)
    assert "m.yaml:9:" in text and "list its members under `fields`" in text


def test_a_backward_function_needs_the_same_init(tmp_path):
    text = """functions:
      - {name: f, backward: g, arguments: [{arg: P* p, init: start, fields: [float a, "const float x[1]", {arg: "float y[1]", output: true}]}]}
      - {name: g, arguments: [{arg: P* p, init: other, fields: [float a, "const float grad_y[1]", {arg: "float grad_x[1]", output: true}]}]}
    """
    assert "after `init: start` here too" in faults(tmp_path, text, target="jax")


STRUCT = """\
code: |
  struct P { short n; float* x; float y[2]; int s[2]; };
  static int f(P p) { return p.n; }
functions:
  - name: f
    return: int
    arguments:
      - arg: P p
        fields:
"""


def test_the_compiler_checks_each_member_at_its_line(tmp_path):
    fields = ["int lacking", "const double x[1]", "float y[2]", "{arg: int k, member: 's[2]'}"]
    with pytest.raises(cwrap.Error) as caught:
        cwrap.load(write(tmp_path, {"m.yaml": STRUCT + "".join(f"          - {field}\n" for field in fields)}))
    text = str(caught.value)
    assert re.search(r"m\.yaml:10:\d+: error: P has no member 'lacking'", text)
    assert re.search(r"m\.yaml:11:\d+: error: 'x' does not have the type of the member x", text)
    assert re.search(r"m\.yaml:12:\d+: error: .*this member is an array", text)
    assert re.search(r"m\.yaml:13:\d+: error: .*this member is no array with an item 2", text)


def test_a_member_of_another_number_type_warns_and_is_checked(tmp_path):
    with pytest.warns(UserWarning, match=r"m.yaml:10:.*'n' is declared as int64, but the member n is int16"):
        m = cwrap.load(write(tmp_path, {"m.yaml": f"{STRUCT}          - int64_t n\n"}))
    assert m.f(-7) == -7
    with pytest.raises(OverflowError, match="n must fit int16"):
        m.f(2**15)
