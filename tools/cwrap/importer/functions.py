"""Prototypes as entries of `functions`. Whatever the prototype leaves open becomes a question and a `?`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cwrap.importer.entries import Entry, Names, block_list, doc_lines, quoted
from cwrap.importer.types import INTEGERS, Types, is_char, kind_of, typedef_of
from cwrap.model.text import is_identifier

_ARRAYS = ("CONSTANTARRAY", "INCOMPLETEARRAY", "VARIABLEARRAY")
_FUNCTIONS = ("FUNCTIONPROTO", "FUNCTIONNOPROTO")
_LENGTH = re.compile(r"(?i:len|size|count|bytes|num|chars|capacity)|(?i:sz|cnt|cap)$|^(?:[nNlm]|cb|cch)(?![a-z])")
_TYPE_WORDS = ("bool", "class", "complex", "restrict")


class Parameter(NamedTuple):
    name: str
    ctype: Any
    is_named: bool

    @property
    def may_be_length(self) -> bool:
        if kind_of(self.ctype.get_canonical()) not in INTEGERS:
            return False
        return not self.is_named or "size_t" in self.ctype.spelling or bool(_LENGTH.search(self.name))


def _parameters(pairs: Sequence[tuple[str, Any]]) -> list[Parameter]:
    names = Names()
    for word in _TYPE_WORDS:
        names.claim(word)
    given = [name.lstrip("_") for name, _ in pairs]
    claimed = [names.claim(name) if is_identifier(name) else "" for name in given]
    return [
        Parameter(name or names.claim(f"arg{position}"), ctype, bool(name))
        for position, (name, (_, ctype)) in enumerate(zip(claimed, pairs, strict=True))
    ]


def _target(ctype: Any) -> tuple[Any, bool]:
    """What a pointer or an array points to, with its typedef if it has one, and whether that is const."""
    canonical = ctype.get_canonical()
    kind = kind_of(canonical)
    written = ctype if kind_of(ctype) == kind else canonical
    if kind == "POINTER":
        return written.get_pointee(), canonical.get_pointee().is_const_qualified()
    if kind in _ARRAYS:
        return written.element_type, canonical.is_const_qualified()
    return (canonical if kind in _FUNCTIONS else None), False


class Function:
    """Reads one prototype."""

    def __init__(self, cursor: Any, types: Types) -> None:
        self._cursor, self._types = cursor, types
        self._questions: list[str] = []

    def entry(self, name: str, doc: str) -> Entry:
        cursor, cname = self._cursor, self._cursor.spelling
        prototype = cursor.type.get_canonical()
        parameters = _parameters([(each.spelling, each.type) for each in cursor.get_arguments()])
        lines = [f"- name: {cname}", *([f"  python_name: {name}"] if name != cname else []), *doc_lines(doc)]
        lines += self._result(cursor.result_type)
        lines += block_list("arguments", self._arguments(parameters))
        if not is_identifier(cname):
            self._questions.append("cwrap takes ASCII names only. Can a wrapper in `code` give this one another?")
        if kind_of(prototype) == "FUNCTIONNOPROTO":
            if not cursor.is_definition():
                self._questions.append("Does it take no arguments? In C, `()` does not say; `(void)` does.")
        elif prototype.is_function_variadic():
            self._questions.append("Which arguments stand for `...`? Declare one function for each list you need.")
            lines += ["    - ?"]
        return Entry(lines, self._questions)

    def _arguments(self, parameters: Sequence[Parameter]) -> list[str]:
        return [self._argument(position, parameters) for position in range(len(parameters))]

    def _argument(self, position: int, parameters: Sequence[Parameter]) -> str:
        name, ctype, _ = parameters[position]
        if value := self._types.value(ctype):
            return f"{value} {name}"
        target, is_const = _target(ctype)
        if target is None or "va_list" in ctype.spelling:
            return self._unsupported(ctype, name)
        kind, const = kind_of(target.get_canonical()), "const " * is_const
        if kind in _FUNCTIONS:
            return self._callback(name, ctype, target.get_canonical())
        if kind == "RECORD":
            return self._record(name, ctype, target, const)
        if kind == "POINTER" and kind_of(inner := _target(target)[0].get_canonical()) == "RECORD":
            handle = self._types.handle(target, inner)
            self._questions.append(f"Does `{name}` give back one new {handle}? Then add `output: true` to it.")
            return f"{handle}* {name}"
        if is_char(target) and is_const and kind_of(ctype.get_canonical()) != "CONSTANTARRAY":
            neighbours = parameters[max(position - 1, 0) : position + 2]
            length = next((each.name for each in reversed(neighbours) if each.may_be_length), None)
            if length is None and not any(each.name.lower() == "end" for each in neighbours):
                return f"const char* {name}"
            self._questions.append(
                f"Is `{name}` counted bytes (`[{length or 'n'}]`), or text that ends in NUL (`const char* {name}`)?"
            )
            return f"const void {name}[?]"
        return self._array(parameters[position], target, const, parameters)

    def _array(self, parameter: Parameter, target: Any, const: str, parameters: Sequence[Parameter]) -> str:
        name, canonical = parameter.name, parameter.ctype.get_canonical()
        shape = str(canonical.element_count) if kind_of(canonical) == "CONSTANTARRAY" else "?"
        while kind_of(target.get_canonical()) == "CONSTANTARRAY":
            shape += f"][{target.get_canonical().element_count}"
            target, is_const = _target(target)
            const = const or "const " * is_const
        kind = kind_of(target.get_canonical())
        element = "void" if kind == "VOID" or is_char(target) else self._types.value(target)
        if element is None or kind == "RECORD" or (kind == "ENUM" and const):
            return self._unsupported(parameter.ctype, name)
        if "?" in shape:
            lengths = ", ".join(each.name for each in parameters if each.may_be_length)
            unit = "bytes" if element == "void" else "elements"
            question = f"How many {unit} are in `{name}`?"
            self._questions.append(f"{question} Perhaps: {lengths}." if lengths else question)
        if not const:
            single = f", and for one value write `{element}* {name}`" if element != "void" and shape == "?" else ""
            self._questions.append(f"Does C only write `{name}`? Then add `output: true`{single}.")
        return f"{const}{element} {name}[{shape}]"

    def _record(self, name: str, ctype: Any, target: Any, const: str) -> str:
        if struct := self._types.value(target):
            written = "" if const else " If C writes it, add `output: true`; if it only reads it, add `const`."
            self._questions.append(f"Is `{name}` one {struct}, not an array, that C does not keep?{written}")
            return f"{const}{struct}* {name}"
        handle = self._types.handle(ctype, target.get_canonical())
        self._questions.append(f"`{name}` needs the handle {handle} under `types`. Does this call free or keep it?")
        return f"{const * handle.endswith('*')}{handle} {name}"

    def _callback(self, name: str, ctype: Any, prototype: Any) -> str:
        typedef = typedef_of(ctype)
        spelling = str(typedef.spelling) if typedef else f"{self._cursor.spelling}_{name}"
        taken = list(prototype.argument_types()) if kind_of(prototype) == "FUNCTIONPROTO" else []
        given = [each.spelling for each in typedef.get_children() if each.kind.name == "PARM_DECL"] if typedef else []
        parameters = _parameters(
            list(zip(given if len(given) == len(taken) else [""] * len(taken), taken, strict=True))
        )
        arguments = [f"{self._as_written(each.ctype)} {each.name}" for each in parameters]
        has_context = any(each.startswith("void* ") for each in arguments)
        self._types.callback(spelling, self._as_written(prototype.get_result()), arguments, has_context)
        context = f" Which argument carries its context? Replace that with `CONSTANT userdata_{name}`."
        self._questions.append(f"`{name}` needs the callback {spelling} under `types`.{context * has_context}")
        return f"{spelling} {name}"

    def _result(self, ctype: Any) -> list[str]:
        if kind_of(ctype.get_canonical()) == "VOID":
            return []
        return [f"  return: {self._types.value(ctype) or self._returned_pointer(ctype)}"]

    def _returned_pointer(self, ctype: Any) -> str:
        target, is_const = _target(ctype)
        kind = kind_of(target.get_canonical()) if target is not None else ""
        who_frees = "Which function frees the result? Remove `free` if it is not yours to free."
        if kind and is_char(target):
            if is_const:
                return "const char*"
            self._questions.append(f"Is the result text that ends in NUL? {who_frees}")
            return '{type: char*, free: "?"}'
        if kind == "RECORD" and not self._types.value(target):
            handle = self._types.handle(ctype, target.get_canonical())
            self._questions.append(
                f"The result needs the handle {handle} under `types`. Is it yours to free? "
                f"If not, write `{{type: {handle}, borrowed: true}}`."
            )
            return quoted(handle)
        if element := kind and ("void" if kind == "VOID" else self._types.value(target)):
            shape = "*" if kind == "RECORD" else "[?]"
            self._questions.append(who_frees if kind == "RECORD" else f"How long is the result? {who_frees}")
            pointee = f"const {element}" if is_const else element
            return f'{{type: "{pointee}{shape}", free: "?"}}'
        self._unsupported(ctype, "return")
        return quoted(self._as_written(ctype))

    def _as_written(self, ctype: Any) -> str:
        return self._types.value(ctype) or str(ctype.spelling).replace(" *", "*")

    def _unsupported(self, ctype: Any, name: str) -> str:
        spelling = self._as_written(ctype)
        self._questions.append(
            f"What is `{name}` in Python? cwrap has no conversion for {spelling}; add one to `types`."
        )
        return f"{spelling} {name}"
