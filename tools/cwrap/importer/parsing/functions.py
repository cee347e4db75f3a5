"""Builds a `Prototype` from libclang's cursor, the function's attributes, and Doxygen's `[in]` and `[out]` marks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from cwrap.importer.parsing.attributes import Attribute
from cwrap.importer.parsing.clang_types import kind_of, parameter_names
from cwrap.importer.parsing.parser import is_invalid
from cwrap.importer.parsing.types import TypeClassifier
from cwrap.importer.prototypes import Direction, Form, Parameter, Prototype
from cwrap.model.text import IDENTIFIER, is_identifier, names_in

_ACCESS: dict[str, Direction] = {"read_only": "in", "write_only": "out", "read_write": "inout"}
_MARK = r"\[(?P<mark>(?:in|out|[ ,/])+)\]"
_DOCUMENTED = re.compile(rf"[@\\]param\s*{_MARK}\s*(?P<names>\w+(?:\s*,\s*\w+)*)")
_DOCUMENTED_AFTER = re.compile(rf"[@\\]param\s+(?P<names>\w+)\s*{_MARK}")
_BESIDE = re.compile(rf"(?P<names>\w+)(?:\[[^]]*\])*\s*[,)]?\s*/[*/][*!/]<\s*{_MARK}")


def _stated_shape(dimensions: Sequence[str | None], names: dict[str, str]) -> str | None:
    """The shape of an array parameter, if the header gives all its lengths.

    `names` maps C's parameter names to the draft's. A length of 1 gives no shape, since `[static 1]` is how C says only
    that a pointer is not null.
    """
    if not dimensions or None in dimensions or list(dimensions) in (["1"], ["static 1"]):
        return None
    shape = ""
    for dimension in map(str, dimensions):
        length = dimension.removeprefix("static ")
        if not names_in(length) <= names.keys() or not re.fullmatch(r"[\w +*/()-]+", length) or length[0] == "*":
            return None
        is_least = length != dimension and length.isdigit()
        shape += f"[{'>= ' * is_least}{IDENTIFIER.sub(lambda name: names.get(name[0], name[0]), length)}]"
    return shape


def _follow_doxygen(texts: Sequence[str], by_name: dict[str, Parameter]) -> None:
    """Sets the direction of each parameter that a comment marks, as `@param[out] x` does."""
    for pattern in (_DOCUMENTED, _DOCUMENTED_AFTER, _BESIDE):
        for match in pattern.finditer("\n".join(texts)):
            is_read, is_written = "in" in match["mark"], "out" in match["mark"]
            for name in by_name.keys() & names_in(match["names"]):
                by_name[name].direction = "inout" if is_read and is_written else "out" if is_written else "in"


def _follow_attribute(attribute: Attribute, prototype: Prototype) -> None:
    """Records in the prototype what one attribute states. Attributes count parameters from 1."""
    name, given = attribute
    numbered = dict(enumerate(prototype.parameters, 1))
    named = [numbered[int(argument)] for argument in given if argument.isdigit() and int(argument) in numbered]
    if name == "access" and named and given[0].strip("_") in _ACCESS:
        pointer, *length = named
        pointer.direction = _ACCESS[given[0].strip("_")]
        # `read_only` on text, as on strnlen, gives only the most that is read. So many bytes are as safe.
        if length and len(pointer.passed.dimensions) < 2:
            pointer.shape = f"[{length[0].name}]"
    elif name == "nonnull":
        for parameter in named if given else prototype.parameters:
            parameter.nullable = False
    elif name == "malloc":
        prototype.allocates = True
        if given and given[1:] in ([], ["1"]):
            prototype.deallocator = given[0].removeprefix("__builtin_")
    elif name == "deprecated":
        prototype.deprecation = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', "".join(given[:1]))).replace('\\"', '"')
    elif name in ("noreturn", "unavailable", "error"):
        prototype.doubt = f"The header marks it `{name}`. Is it safe to call from Python?"


def _doubt(cursor: Any) -> str | None:
    """The question to ask about a function whose prototype cannot be taken at its word."""
    if is_invalid(cursor):
        return "libclang does not know one of its types. What are its arguments and its result?"
    if not is_identifier(cursor.spelling):
        return "cwrap takes ASCII names only. Can a wrapper in `code` give this one another?"
    if kind_of(cursor.type.get_canonical()) == "FUNCTIONNOPROTO" and not cursor.is_definition():
        return "Does it take no arguments? In C, `()` does not say; `(void)` does."
    return None


def read_prototype(
    name: str, cursor: Any, types: TypeClassifier, attributes: Sequence[Attribute], doc: str, source: str
) -> Prototype:
    """Reads the function that C programs call `name`. `doc` and `source` are searched for Doxygen's marks."""
    cursors = list(cursor.get_arguments())
    draft_names = parameter_names([child.spelling for child in cursors])
    renamed = {child.spelling: drafted for child, drafted in zip(cursors, draft_names, strict=True) if child.spelling}
    parameters = []
    for child, drafted in zip(cursors, draft_names, strict=True):
        passed = types.classify(child.type, child, f"{name}_{drafted}")
        shape = _stated_shape(passed.dimensions, renamed)
        nullable = True if "_Nullable" in child.type.spelling.rpartition("*")[2] else None
        parameters.append(Parameter(drafted, passed, child.spelling in renamed, shape, nullable=nullable))
    whole = cursor.type.get_canonical()
    is_variadic = kind_of(whole) == "FUNCTIONPROTO" and whole.is_function_variadic()
    result = types.classify(cursor.result_type, None, f"{name}_result")
    prototype = Prototype(name, cursor.spelling, doc, result, parameters, is_variadic, _doubt(cursor))
    _follow_doxygen(
        [doc, source], {child.spelling: drafted for child, drafted in zip(cursors, parameters, strict=True)}
    )
    for attribute in attributes:
        _follow_attribute(attribute, prototype)
    for parameter in parameters:
        if parameter.passed.const or parameter.passed.form not in (Form.POINTER, Form.POINTER_TO_POINTER):
            parameter.direction = None
    return prototype
