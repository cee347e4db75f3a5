"""Handles and callbacks, whose entries of `types` a header can rarely give in full."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.importer import hints
from cwrap.importer.names import Names
from cwrap.importer.prototypes import Form, Parameter, Passed, Prototype
from cwrap.importer.questions import BLANK, Question, listed
from cwrap.importer.rules import Keys, Rules
from cwrap.importer.types import Types


def handle_of(passed: Passed) -> str | None:
    """Its name under `types`."""
    return passed.name.removeprefix("const ") if passed.form is Form.HANDLE else None


def _in_callback(parameter: Parameter, parameters: Sequence[Parameter]) -> str:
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
    return f"{element} {name}[{length.name if length else BLANK}]"


class OpenTypes:
    def __init__(self, prototypes: Sequence[Prototype], types: Types, names: Names, rules: Rules) -> None:
        self._prototypes, self._types, self._names, self._rules = prototypes, types, names, rules
        self._questions: dict[str, Question] = {}
        self.stated: dict[str, Keys] = {}  # handles whose `free` an attribute names
        for each in prototypes:
            name = handle_of(each.result)
            if name and each.deallocator and not each.result.is_declared and name not in self.stated:
                self.stated[name] = {"handle": self._class_name(name), "free": each.deallocator}

    def _class_name(self, name: str) -> str:
        return self._names.claim(name.strip("* ").split()[-1])

    def free_of(self, passed: Passed) -> str | None:
        """BLANK while that is not known."""
        name = handle_of(passed) or ""
        if given := self._rules.type_among([name]):
            return given.keys.get("free")
        return str(self.stated[name]["free"]) if name in self.stated else self._suggested_free(name)

    def _suggested_free(self, name: str) -> str | None:
        takers = [each for each in self._prototypes if [handle_of(p.passed) for p in each.parameters] == [name]]
        freeing = [each.name for each in takers if hints.frees(each.name)]
        best = min(freeing, key=lambda each: (not hints.surely_frees(each), len(each)), default=None)
        return best or (BLANK if any(map(hints.makes, self._makers(name))) else None)

    def _makers(self, name: str) -> list[str]:
        def gives(prototype: Prototype) -> bool:
            inner = [each.passed.inner for each in prototype.parameters if each.passed.inner]
            return name in map(handle_of, [prototype.result, *inner])

        return sorted((each.name for each in self._prototypes if gives(each)), key=lambda each: not hints.makes(each))

    def questions(self, passed: Passed) -> Iterator[Question]:
        passed = passed.inner or passed
        name = handle_of(passed) or passed.name
        if passed.is_declared or name in self.stated:
            return
        if name not in self._questions:
            self._questions[name] = self._about_handle(name) if handle_of(passed) else self._about_callback(name)
        yield self._questions[name]
        for each in self._types.callbacks[name].parameters if passed.form is Form.CALLBACK else ():
            yield from self.questions(each.passed) if handle_of(each.passed.inner or each.passed) else ()

    def _about_handle(self, name: str) -> Question:
        free, makers = self._suggested_free(name), self._makers(name)
        text = f"Is `{name}` a handle, and what frees it?"
        if makers:
            text += f" It comes from {listed(makers)}."
        elif name in self._types.defined:
            text += " If the caller allocates it, give it `output: true` in the function that fills it in."
        if name in self._types.tokens:
            text += f" If it is only another name for text, write `{name}: const char*`."
        return Question(name, text, {"handle": self._class_name(name), **({"free": free} if free else {})}, {}, True)

    def _about_callback(self, name: str) -> Question:
        callback = self._types.callbacks[name]
        contexts = [each.name for each in callback.parameters if each.passed.written == "void*"]
        arguments = ", ".join(_in_callback(each, callback.parameters) for each in callback.parameters)
        signature = f"{callback.result.written if callback.result.is_memory else callback.result.name}({arguments})"
        text = f"Is this what the callback `{name}` gets? Check the lengths of its arrays."
        userdata = {"userdata": contexts[0] if len(contexts) == 1 else BLANK} if contexts else {}
        return Question(name, text, {"callback": signature, **userdata}, {}, True)
