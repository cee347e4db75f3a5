"""Python's parameters: which arguments the caller gives, in what order, with what defaults."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter

from cwrap.analysis.binding import Binding, Bindings, Default, Role
from cwrap.analysis.interface import Parameter
from cwrap.analysis.keys import DEFAULT, KWARG_ONLY, NULLABLE
from cwrap.analysis.order import Order
from cwrap.analysis.scope import Conventions
from cwrap.analysis.signature import Loop
from cwrap.model.errors import Error, Report
from cwrap.model.location import is_quoted
from cwrap.model.nodes import Option
from cwrap.types.base import NULL_WORDS, is_null_word

MAX_PARAMETERS = 254  # the runtime's kMaxParameters
_SLOT = attrgetter("slot")


def _default(binding: Binding, text: str) -> Default:
    if not text.strip() and binding.number:
        raise Error("'default' is empty", hint="give a number, or remove the key")
    if binding.defaults_to_zeros:
        return Default(text, "None")
    if is_null_word(text) and (binding.nullable or binding.struct):
        return Default(text, "None")
    takes_only_none = binding.array or binding.callback
    if text in NULL_WORDS and is_quoted(text) and takes_only_none:
        raise Error(f"in quotes, '{text}' is text", hint=f"remove the quotes: `default: {text}`")
    return Default(text, binding.type.default(text).python)


def _refuse_keys(binding: Binding) -> None:
    argument = binding.argument
    refused = [DEFAULT] if binding.role is Role.OUTPUT else [DEFAULT, KWARG_ONLY]  # `out` is a keyword anyway
    for key in refused:
        if argument.get(key) not in (None, False):
            message = f"`{key.name}` cannot apply to '{binding.name}', which comes from {binding.role.value}"
            raise Error(message, argument.where(key), "remove it")


def _with_keys(binding: Binding) -> Binding:
    argument, default = binding.argument, None
    if binding.role is not Role.INPUT:
        _refuse_keys(binding)
        return binding
    if (text := argument.get(DEFAULT)) is not None:
        try:  # located_at would look for the place of every default, faulty or not
            default = _default(binding, text)
        except Error as error:
            raise error.placed(argument.where(DEFAULT)) from None
    nullable = binding.nullable or (default is not None and default.is_none)
    if nullable and not (binding.type.can_be_null or binding.passing.by_address):
        message = f"'{binding.name}' is not a pointer, so it cannot be None"
        raise Error(message, argument.where(NULLABLE), "remove `nullable`")
    return replace(binding, default=default, nullable=nullable, keyword_only=bool(argument.get(KWARG_ONLY)))


def with_defaults(bindings: Bindings, report: Report) -> Bindings:
    result = dict(bindings)
    for name, binding in bindings.items():
        if binding.argument.values:
            try:
                result[name] = _with_keys(binding)
            except Error as error:
                report.add(error, binding.argument.at)
    return result


def _by_origin(bindings: Bindings) -> tuple[list[Binding], list[Binding], list[Binding]]:
    """Python's inputs, the outputs that `out=` can supply, and the workspaces."""
    inputs, outputs, workspaces = [], [], []
    for binding in bindings.values():
        if binding.role is Role.INPUT:
            inputs.append(binding)
        elif binding.role is Role.WORKSPACE:
            workspaces.append(binding)
        elif binding.from_out:
            outputs.append(binding)
    return inputs, outputs, workspaces


def with_slots(bindings: Bindings, order: Order, conventions: Conventions) -> Bindings:
    """Unless their order is declared, inputs keep C's, except that those with a default, and then keywords, go last."""
    inputs, outputs, workspaces = _by_origin(bindings)
    if order.parameters is None:
        inputs.sort(key=lambda each: (each.keyword_only, each.default is not None))
    else:
        inputs.sort(key=order.place_of_parameter)
    outputs.sort(key=order.place_of_result)
    first_made = len(inputs) + 1 if outputs and conventions.has_out else len(inputs)
    result = dict(bindings)
    for slot, binding in (*enumerate(inputs), *enumerate(outputs + workspaces, first_made)):
        result[binding.argument.name] = replace(binding, slot=slot)
    return result


def in_order(bindings: Bindings, loop: Loop | None, conventions: Conventions) -> tuple[Parameter, ...]:
    inputs, made, _ = _by_origin(bindings)
    parameters = [Parameter(each.name, each) for each in sorted(inputs, key=_SLOT)]
    outputs = loop.outputs if loop else tuple(sorted(made, key=_SLOT))
    if conventions.has_out and outputs:
        parameters.append(Parameter("out", None, outputs))
    return tuple(parameters)


def check(option: Option, parameters: tuple[Parameter, ...]) -> None:
    names = [parameter.name for parameter in parameters]
    if len(set(names)) < len(names):
        clash = next(each.binding for each in parameters if each.binding and names.count(each.name) > 1)
        hint = "`out` is taken by outputs, and `from` becomes `from_`"
        raise Error(f"two arguments have one name in Python: '{clash.name}'", clash.argument.at, hint)
    if len(parameters) > MAX_PARAMETERS:
        raise Error(f"more than {MAX_PARAMETERS} arguments", option.at, "pass a struct or an array")
