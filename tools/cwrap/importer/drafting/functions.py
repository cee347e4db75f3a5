"""Drafts a prototype as an entry of `functions`. Whatever is still open becomes a question, and a `?` in the entry."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from cwrap.importer.drafting import composites, doubts, hints
from cwrap.importer.drafting.arguments import draft_argument, name_and_keys
from cwrap.importer.drafting.open_types import OpenTypes, handle_of
from cwrap.importer.drafting.questions import BLANK, Question
from cwrap.importer.drafting.results import draft_result
from cwrap.importer.output import yaml_text
from cwrap.importer.output.yaml_text import Line, origins_of
from cwrap.importer.prototypes import Form, Parameter, Prototype
from cwrap.importer.rules.model import Answers, Keys, is_set, name_in, names_used
from cwrap.model.location import Location

_OMITTED_IF_FALSE = ("output", "consumes", "keep_alive")


def _has_handles(parameter: Parameter) -> bool:
    """Whether it is a handle, or a pointer to handles."""
    return (parameter.passed.inner or parameter.passed).form is Form.HANDLE


class DraftedFunction:
    """One function of the draft. It is ready to build if it has no `questions`."""

    def __init__(self, prototype: Prototype, answers: Answers, defaults: Keys, types: OpenTypes) -> None:
        prototype = composites.as_answered(prototype, answers, types.structs, types.rules)
        self.prototype, self._answers, self._types = prototype, answers, types
        self.keys = dict(answers.function)
        self.questions: list[Question] = []
        self._arguments: doubts.Arguments = {}
        self._rules_give_arguments = bool({"arguments", "options"} & self.keys.keys())
        self._draft_result()
        if not self._rules_give_arguments:
            self._draft_arguments()
        if prototype.deprecation is not None:
            self._warn_of_deprecation({**defaults, **self.keys})

    @property
    def is_method(self) -> bool:
        return is_set(self.keys, "constructor") or any(
            argument.declarator.endswith(" self") for argument in self._arguments.values()
        )

    @property
    def last_rule(self) -> Location | None:
        """Where the last rule that reaches it stands. A fault is reported there if no better place is known."""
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
            if parameter.passed.form is Form.COMPOSITE:
                self._draft_composite(parameter)
                continue
            argument = draft_argument(parameter, given, prototype)
            if argument.question and (as_userdata := doubts.ask_about_userdata(parameter, prototype, self._answers)):
                argument = argument._replace(question=as_userdata)
            self._arguments[parameter.name] = argument
            if doubts.is_given_memory(argument) and "arg" not in given and parameter.passed.form is not Form.UNKNOWN:
                self.questions += self._types.questions(parameter.passed)
                if parameter.passed.form is not Form.HANDLE and not is_set(given, "output"):
                    self.questions += self._types.structs.ask_about_members(parameter.passed.struct)
            elif "arg" in given:
                self.questions += self._types.structs.ask_about_declared(given)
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
        self.questions += doubts.ask_about_lengths(prototype, self._arguments, self._answers)
        self.questions += doubts.ask_about_directions(prototype, self._answers)
        self._follow_handles()
        if question := doubts.ask_about_freeing_memory(prototype, self._arguments):
            self.questions = [question]  # no other is worth an answer

    def _draft_composite(self, parameter: Parameter) -> None:
        name, keys = name_and_keys(parameter, self._answers.arguments[parameter.name])
        structs, rules = self._types.structs, self._types.rules
        argument, about_type = composites.draft_composite(parameter, name, keys, self.prototype, structs, rules)
        self._arguments[parameter.name] = argument
        self.questions += about_type
        self._ask(argument.question)

    def handles(self, are_made: bool) -> list[Parameter]:
        """The handles that Python must have for a call, or with `are_made`, those that the wrapper allocates."""
        handles = [own for own in self.prototype.parameters if own.name in self._arguments and handle_of(own.passed)]
        if are_made:
            return [own for own in handles if is_set(self._arguments[own.name].keys, "output")]
        return [
            own
            for own in filter(self._is_given_handle, handles)
            if not self._arguments[own.name].keys.keys() & {"nullable", "default"}
            if "arg" not in self._answers.arguments[own.name]
        ]

    def _follow_composites(self, handles: list[Parameter]) -> None:
        """A handle may point into the arrays of a composite. Where C got the struct by value, to hold them is safe."""
        makes_handle, can_hold = self._makes_handle(), bool(handles) and not handles[0].passed.const
        for parameter in self.prototype.parameters:
            argument, passed = self._arguments[parameter.name], parameter.passed
            if passed.form is not Form.COMPOSITE or not self._types.structs.points_to_memory(passed):
                continue
            is_copied = not passed.by_address and (passed.struct or not passed.underlying)  # a typedef may hide a `*`
            if makes_handle and is_copied and "fields" not in argument.keys:
                argument.keys.setdefault("keep_alive", True)
            elif makes_handle or (can_hold and hints.keeps(self.prototype.name, parameter)):
                self.questions += composites.ask_about_keeping(parameter, argument, self._types.structs)

    def _makes_handle(self) -> bool:
        """Whether the caller gets a new handle, as the result or through an output."""
        result, returned = self.prototype.result, self._returned
        is_borrowed = result.const or (isinstance(returned, dict) and is_set(returned, "borrowed"))
        if result.form is Form.HANDLE and result.name in str(returned) and not is_borrowed:
            return True
        outputs = [
            parameter.passed
            for parameter in self.prototype.parameters
            if is_set(self._arguments[parameter.name].keys, "output")
        ]
        return any((output.inner or output).form is Form.HANDLE for output in outputs)

    def _is_given_handle(self, parameter: Parameter) -> bool:
        argument = self._arguments[parameter.name]
        is_given = doubts.is_given_memory(argument) and not is_set(argument.keys, "output")
        return parameter.passed.form is Form.HANDLE and is_given

    def _follow_handles(self) -> None:
        """Sets `consumes` and `keep_alive` where that is certain or harmless, and asks where it is not."""
        prototype, arguments = self.prototype, self._arguments
        handles = list(filter(self._is_given_handle, prototype.parameters))
        for handle in handles:
            if self._types.free_of(handle.passed) in prototype.names:
                arguments[handle.name].keys.setdefault("consumes", True)
        self.questions += doubts.ask_about_freeing(prototype, arguments, handles)
        self._follow_composites(handles)
        if not self._makes_handle():
            self.questions += doubts.ask_about_keeping(prototype, arguments, handles)
            return
        for parameter in prototype.parameters:  # a new handle may point into any of them, and to hold them is safe
            is_list_of_handles = _has_handles(parameter) and "list" in arguments[parameter.name].keys
            if is_list_of_handles or doubts.can_be_kept(parameter, arguments[parameter.name]):
                arguments[parameter.name].keys.setdefault("keep_alive", True)

    def _warn_of_deprecation(self, keys: Keys) -> None:
        """Adds a DeprecationWarning to whatever `warns` the function has in `keys`."""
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
        """Yields the arguments that Python gives but C does not get.

        One is the first value of a number that C reads and changes. Another is a length that only an output's shape and
        a `value` name, so that no input can supply it.
        """
        arguments = self._arguments.values()
        yield from (argument.companion for argument in arguments if argument.companion)
        output_lengths: set[str] = set()
        input_lengths: set[str] = set()
        for argument in arguments:
            is_made = (
                is_set(argument.keys, "output") or is_set(argument.keys, "workspace")
            ) and "copy" not in argument.keys
            (output_lengths if is_made else input_lengths).update(names_used({"arg": argument.declarator}))
        values = {str(argument.keys.get("value")) for argument in arguments}
        known = {name_in(argument.declarator) for argument in arguments} | self._arguments.keys()
        for name in sorted((output_lengths & values) - input_lengths - known):
            if name.islower():
                yield {"arg": f"size_t {name}", "pass": False}

    def _argument_line(self, parameter: Parameter) -> Line:
        argument, given = self._arguments[parameter.name], self._answers.arguments[parameter.name]
        omitted = {key for key in _OMITTED_IF_FALSE if not is_set(argument.keys, key)}
        if _has_handles(parameter):  # a new handle holds them unless they say otherwise
            omitted.discard("keep_alive")
        keys = {key: value for key, value in argument.keys.items() if key not in omitted}
        text = (
            f"- {yaml_text.flow({'arg': argument.declarator, **keys})}"
            if keys
            else yaml_text.item(argument.declarator)[0].text
        )
        return Line(text, origins_of(given))

    def parameter_on(self, line: Line) -> Parameter | None:
        """The parameter that one of this function's lines declares, however the line has been indented."""
        parameters = [] if self._rules_give_arguments else self.prototype.parameters
        return next(
            (parameter for parameter in parameters if self._argument_line(parameter).text == line.text.strip()), None
        )

    def unknown_lengths(self) -> Iterator[tuple[str, Location]]:
        """Yields each name in a rule's shape that the function has nowhere else, with that shape's location."""
        arguments = self._arguments.values()
        known = {name_in(argument.declarator) for argument in arguments}
        known |= {
            name for argument in arguments for name in names_used(argument.keys, ("value", "bounds", "pass", "list"))
        }
        plain = [self._answers.arguments[own.name] for own in self.prototype.parameters if not own.passed.descriptor]
        for shape in (given["shape"] for given in plain if "shape" in given):
            names = names_used({"shape": shape}) - known - set(re.findall(r"(\w+)\s*\(", shape))
            yield from ((name, shape.at) for name in sorted(names) if name.islower() and self.questions)

    def lines(self, python_name: str) -> list[Line]:
        """The entry as YAML."""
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
        arguments = [] if self._rules_give_arguments else list(map(self._argument_line, prototype.parameters))
        arguments += [Line(f"- {yaml_text.flow(companion)}") for companion in self._companions()]
        if prototype.is_variadic and not self._rules_give_arguments:
            arguments.append(Line(f"- {BLANK}"))
        return [
            *lines,
            *([Line("  arguments:")] if arguments else []),
            *(argument.indented("    ") for argument in arguments),
        ]
