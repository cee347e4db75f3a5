"""What is wrong in a declaration with `dtypes`, `values` or `cases` is an error at its line."""

import re

import pytest

import cwrap
from support import command, faults, generated, write

TWO = "dtypes: {a_t: [float32, int8], b_t: [float32, int8]}"
X = '"const float x[d]"'
MANY = "[int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64]"
LAUNCH = "launch: {grid: 1, block: 1}"


def function(keys):
    return f"functions:\n  - {{name: f, {keys}}}\n"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("dtypes: {float: [float32]}", "'float' is already a type"),
        ("dtypes: {call: [float32]}", "'call' cannot name a dtype"),
        ("dtypes: {class: [float32]}", "'class' cannot name a dtype"),
        ("dtypes: {a b: [float32]}", "'a b' cannot name a dtype"),
        ("dtypes: {t_part: [float32]}", "'t_part' cannot name a dtype"),
        ("dtypes: {t: [float]}", "did you mean 'float32'?"),
        ("dtypes: {t: []}", "this needs a list of `dtypes`"),
        ("dtypes: [float32, {t: int8}]", "`dtypes` mixes dtypes and mappings"),
        ("dtypes: [{a: int8, b: int8}, {a: int16}]", "must have the same names: a, b"),
        ("dtypes: [{a: [int8, int16]}, {a: int16}]", "the combination (int16) is listed twice"),
        (f"dtypes: {{{', '.join(f't{i}: {MANY}' for i in range(9))}}}", "has 1,000,000,000 combinations"),
        (f"dtypes: {{a: {MANY}, b: {MANY}}}, arguments: [{{arg: int d, values: {list(range(11))}}}]", "1,100 comb"),
        ("python_name: {float32: sf}", "this needs a list of `dtypes`"),
        (f"{TWO}, python_name: {{float32_float32: sf}}", "'python_name' has no function for float32_int8"),
        (f"{TWO}, cname: f_$c_t", "nothing says what $c_t stands for"),
        (f"{TWO}, arguments: [dtype c_t]", "'c_t' is not a name of `dtypes`"),
        ("arguments: [dtype t]", "'t' chooses a dtype, but the function has none"),
        (f"{TWO}, arguments: [{{arg: dtype a_t, default: int16}}]", "a_t cannot default to 'int16'"),
        (f"{TWO}, arguments: [{{arg: dtype a_t, default: a_t}}]", "a_t cannot default to 'a_t'"),
        (f"{TWO}, arguments: [{{arg: dtype a_t, output: true}}]", "`output` cannot apply to 'a_t'"),
        (f'{TWO}, arguments: ["dtype a_t[2]"]', "so it is a plain parameter"),
        ("arguments: [{arg: double d, values: [1, 2]}]", "`values` is for an integer, a bool or an enum"),
        ('arguments: [{arg: "const int d[2]", values: [1]}]', "`values` is for an integer, a bool or an enum"),
        ('arguments: [{arg: "int* d", output: true, values: [1]}]', "`values` is for an integer, a bool or an enum"),
        ("arguments: [{arg: int8 d, values: [1, 300]}]", "the value 300 does not fit int8"),
        ("arguments: [{arg: int d, values: [1.5]}]", "the value 1.5 is not an integer"),
        ("arguments: [{arg: int d, values: [16, 0x10]}]", "the value 0x10 is listed twice"),
        ("arguments: [{arg: int d, values: [1, 2], default: 3}]", "the default 3 is not among the `values`"),
        ("cname: f<$d>, arguments: [int d]", "nothing says what $d stands for"),
        ("cname: 'f<$d, $dim>', arguments: [{arg: int d, values: [1]}, int dim]", "nothing says what $dim stands for"),
        ("dtypes: {t: [int8]}, cname: f<$tile>, arguments: [int tile]", "nothing says what $tile stands for"),
        ("cases: [{cname: f_$dtype}], arguments: [{arg: int d, values: [1]}]", "nothing says what $dtype stands for"),
        ("dtypes: {d: [int8]}, arguments: [{arg: int d, values: [1]}]", "`$d` would be both a dtype and a value"),
        ("dtypes: {t: [int8]}, cases: [{when: sizeof($t) > 1}]", "`$t` has a meaning only in `cname` and"),
        ("cases: [{when: arg_d >>= 1}], arguments: [int d]", "`when` must not assign"),
        ("before_call: g<$d>();, arguments: [{arg: int d, values: [1]}]", "`$d` has a meaning only in `cname` and"),
        (f"arguments: [{{arg: int d, values: [1, 2], pass: false}}, {X}]", "C is never told the length 'd'"),
        (f"cases: [{{when: arg_d > 9, cname: g}}, {{cname: h}}], arguments: [{X}]", "C is never told the length 'd'"),
        ("cases: [{cname: g}, {cname: h}]", "this case has no `when`"),
        ("cases: [{when: arg_d = 1}], arguments: [int d]", "`when` must not assign"),
        ("cases: [{when: d > 1}], arguments: [int d]", "write arg_d"),
        (f"cases: [{{when: '1', {LAUNCH}}}, {{cname: h}}]", "this case has no `launch`, but another has"),
        (f'cases: [{{when: "arg_x[0] > 0", {LAUNCH}}}], arguments: [int d, {X}]', "reads 'x' on the host"),
    ],
)
def test_a_fault_is_located(tmp_path, keys, message):
    found = faults(tmp_path, function(keys))
    assert message in found and "m.yaml:2:" in found


def with_backward(forward, backward):
    return f"""
        functions:
          - {{name: f, backward: g, {forward}}}
          - {{name: g, {backward}}}
    """


Y = '{arg: "float y[d]", output: true}'
GRADIENTS = '"const float grad_y[d]", {arg: "float grad_x[d]", output: true}'


@pytest.mark.parametrize(
    ("forward", "backward", "line", "message"),
    [
        (
            f"arguments: [{{arg: int d, values: [1, 2]}}, {X}, {Y}]",
            f"arguments: [{{arg: int d, values: [1]}}, {GRADIENTS}]",
            3,
            "'d' may be 2 in f, but not in its backward function",
        ),
        (
            f"arguments: [int d, {X}, {Y}]",
            f"arguments: [{{arg: int d, values: [1]}}, {GRADIENTS}]",
            3,
            "'d' has `values` here, but may be anything in f",
        ),
        (
            f"{TWO}, arguments: [int d, {X}, {Y}, dtype a_t, dtype b_t]",
            f"dtypes: {{a_t: [float32, int8], b_t: float32}}, arguments: [int d, {GRADIENTS}, dtype a_t]",
            2,
            "no overload with this function's element types on this target, for a_t = float32 and b_t = int8",
        ),
        (
            f"{TWO}, arguments: [int d, {X}, {Y}, dtype a_t, dtype b_t]",
            f"{TWO}, arguments: [int d, {GRADIENTS}, dtype a_t]",
            3,
            "no argument of g says what b_t is",
        ),
        (
            f"arguments: [{{arg: int d, values: [1, 2]}}, {X}, {Y}]",
            f"arguments: [{{arg: int m, values: [1]}}, {GRADIENTS.replace('[d]', '[m]')}]",
            3,
            "'m' may be 2 in f, but not in its backward function",
        ),
        (
            f"arguments: [int d, {X}, {Y}]",
            f"dtypes: {{sum_t: [float16, float32]}}, arguments: [int d, {GRADIENTS}, dtype sum_t]",
            3,
            "f does not say what sum_t is in g",
        ),
    ],
)
def test_a_backward_function_must_match(tmp_path, forward, backward, line, message):
    found = faults(tmp_path, with_backward(forward, backward), target="torch")
    assert message in found and f"m.yaml:{line}:" in found


@pytest.mark.parametrize(
    ("forward", "backward"),
    [
        ("Side s", "{arg: Side s, values: [left, right]}"),
        ("{arg: int k, value: arg_d}", "{arg: int k, value: arg_d % 2, values: [0, 1]}"),
    ],
)
def test_values_that_no_forward_call_can_miss(tmp_path, forward, backward):
    text = with_backward(f"arguments: [int d, {forward}, {X}, {Y}]", f"arguments: [int d, {backward}, {GRADIENTS}]")
    assert "fail_value" in generated(tmp_path, text + "    types: {Side: {enum: {left: L, right: R}}}", target="torch")


@pytest.mark.parametrize(
    ("forward", "chooser", "paired"),
    [
        (f"dtypes: [float16, int8], arguments: [int d, {X}, {Y}, dtype t]", "dtype t", ["float16", "int8"]),
        (f"arguments: [int d, {X}, {Y}]", "{arg: dtype t, default: int8}", ["int8"]),
    ],
)
def test_the_dtype_that_a_backward_function_is_given(tmp_path, forward, chooser, paired):
    text = with_backward(forward, f"dtypes: [float16, int8], arguments: [int d, {GRADIENTS}, {chooser}]")
    assert re.findall(r"Source\(.dtype., .(\w+).\)", generated(tmp_path, text, target="torch")) == paired


def test_one_value_tells_c_the_length(tmp_path):
    text = generated(tmp_path, function(f"arguments: [{{arg: int d, values: [3], pass: false}}, {X}]"))
    assert "arg_d != 3" in text


def test_a_name_that_nothing_chooses(tmp_path):
    path = write(tmp_path, {"m.yaml": function(f"{TWO}, arguments: [int n, 'const a_t x[n]']")})
    assert "no argument says what b_t is: add `dtype b_t`" in command("check", path).stderr


def test_braces_end_a_name(tmp_path):
    keys = "dtypes: [int8], cname: 'f_${m}x$m_$dtypes', arguments: [{arg: int m, values: [4]}, real x]"
    assert "f_4x4_int8s(arg_m, arg_x)" in generated(tmp_path, function(keys))


def test_a_type_of_the_module_may_be_called_dtype(tmp_path):
    text = generated(tmp_path, "types: {dtype: int}\n" + function("dtypes: [float32], arguments: [dtype real]"))
    assert "f(arg_real)" in text


def test_dtype_chooses_the_one_name_that_no_input_has(tmp_path):
    text = generated(tmp_path, function(f'{TWO}, arguments: ["const a_t x[1]", dtype dtype]'))
    assert "// f(x: float32[1], dtype: dtype[int8]) -> None" in text


def test_a_template_that_the_wrappers_cannot_see(tmp_path):
    files = {"m.yaml": "sources: [k.cpp]\n" + function("cname: g<1>"), "k.cpp": "template <int N> void g() {}"}
    with pytest.raises(cwrap.Error, match=r"(?s)m\.yaml:3:.*the template 'g' is not declared.*under `headers`"):
        cwrap.load(write(tmp_path, files))


def test_the_compiler_blames_the_case(tmp_path):
    declaration = """
        code: inline int known(int x) { return x; }
        functions:
          - name: f
            return: int
            arguments: [int x]
            cases:
              - {when: arg_x > 1, cname: known}
              - {when: arg_x > 0, cname: unknown}
              - {cname: known}
    """
    with pytest.raises(cwrap.Error, match=r"m\.yaml:8:.*unknown"):
        cwrap.load(write(tmp_path, {"m.yaml": declaration}))


def test_a_plugin_may_set_values(tmp_path):
    plugin = """
        import cwrap

        class Sizes(cwrap.Plugin):
            def process_declarations(self, declarations, ctx):
                for declaration in declarations:
                    arguments = [argument.replace(values=[4, 8]) for argument in declaration.options[0].arguments]
                    yield declaration.replace(arguments=arguments, cname="f<$d>")
    """
    write(tmp_path, {"sizes.py": plugin})
    assert "f<8>(arg_d)" in generated(tmp_path, "plugins: [sizes.py:Sizes]\n" + function("arguments: [int d]"))
