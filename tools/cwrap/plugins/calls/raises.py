"""`raises` and `warns`: turn a C status into a Python exception or a warning."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cwrap.analysis.c_result import is_status
from cwrap.analysis.keys import KEEP_RESULT, RAISES, WARNS
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Key
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Option
from cwrap.model.text import LITERAL_OR_COMMENT, names_in, string_literal
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import check_bare_names, require_result

_TEXT = re.compile(r"(?:[^{}]|\{\{|\}\})+")
_BRACE = re.compile(rf"{LITERAL_OR_COMMENT}|[{{}}]")


def message_parts(message: str) -> Iterator[str]:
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


def _message(rule: Mapping[str, Any], verb: str, rule_at: Location, wrapper: Wrapper) -> list[str]:
    if "message" in rule:
        at = place_of(rule["message"], rule_at)
        with located_at(at):
            parts = list(message_parts(rule["message"]))
        for part in parts:
            check_bare_names(part, wrapper, at)
            if any(each.variable == part and each.kind.record for each in wrapper.signature.bindings.values()):
                raise Error(f"a message cannot show the struct {part}", at, "name one of its members")
        return parts
    if rule.get("errno"):
        return ["strerror(saved_errno)"]
    failed = string_literal(f"{wrapper.signature.name}() {verb}: {rule['when'].strip()}")
    return [failed, '" with result "', "result"] if is_status(wrapper.signature.c_result) else [failed]


class _Rule(NamedTuple):
    when: str
    type: str
    message: str  # C++ that appends it to a cwrap::Text
    written: str
    at: Location


def _read_rule(rule: Mapping[str, Any], key: Key, default_type: str, wrapper: Wrapper) -> _Rule:
    when, at = rule["when"].strip(), place_of(rule["when"], wrapper.signature.option.where(key))
    name = rule.get("type", default_type)
    wrapper.ctx.check_exception(name, place_of(name, at))
    parts = _message(rule, "failed" if key is RAISES else "warns", at, wrapper)
    written = ", ".join([when, *parts])
    require_result(wrapper, written, at)
    return _Rule(when, name, "".join(f" << {part}" for part in parts), written, at)


def _add_raising(entry: Mapping[str, Any], wrapper: Wrapper) -> None:
    rule = _read_rule(entry, RAISES, "OSError" if entry.get("errno") else "RuntimeError", wrapper)
    number = ", saved_errno" if entry.get("errno") else ""
    code = f'if ({rule.when}) cwrap::fail("{rule.type}", cwrap::Text(){rule.message}{number});'
    wrapper.body.add(Stage.CHECK_RESULT, code, rule.at, written=rule.written)


def _add_warning(entry: Mapping[str, Any], wrapper: Wrapper) -> None:
    rule, body = _read_rule(entry, WARNS, "RuntimeWarning", wrapper), wrapper.body
    built_in = None if rule.type in wrapper.ctx.exceptions else getattr(builtins, rule.type, None)
    if built_in and not issubclass(built_in, Warning):
        raise Error(
            f"{rule.type} is no warning", place_of(rule.type, rule.at), "name one such as UserWarning, or use `raises`"
        )
    wrapper.ctx.headers["cwrap/python/warnings.h"] = None
    code = f'if ({rule.when}) cwrap::warn("{rule.type}", cwrap::Text(){rule.message});'
    if wrapper.signature.loop:
        name = wrapper.fresh("warning")
        body.add(Stage.BEFORE_LOOP, f'cwrap::Warning {name}{{"{rule.type}"}};', rule.at)
        body.add(Stage.FINISH, f"loop.warn({name});", rule.at)
        code = f"if (({rule.when}) && {name}.is_first()) {name}.message{rule.message};"
    body.add(Stage.WARN, code, rule.at, written=rule.written)


def _needs_errno(rule: Mapping[str, Any]) -> bool:
    return bool(rule.get("errno")) or "errno" in names_in(f"{rule['when']} {rule.get('message', '')}")


class Raises(Plugin):
    keys = (RAISES, WARNS, KEEP_RESULT)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        raises, warns = option.get(RAISES, ()), option.get(WARNS, ())
        if not raises and not warns:
            return
        if any(map(_needs_errno, (*raises, *warns))):
            at = option.where(RAISES if raises else WARNS)
            wrapper.body.add(Stage.CALL, "errno = 0;", at)
            wrapper.body.add(Stage.ADOPT, "int saved_errno = errno;", at)
            wrapper.body.add(Stage.CHECK_RESULT, "errno = saved_errno;", at)
        for rule in raises:
            _add_raising(rule, wrapper)
        for rule in warns:
            _add_warning(rule, wrapper)
