"""A prototype as an entry of `functions`. Whatever the header and the rules leave open is a question and a `?`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from cwrap.importer.drafting import doubts
from cwrap.importer.drafting.arguments import draft_argument
from cwrap.importer.drafting.open_types import OpenTypes
from cwrap.importer.drafting.questions import BLANK, Question
from cwrap.importer.drafting.results import draft_result
from cwrap.importer.output import yaml_text
from cwrap.importer.output.yaml_text import Line, origins_of
from cwrap.importer.prototypes import Form, Parameter, Prototype
from cwrap.importer.rules.model import Answers, Keys, is_set, names_used
from cwrap.model.location import Location

_SAY_NOTHING_IF_FALSE = ("output", "consumes", "keep_alive")


def _name_in(declarator: str) -> str:
    return "".join(re.findall(r"\w+", declarator.partition("[")[0])[-1:])


def _has_handles(parameter: Parameter) -> bool:
    return (parameter.passed.inner or parameter.passed).form is Form.HANDLE


class Function:
    def __init__(self, prototype: Prototype, answers: Answers, defaults: Keys, types: OpenTypes) -> None:
        self.prototype, self._answers, self._types = prototype, answers, types
        self.keys = dict(answers.function)
        self.questions: list[Question] = []
        self._arguments: doubts.Arguments = {}
        self._is_declared_whole = bool({"arguments", "options"} & self.keys.keys())
        self._draft_result()
        if not self._is_declared_whole:
            self._draft_arguments()
        if prototype.deprecation is not None:
            self._warn_of_deprecation({**defaults, **self.keys})

    @property
    def is_method(self) -> bool:
        return is_set(self.keys, "constructor") or any(
            each.declarator.endswith(" self") for each in self._arguments.values()
        )

    @property
    def last_rule(self) -> Location | None:
        given = [self._answers.function, *self._answers.arguments.values()]
        places = [at for keys in given for at in origins_of(keys).values()]
        return max(places, key=lambda at: at.line, default=None)

    def _ask(self, question: Question | None) -> None:
        if question:
            self.questions.append(question)

    def _draft_result(self) -> None:
        result = self.prototype.result
        has_free = result.form is Form.HANDLE and bool(self._types.free_of(result))
        self._returned, question = draft_result(self.prototype, self.keys, has_free)
        if result.form is Form.HANDLE and result.name.removeprefix("const ") in str(self._returned):
            self.questions += self._types.questions(result)
        self._ask(question)
        self.keys.pop("return", None)

    def _draft_arguments(self) -> None:
        prototype = self.prototype
        for parameter in prototype.parameters:
            given = self._answers.arguments[parameter.name]
            argument = draft_argument(parameter, given, prototype)
            if argument.question and (as_userdata := doubts.of_userdata(parameter, prototype, self._answers)):
                argument = argument._replace(question=as_userdata)
            self._arguments[parameter.name] = argument
            if doubts.is_given_memory(argument) and "arg" not in given and parameter.passed.form is not Form.UNKNOWN:
                self.questions += self._types.questions(parameter.passed)
            self._ask(argument.question)
            pointer = parameter.passed.inner if "list" in argument.keys and parameter.passed.inner else parameter.passed
            if argument.declarator.startswith("const ") and pointer.is_memory and not pointer.const:
                self.keys.setdefault("cast_const", True)
        if prototype.doubt:
            self._ask(
                Question("its arguments", prototype.doubt, {"arguments": [BLANK] if prototype.parameters else []})
            )
        elif prototype.is_variadic:
            self._ask(Question("...", "Which arguments stand for `...`? List them all.", {"arguments": [BLANK]}))
        self.questions += doubts.of_lengths(prototype, self._arguments, self._answers)
        self.questions += doubts.of_directions(prototype, self._answers)
        self._follow_handles()
        if question := doubts.of_freeing_memory(prototype, self._arguments):
            self.questions = [question]  # no other is worth an answer

    def _makes_handle(self) -> bool:
        result, returned = self.prototype.result, self._returned
        is_borrowed = result.const or (isinstance(returned, dict) and is_set(returned, "borrowed"))
        if result.form is Form.HANDLE and result.name in str(returned) and not is_borrowed:
            return True
        outputs = [
            each.passed for each in self.prototype.parameters if is_set(self._arguments[each.name].keys, "output")
        ]
        return any((each.inner or each).form is Form.HANDLE for each in outputs)

    def _is_given_handle(self, parameter: Parameter) -> bool:
        argument = self._arguments[parameter.name]
        is_given = doubts.is_given_memory(argument) and not is_set(argument.keys, "output")
        return parameter.passed.form is Form.HANDLE and is_given

    def _follow_handles(self) -> None:
        prototype, arguments = self.prototype, self._arguments
        handles = list(filter(self._is_given_handle, prototype.parameters))
        for handle in handles:
            if self._types.free_of(handle.passed) in prototype.names:
                arguments[handle.name].keys.setdefault("consumes", True)
        self.questions += doubts.of_freeing(prototype, arguments, handles)
        if not self._makes_handle():
            self.questions += doubts.of_keeping(prototype, arguments, handles)
            return
        for parameter in prototype.parameters:  # a new handle may point into any of them, and to hold them is safe
            is_list_of_handles = _has_handles(parameter) and "list" in arguments[parameter.name].keys
            if is_list_of_handles or doubts.can_be_kept(parameter, arguments[parameter.name]):
                arguments[parameter.name].keys.setdefault("keep_alive", True)

    def _warn_of_deprecation(self, keys: Keys) -> None:
        message = ": ".join(filter(None, [f"{self.prototype.name} is deprecated", self.prototype.deprecation]))
        warning: Keys = {
            "when": True,
            "type": "DeprecationWarning",
            "message": message.replace("{", "{{").replace("}", "}}"),
        }
        given = keys.get("warns", [])
        if not given and not keys.get("raises") and self._returned:
            warning["keep_result"] = True
        self.keys["warns"] = [*(given if isinstance(given, list) else [given]), warning] if given else warning

    def _companions(self) -> Iterator[Keys]:
        """With a length for Python to give, where only an output's shape and a `value` name one."""
        arguments = self._arguments.values()
        yield from (each.companion for each in arguments if each.companion)
        of_outputs: set[str] = set()
        of_inputs: set[str] = set()
        for each in arguments:
            is_made = (is_set(each.keys, "output") or is_set(each.keys, "workspace")) and "copy" not in each.keys
            (of_outputs if is_made else of_inputs).update(names_used({"arg": each.declarator}))
        values = {str(each.keys.get("value")) for each in arguments}
        known = {_name_in(each.declarator) for each in arguments} | self._arguments.keys()
        for name in sorted((of_outputs & values) - of_inputs - known):
            if name.islower():
                yield {"arg": f"size_t {name}", "pass": False}

    def _argument_line(self, parameter: Parameter) -> Line:
        argument, given = self._arguments[parameter.name], self._answers.arguments[parameter.name]
        silent = {key for key in _SAY_NOTHING_IF_FALSE if not is_set(argument.keys, key)}
        if _has_handles(parameter):  # a new handle holds them unless they say otherwise
            silent.discard("keep_alive")
        keys = {key: value for key, value in argument.keys.items() if key not in silent}
        text = (
            f"- {yaml_text.flow({'arg': argument.declarator, **keys})}"
            if keys
            else yaml_text.item(argument.declarator)[0].text
        )
        return Line(text, origins_of(given))

    def parameter_on(self, line: Line) -> Parameter | None:
        """For one of this function's own lines, however it has been indented."""
        parameters = [] if self._is_declared_whole else self.prototype.parameters
        return next((each for each in parameters if self._argument_line(each).text == line.text.strip()), None)

    def unknown_lengths(self) -> Iterator[tuple[str, Location]]:
        """Names in a rule's shape that nothing else in the function has, each with the place of that shape."""
        arguments = self._arguments.values()
        known = {_name_in(each.declarator) for each in arguments}
        known |= {name for each in arguments for name in names_used(each.keys, ("value", "bounds", "pass", "list"))}
        for shape in (given["shape"] for given in self._answers.arguments.values() if "shape" in given):
            names = names_used({"shape": shape}) - known - set(re.findall(r"(\w+)\s*\(", shape))
            yield from ((name, shape.at) for name in sorted(names) if name.islower() and self.questions)

    def lines(self, python_name: str) -> list[Line]:
        prototype = self.prototype
        start: dict[str, Any] = {"name": prototype.name}
        if python_name != prototype.name:
            start["python_name"] = python_name
        if prototype.cname != prototype.name:
            start["cname"] = prototype.cname
        if prototype.doc:
            start["doc"] = prototype.doc
        if self._returned:
            start["return"] = self._returned
        lines = yaml_text.item({**start, **self.keys}, in_rows=True)
        arguments = [] if self._is_declared_whole else list(map(self._argument_line, prototype.parameters))
        arguments += [Line(f"- {yaml_text.flow(each)}") for each in self._companions()]
        if prototype.is_variadic and not self._is_declared_whole:
            arguments.append(Line(f"- {BLANK}"))
        return [*lines, *([Line("  arguments:")] if arguments else []), *(each.indented("    ") for each in arguments)]
