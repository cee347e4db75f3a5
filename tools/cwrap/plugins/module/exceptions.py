"""`exceptions`: the module's own exception classes."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Module
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin

EXCEPTIONS = Key("exceptions", on="module", type=dict[str, str], doc="Exception classes to create, each with its base.")


class Exceptions(Plugin):
    keys = (EXCEPTIONS,)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        for name, base in ctx.module.get(EXCEPTIONS, {}).items():
            if base in ctx.module.get(EXCEPTIONS) and base not in ctx.exceptions:
                raise Error(
                    f"'{base}' is used before it is declared", place_of(base, ctx.module.at), "list a base first"
                )
            ctx.check_exception(base or "Exception", place_of(base, ctx.module.at))
            ctx.exceptions.add(name)
        return declarations

    def process_module(self, module: Module, out: Output) -> None:
        for name, given in module.get(EXCEPTIONS, {}).items():
            at, base = place_of(name, module.at), given or "Exception"
            out.export(name, at)
            out.at_import(f'cwrap::add_exception(module, "{name}", "{base}");', at)
            out.classes.append(ClassStub(name, f"class {name}({base}):"))
