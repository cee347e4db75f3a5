"""A Python list or tuple, of which C gets a table."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import COPY, LAUNCH, LIST, VECTORIZE
from cwrap.analysis.kind import Device, Kind, ListType, Spellings
from cwrap.model.errors import Error, located_at
from cwrap.model.nodes import Argument, Option
from cwrap.model.shapes import names, parse_dimension
from cwrap.model.text import string_literal
from cwrap.pipeline.base_kind import BaseKind, attribute_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import KindSupplier
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.array_kind import ArrayKind
from cwrap.plugins.types.handles import HandleKind


class ListKind(BaseKind):
    listed: ListType
    can_be_null = True
    points_to_host = True

    def __init__(self, item: Kind, length: str, header: str) -> None:
        self.item = item
        self.listed = ListType(item, parse_dimension(length), length.strip())
        is_text = isinstance(item, ArrayKind) and item.is_text  # the runtime's table of those is one of `void*`
        self.cpp, self.table = f"{item.cpp}*", f"reinterpret_cast<{item.cpp}*>({{}})" if is_text else "{}"
        self.headers = (*item.headers, header)
        self.holds_gil, self.written = item.holds_gil, item.written

    @property
    def annotation(self) -> str:
        return f"collections.abc.Sequence[{self.item.annotation}]"

    @property
    def summary(self) -> str:
        return f"list[{self.item.summary}]"

    @property
    def identity(self) -> Hashable:
        return "list", self.item.identity

    def match(self, slot: str) -> str:
        return f"cwrap::match_items(call, {slot}, [&] {{ return {self.item.match(slot)}; }})"

    def default(self, text: str) -> Spellings:
        if (spellings := super().default(text)).python is None:
            raise Error("a list can only default to None", hint="write `default: NULL`")
        return spellings

    def declare(self, binding: Binding, value: str) -> str:
        """Declares `view_x` as `value`, and `arg_x` as its table."""
        table = self.table.format(f"{binding.view}.data")
        return f"auto {binding.view} = {value};\n{attribute_of(binding)}{self.cpp} {binding.variable} = {table};"

    def unpack(self, binding: Binding, default: str | None) -> str:
        item, slot = self.item, str(binding.slot)
        if isinstance(item, ArrayKind):
            cpp, read = f"cwrap::View<{item.view_arguments}>", item.read_view(binding._replace(nullable=False))
        elif isinstance(item, HandleKind):
            cpp, read = item.cpp, f"cwrap::read_listed_handle<{item.cpp}>(call, {slot}, {item.descriptor})"
        else:
            cpp, read = item.cpp, item.read(slot)
        arguments = f"{cpp}, /* nullable */ true" if binding.nullable else cpp
        return self.declare(binding, f"cwrap::read_list<{arguments}>(call, {slot}, [&] {{\n  return {read};\n}})")

    def respelled(self, binding: Binding) -> str:
        number = self.item.number
        is_long = number is not None and (number.dtype in ("int64", "uint64") or number.kind == "complex")
        return f"cwrap::respell({binding.variable})" if is_long else binding.variable


def _item_kind(argument: Argument, role: Role, device: Device, ctx: Context) -> Kind:
    if argument.shape:
        kind = ArrayKind.declared(argument, role, device, ctx)
        if kind.array.copies_if is not None:
            raise Error("the arrays of a list are copied always or never", argument.where(COPY), "write `copy: true`")
        return kind
    item = ctx.kind(argument.ctype, argument.at)
    if item.calls_python or argument.ctype.reference or (item.owner and not item.owner.is_handle):
        hint = "a list holds numbers, text, enums, structs, handles or arrays"
        raise Error(f"a list cannot hold a '{argument.ctype}'", argument.where(LIST), hint)
    return item


def _compare_labels(binding: Binding, wrapper: Wrapper) -> None:
    """Items that are converted may be pandas or xarray objects, whose labels must agree along a shared dimension."""
    array = binding.item.array
    if array is None or not (array.converts or array.copies) or wrapper.ctx.conventions.traces:
        return
    per_item = {listed.name for listed in wrapper.signature.lists}
    dimensions = zip(array.shape.dimensions, array.shape.texts, strict=True)
    shared = "".join(f"[{text}]" for size, text in dimensions if per_item.isdisjoint(names(size)))
    code = f"cwrap::expect_aligned_items(call, {binding.slot}, /* shared dimensions */ {string_literal(shared)});"
    wrapper.body.add(Stage.UNPACK, code, binding.argument.at)


class Lists(KindSupplier):
    keys = (LIST,)

    def get_kind(self, argument: Argument, role: Role, device: Device, ctx: Context) -> Kind | None:
        length = argument.get(LIST) if argument.values else None
        if length is None:
            return None
        item = _item_kind(argument, role, device, ctx)
        with located_at(argument.where(LIST)):
            if length.lower() in ("true", "false", "yes", "no"):
                raise Error("`list` gives the number of items", hint="write `list: count`; that need be no argument")
            return ListKind(item, length, f"cwrap/{'calls' if ctx.conventions.traces else 'python/values'}/lists.h")

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.lists:
            at = binding.argument.where(LIST)
            if option.get(LAUNCH):
                hint = "call a host function that launches the kernel for each item"
                raise Error(
                    f"a kernel cannot reach the table of '{binding.name}', which is in the host's memory", at, hint
                )
            if binding.item.array and wrapper.signature.loop:
                raise Error(
                    "a loop cannot take a list of arrays", at, f"write `{VECTORIZE.name}: false` on this function"
                )
            _compare_labels(binding, wrapper)
