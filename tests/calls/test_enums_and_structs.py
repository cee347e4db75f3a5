"""Constants, enums, flags and structs, as arguments and as results."""

import enum
import inspect
import pathlib
import pickle
import re

import pytest

import cwrap
from cwrap.testing import build
from support import assert_no_leak, faults, module_fixture

pytestmark = [pytest.mark.each_python, pytest.mark.sanitized]

m = module_fixture("handles/library.yaml")


def test_constants(m):
    assert (m.LIMIT, m.LIBRARY_NAME, m.HALF, m.late_constant, m.BLUE) == (1000, "toy", 0.5, 7, m.Color.None_)


def test_an_enum_is_a_real_one(m):
    assert issubclass(m.Color, enum.Enum)
    assert [(member.name, member.value) for member in m.Color] == [("red", 1), ("green", 2), ("None_", 40)]
    assert pickle.loads(pickle.dumps(m.Color.red)) is m.Color.red
    assert m.Color.__doc__ == "An ink."


def test_an_argument_takes_a_member_or_its_name(m):
    assert [m.color_value(color) for color in (m.Color.red, "red", "None", "None_")] == [1, 1, 40, 40]
    assert (m.color_value(), str(inspect.signature(m.color_value))) == (2, "(c='green')")
    for name in ("pink", "", "red\0", "red|green"):
        with pytest.raises(ValueError, match="c must be a Color or one of 'red', 'green', 'None_', got '"):
            m.color_value(name)
    for other in (1, m.Mode.read, None):
        with pytest.raises(TypeError, match="c must be a Color"):
            m.color_value(other)


def test_an_enum_result(m):
    assert m.to_color(2) is m.Color.green
    with pytest.raises(ValueError, match="3, which is no member of Color"):
        m.to_color(3)


def test_flags(m):
    assert issubclass(m.Mode, enum.Flag)
    assert m.same_mode() == m.same_mode("read|run") == m.same_mode(m.Mode.read | m.Mode.run) == m.Mode(5)
    assert (m.same_mode(m.Mode(0)).value, m.same_mode(m.to_mode(2**31 + 1)).value) == (0, 2**31 + 1)
    with pytest.raises(ValueError, match="one of"):
        m.same_mode("read|")


def test_members_that_are_addresses(m):
    assert m.same_algorithm("slow") is m.Algorithm.slow
    assert [member.value for member in m.Algorithm] == [1, 2]


def test_structs(m):
    segment = m.flipped(m.Segment(m.Point(1.5, 2), (3, 4), "red", pathlib.Path("label")))
    assert segment == m.Segment(from_=m.Point(3, 4), to=m.Point(1.5, 2), ink=m.Color.red, label="label")
    assert (type(segment.to), pickle.loads(pickle.dumps(segment))) == (m.Point, segment)
    assert (m.norm((3, 4)), m.norm(None), m.origin()) == (25, -1, (0, 1))
    assert_no_leak(lambda: m.flipped(segment), segment, segment.to)


def test_wrong_structs(m):
    for other in ((1,), [1, 2], 1):
        with pytest.raises(TypeError, match="p must be a Point or a tuple of 2"):
            m.norm(other)
    with pytest.raises(TypeError, match=r"norm\(\): in p, y must be an integer, got float"):
        m.norm((1, 2.5))
    with pytest.raises(OverflowError, match="in p, y must fit int32"):
        m.norm((1, 2**31))


def test_overloads_by_declared_type(m):
    values = (m.Color.red, "green", m.Mode.read, "write", m.Point(0, 0), (0, 0), m.Node(0), print)
    assert [m.describe(value) for value in values] == [1, 1, 2, 2, 3, 3, 4, 5]


@pytest.mark.parametrize(
    ("code", "types", "message"),
    [
        ("typedef long T;", "T: int", "T is declared as int, but differs"),
        ("typedef unsigned T;", "T: int", "T is declared as int, but differs"),
        ("struct T { long a; }; T f();", "T: {struct: [int a]}", "the field a is not declared as C has it"),
    ],
)
def test_a_type_that_differs_from_c_does_not_compile(code, types, message):
    with pytest.raises(cwrap.Error, match=message):
        build(f"code: '{code}'\ntypes: {{{types}}}\nfunctions: [{{name: f, return: T}}]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("types: {T: {enum: {}}}", "no members"),
        ("types: {T: {enum: {1st: A}}}", "cannot be a member"),
        ("types: {T: {enum: [A]}}\nfunctions: [{name: f, arguments: [{arg: T t, default: B}]}]", "not a member of T"),
        ("types: {T: {enum: [A], struct: [int a]}}", "both Enums and Structs"),
        ("types: {T: {enum: [A]}}\nfunctions: [{name: T}]", "already has a 'T'"),
        ("types: {T: {struct: [int a, long a]}}", "cannot be a field"),
        ("types: {T: {struct: [T a]}}", "in terms of itself"),
        ("types: {T*: {free: f}}", "belongs to a handle"),
        ("types: {F: {callback: int}}", "not a C signature"),
        ("types: {F: {callback: int(int x), userdata: x}}", r"no `void\* x`"),
        ("types: {F: {callback: int(void* p)}}", "cannot pass the pointer"),
        ("types: {F: {callback: const char*()}}", "cannot return"),
        ("constants: [LIMIT]", "not a constant"),
        ("exceptions: {E: ValueErorr}", "did you mean 'ValueError'"),
        ("functions: [{name: f, constructor: true}]", "cannot be a constructor"),
        ("functions: [{name: f, arguments: [{arg: int x, consumes: true}]}]", "only a handle"),
        ("functions: [{name: f, arguments: [{arg: const char* x, keep_alive: true}]}]", "nothing can keep"),
        ("functions: [{name: f, raises: {when: result}}]", "returns void"),
        ("functions: [{name: f, raises: {type: OSError}}]", "needs the key 'when'"),
        ("functions: [{name: f, raises: {when: 1, mesage: x}}]", "did you mean 'message'"),
        ("functions: [{name: f, raises: {when: 1, message: 'a { b'}}]", "brace without a partner"),
    ],
)
def test_faults(tmp_path, text, message):
    assert re.search(rf"(?s)m\.yaml:\d:\d+: error: .*{message}", faults(tmp_path, text))


def test_an_enum_of_thousands_of_members():
    members = ", ".join(f"m{i}: {i // 2 * 4096}" for i in range(3000))
    module = build(f"""
        code: using Big = long;
        types: {{Big: {{enum: {{{members}, from: -1}}}}}}
        functions: [{{name: same, cname: Big, return: Big, arguments: [Big x]}}]
    """)
    for name, member in module.Big.__members__.items():
        assert module.same(name) is module.same(member) is member
    assert module.same("from") is module.Big.from_
    with pytest.raises(ValueError, match="'m39' and 2961 more, got 'm3000'"):
        module.same("m3000")
