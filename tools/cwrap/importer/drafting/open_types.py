"""Asks about handles and callbacks, whose entries of `types` a header can rarely give in full.

A header does not say which function frees a handle, or how long the arrays are that a callback gets.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.open_structs import OpenStructs
from cwrap.importer.drafting.pointers import shape_with
from cwrap.importer.drafting.questions import BLANK, Question, has_blank, short_list
from cwrap.importer.names import PythonNames
from cwrap.importer.parsing.types import TypeClassifier
from cwrap.importer.prototypes import Form, Parameter, PassedType, Prototype
from cwrap.importer.rules.model import Keys, Rules


def handle_of(passed: PassedType) -> str | None:
    """A handle's name under `types`. None for any other type."""
    return passed.name.removeprefix("const ") if passed.form is Form.HANDLE else None


def _callback_declarator(parameter: Parameter, parameters: Sequence[Parameter]) -> str:
    """The declarator to suggest for a parameter of a callback."""
    passed, name, length = parameter.passed, parameter.name, hints.length_of(parameter, parameters)
    if passed.inner:
        item = f"{passed.inner.element}*" if passed.inner.is_memory else passed.inner.name
        return f"{item} {name}[{length.name if length else ''}]"
    if not passed.is_memory or passed.written == "void*":
        return f"{passed.written if passed.is_memory else passed.name} {name}"
    element = passed.element
    is_text = passed.form is Form.TEXT and not (length and length in hints.neighbours(parameter, parameters))
    if is_text or (passed.const and not length and hints.is_one_value(parameter)):
        return f"{element}* {name}"
    stated = passed.dimensions[0] if passed.dimensions and str(passed.dimensions[0]).isdigit() else None
    return f"{element} {name}{shape_with(parameter, stated or (length.name if length else BLANK))}"


def _unconvertible_part(callback: Prototype) -> str | None:
    """Names the part of a callback's signature that cwrap cannot convert, if there is one."""
    if callback.is_variadic:
        return "`...`"
    if callback.result.form not in (Form.VOID, Form.VALUE):
        return f"result `{callback.result.written}`"
    for parameter in callback.parameters:
        passed = parameter.passed
        is_struct_array = passed.is_struct and "[" in _callback_declarator(parameter, callback.parameters)
        has_no_conversion = passed.form in (Form.UNKNOWN, Form.CALLBACK)
        if is_struct_array or has_no_conversion or (passed.inner and not _is_listable(passed.inner)):
            return f"`{parameter}`"
    return None


def _is_listable(item: PassedType) -> bool:
    return item.form is Form.HANDLE or (item.is_memory and item.name == "char")


class OpenTypes:
    """The handles and callbacks without an entry of `types`. Each has one question, shared by all its functions."""

    def __init__(
        self,
        prototypes: Sequence[Prototype],
        types: TypeClassifier,
        structs: OpenStructs,
        names: PythonNames,
        rules: Rules,
    ) -> None:
        self._types, self.structs, self._names, self.rules = types, structs, names, rules
        self._questions: dict[str, Question] = {}
        self._suggested_free = cache(self._guess_free)
        self.stated: dict[str, Keys] = {}  # handles whose `free` an attribute names
        self._takers: dict[str | None, list[str]] = {}  # the functions that take nothing but each handle
        self._givers: dict[str | None, list[str]] = {}  # those that return it, or may set it through a pointer
        for prototype in prototypes:
            if len(prototype.parameters) == 1:
                self._takers.setdefault(handle_of(prototype.parameters[0].passed), []).append(prototype.name)
            inner = [parameter.passed.inner for parameter in prototype.parameters if parameter.passed.inner]
            for given in set(map(handle_of, [prototype.result, *inner])):
                self._givers.setdefault(given, []).append(prototype.name)
            name = handle_of(prototype.result)
            if name and prototype.deallocator and not prototype.result.is_declared and name not in self.stated:
                self.stated[name] = {"handle": self._class_name(name), "free": prototype.deallocator}

    def _class_name(self, name: str) -> str:
        return self._names.claim(name.strip("* ").split()[-1])

    def free_of(self, passed: PassedType) -> str | None:
        """The function that frees a handle: as stated, or else as guessed. BLANK if one is needed but not found."""
        name = handle_of(passed) or ""
        if given := self.rules.type_among([name]):
            return given.keys.get("free")
        return str(self.stated[name]["free"]) if name in self.stated else self._suggested_free(name)

    def _guess_free(self, name: str) -> str | None:
        freeing = filter(hints.frees, self._takers.get(name, ()))
        best = min(freeing, key=lambda function: (not hints.surely_frees(function), len(function)), default=None)
        return best or (BLANK if any(map(hints.makes, self._makers(name))) else None)

    def _makers(self, name: str) -> list[str]:
        """The functions that give this handle, with those that are named like constructors first."""
        return sorted(self._givers.get(name, ()), key=lambda function: not hints.makes(function))

    def questions(self, passed: PassedType) -> Iterator[Question]:
        """Yields the questions that must be answered before a function can use this type."""
        passed = passed.inner or passed
        name = handle_of(passed) or passed.name
        if passed.is_declared or name in self.stated:
            return
        if name not in self._questions:
            self._questions[name] = (
                self._about_handle(name, passed) if handle_of(passed) else self._about_callback(name)
            )
        parameters = self._types.callbacks[name].parameters if passed.form is Form.CALLBACK else []
        handles = [
            parameter.passed for parameter in parameters if handle_of(parameter.passed.inner or parameter.passed)
        ]
        of_handles = [question for handle in handles for question in self.questions(handle)]
        yield from of_handles
        # A callback's entry is refused until its handles have theirs, so it waits for any that cannot be pasted.
        if not any(has_blank(question.keys) for question in of_handles):
            yield self._questions[name]

    def _about_handle(self, name: str, passed: PassedType) -> Question:
        free, makers = self._suggested_free(name), self._makers(name)
        text = f"Is `{name}` a handle, and what frees it?"
        if makers:
            text += f" It comes from {short_list(makers)}."
        elif name in self._types.complete_structs:
            text += " If the caller allocates it, give it `output: true` in the function that fills it in."
        if name in self._types.text_typedefs:
            text += f" If it is only another name for text, write `{name}: const char*`."
        text += self.structs.about_fields_of_handle(passed.struct)
        return Question(name, text, {"handle": self._class_name(name), **({"free": free} if free else {})}, {}, True)

    def _about_callback(self, name: str) -> Question:
        callback = self._types.callbacks[name]
        if part := _unconvertible_part(callback):
            text = f"cwrap has no conversion for the {part} of the callback `{name}`. What should it be declared as?"
            return Question(
                name, f"{text} To pass no callback, give its argument `value: nullptr`.", {"callback": BLANK}, {}, True
            )
        contexts = [parameter.name for parameter in callback.parameters if parameter.passed.written == "void*"]
        arguments = ", ".join(_callback_declarator(parameter, callback.parameters) for parameter in callback.parameters)
        signature = f"{callback.result.written if callback.result.is_memory else callback.result.name}({arguments})"
        text = f"Is this what the callback `{name}` gets? Check the lengths of its arrays."
        userdata = {"userdata": contexts[0] if len(contexts) == 1 else BLANK} if contexts else {}
        return Question(name, text, {"callback": signature, **userdata}, {}, True)
