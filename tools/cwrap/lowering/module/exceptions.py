"""Exceptions: the module's own exception classes."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module_builder import ClassStub, ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration

EXCEPTIONS = Key("exceptions", on="module", type=dict[str, str], doc="Exception classes to create, each with its base.")


def _learn_names(declarations: Sequence[Declaration], ctx: Compilation) -> Sequence[Declaration]:
    declared = ctx.module.get(EXCEPTIONS, {})
    for name, base in declared.items():
        at = place_of(base, ctx.module.at)
        if base in declared and base not in ctx.exceptions:
            raise Error(f"'{base}' is used before it is declared", at, "list a base first")
        ctx.check_exception(base or "Exception", at)
        ctx.exceptions.add(name)
    return declarations


def _define(out: ModuleBuilder) -> None:
    for name, declared_base in out.module.get(EXCEPTIONS, {}).items():
        at, base = place_of(name, out.module.at), declared_base or "Exception"
        out.export(name, at)
        out.at_import(f'cwrap::add_exception(module, "{name}", "{base}");', at)
        out.classes.append(ClassStub(name, f"class {name}({base}):"))


EXCEPTION_CLASSES = Pass("Exceptions", keys=(EXCEPTIONS,), rewrite=_learn_names, finish=_define)
