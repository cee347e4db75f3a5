"""`raises`: turns a C status into a Python exception."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cwrap.analysis.c_result import is_status
from cwrap.analysis.keys import KEEP_RESULT, RAISES
from cwrap.model.errors import Error, located_at
from cwrap.model.location import place_of
from cwrap.model.nodes import Option
from cwrap.model.text import LITERAL_OR_COMMENT, names_in, string_literal
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import require_result, warn_of_bare_names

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


def _message(rule: Mapping[str, Any], wrapper: Wrapper) -> list[str]:
    if "message" in rule:
        at = place_of(rule["message"], wrapper.signature.option.where(RAISES))
        with located_at(at):
            parts = list(_message_parts(rule["message"]))
        for part in parts:
            warn_of_bare_names(part, wrapper, at)
        return parts
    if rule.get("errno"):
        return ["strerror(saved_errno)"]
    failed = string_literal(f"{wrapper.signature.name}() failed: {rule['when'].strip()}")
    return [failed, '" with result "', "result"] if is_status(wrapper.signature.c_result) else [failed]


def _add_rule(rule: Mapping[str, Any], wrapper: Wrapper) -> None:
    when, at = rule["when"].strip(), place_of(rule["when"], wrapper.signature.option.where(RAISES))
    error = rule.get("type", "OSError" if rule.get("errno") else "RuntimeError")
    wrapper.ctx.check_exception(error, place_of(error, at))
    parts = _message(rule, wrapper)
    written = ", ".join([when, *parts])
    require_result(wrapper, written, at)
    arguments = [f'"{error}"', " << ".join(["cwrap::Text()", *parts])]
    if rule.get("errno"):
        arguments.append("saved_errno")
    code = f"if ({when}) cwrap::fail({', '.join(arguments)});"
    wrapper.body.add(Stage.CHECK_RESULT, code, at, written=written)


class Raises(Plugin):
    keys = (RAISES, KEEP_RESULT)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        rules = option.get(RAISES)
        if not rules:
            return
        at = option.where(RAISES)
        if any(rule.get("errno") or "errno" in names_in(f"{rule['when']} {rule.get('message', '')}") for rule in rules):
            wrapper.body.add(Stage.CALL, "errno = 0;", at)
            wrapper.body.add(Stage.ADOPT, "int saved_errno = errno;", at)
            wrapper.body.add(Stage.CHECK_RESULT, "errno = saved_errno;", at)
        for rule in rules:
            _add_rule(rule, wrapper)
