"""The plugin API."""

import re
import warnings
from typing import TypedDict

import pytest

import cwrap
from cwrap import Key, Phase, Plugin, Type
from cwrap.testing import build
from support import command, faults, generated, write

ONE_FUNCTION = "functions: [{name: f, arguments: [int a]}]"


def plugin(name, **members):
    return type(name, (Plugin,), members)()


def marking(name, phase=Phase.BEFORE_CALL, **members):
    return plugin(name, process_option=lambda self, option, wrapper: wrapper.add(phase, f"mark({name});"), **members)


class Everything(Plugin):
    keys = (
        Key("positive", on="argument", type=bool, doc="Must exceed zero."),
        Key("also_as", on="function", type=str, doc="A second name."),
    )

    def process_declarations(self, declarations, ctx):
        for declaration in declarations:
            yield declaration
            if name := declaration.get("also_as"):
                yield declaration.replace(name=name, after_call="result = -result;")

    def get_type(self, ctype, ctx):
        if ctype.name == "std::chrono::milliseconds":
            unpack = "std::chrono::milliseconds{$arg}"
            return Type(via="int64_t", check="$arg < 1000", unpack=unpack, pack="$result.count()", headers=("chrono",))
        return None

    def process_option(self, option, wrapper):
        for arg in option.arguments:
            if arg.get("positive"):
                wrapper.check(Phase.VALIDATE, f"{arg.var} > 0", f'{arg.name} must be 100% "positive"')
        if option.name == "risky":
            for mark in (1, 2):
                local = wrapper.fresh("mark")
                wrapper.around_call(
                    f"int {local} = {mark}; note({local});", f"note({local} + 2 + 4 * PyGILState_Check());"
                )
            wrapper.check(Phase.CHECK_RESULT, "result != 7", "seven", error="LookupError")

    def process_module(self, module, out):
        out.include("cstdint")
        out.file("extra/notes.h", "static long notes; static void note(int n) { notes = notes * 10 + n; }\n")
        out.include("extra/notes.h")
        out.add("preamble", "static long take_notes() { long n = notes; notes = 0; return n; }")
        out.add("init", f'PyModule_AddIntConstant(module, "count", {len(module.declarations)});')
        out.add("stub", "count: int")


@pytest.fixture(scope="module")
def m():
    text = """
        code: |
          template <class T> T twice(T x) { return x + x; }
          static int risky(int x) { if (x < 0) throw std::range_error("no"); return x; }
        functions:
          - {name: twice, also_as: minus_twice, return: int, arguments: [{arg: int x, positive: yes}]}
          - {name: late, cname: twice, return: int, arguments: [{arg: int x, positive: yes, value: y - 1}, {arg: int y, pass: false}]}
          - {name: longer, cname: twice, return: std::chrono::milliseconds, arguments: [{arg: std::chrono::milliseconds t, default: 5}]}
          - {name: risky, return: int, arguments: [int x]}
          - {name: take_notes, return: long}
    """
    return build(text, [Everything()])


def test_a_key_that_validates(m):
    assert (m.twice(2), m.late(3)) == (4, 4)
    for function, value in ((m.twice, 0), (m.late, 1)):
        with pytest.raises(ValueError, match=r'\w+\(\): x must be 100% "positive"'):
            function(value)


def test_added_declarations_and_module_code(m):
    assert (m.minus_twice(2), m.count) == (-4, 6)


def test_a_type_via_a_scalar(m):
    assert (m.longer(21), m.longer()) == (42, 10)
    with pytest.raises(ValueError, match="t is not valid: it < 1000"):
        m.longer(1000)


def test_around_call_nests_and_always_exits(m):
    assert (m.risky(1), m.take_notes()) == (1, 1243)
    with pytest.raises(ValueError, match="no"):
        m.risky(-1)
    assert m.take_notes() == 1243
    with pytest.raises(LookupError, match="seven"):
        m.risky(7)


def test_order(tmp_path):
    write(tmp_path, {"p.py": "import cwrap\nclass Listed(cwrap.Plugin):\n"
          "    def process_option(self, o, w): w.add(cwrap.Phase.BEFORE_CALL, 'mark(Listed);')"})  # fmt: skip
    plugins = [
        marking("Last", after=("Passed",)),
        marking("Passed"),
        marking("Gone"),
        marking("First", before=("Hooks",), replaces=("Gone",)),
        marking("EarlierPhase", Phase.VALIDATE),
    ]
    text = generated(
        tmp_path, "plugins: [p.py:Listed]\nfunctions: [{name: f, before_call: mark(Hook);}]", plugins=plugins
    )
    assert re.findall(r"mark\((\w+)\)", text) == ["EarlierPhase", "First", "Hook", "Listed", "Passed", "Last"]


class Limits(TypedDict):
    low: int
    high: float


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (bool, "no", False),
        (int, "0x10", 16),
        (float, "1e-8", 1e-8),
        (str, "null", "null"),
        (list[int], "[1, 2]", (1, 2)),
        (list, "[on, 010]", ("on", "010")),
        (dict[str, bool], "{on: off}", {"on": False}),
        (Limits, "{low: 1, high: 2}", {"low": 1, "high": 2.0}),
    ],
)
def test_a_key_gives_its_value_a_type(tmp_path, kind, text, value):
    seen = []
    keys = (Key("mine", on="module", type=kind, doc=""),)
    generated(
        tmp_path,
        f"mine: {text}",
        plugins=[plugin("P", keys=keys, process_module=lambda _, m, out: seen.append(m.get("mine")))],
    )
    assert seen == [value]


KEY = (Key("k", on="function", type=bool, doc=""),)


def claims(name):
    return plugin(name, get_type=lambda self, ctype, ctx: Type(via="long") if ctype.name in ("T", "int") else None)


def writes(name, path="x.txt"):
    return plugin(name, process_module=lambda self, module, out: out.file(path, ""))


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        ([plugin("A", keys=KEY), plugin("B", keys=KEY)], "both A and B claim the function key 'k'"),
        ([claims("A"), claims("B")], "both A and B claim the type 'int'"),
        ([writes("A"), writes("B")], "both A and B write 'x.txt'"),
        ([writes("A", "m.cpp")], "both the cpython target and A write"),
        ([writes("A", "../x")], "outside the output folder"),
        ([plugin("A", before=("B",)), plugin("B", before=("A",))], "cycle: A -> B -> A"),
        ([plugin("A", process_options=lambda *_: None)], "did you mean `process_option`"),
        ([plugin("A", get_type_check=lambda *_: None)], r"2017.*\n.*Type\(check="),
        ([plugin("A", process_pre_arg_assign=lambda *_: None)], "BEFORE_ARG_ASSIGN"),
        ([plugin("A", keys=KEY[0])], "must be a tuple"),
        ([plugin("A", process_declarations=lambda *_: None)], "must return or yield"),
        ([plugin("A", process_option=lambda *_: 1 / 0)], "m.yaml:1:13: error: the plugin A raised ZeroDivisionError"),
        ([plugin("A", get_type=lambda *_: {}["x"])], "m.yaml:1:35: error: the plugin A raised KeyError"),
        ([object()], "is not a plugin"),
    ],
)
def test_faulty_plugins(tmp_path, plugins, message):
    assert re.search(message, faults(tmp_path, ONE_FUNCTION, plugins=plugins))


def test_a_types_entry_beats_a_plugin(tmp_path):
    text = generated(
        tmp_path, "types: {T: short}\nfunctions: [{name: f, arguments: [T a]}]", plugins=[claims("A"), claims("B")]
    )
    assert "call.scalar<T>(0)" in text


def test_a_plugin_beats_a_built_in_type_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="A takes over the built-in type 'int'"):
        assert "call.scalar<long>(0)" in generated(tmp_path, ONE_FUNCTION, plugins=[claims("A")])


def test_a_plugin_reports_a_fault_at_a_line(tmp_path):
    def refuse(self, option, wrapper):
        raise cwrap.Error("not this one", at=option.arguments[0].where(), hint="try another")

    assert re.search(
        "(?s)m.yaml:1:35: error: not this one.*hint: try another",
        faults(tmp_path, ONE_FUNCTION, plugins=[plugin("A", process_option=refuse)]),
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("missing.py:A", "does not exist"),
        ("p.py:Plugni", "did you mean 'Plugin'"),
        ("p.py", "names no plugin"),
        ("no.such.module:A", "ModuleNotFoundError"),
        ("broken.py:A", r"raised NameError.*\n.*\n.*\n.*broken.py:1"),
    ],
)
def test_plugins_that_do_not_load(tmp_path, spec, message):
    write(tmp_path, {"m.yaml": f"plugins: ['{spec}']", "p.py": "from cwrap import Plugin", "broken.py": "oops"})
    result = command("check", "m.yaml", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert re.match(f"(?s)m.yaml:1:11: error: .*{message}", result.stderr), result.stderr
    assert "Traceback" not in result.stderr


def test_no_plugin_moves_the_built_in_ones(tmp_path):
    class Impossible(cwrap.Plugin):
        before, after = ("Dtypes",), ("Dimensions",)

    class Late(cwrap.Plugin):
        after, replaces = ("Call",), ("Dimensions",)

    text = "functions: [{name: f, dtypes: [float32], arguments: [int n, 'const real x[n]', 'real y[n]']}]"
    said = faults(tmp_path, text, plugins=[Impossible(), Late()])
    assert "warning" not in said
    assert "Impossible cannot run before Dtypes and after Dimensions" in said
    assert "Late cannot run after Call" in said
    assert "Late cannot replace Dimensions" in said


RELEASED_NAMES = """BuildKeys Headers Exceptions ModuleCode Transforms TargetFilter Dtypes Switches Numbers Strings Aliases
    CustomTypes Enums HandleTypes TypeEntries Conditions OnlyRegister Bindings Dimensions Parameters Unpack Arrays WrapDim
    Values Outputs Overlap Results Structs Callbacks Raises Trim Ownership Handles BoundClasses ReturnedMemory Hooks Gil
    Constants""".split()  # noqa: SIM905


def test_every_released_name_places_a_plugin(tmp_path):
    plugins = [
        marking(f"After{name}", after=(name,), before=tuple(RELEASED_NAMES[number + 1 :][:1]))
        for number, name in enumerate(RELEASED_NAMES)
    ]
    with warnings.catch_warnings(action="error"):
        text = generated(tmp_path, ONE_FUNCTION, plugins=plugins[::-1])
    assert re.findall(r"mark\(After(\w+)\)", text) == RELEASED_NAMES


def many_functions(faulty):
    lines = ["functions:"]
    for number in range(150):
        extra = faulty.get(number, "")
        lines.append(f'- {{name: f{number}, return: int, arguments: [int n, "const float x[n][{number + 1}]"]{extra}}}')
    return "\n".join(lines)


def test_plugins_finish_one_wrapper_before_the_next(tmp_path):
    seen = []

    def watching(name, **members):
        return plugin(name, process_option=lambda self, option, wrapper: seen.append((option.name, name)), **members)

    plugins = [watching("Early", before=("Unpack",)), watching("Late")]
    assert generated(tmp_path, many_functions({}), plugins=plugins) == generated(tmp_path, many_functions({}))
    assert seen == [(f"f{number}", name) for number in range(150) for name in ("Early", "Late")]


def test_each_faulty_function_is_reported_in_order(tmp_path):
    text = many_functions(
        {
            3: ", signature: (y)",
            4: ", before_arg_assign: arg_n++;",
            70: ", raises: {when: result, type: Nonesuch}",
            149: ", constructor: true",
        }
    )
    found = faults(tmp_path, text)
    assert re.findall(r"m\.yaml:(\d+):\d+: error", found) == ["5", "6", "72", "151"]
    assert found == faults(tmp_path, text, plugins=[plugin("Idle")])
