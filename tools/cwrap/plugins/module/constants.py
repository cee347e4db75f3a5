"""`constants`: C values as attributes of the module."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.model.ctype import parse_declarator, parse_type
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Code, Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Module
from cwrap.model.text import names_in, python_name, unshadowed
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin

CONSTANTS = Key("constants", on="module", type=list[Code], doc="Values to export: `int Z_OK`, or `int OK = Z_OK`.")


def _is_integer(type_name: str, ctx: Context) -> bool:
    try:
        number = ctx.kind(parse_type(type_name), ctx.module.at).number
    except Error:  # which exporting the constant reports
        return False
    return number is not None and number.is_integer


class Constants(Plugin):
    keys = (CONSTANTS,)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        for text in ctx.module.get(CONSTANTS, ()):
            declarator, _, value = text.partition("=")
            *type_words, name = declarator.split() or [""]
            if value.strip() and (name.islower() or not _is_integer(" ".join(type_words), ctx)):
                continue  # a dimension of such a name is not this constant
            ctx.c_names.listed[name] = python_name(name)
            if value.strip() and name not in names_in(value):
                ctx.c_names.computed[name] = value.strip()
        return declarations

    def process_module(self, module: Module, out: Output) -> None:
        texts = module.get(CONSTANTS, ())
        if texts:
            out.add(
                "init",
                'static cwrap::Signature importing{"import", ""};\ncwrap::Arguments call(importing, nullptr, 0);',
            )
        for text in texts:
            try:
                with located_at(place_of(text, module.at)):
                    self._add(text, module, out)
            except Error as error:
                out.ctx.report.add(error)

    def _add(self, text: str, module: Module, out: Output) -> None:
        at = place_of(text, module.at)
        declarator, _, value = text.partition("=")
        ctype, cname, shape = parse_declarator(declarator.strip())
        if shape or not cname:
            raise Error(f"'{text}' is not a constant", hint="write a type and a name: `int Z_OK`")
        kind, name, value = out.ctx.kind(ctype, at), python_name(cname), unshadowed(value.strip() or cname)
        out.export(name, at)
        typed = kind.narrowed(value, name) if kind.number else f"static_cast<{kind.cpp}>({value})"
        if kind.number and kind.number.kind == "complex":  # a library's own type has only the layout
            typed = f"{kind.received(True)}({value})"
        out.at_import(f'cwrap::add_object(module, "{name}", {kind.pack(typed)});', at)
        annotation = f"typing.Final[{kind.summary if ctype.base == 'char' else kind.result_annotation}]"
        out.stub_types.add(annotation)
        out.add("stub", f"{name}: {annotation}")
