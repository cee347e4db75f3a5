"""`blasint: int`: a typedef of a type that is already known."""

from __future__ import annotations

from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import located_at
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.scalars import SCALARS
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import Converter
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.numbers import NumberConverter

ALIAS = Key("alias", on="type", type=Code, doc="The type that this one is a typedef of. `T: int` is short for it.")


def _aliased(entry: TypeEntry, ctx: Context) -> Converter:
    at = entry.where(ALIAS)
    with located_at(at):
        return ctx.converter(parse_type(entry.get(ALIAS)), at)


class Aliases(Plugin):
    keys = (ALIAS,)

    def get_type(self, ctype: CType, ctx: Context) -> Converter | None:
        entry = ctx.entry_for(ctype)
        if entry is None or entry.get(ALIAS) is None:
            return None
        other = _aliased(entry, ctx)
        # A library's complex type is a layout, not std::complex; a packed one has no C name.
        if isinstance(other, NumberConverter) and other.element.tag.replace(" ", "").isidentifier():
            return NumberConverter(other.element._replace(tag=ctype.cpp))
        return other

    def process_module(self, module: Module, out: Output) -> None:
        for entry in module.types.values():
            converter = out.ctx.converters.get(entry.ctype)
            if entry.get(ALIAS) is None or not converter or not (element := converter.element):
                continue
            name, known = entry.ctype.name, SCALARS[element.dtype]
            if element.kind == "complex" or not known.tag.isidentifier():
                test = f"sizeof({name}) == sizeof({known.cpp})"
            else:
                test = f"cwrap::is_alias_of<{name}, {known.cpp}>"
            message = f"{name} is declared as {entry.get(ALIAS)}, but differs from it in size or sign"
            out.epilogue.append(out.statement(f'static_assert({test}, "{message}");', entry.at))
