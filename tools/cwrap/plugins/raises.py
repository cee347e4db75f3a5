"""`raises`: turns a C status into a Python exception."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, Required, TypedDict

from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Code, Key, Prose
from cwrap.model.location import place_of
from cwrap.model.nodes import Option
from cwrap.model.text import LITERAL_OR_COMMENT, names_in, string_literal
from cwrap.pipeline.converter import Converter
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.call import require_result
from cwrap.plugins.expressions import warn_of_bare_names


class Rule(TypedDict, total=False):
    when: Required[Code]
    type: str
    message: Prose
    errno: bool
    keep_result: bool


RAISES = Key(
    "raises",
    on="function",
    type=list[Rule],
    doc="When to raise after the call: mappings of `when`, `type`, `message`, `errno` and `keep_result`.",
)
KEEP_RESULT = Key("keep_result", on="function", type=bool, doc="With `raises`: return the integer result too.")
_TEXT = re.compile(r"(?:[^{}]|\{\{|\}\})+")
_BRACE = re.compile(rf"{LITERAL_OR_COMMENT}|[{{}}]")


def _message_parts(message: str) -> Iterator[str]:
    """C++ for each run of text, and for each expression in braces."""
    position = 0
    while position < len(message):
        if text := _TEXT.match(message, position):
            yield string_literal(text[0].replace("{{", "{").replace("}}", "}"))
            position = text.end()
            continue
        depth = 0
        for brace in _BRACE.finditer(message, position):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if depth <= 0:
                break
        expression = message[position + 1 : brace.start()].strip()
        if depth or not expression:
            raise Error("the message has a brace without a partner, or an empty pair", hint="write {{ and }} for text")
        yield expression if expression.isidentifier() else f"({expression})"
        position = brace.end()


def _is_status(converter: Converter | None) -> bool:
    if converter is None:
        return False
    return bool(converter.enum or (converter.element and converter.element.kind in ("int", "uint", "bool")))


class Raises(Plugin):
    keys = (RAISES, KEEP_RESULT)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        rules = option.get(RAISES)
        if not rules:
            return
        at = option.where(RAISES)
        if any(rule.get("errno") or "errno" in names_in(f"{rule['when']} {rule.get('message', '')}") for rule in rules):
            wrapper.emit(Stage.CALL, "errno = 0;", at)
            wrapper.emit(Stage.ADOPT, "int saved_errno = errno;", at)
            wrapper.emit(Stage.CHECK_RESULT, "errno = saved_errno;", at)
        for rule in rules:
            with located_at(place_of(rule["when"], at)):
                self._add(wrapper, rule)
        kept = option.get(KEEP_RESULT) or any(rule.get("keep_result") for rule in rules)
        if wrapper.result and _is_status(wrapper.result.converter) and not kept:
            wrapper.drop_returned("result")

    def _add(self, wrapper: Wrapper, rule: Mapping[str, Any]) -> None:
        when, at = rule["when"].strip(), place_of(rule["when"], wrapper.option.at)
        error = rule.get("type", "OSError" if rule.get("errno") else "RuntimeError")
        wrapper.ctx.check_exception(error, place_of(error, at))
        if "message" in rule:
            with located_at(place_of(rule["message"], at)):
                parts = list(_message_parts(rule["message"]))
        elif rule.get("errno"):
            parts = ["strerror(saved_errno)"]
        else:
            parts = [string_literal(f"{wrapper.name}() failed: {when}")]
            if wrapper.result and _is_status(wrapper.result.converter):
                parts += ['" with result "', "result"]
        for part in parts:
            warn_of_bare_names(part, wrapper, place_of(rule.get("message"), at))
        message = " << ".join(["cwrap::Text()", *parts])
        code = f'if ({when}) cwrap::fail("{error}", {message}{", saved_errno" if rule.get("errno") else ""});'
        require_result(wrapper, code, at)
        wrapper.add_written(Stage.CHECK_RESULT, code, at)
