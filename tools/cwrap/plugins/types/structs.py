"""`struct`: a C struct as a named tuple, and as the element of an array."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.kind import Kind
from cwrap.analysis.results import is_changed_struct
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module, Option, TypeEntry
from cwrap.model.scalars import Scalar
from cwrap.pipeline.base_kind import BaseKind
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.lists.items import for_items
from cwrap.plugins.loops.operands import operand_name
from cwrap.plugins.types.entries import class_name, doc_literal, member_stub
from cwrap.plugins.types.struct_fields import Field, describe_body, pack_body, read_fields, unpack_body

STRUCT = Key("struct", on="type", type=list[Code], doc="The fields that Python sees, as C declarators.")


class StructKind(BaseKind):
    by_address = True

    def __init__(self, entry: TypeEntry, ctx: Context) -> None:
        self.cpp = entry.ctype.cpp
        self.name = class_name(entry)
        self.fields = read_fields(entry, entry.get(STRUCT), ctx)
        self.headers = ("cwrap/python/structs/structs.h",)
        if any(field.lengths for field in self.fields):
            self.headers += ("cwrap/python/structs/array_fields.h",)
        if all(field.is_plain for field in self.fields):
            self.record = Scalar(self.cpp, self.name, "struct", 8)
            self.headers += ("cwrap/python/structs/struct_fields.h",)
        self.points_to_host = any(field.kind.points_to_host for field in self.fields)

    @property
    def annotation(self) -> str:
        return f"{self.name} | tuple[{', '.join(field.annotation for field in self.fields)}]"

    @property
    def result_annotation(self) -> str:
        return self.name

    @property
    def identity(self) -> Hashable:
        return self.name

    def read(self, slot: str) -> str:
        for field in self.fields:
            try:
                field.kind.read("0")
            except Error as error:
                fault = error.faults[0]
                message = f"{self.name} cannot be an argument, because of its field '{field.name}': {fault.message}"
                raise Error(message, hint=fault.hint) from None
        return f"unpack_{self.name}<{self.cpp}>(call, {slot})"

    def match(self, slot: str) -> str:
        return f"cwrap::match_struct(call, {slot}, class_{self.name})"

    def pack(self, value: str) -> str:
        return f"pack_{self.name}(call, {value})"

    def pack_made(self, result: Result, signature: Signature) -> str:
        binding = result.binding
        if binding is None:
            return self.pack("*result" if signature.c_result and signature.c_result.by_address else "result")
        if binding.is_given and binding.nullable:
            return f"call.is_none({binding.slot}) ? Py_NewRef(Py_None) : {self.pack(binding.variable)}"
        return self.pack(binding.variable)


def _is_restricted(field: Field) -> bool:
    """Whether some bytes are no value of it, as the runtime's `Field::is_restricted` says too."""
    kind = field.kind
    if isinstance(kind, StructKind):
        return any(map(_is_restricted, kind.fields))
    is_bool = kind.number is not None and kind.number.dtype == "bool"
    return field.is_enumerated or is_bool or (field.is_text and bool(field.lengths))


def _check_records(wrapper: Wrapper, binding: Binding) -> None:
    """A tuple is checked as it is read, but an array's structs reach C as they are."""
    item, ctype, at = binding.item, binding.argument.ctype, binding.argument.at
    if not binding.is_given or binding.is_on_gpu or not (item.array or binding.looped):
        return
    struct = wrapper.ctx.find_kind(ctype.pointee, at) if item.array and item.array.element.is_struct else item
    if not isinstance(struct, StructKind) or not any(map(_is_restricted, struct.fields)):
        return
    start = f'call, "{binding.name}", class_{struct.name}'
    code = f"cwrap::expect_valid_records({start}, {binding.view});"
    if binding.kind.listed:
        code = for_items([binding], code)
    elif binding.defaults_to_zeros:
        code = f"if (!call.is_none({binding.slot})) {code}"
    elif not item.array:
        is_given = f"{operand_name(binding, is_result=False)}.is_given()"
        code = f"if ({is_given}) cwrap::expect_valid_record({start}, &{binding.variable});"
    needs = (binding.view or binding.variable, *([binding.variable] if binding.looped else []))
    wrapper.body.add(Stage.CHECK_BOUNDS, code, at, needs=needs, is_pure=True)


def _refuse_lost_writes(binding: Binding, signature: Signature) -> None:
    if is_changed_struct(binding) and not any(result.binding is binding for result in signature.results):
        position = next(i for i, other in enumerate(signature.option.arguments) if other is binding.argument)
        hint = (
            f"if C only reads it, declare it `const`; if C changes it, write `return: argument {position}`; "
            "if C only fills it, add `output: true`"
        )
        raise Error(f"whatever C writes to '{binding.name}' is lost", binding.argument.at, hint)


class Use(NamedTuple):
    condition: str | None  # that of its function
    in_array: bool = False
    converts: bool = False  # Python may give tuples in place of that array


def _with_nested(struct: StructKind) -> Iterator[str]:
    yield struct.name
    for field in struct.fields:
        if isinstance(field.kind, StructKind):
            yield from _with_nested(field.kind)


def _uses(signature: Signature) -> Iterator[tuple[str, Use]]:
    """The plain structs of a function, by name."""
    for binding in (*signature.bindings.values(), *(signature.loop.outputs if signature.loop else ())):
        element, array = binding.item.element, binding.item.array
        if element and element.is_struct:
            is_lenient = (binding.looped and not binding.in_place) or bool(array and array.converts)
            yield (
                element.dtype,
                Use(signature.condition, bool(array or binding.looped), binding.is_given and is_lenient),
            )
    if signature.c_result and signature.c_result.kind.record:
        yield signature.c_result.kind.record.dtype, Use(signature.condition)


def _is_described(users: list[Use], out: Output) -> bool:
    """Only where a function shows that C has the type: an entry of `types` need not be true of every build."""
    return any(each.in_array or not out.ctx.module.passages for each in users)


def _describe_at_import(entry: TypeEntry, struct: StructKind, users: list[Use], out: Output) -> None:
    name, cpp = struct.name, struct.cpp
    lines = [f"describe_{name}<{cpp}>();"]
    if any(each.in_array for each in users):
        out.include(f"cwrap/{'python/structs' if out.ctx.target in PYTHON_TARGETS else 'frameworks'}/records.h")
        lines.append(f"cwrap::allow_arrays<{cpp}, pack_{name}<{cpp}>>(class_{name});")
    if any(each.converts for each in users):
        lines.append(f"cwrap::allow_tuples<{cpp}, unpack_{name}<{cpp}>>(class_{name});")
    conditions = dict.fromkeys(each.condition for each in users)
    if None not in conditions:
        lines = [f"#if {' || '.join(f'({each})' for each in conditions)}", *lines, "#endif"]
    out.at_import("\n".join(lines), entry.at)


def _define(entry: TypeEntry, struct: StructKind, out: Output) -> None:
    name = struct.name
    functions = {
        f"PyObject* pack_{name}([[maybe_unused]] cwrap::Frame& call, const CStruct& value)": pack_body(
            name, struct.fields
        ),
        f"CStruct unpack_{name}(cwrap::Frame& outer, int index)": unpack_body(name, struct.fields),
    }
    if struct.record:
        functions[f"void describe_{name}()"] = describe_body(name, struct.fields)
    for header, body in functions.items():
        if not body:
            continue
        out.prototypes.append(f"template <class CStruct> {header};")
        code = "\n  ".join([f"template <class CStruct>\n{header} {{", *body]) + "\n}"
        out.epilogue.append(out.statement(code, entry.at))


def _stubs(entry: TypeEntry, struct: StructKind, is_described: bool) -> list[ClassStub]:
    name, doc = struct.name, entry.get("doc", "")
    body = tuple(
        member_stub(f"{each.name}: {each.result_annotation}", hasattr(tuple, each.name)) for each in struct.fields
    )
    if not is_described or any(each.name == "dtype" for each in struct.fields):
        return [ClassStub(name, f"class {name}(typing.NamedTuple):", body, doc)]
    return [  # in a NamedTuple itself, `dtype` would be one more field
        ClassStub(f"_{name}Fields", f"@typing.type_check_only\nclass _{name}Fields(typing.NamedTuple):", body),
        ClassStub(name, f"class {name}(_{name}Fields):", ("__slots__ = ()", "dtype: typing.ClassVar[typing.Any]"), doc),
    ]


class Structs(Plugin):
    keys = (STRUCT,)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        return StructKind(entry, ctx) if entry and entry.get(STRUCT) is not None else None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for binding in signature.bindings.values():
            _refuse_lost_writes(binding, signature)
            _check_records(wrapper, binding)
            kind = binding.kind
            is_filled = kind.array and not binding.is_on_gpu and (binding.role is Role.OUTPUT or kind.array.copies)
            if is_filled and kind.element and kind.element.is_struct:
                code = f"cwrap::clear_paddings({binding.view}, class_{kind.element.dtype});"
                wrapper.body.add(Stage.ADOPT, code, binding.argument.at, needs=(binding.view,))

    def process_module(self, module: Module, out: Output) -> None:
        structs = out.ctx.kinds.declared(StructKind)
        users: dict[str, list[Use]] = {struct.name: [] for _, struct in structs}
        for signature in out.signatures if structs else ():
            for name, use in _uses(signature):
                users[name].append(use)
        described = [(entry, struct) for entry, struct in structs if _is_described(users[struct.name], out)]
        with_dtype = {name for _, struct in described for name in _with_nested(struct)}
        for entry, struct in structs:
            name, fields = struct.name, ", ".join(field.name for field in struct.fields)
            out.export(name, entry.at)
            out.variables.append(f"cwrap::StructClass class_{name}")
            _define(entry, struct, out)
            out.at_import(
                f'cwrap::add_struct(module, class_{name}, "{name}", {doc_literal(entry)}, "{fields}");', entry.at
            )
            out.classes += _stubs(entry, struct, name in with_dtype)
        for entry, struct in described:
            _describe_at_import(entry, struct, users[struct.name], out)
