"""Following a hint leads to a file that works."""

import re
import warnings

import jax
import numpy as np
import pytest

import cwrap
from support import faults, write


def hint_of(folder, text, **keywords):
    return "\n".join(re.findall("hint: (.*)", faults(folder, text, **keywords)))


def quoted(hint):
    return re.findall("`(.*?)`", hint)


def load(folder, text, **keywords):
    return cwrap.load(write(folder, {"hinted.yaml": text}), **keywords)


def test_a_pointer_to_one_const_value(tmp_path):
    text = "code: static int f(const int* n) { return *n; }\nfunctions: [{name: f, return: int, arguments: [const int* n]}]"
    array, one = quoted(hint_of(tmp_path, text))
    assert load(tmp_path, text.replace("[const int* n]", f"[{one}]")).f(4) == 4
    assert "`any_length: true`" in hint_of(tmp_path, text.replace("[const int* n]", f'["{array}"]'))
    meant = text.replace("[const int* n]", f'[{{arg: "{array}", any_length: true}}]')
    assert load(tmp_path, meant).f(np.array([5], "i4")) == 5


def test_long_double(tmp_path):
    text = "headers: [math.h]\nfunctions: [{name: sqrtl, return: long double, arguments: [long double x]}]\n"
    (types,) = quoted(hint_of(tmp_path, text).splitlines()[0])
    assert load(tmp_path, text + types).sqrtl(2.25) == 1.5


def test_an_array_of_pointers(tmp_path):
    text = "code: static float f(int m, int n, float** p) { return p[m - 1][n - 1]; }\nfunctions:\n- name: f\n  return: float\n"
    listed, _ = quoted(hint_of(tmp_path, text + "  arguments: [int n, int length, 'float* p[n]']"))
    rows = list(np.arange(6, dtype="f4").reshape(2, 3))
    assert load(tmp_path, text + f"  arguments: [int n, int length, {listed}]").f(rows) == 5


def test_a_null_default_in_quotes(tmp_path):
    text = "functions: [{name: f, cname: bool, return: bool, arguments: [{arg: 'const double x[1]', default: 'NULL'}]}]"
    hint = hint_of(tmp_path, text)
    assert "remove the quotes" in hint
    assert load(tmp_path, text.replace("default: 'NULL'", quoted(hint)[0])).f() is False


def test_a_writable_gradient(tmp_path):
    text = """
        code: static void twice(int n, const float* x, float* y) { while (n--) y[n] = 2 * x[n]; }
        defaults: {cname: twice}
        functions:
          - {name: f, backward: g, arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}]}
          - {name: g, arguments: [int n, "float grad_y[n]", {arg: "float grad_x[n]", output: true}]}
    """
    assert hint_of(tmp_path, text, target="jax").startswith(
        "make it const; if the kernel does write to it, add `copy: true`"
    )
    for mended in ('"const float grad_y[n]"', '{arg: "float grad_y[n]", copy: true}'):
        f = load(tmp_path, text.replace('"float grad_y[n]"', mended), target="jax").f
        assert jax.grad(lambda x, f=f: f(x).sum())(np.ones(2, "f4")).tolist() == [2, 2]


GOOD = "functions:\n  - name: abs\n    return: int\n    arguments: [int x]\n"


@pytest.mark.parametrize("space", [match.start() for match in re.finditer(" ", GOOD)])
def test_a_no_break_space(tmp_path, space):
    text = f"{GOOD[:space]}\xa0{GOOD[space + 1 :]}"
    line, column = GOOD.count("\n", 0, space) + 1, space - GOOD.rfind("\n", 0, space)
    assert f"line {line} has a no-break space in column {column}" in hint_of(tmp_path, text)


@pytest.mark.parametrize(("text", "line"), [(f"```yaml\n{GOOD}```\n", 1), (f"{GOOD}```\n", 5)])
def test_a_markdown_fence(tmp_path, text, line):
    assert hint_of(tmp_path, text) == f"line {line} is a Markdown fence: remove the fences"


@pytest.mark.parametrize(
    ("argument", "mistake"),
    [
        ("int x = -3", "int x = -3"),
        ("{arg: int x, default:-3}", "default:-3"),
        ("{arg: int x, default=-3}", "default=-3"),
    ],
)
def test_a_default_as_other_languages_write_it(tmp_path, argument, mistake):
    text = GOOD.replace("int x", argument)
    assert load(tmp_path, text.replace(mistake, quoted(hint_of(tmp_path, text))[0])).abs() == 3


def test_abbreviated_keys(tmp_path):
    assert hint_of(tmp_path, "libs: [m]\n" + GOOD.replace("arguments", "args")).splitlines() == [
        "did you mean 'libraries'?",
        "did you mean 'arguments'?",
    ]


def test_a_library_under_its_file_name(tmp_path):
    with pytest.raises(cwrap.Error, match="name it as for -l: `m`"):
        load(tmp_path, f"libraries: [libm]\n{GOOD}")


def test_a_buffer_without_a_shape(tmp_path):
    text = "code: static void f(uint8_t* y) { *y = 7; }\nfunctions: [{name: f, arguments: [{arg: uint8_t* y, output: true}]}]"
    for ctype in ("uint8_t", "char"):
        with pytest.raises(cwrap.Error, match="(?s)m.yaml:2:41: error: .*room for one byte.*`value: 0`"):
            cwrap.generate(write(tmp_path, {"m.yaml": text.replace("uint8_t", ctype)}), tmp_path)
    generic = text.replace("arg: uint8_t*", "arg: real*").replace("name: f", "name: f, dtypes: [uint8]")
    cwrap.generate(write(tmp_path, {"m.yaml": generic}), tmp_path)
    with warnings.catch_warnings(action="error"):
        assert load(tmp_path, text.replace("true}", "true, value: 0}")).f() == 7


def test_a_misspelt_constant(tmp_path):
    text = """
        headers: [zlib.h]
        code: static void f(const void*, void*) {}
        functions: [{name: f, arguments: ["const void x[z_Missing]", {arg: "void y[z_Missing]", output: true}]}]
    """
    with pytest.raises(cwrap.Error, match=r"check its spelling, and write `constants: \[int z_Missing\]`"):
        cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path)
