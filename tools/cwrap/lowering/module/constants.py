"""Constants: C values as attributes of the module. A dimension may name one too."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.model.ctype import parse_declarator, parse_type
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Declaration
from cwrap.model.text import names_in, python_name, unshadowed

CONSTANTS = Key("constants", on="module", type=list[Code], doc="Values to export: `int Z_OK`, or `int OK = Z_OK`.")
# Packing a value needs a `call`, for its error messages.
_CALL_AT_IMPORT = 'static cwrap::Signature importing{"import", ""};\ncwrap::Arguments call(importing, nullptr, 0);'


def _is_integer(type_name: str, ctx: Compilation) -> bool:
    try:
        number = ctx.types.require(parse_type(type_name), ctx.module.at).number
    except Error:  # which is reported when the constant is exported
        return False
    return number is not None and number.is_integer


def _learn_names(declarations: Sequence[Declaration], ctx: Compilation) -> Sequence[Declaration]:
    """Tells the analysis which names in a dimension are these constants."""
    for text in ctx.module.get(CONSTANTS, ()):
        declarator, _, value = (part.strip() for part in text.partition("="))
        *type_words, name = declarator.split() or [""]
        # With a value, the name is the declaration's own, and `n` in a shape is more likely an ordinary dimension.
        if value and (name.islower() or not _is_integer(" ".join(type_words), ctx)):
            continue
        ctx.c_names.listed[name] = python_name(name)
        if value and name not in names_in(value):
            ctx.c_names.computed[name] = value
    return declarations


def _export(text: str, at: Location, out: ModuleBuilder) -> None:
    declarator, _, value = text.partition("=")
    ctype, cname, shape = parse_declarator(declarator.strip())
    if shape or not cname:
        raise Error(f"'{text}' is not a constant", hint="write a type and a name: `int Z_OK`")
    value_type, name, value = out.ctx.types.require(ctype, at), python_name(cname), unshadowed(value.strip() or cname)
    out.export(name, at)
    if value_type.number is None:
        typed = f"static_cast<{value_type.cpp}>({value})"
    elif value_type.number.kind == "complex":  # it may be of a library's own complex type
        typed = f"{value_type.result_conversion(is_returned=True)}({value})"
    else:
        typed = value_type.convert(value, name)
    out.at_import(f'cwrap::add_object(module, "{name}", {value_type.pack(typed)});', at)
    annotation = f"typing.Final[{value_type.summary if ctype.base == 'char' else value_type.result_annotation}]"
    out.stub_annotations.add(annotation)
    out.stub_text.append(f"{name}: {annotation}")


def _finish(out: ModuleBuilder) -> None:
    texts = out.module.get(CONSTANTS, ())
    if texts:
        out.at_import(_CALL_AT_IMPORT, None)
    for text in texts:
        at = place_of(text, out.module.at)
        with out.ctx.report.collecting(at):
            _export(text, at, out)


CONSTANT_NAMES = Pass("ConstantNames", rewrite=_learn_names)  # early, since the shapes in a struct may have them
MODULE_CONSTANTS = Pass("Constants", keys=(CONSTANTS,), finish=_finish)
