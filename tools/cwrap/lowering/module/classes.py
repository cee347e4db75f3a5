"""Classes: checks every entry of `types`, and makes the Python class of each enum, handle and struct."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module.class_parts import doc_literal, member_stub
from cwrap.lowering.module.handle_classes import define_handle
from cwrap.lowering.module.struct_classes import define_structs
from cwrap.lowering.module_builder import ClassStub, ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.model.errors import Error
from cwrap.model.nodes import Declaration, TypeEntry
from cwrap.model.scalars import SCALARS, Scalar
from cwrap.model.text import unshadowed
from cwrap.types.aliases import ALIAS, is_c_number
from cwrap.types.bound_classes import PYBIND11
from cwrap.types.enums import EnumType
from cwrap.types.handles import HandleType
from cwrap.types.library_floats import LibraryFloatType


def _check_entries(declarations: Sequence[Declaration], ctx: Compilation) -> Sequence[Declaration]:
    """Resolves each entry, so that a faulty one is reported even if no function uses it."""
    for entry in ctx.module.types.values():
        try:
            is_for_other_target = any(entry.keys[name] in ctx.idle_keys for name in entry.values)
            if not ctx.types.find(entry.ctype, entry.at) and not is_for_other_target:
                hint = "give it `enum`, `struct`, `handle`, `callback`, `array`, `parts`, `pybind11`, `via` or `unpack`"
                raise Error(f"nothing says what the type '{entry.ctype}' is", entry.at, hint)
        except Error as error:
            ctx.report.add(error, entry.at)
    return declarations


def _assert_alias(entry: TypeEntry, number: Scalar, out: ModuleBuilder) -> None:
    """The compiler checks that a typedef is the number that its entry says."""
    name, declared = entry.ctype.name, entry.get(ALIAS)
    known = SCALARS.get(declared, SCALARS[number.dtype])
    test = (
        f"cwrap::is_alias_of<{name}, {known.cpp}>" if is_c_number(known) else f"sizeof({name}) == sizeof({known.cpp})"
    )
    out.assert_that(
        test, f"{name} is declared as {declared}, but differs from it in size or sign, or is an enum", entry.at
    )


def _define_enum(entry: TypeEntry, enum: EnumType, out: ModuleBuilder) -> None:
    name, cpp = enum.name, enum.cpp
    out.export(name, entry.at)
    out.variables.append(f"cwrap::EnumClass {enum.descriptor}")
    members = "".join(
        f'\n    {{"{member}", static_cast<{cpp}>({unshadowed(value)})}},' for member, value in enum.members.items()
    )
    settings = f'"{name}", {doc_literal(entry)}, /* flags */ {str(enum.is_flag).lower()}'
    out.at_import(f"cwrap::add_enum<{cpp}>(module, {enum.descriptor}, {settings}, {{{members}\n}});", entry.at)
    header = f"class {name}(enum.{'Flag' if enum.is_flag else 'Enum'}):"
    body = (member_stub(f"{member} = typing.cast(int, ...)", member in ("name", "value")) for member in enum.members)
    out.classes.append(ClassStub(name, header, tuple(body), entry.get("doc", "")))


def _declare_bound_classes(out: ModuleBuilder) -> None:
    """pybind11 makes these classes, so the stub cannot know their members."""
    names = dict.fromkeys(filter(None, (entry.get(PYBIND11) for entry in out.module.types.values())))
    if names:
        out.init.insert(0, out.statement("cwrap::use_pybind11_exceptions();", None))
    body = (
        "def __init__(self, *args: typing.Any, **kwargs: typing.Any) -> None: ...",
        "def __getattr__(self, name: str) -> typing.Any: ...",
    )
    out.classes += [ClassStub(name, f"class {name}:", body) for name in names]


def _finish(out: ModuleBuilder) -> None:
    types = out.ctx.types
    for entry in out.module.types.values():
        resolved = types.resolved.get(entry.ctype)
        if entry.get(ALIAS) is not None and resolved and resolved.number and not isinstance(resolved, LibraryFloatType):
            _assert_alias(entry, resolved.number, out)
    for entry, enum in types.declared(EnumType):
        with out.ctx.report.collecting(entry.at):
            _define_enum(entry, enum, out)
    handle_fields = []
    for entry, handle in types.declared(HandleType):
        with out.ctx.report.collecting(entry.at):
            handle_fields += define_handle(entry, handle, out)
    define_structs(handle_fields, out)
    _declare_bound_classes(out)


CLASSES = Pass("Classes", rewrite=_check_entries, finish=_finish, is_essential=True)
