"""Classifies the type of a parameter or a result by how a declaration would take it.

double             VALUE          const char*         TEXT
double*            POINTER        struct opaque*      HANDLE
int (*)(void*)     CALLBACK       char**              POINTER_TO_POINTER
"""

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
from cwrap.importer.parsing.value_types import ValueTypes
from cwrap.importer.prototypes import Form, Parameter, PassedType, Prototype
from cwrap.importer.rules.model import GivenType, Rules


class TypeClassifier:
    """Classifies types, and collects what the questions about handles and callbacks will need."""

    def __init__(self, values: ValueTypes, rules: Rules) -> None:
        self._values, self._rules = values, rules
        self._known: dict[str, PassedType] = {}
        self.callbacks: dict[str, Prototype] = {}  # the signatures of the callbacks without an entry of `types`
        self.complete_structs: set[str] = set()  # handles whose struct a caller could allocate
        self.text_typedefs: set[str] = set()  # typedefs of `const char*`, which may be handles

    def classify(self, ctype: Any, parameter: Any, fallback: str) -> PassedType:
        """Classifies a type. For a callback, the cursor `parameter` may name its parameters, and `fallback` names it if
        it has no typedef.
        """
        spelling = ctype.spelling
        if spelling not in self._known or "(" in spelling:  # each such callback has a name of its own
            self._known[spelling] = self._with_synonyms(ctype, parameter, fallback)
        return self._known[spelling]

    def _with_synonyms(self, ctype: Any, parameter: Any, fallback: str) -> PassedType:
        """Classifies a type, and adds the spellings by which a rule may select it."""
        written = as_written(ctype)
        passed = self._classified(ctype, PassedType(Form.UNKNOWN, written, written), parameter, fallback)
        own = {written, *([f"{passed.element}*"] if passed.is_memory else [passed.name])}
        if passed.inner:
            own |= {f"{synonym}*" for synonym in passed.inner.synonyms}
        passed = dataclasses.replace(passed, synonyms=frozenset(map(type_key, own | passed.synonyms)))
        return self._with_struct(ctype, passed)

    def _with_struct(self, ctype: Any, passed: PassedType) -> PassedType:
        """Adds the struct that the type is or points to, and the descriptor that the rules declare for it."""
        target = target_of(ctype)
        record = (ctype if target is None else target).get_canonical()
        declaration = record.get_declaration() if kind_of(record) == "RECORD" else None
        names = [] if declaration is None else self._values.names_of(declaration)
        pointers = [] if declaration is None or target is None else self._values.pointer_names_of(declaration)
        typedefs = [str(typedef.spelling) for typedef in typedefs_of(ctype)]
        descriptor = self._rules.descriptor_among([*typedefs, *pointers, *names])
        is_defined = names and kind_of(declaration) == "STRUCT_DECL" and record.get_size() >= 0
        return dataclasses.replace(
            passed,
            struct=names[0] if is_defined else None,
            by_address=bool(names) and target is not None,
            descriptor=descriptor.name if descriptor else None,
        )

    def _classified(self, ctype: Any, unknown: PassedType, parameter: Any, fallback: str) -> PassedType:
        """Chooses the form. `unknown` is the answer for a type that cwrap has no conversion for."""
        canonical, typedefs = ctype.get_canonical(), [str(typedef.spelling) for typedef in typedefs_of(ctype)]
        target = target_of(ctype)
        if kind_of(canonical) == "VOID":
            return dataclasses.replace(unknown, form=Form.VOID)
        if target is None:
            name, is_integer = self._values.spelling(ctype), kind_of(canonical) in INTEGERS
            return PassedType(Form.VALUE, name, unknown.written, is_integer=is_integer) if name else unknown
        if "va_list" in canonical.spelling or any("va_list" in typedef for typedef in typedefs):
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
            self.text_typedefs.update(typedefs[:1] if const and is_char(target) else ())
            return PassedType(Form.HANDLE, typedefs[0], unknown.written, is_declared=False)
        if kind == "POINTER":
            inner = self.classify(target, None, fallback)
            is_known = inner.form in (Form.TEXT, Form.POINTER, Form.HANDLE)
            lengths = () if is_pointer else (clang_types.first_length(ctype),)
            table = dataclasses.replace(
                unknown, form=Form.POINTER_TO_POINTER, inner=inner, const=const, dimensions=lengths
            )
            return table if is_known else unknown
        return self._memory(ctype, target, unknown) or unknown

    def _as_given(self, given: GivenType, written: str) -> PassedType:
        """Classifies a type by its entry of `types` in the rules."""
        form = Form.HANDLE if "handle" in given.keys else Form.CALLBACK if "callback" in given.keys else Form.VALUE
        return PassedType(form, given.name, written, has_userdata="userdata" in given.keys)

    def _memory(self, ctype: Any, target: Any, unknown: PassedType) -> PassedType | None:
        """Describes a pointer or an array of values. None if cwrap has no name for its elements."""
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
        return PassedType(
            form,
            name,
            unknown.written,
            const=const,
            dimensions=tuple(dimensions),
            is_integer=is_integer,
            is_struct=is_struct,
            is_narrow=is_narrow,
        )

    def _handle(self, pointer: Any, record: Any, written: str) -> PassedType | None:
        """Describes a pointer to a struct as a handle. None for a plain struct, unless the rules make it a handle."""
        declaration, const = record.get_canonical().get_declaration(), is_target_const(pointer)
        names = self._values.pointer_names_of(declaration)
        given = self._rules.type_among([written.removeprefix("const "), *names])
        if not names or (not given and self._values.spelling(record)):
            return None
        name = given.name if given else written if written in names and not names[0].endswith("*") else names[0]
        if declaration.get_definition() and name.endswith("*"):
            self.complete_structs.add(name)
        synonyms = frozenset(
            f"const {spelling}" if const and spelling.endswith("*") else spelling for spelling in names
        )
        form = self._as_given(given, written).form if given else Form.HANDLE
        spelled = f"const {name}" if const and name.endswith("*") else name
        return PassedType(form, spelled, written, synonyms, const, is_declared=bool(given))

    def _callback(self, ctype: Any, prototype: Any, parameter: Any, name: str) -> PassedType:
        """Describes a pointer to a function, and records its signature in `callbacks`."""
        taken = list(prototype.argument_types()) if kind_of(prototype) == "FUNCTIONPROTO" else []
        place = [*typedefs_of(ctype)][-1:] or ([] if parameter is None else [parameter])
        cursors = [child for cursor in place for child in cursor.get_children() if kind_of(child) == "PARM_DECL"]
        if len(cursors) == len(taken):
            taken = [cursor.type for cursor in cursors]
        given = [cursor.spelling for cursor in cursors] if len(cursors) == len(taken) else [""] * len(taken)
        described = zip(clang_types.parameter_names(given), taken, given, strict=True)
        parameters = [
            Parameter(own, self.classify(argument_type, None, f"{name}_{own}"), bool(named))
            for own, argument_type, named in described
        ]
        result = self.classify(prototype.get_result(), None, f"{name}_result")
        is_variadic = kind_of(prototype) == "FUNCTIONPROTO" and prototype.is_function_variadic()
        self.callbacks.setdefault(name, Prototype(name, name, "", result, parameters, is_variadic))
        has_userdata = any(parameter.passed.written == "void*" for parameter in parameters)
        return PassedType(Form.CALLBACK, name, as_written(ctype), is_declared=False, has_userdata=has_userdata)
