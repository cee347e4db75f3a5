"""`replace` and `ctx.argument` take keys as a file spells them, and check them alike."""

import json
import re
import warnings

import pytest

import cwrap
from support import faults, generated, write

TEXT = """
functions:
  - name: f
    arguments: [int n, "const float x[n]"]
"""


def editing(edit, **members):
    def process_declarations(self, declarations, ctx):
        return [edit(declaration, ctx) for declaration in declarations]

    return type("Editor", (cwrap.Plugin,), {"process_declarations": process_declarations, **members})()


def arguments_of(declaration):
    return declaration.options[0].arguments


def with_argument(declarator, **keys):
    return lambda declaration, ctx: declaration.replace(
        arguments=[*arguments_of(declaration), ctx.argument(declarator, **keys)]
    )


def with_x(**keys):
    return lambda declaration, ctx: declaration.replace(
        arguments=[arguments_of(declaration)[0], arguments_of(declaration)[1].replace(**keys)]
    )


def with_keys(**keys):
    return lambda declaration, ctx: declaration.replace(**keys)


@pytest.mark.parametrize(
    ("edit", "written"),
    [
        (with_argument("const bool mask[n]"), TEXT.replace('"]', '", "const bool mask[n]"]')),
        (with_argument("double gain", default=0.5, kwarg_only="yes"), TEXT.replace('"]', '", {arg: double gain, default: 0.5, kwarg_only: yes}]')),
        (with_argument("CONSTANT 3"), TEXT.replace('"]', '", CONSTANT 3]')),
        (with_x(arg="double y[n][2]", layout="F"), TEXT.replace('"const float x[n]"', '{arg: "double y[n][2]", layout: F}')),
        (with_x(type="int[n]", convert="no"), TEXT.replace("const float", "int")),
        (with_x(type="int", shape=("n", "2")), TEXT.replace("const float x[n]", "int x[n][2]")),
        (with_keys(arguments=["int a", {"arg": "int b", "default": 1}, "argument 0"]), TEXT.replace('int n, "const float x[n]"', "int a, {arg: int b, default: 1}, argument 0")),
        (with_keys(dtypes="float32", cname={"float32": "g"}), TEXT + "    dtypes: float32\n    cname: {float32: g}"),
        (with_keys(raises={"when": "result"}, **{"return": "int"}), TEXT + "    raises: {when: result}\n    return: int"),
        (with_keys(options=[{"cname": "g"}, {"arguments": ["int a"]}]), TEXT + "    options: [{cname: g}, {arguments: [int a]}]"),
        (with_keys(release_gil=False), TEXT + "    release_gil: false"),
    ],
)  # fmt: skip
def test_an_edit_gives_what_the_file_would(tmp_path, edit, written):
    plugin = editing(edit, before=("Dtypes",))
    with warnings.catch_warnings(action="error"):
        assert generated(tmp_path, TEXT, plugins=[plugin]) == generated(tmp_path, written)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (with_keys(befor_call=";"), r"(?s)m.yaml:2:5: error: in the plugin Editor \(test_plugin_edits.py:\d+\): unknown function key 'befor_call'.*did you mean 'before_call'"),
        (with_x(dtypes=["float32"]), r"(?s)m.yaml:3:24: error: in the plugin Editor.*'dtypes' is a key of functions"),
        (with_keys(arguments=["int"]), "m.yaml:2:5: error: in the plugin Editor.*needs both a type and a name"),
        (with_keys(arguments="int a"), "in the plugin Editor.*'arguments' must be a list"),
        (with_argument("float y[n]", outptu=True), "(?s)m.yaml:1:1: error: in the plugin Editor.*unknown argument key 'outptu'.*did you mean 'output'"),
        (with_argument("float y[n]", output="maybe"), "in the plugin Editor.*'output' must be true or false, got 'maybe'"),
        (with_argument("float y[n]", layout="Z"), "in the plugin Editor.*unknown layout 'Z'"),
        (with_argument("float y", default=object()), "in the plugin Editor.*a file cannot hold <object"),
        (with_argument("float y[n"), r"in the plugin Editor.*'\[' is never closed"),
        (with_keys(before_call=["a();"]), r"\A\S+ error: in the plugin Editor.*'before_call' must be text, got a list"),
        (with_x(layout="fortran"), r"\A\S+ error: in the plugin Editor.*unknown layout 'fortran'"),
        (with_x(convert="maybe"), "m.yaml:3:24: error: in the plugin Editor.*unknown convert 'maybe'"),
        (with_argument("flaot y"), "m.yaml:2:5: error: unknown type 'flaot'"),
    ],
)  # fmt: skip
def test_a_wrong_edit_is_an_error(tmp_path, edit, message):
    assert re.search(message, faults(tmp_path, TEXT, plugins=[editing(edit)]))


def test_a_plugins_own_values_come_back_as_they_were(tmp_path):
    keys = (
        cwrap.Key("any", on="function", type=object, doc=""),
        cwrap.Key("some", on="function", type=list[int], doc=""),
    )
    marker, seen = object(), []

    def edit(declaration, ctx):
        edited = declaration.replace(any=marker, some=[1, 2])
        seen.extend([edited.get("any"), edited.options[0].get("some")])
        return edited

    generated(tmp_path, TEXT, plugins=[editing(edit, keys=keys)])
    assert seen == [marker, [1, 2]]


def test_a_key_of_code_is_checked_for_what_yaml_mangles(tmp_path):
    plugin = editing(with_keys(), keys=(cwrap.Key("guard", on="function", type=cwrap.Code, doc=""),))
    assert "start of a comment" in faults(tmp_path, TEXT + '    guard: puts("a #b")', plugins=[plugin])


def test_text_for_pass_is_cpp(tmp_path):
    assert "f(arg_n, false);" in generated(tmp_path, TEXT, plugins=[editing(with_x(**{"pass": "false"}))])


GENERIC = TEXT.replace("const float", "const real") + "    dtypes: [float32, float64]\n"


@pytest.mark.parametrize(
    ("edit", "written"),
    [
        (with_argument("real w[n]", workspace=True), GENERIC.replace('"]', '", {arg: "real w[n]", workspace: true}]')),
        (with_keys(cname={"float32": "s", "float64": "d"}), GENERIC + "    cname: {float32: s, float64: d}"),
        (with_keys(cname="g_$dtype"), GENERIC + "    cname: g_$dtype"),
    ],
)
def test_an_edit_reaches_every_dtype(tmp_path, edit, written):
    with warnings.catch_warnings(action="error"):
        assert generated(tmp_path, GENERIC, plugins=[editing(edit)]) == generated(tmp_path, written)


def test_a_key_that_comes_too_late_is_an_error(tmp_path):
    said = faults(tmp_path, GENERIC, plugins=[editing(with_keys(dtypes=["int32"]))])
    assert re.search(r'(?s)error: .*Editor.*`dtypes` has no effect.*before = \("Dtypes",\)', said)


def declaring(make_keys):
    def process_declarations(self, declarations, ctx):
        return [*declarations, ctx.function(**make_keys(ctx))]

    return type("Declarer", (cwrap.Plugin,), {"process_declarations": process_declarations})()


def test_a_new_function_inherits_no_defaults(tmp_path):
    def keys(ctx):
        pair = {"cname": "add", "arguments": [ctx.argument("int a"), {"arg": "int b", "default": 10}]}
        return {"name": "twice", "return": "int", "arguments": ["int a"], "options": [{}, pair]}

    path = tmp_path / "m.yaml"
    path.write_text("""
        code: "int twice(int a) { return 2 * a; } int add(int a, int b) { return a + b; } int one() { return 1; }"
        defaults: {after_call: result = -result;}
        functions: [{name: one, return: int}]
    """)
    m = cwrap.load(path, plugins=[declaring(keys)])
    assert (m.one(), m.twice(4), m.twice(4, 5)) == (-1, 8, 9)


@pytest.mark.parametrize(
    "keys",
    [
        {"arguments": [{"arg": "bool b", "if_true": 10, "if_false": 20}]},
        {"dtypes": ["float32", "float64"], "cname": "g_$dtype", "arguments": ["int n", "real x[n]"]},
        {"dtypes": ["int8"], "arguments": ["real a"], "options": [{}, {"dtypes": ["float32"], "cname": "h"}]},
        {"convention": "fortran", "arguments": ["int n", "double a[n][n]", {"arg": "int info", "output": True}]},
        {"targets": ["jax"]},
    ],
)
def test_a_new_function_has_every_key_that_a_file_has(tmp_path, keys):
    """Among them are those that cwrap applies before plugins run. The other function has such keys too."""
    text = GENERIC.replace("int n,", "{arg: char t, if_true: T, if_false: N}, int n,") + "    convention: fortran\n"
    function = {"name": "g", **keys}
    written = f"{text}  - {json.dumps(function)}"
    declared = generated(tmp_path, text, plugins=[declaring(lambda ctx: function)])
    assert declared.replace("test_plugin_edits.py", "m.yaml") == generated(tmp_path, written)


def test_a_plugin_may_change_what_a_switch_passes(tmp_path):
    text = TEXT.replace('"const float x[n]"', "{arg: bool b, if_true: 1, if_false: 2}")
    assert "f(arg_n, 10 * arg_b);" in generated(tmp_path, text, plugins=[editing(with_x(**{"pass": "10 * arg_b"}))])


def test_a_file_cannot_give_a_switch_its_own_pass(tmp_path):
    text = TEXT.replace('"const float x[n]"', '{arg: bool b, if_true: 1, if_false: 2, pass: "(arg_b ? 5 : 6)"}')
    assert "`if_true` cannot go with a shape or with `pass`" in faults(tmp_path, text)


def test_a_new_argument_may_be_a_switch(tmp_path):
    plugin = editing(with_argument("bool b", if_true=10, if_false=20))
    assert "f(arg_n, arg_x, (arg_b ? 10 : 20));" in generated(tmp_path, TEXT, plugins=[plugin])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"return": "int"}, "the function has no name"),
        ({"name": "g", "retrun": "int"}, "unknown function key 'retrun'"),
        ({"name": "g", "arguments": ["int"]}, "needs both a type and a name"),
        ({"name": "g", "options": []}, "'options' must be a list"),
        ({"name": "g", "options": [{"options": [{}]}]}, "an option cannot have options"),
    ],
)
def test_a_new_function_is_checked_as_a_file_is(tmp_path, keys, message):
    found = faults(tmp_path, TEXT, plugins=[declaring(lambda ctx: keys)])
    assert re.search(rf"test_plugin_edits.py:\d+:\d+: error: in the plugin Declarer .*{message}", found)


def test_a_later_error_in_a_new_function_points_to_the_plugin(tmp_path):
    found = faults(tmp_path, TEXT, plugins=[declaring(lambda ctx: {"name": "g", "arguments": ["Nope x"]})])
    assert re.search(r"test_plugin_edits.py:\d+:\d+: error: unknown type 'Nope'\n.*ctx\.function", found)
    broken = declaring(lambda ctx: {"name": "rand", "before_call": "nope();"})
    with pytest.raises(cwrap.Error, match=r"test_plugin_edits.py:\d+:\d+: error: .*nope"):
        cwrap.load(write(tmp_path, {"m.yaml": "functions: []"}), plugins=[broken])
