"""Sorts the types of parameters and results by how a declaration would take them."""

from __future__ import annotations

import dataclasses
from typing import Any

from cwrap.importer.parsing import clang_types
from cwrap.importer.parsing.clang_types import (
    ARRAYS,
    FUNCTIONS,
    INTEGERS,
    as_written,
    is_char,
    is_target_const,
    kind_of,
    target_of,
    type_key,
    typedefs_of,
)
from cwrap.importer.parsing.value_types import Values
from cwrap.importer.prototypes import Form, Parameter, Passed, Prototype
from cwrap.importer.rules.model import GivenType, Rules


class Types:
    def __init__(self, values: Values, rules: Rules) -> None:
        self._values, self._rules = values, rules
        self._known: dict[str, Passed] = {}
        self.callbacks: dict[str, Prototype] = {}  # those that lack their entries
        self.defined: set[str] = set()  # handles whose struct a caller could allocate
        self.tokens: set[str] = set()  # typedefs of `const char*`, which may be handles

    def passed(self, ctype: Any, parameter: Any, fallback: str) -> Passed:
        """`fallback` names a callback that has no typedef."""
        spelling = ctype.spelling
        if spelling not in self._known or "(" in spelling:  # each such callback has a name of its own
            self._known[spelling] = self._with_synonyms(ctype, parameter, fallback)
        return self._known[spelling]

    def _with_synonyms(self, ctype: Any, parameter: Any, fallback: str) -> Passed:
        written = as_written(ctype)
        passed = self._sorted(ctype, Passed(Form.UNKNOWN, written, written), parameter, fallback)
        own = {written, *([f"{passed.element}*"] if passed.is_memory else [passed.name])}
        if passed.inner:
            own |= {f"{each}*" for each in passed.inner.synonyms}
        return dataclasses.replace(passed, synonyms=frozenset(map(type_key, own | passed.synonyms)))

    def _sorted(self, ctype: Any, unknown: Passed, parameter: Any, fallback: str) -> Passed:
        canonical, typedefs = ctype.get_canonical(), [str(each.spelling) for each in typedefs_of(ctype)]
        target = target_of(ctype)
        if kind_of(canonical) == "VOID":
            return dataclasses.replace(unknown, form=Form.VOID)
        if target is None:
            name, is_integer = self._values.spelling(ctype), kind_of(canonical) in INTEGERS
            return Passed(Form.VALUE, name, unknown.written, is_integer=is_integer) if name else unknown
        if "va_list" in canonical.spelling or any("va_list" in each for each in typedefs):
            return unknown
        kind, const = kind_of(target.get_canonical()), is_target_const(ctype)
        is_pointer = kind_of(canonical) not in ARRAYS
        if is_pointer and kind == "RECORD" and (handle := self._handle(ctype, target, unknown.written)):
            return handle
        own = [*typedefs, fallback if kind in FUNCTIONS else unknown.written]
        if is_pointer and (given := self._rules.type_among(own)):
            return self._as_given(given, unknown.written)
        if kind in FUNCTIONS:
            return self._callback(ctype, target.get_canonical(), parameter, [*typedefs, fallback][0])
        if typedefs and is_pointer and (kind == "VOID" or is_char(target)) and not unknown.written.endswith("*"):
            self.tokens.update(typedefs[:1] if const and is_char(target) else ())
            return Passed(Form.HANDLE, typedefs[0], unknown.written, is_declared=False)
        if kind == "POINTER":
            inner = self.passed(target, None, fallback)
            is_known = inner.form in (Form.TEXT, Form.POINTER, Form.HANDLE)
            lengths = () if is_pointer else (clang_types.first_length(ctype),)
            table = dataclasses.replace(unknown, form=Form.TABLE, inner=inner, const=const, dimensions=lengths)
            return table if is_known else unknown
        return self._memory(ctype, target, unknown) or unknown

    def _as_given(self, given: GivenType, written: str) -> Passed:
        form = Form.HANDLE if "handle" in given.keys else Form.CALLBACK if "callback" in given.keys else Form.VALUE
        return Passed(form, given.name, written, has_userdata="userdata" in given.keys)

    def _memory(self, ctype: Any, target: Any, unknown: Passed) -> Passed | None:
        const = is_target_const(ctype)
        dimensions = [clang_types.first_length(ctype)] if kind_of(ctype.get_canonical()) in ARRAYS else []
        while kind_of(target.get_canonical()) in ARRAYS and not self._values.spelling(target):
            dimensions = [*(dimensions or [None]), clang_types.first_length(target)]
            const, target = const or is_target_const(target), target_of(target)
        kind = kind_of(target.get_canonical())
        name = "void" if kind == "VOID" else self._values.spelling(target)
        if name is None:
            return None
        is_struct = kind == "RECORD" and not isinstance(self._values.entries.get(name), str)
        is_text = name == "char" and const and dimensions in ([], [None], ["static 1"])
        is_narrow = kind == "VOID" or (target.get_size() == 1 and kind != "BOOL")
        form, is_integer = Form.TEXT if is_text else Form.POINTER, kind in INTEGERS and not is_narrow
        return Passed(
            form,
            name,
            unknown.written,
            const=const,
            dimensions=tuple(dimensions),
            is_integer=is_integer,
            is_struct=is_struct,
            is_narrow=is_narrow,
        )

    def _handle(self, pointer: Any, record: Any, written: str) -> Passed | None:
        """None for a pointer to a plain struct, unless the rules make a handle of it."""
        declaration, const = record.get_canonical().get_declaration(), is_target_const(pointer)
        names = self._values.pointer_names_of(declaration)
        given = self._rules.type_among([written.removeprefix("const "), *names])
        if not names or (not given and self._values.spelling(record)):
            return None
        name = given.name if given else written if written in names and not names[0].endswith("*") else names[0]
        if declaration.get_definition() and name.endswith("*"):
            self.defined.add(name)
        synonyms = frozenset(f"const {each}" if const and each.endswith("*") else each for each in names)
        form = self._as_given(given, written).form if given else Form.HANDLE
        spelled = f"const {name}" if const and name.endswith("*") else name
        return Passed(form, spelled, written, synonyms, const, is_declared=bool(given))

    def _callback(self, ctype: Any, prototype: Any, parameter: Any, name: str) -> Passed:
        taken = list(prototype.argument_types()) if kind_of(prototype) == "FUNCTIONPROTO" else []
        place = [*typedefs_of(ctype)][-1:] or ([] if parameter is None else [parameter])
        cursors = [each for cursor in place for each in cursor.get_children() if kind_of(each) == "PARM_DECL"]
        if len(cursors) == len(taken):
            taken = [each.type for each in cursors]
        given = [each.spelling for each in cursors] if len(cursors) == len(taken) else [""] * len(taken)
        described = zip(clang_types.parameter_names(given), taken, given, strict=True)
        parameters = [
            Parameter(own, self.passed(each, None, f"{name}_{own}"), bool(named)) for own, each, named in described
        ]
        result = self.passed(prototype.get_result(), None, f"{name}_result")
        is_variadic = kind_of(prototype) == "FUNCTIONPROTO" and prototype.is_function_variadic()
        self.callbacks.setdefault(name, Prototype(name, name, "", result, parameters, is_variadic))
        has_userdata = any(parameter.passed.written == "void*" for parameter in parameters)
        return Passed(Form.CALLBACK, name, as_written(ctype), is_declared=False, has_userdata=has_userdata)
