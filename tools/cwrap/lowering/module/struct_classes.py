"""The Python class of each struct: a named tuple, which for plain data also has a NumPy `dtype`.

An entry of `types` need not be true of every build, since its functions may stand under an `#if`. So a struct's layout
is asked for only where some function shows that C has the type.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.lowering.module.class_parts import doc_literal, include_for_fields, member_stub, protocol_stub
from cwrap.lowering.module_builder import ClassStub, ModuleBuilder
from cwrap.model.ctype import CType
from cwrap.model.nodes import TypeEntry
from cwrap.types.arrays import ArrayType
from cwrap.types.base import ValueType
from cwrap.types.c_arrays import MEMORY_HEADER
from cwrap.types.fields import Field
from cwrap.types.parts import CompositeType
from cwrap.types.structs import StructType
from cwrap.types.table import TypeTable


class _Use(NamedTuple):
    """One place where a function takes or returns a plain struct."""

    condition: str | None  # the function's, for the preprocessor
    in_array: bool = False
    converts: bool = False  # Python may give tuples in place of that array


def _in_returned_arrays(returned: ValueType) -> Iterator[str]:
    """The names of the structs that the arrays in such a result hold, at any depth."""
    if isinstance(returned, CompositeType):
        returned = returned.declared
    if isinstance(returned, ArrayType) and returned.struct_class:
        yield returned.element.dtype
    inner = returned.inner
    if isinstance(returned, StructType) and returned.can_be_returned:
        inner = tuple(field.type for field in returned.returned_fields())
    for inner_type in inner:
        yield from _in_returned_arrays(inner_type)


def _given_to_callbacks(signature: Signature, types: TypeTable) -> Iterator[ValueType]:
    """The types that C passes to the function's callbacks, by value or by address."""
    for callback in filter(None, (binding.callback for binding in signature.bindings.values())):
        yield from filter(None, (types.resolved.get(CType(ctype.base)) for ctype in callback.parameter_ctypes))


def _uses(signature: Signature, types: TypeTable) -> Iterator[tuple[str, _Use]]:
    """The uses in one function, each with the name of its struct."""
    for binding in (*signature.bindings.values(), *(signature.loop.outputs if signature.loop else ())):
        element, array = binding.item.element, binding.item.array
        if element and element.is_struct:
            converts = (binding.looped and not binding.in_place) or bool(array and array.casts)
            yield element.dtype, _Use(signature.condition, bool(array or binding.looped), binding.is_given and converts)
    for returned in (*(result.type for result in signature.results), *_given_to_callbacks(signature, types)):
        for name in _in_returned_arrays(returned):
            yield name, _Use(signature.condition, in_array=True)
    if signature.c_result and signature.c_result.is_record:
        yield signature.c_result.type.result_annotation, _Use(signature.condition)


def _has_known_layout(uses: list[_Use], out: ModuleBuilder) -> bool:
    """The C++ between the blocks of a .cwrap file may hide a function. Then only an array is worth the risk."""
    return any(use.in_array or not out.module.passages for use in uses)


def _describe_at_import(entry: TypeEntry, struct: StructType, uses: list[_Use], out: ModuleBuilder) -> None:
    name, cpp = struct.name, struct.cpp
    lines = [f"describe_{name}<{cpp}>();"]
    if any(use.in_array for use in uses):
        out.include(f"cwrap/{'python/structs' if out.ctx.has_python else 'frameworks'}/records.h")
        lines.append(f"cwrap::allow_arrays<{cpp}, pack_{name}<{cpp}>>({struct.descriptor});")
    if any(use.converts for use in uses):
        lines.append(f"cwrap::allow_tuples<{cpp}, unpack_{name}<{cpp}>>({struct.descriptor});")
    conditions = dict.fromkeys(use.condition for use in uses)
    if None not in conditions:
        lines = [f"#if {' || '.join(f'({condition})' for condition in conditions)}", *lines, "#endif"]
    out.at_import("\n".join(lines), entry.at)


def _stubs(entry: TypeEntry, struct: StructType, has_dtype: bool) -> list[ClassStub]:
    name, doc = struct.name, entry.get("doc", "")
    annotations = dict.fromkeys(struct.names, "typing.Any")  # if C never returns it, it holds what the caller puts in
    if struct.can_be_returned:
        annotations = {field.name: field.result_annotation for field in struct.returned_fields()}
    body = tuple(member_stub(f"{field}: {text}", hasattr(tuple, field)) for field, text in annotations.items())
    if not has_dtype or "dtype" in annotations:
        return [ClassStub(name, f"class {name}(typing.NamedTuple):", body, doc)]
    return [  # in the NamedTuple itself, `dtype` would be one more field
        ClassStub(f"_{name}Fields", f"@typing.type_check_only\nclass _{name}Fields(typing.NamedTuple):", body),
        ClassStub(name, f"class {name}(_{name}Fields):", ("__slots__ = ()", "dtype: typing.ClassVar[typing.Any]"), doc),
    ]


def _define(entry: TypeEntry, struct: StructType, has_dtype: bool, out: ModuleBuilder) -> None:
    out.export(struct.name, entry.at)
    out.variables.append(f"cwrap::StructClass {struct.descriptor}")
    functions = struct.functions() if out.ctx.has_python or not struct.parts else ()
    if struct.parts and out.ctx.has_python and struct.can_be_returned:
        out.include(MEMORY_HEADER)
        include_for_fields(struct.returned_fields(), out)
    for header, body in functions:  # defined last, since a .cwrap file may declare the C type late
        out.prototypes.append(f"template <class CStruct> {header};")
        lines = [(f"  {line.code}", line.at or entry.at) for line in body]
        start = f"template <class CStruct>\n{header} {{"
        out.epilogue.append(out.statement_of([(start, entry.at), *lines, ("}", entry.at)]))
    if struct.can_be_returned:
        out.fields += [(struct.cpp, field) for field in struct.returned_fields()]
    fields = ", ".join(struct.names)
    arguments = f'module, {struct.descriptor}, "{struct.name}", {doc_literal(entry)}, "{fields}"'
    out.at_import(f"cwrap::add_struct({arguments});", entry.at)
    out.classes += _stubs(entry, struct, has_dtype)
    if not struct.parts:  # the protocol of a struct with parts may depend on the function's dtype
        out.classes.append(
            protocol_stub(f"_{struct.name}Like", {field.name: field.annotation for field in struct.fields})
        )


def define_structs(handle_fields: list[Field], out: ModuleBuilder) -> None:
    structs = out.ctx.types.declared(StructType)
    uses: dict[str, list[_Use]] = {struct.name: [] for _, struct in structs}
    for signature in out.signatures if structs else ():
        for name, use in _uses(signature, out.ctx.types):
            uses[name].append(use)
    for name in (name for field in handle_fields for name in _in_returned_arrays(field.type)):
        uses[name].append(_Use(None, in_array=True))
    described = [(entry, struct) for entry, struct in structs if _has_known_layout(uses[struct.name], out)]
    with_dtype = {nested.name for _, struct in described for nested in struct.with_nested()}
    for entry, struct in structs:
        _define(entry, struct, struct.name in with_dtype, out)
    for entry, struct in described:
        _describe_at_import(entry, struct, uses[struct.name], out)
