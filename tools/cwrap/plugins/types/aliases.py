"""`blasint: int`: a typedef of a type that is already known."""

from __future__ import annotations

from cwrap.analysis.kind import Kind
from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import located_at
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.scalars import SCALARS
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.types.numbers import NumberKind

ALIAS = Key("alias", on="type", type=Code, doc="The type that this one is a typedef of. `T: int` is short for it.")


def _aliased(entry: TypeEntry, ctx: Context) -> Kind:
    at = entry.where(ALIAS)
    with located_at(at):
        return ctx.kind(parse_type(entry.get(ALIAS)), at)


class Aliases(Plugin):
    keys = (ALIAS,)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        if entry is None or entry.get(ALIAS) is None:
            return None
        other = _aliased(entry, ctx)
        # A library's complex type is a layout, not std::complex; a packed one has no C name.
        if isinstance(other, NumberKind) and other.number.tag.replace(" ", "").isidentifier():
            return NumberKind(other.number._replace(tag=ctype.cpp))
        return other

    def process_module(self, module: Module, out: Output) -> None:
        for entry in module.types.values():
            kind = out.ctx.kinds.known.get(entry.ctype)
            if entry.get(ALIAS) is None or not kind or not (number := kind.number):
                continue
            name, known = entry.ctype.name, SCALARS.get(entry.get(ALIAS), SCALARS[number.dtype])
            if number.kind == "complex" or not known.tag.replace(" ", "").isidentifier():
                test = f"sizeof({name}) == sizeof({known.cpp})"
            else:
                test = f"cwrap::is_alias_of<{name}, {known.cpp}>"
            message = f"{name} is declared as {entry.get(ALIAS)}, but differs from it in size or sign, or is an enum"
            out.epilogue.append(out.statement(f'static_assert({test}, "{message}");', entry.at))
