"""Raises: turns what C reports into a Python exception or a warning, for the keys `raises` and `warns`."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from typing import Any, NamedTuple

from cwrap.analysis.keys import KEEP_RESULT, RAISES, WARNS
from cwrap.lowering.calls.rules import exception_of, message_of, raise_if
from cwrap.lowering.expressions import check_bare_names, require_result
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Key
from cwrap.model.location import Location, place_of
from cwrap.model.text import names_in, string_literal
from cwrap.tree.nodes import BlockKind
from cwrap.tree.stages import Stage


class _CheckedRule(NamedTuple):
    message: list[str]  # C++ for each of its parts
    user_code: str
    at: Location


def _message(rule: Mapping[str, Any], verb: str, rule_at: Location, wrapper: WrapperBuilder) -> list[str]:
    signature, at = wrapper.signature, place_of(rule.get("message"), rule_at)
    fallback = [string_literal(f"{signature.name}() {verb}: {rule['when'].strip()}")]
    if signature.c_result and signature.c_result.may_be_status:
        fallback += ['" with result "', "result"]
    with located_at(at):
        parts = message_of(rule, fallback)
    for part in parts if "message" in rule else ():
        check_bare_names(part, wrapper, at)
        if (shown := signature.binding_of(part)) and shown.is_record:
            raise Error(f"a message cannot show the struct {part}", at, "name one of its members")
    return parts


def _checked(rule: Mapping[str, Any], key: Key, exception: str, wrapper: WrapperBuilder) -> _CheckedRule:
    at = place_of(rule["when"], wrapper.option.where(key))
    wrapper.ctx.check_exception(exception, place_of(exception, at))
    message = _message(rule, "failed" if key is RAISES else "warns", at, wrapper)
    user_code = ", ".join([rule["when"].strip(), *message])
    require_result(wrapper, user_code, at)
    return _CheckedRule(message, user_code, at)


def _add_raising(rule: Mapping[str, Any], wrapper: WrapperBuilder) -> None:
    message, user_code, at = _checked(rule, RAISES, exception_of(rule), wrapper)
    wrapper.add(Stage.CHECK_RESULT, raise_if(rule, message), at, user_code=user_code)


def _add_warning(rule: Mapping[str, Any], wrapper: WrapperBuilder) -> None:
    category, when = rule.get("type", "RuntimeWarning"), rule["when"].strip()
    message, user_code, at = _checked(rule, WARNS, category, wrapper)
    built_in = None if category in wrapper.ctx.exceptions else getattr(builtins, category, None)
    if built_in and not issubclass(built_in, Warning):
        hint = "name one such as UserWarning, or use `raises`"
        raise Error(f"{category} is no warning", place_of(category, at), hint)
    wrapper.ctx.require_header("cwrap/python/warnings.h")
    appended = "".join(f" << {part}" for part in message)
    if wrapper.signature.loop:  # the first element's message is kept, and Python hears of it once, after the loop
        warning = wrapper.fresh("warning")
        wrapper.add(Stage.BEFORE_LOOP, f'cwrap::Warning {warning}{{"{category}"}};', at)
        wrapper.add(Stage.FINISH, f"loop.warn({warning});", at)
        code = f"if (({when}) && {warning}.is_first()) {warning}.message{appended};"
    else:
        code = f'if ({when}) cwrap::warn("{category}", cwrap::Text(){appended});'
    wrapper.add(Stage.WARN, code, at, user_code=user_code)


def _needs_errno(rule: Mapping[str, Any]) -> bool:
    return bool(rule.get("errno")) or "errno" in names_in(f"{rule['when']} {rule.get('message', '')}")


def _lower(wrapper: WrapperBuilder) -> None:
    raises, warns = wrapper.option.get(RAISES, ()), wrapper.option.get(WARNS, ())
    if any(map(_needs_errno, (*raises, *warns))):
        # Retaking the GIL may change errno, so it is saved straight after the call, and put back for the rules.
        at = wrapper.option.where(RAISES if raises else WARNS)
        wrapper.enclose(BlockKind.BRACKET, Stage.CALL, Stage.CALL, "errno = 0;", "int saved_errno = errno;", at=at)
        wrapper.add(Stage.CHECK_RESULT, "errno = saved_errno;", at)
    for rule in raises:
        _add_raising(rule, wrapper)
    for rule in warns:
        _add_warning(rule, wrapper)


RAISES_AND_WARNS = Pass("Raises", keys=(RAISES, WARNS, KEEP_RESULT), lower=_lower)
