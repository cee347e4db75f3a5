"""Works out Python's parameters: their defaults, their order, and their slots.

A slot is a position in the wrapper's `call`. The parameters come first, and then what the wrapper allocates. So for
`f(x, a=1.0, *, out=None)` with an output `y` and a workspace `w`, the slots 0 to 4 are `x`, `a`, `out`, `y` and `w`.
If a parameter has parts, such as `x.data`, those come just after `out`.
"""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter

from cwrap.analysis.binding import Binding, Bindings, Default, Role
from cwrap.analysis.composites import with_parts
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
    """Interprets the text of a `default` key."""
    if not text.strip() and binding.number:
        raise Error("'default' is empty", hint="give a number, or remove the key")
    if binding.defaults_to_zeros:
        return Default(text, "None")
    if is_null_word(text) and (binding.nullable or binding.struct or binding.composite):
        return Default(text, "None")
    takes_only_none = binding.array or binding.callback
    if text in NULL_WORDS and is_quoted(text) and takes_only_none:
        raise Error(f"in quotes, '{text}' is text", hint=f"remove the quotes: `default: {text}`")
    return Default(text, binding.type.default(text).python)


def _refuse_keys(binding: Binding) -> None:
    """Raises an Error if an argument that the caller does not pass has a key that is only for parameters."""
    argument = binding.argument
    # `out` is a keyword anyway, and a struct hands `kwarg_only` on to its fields.
    for key in [DEFAULT] if binding.role in (Role.OUTPUT, Role.FILLED) else [DEFAULT, KWARG_ONLY]:
        if argument.get(key) not in (None, False):
            message = f"`{key.name}` cannot apply to '{binding.name}', which comes from {binding.role.value}"
            raise Error(message, argument.where(key), "remove it")


def _with_keys(binding: Binding) -> Binding:
    """Applies `default`, `nullable` and `kwarg_only` to one argument."""
    argument, default = binding.argument, None
    if binding.role is not Role.INPUT:
        _refuse_keys(binding)
        return binding
    if (text := argument.get(DEFAULT)) is not None:
        try:  # not `located_at`, which would take time to find the place of a sound default too
            default = _default(binding, text)
        except Error as error:
            raise error.placed(argument.where(DEFAULT)) from None
    nullable = binding.nullable or (default is not None and default.is_none)
    if nullable and not (binding.type.can_be_null or binding.passing.by_address):
        message = f"'{binding.name}' is not a pointer, so it cannot be None"
        raise Error(message, argument.where(NULLABLE), "remove `nullable`")
    return replace(binding, default=default, nullable=nullable, keyword_only=bool(argument.get(KWARG_ONLY)))


def with_defaults(bindings: Bindings, report: Report) -> Bindings:
    """Applies `_with_keys` to every argument. One with a fault is reported, and stays as it was."""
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
        if binding.is_parameter:
            inputs.append(binding)
        elif binding.role is Role.WORKSPACE:
            workspaces.append(binding)
        elif binding.from_out:
            outputs.append(binding)
    return inputs, outputs, workspaces


def with_slots(option: Option, bindings: Bindings, order: Order, conventions: Conventions) -> Bindings:
    """Numbers the slots. Without `signature`, required inputs go first, then optional ones, then keyword-only ones."""
    inputs, outputs, workspaces = _by_origin(bindings)
    if order.parameters is None:
        inputs.sort(key=lambda binding: (binding.keyword_only, binding.default is not None))
    else:
        inputs.sort(key=order.place_of_parameter)
    outputs.sort(key=order.place_of_result)
    parameter_count = len(inputs) + 1 if outputs and conventions.has_out else len(inputs)
    bindings, first_allocated = with_parts(option, bindings, parameter_count)
    result = dict(bindings)
    for slot, binding in (*enumerate(inputs), *enumerate(outputs + workspaces, first_allocated)):
        result[binding.argument.name] = replace(bindings[binding.argument.name], slot=slot)
    return result


def in_order(bindings: Bindings, loop: Loop | None, conventions: Conventions) -> tuple[Parameter, ...]:
    """Python's parameters: the inputs by slot, and then `out` if there is an output that it can supply."""
    inputs, made, _ = _by_origin(bindings)
    parameters = [Parameter(binding.name, binding) for binding in sorted(inputs, key=_SLOT)]
    outputs = loop.outputs if loop else tuple(sorted(made, key=_SLOT))
    if conventions.has_out and outputs:
        parameters.append(Parameter("out", None, outputs))
    return tuple(parameters)


def check(option: Option, parameters: tuple[Parameter, ...]) -> None:
    """Refuses two parameters with one name, and more parameters than the runtime can bind."""
    names = [parameter.name for parameter in parameters]
    if len(set(names)) < len(names):
        repeated = [parameter for parameter in parameters if names.count(parameter.name) > 1]
        clash = next(parameter.binding for parameter in repeated if parameter.binding)
        hint = "`out` is taken by outputs, and `from` becomes `from_`"
        raise Error(f"two arguments have one name in Python: '{clash.name}'", clash.argument.at, hint)
    if len(parameters) > MAX_PARAMETERS:
        raise Error(f"more than {MAX_PARAMETERS} arguments", option.at, "pass a struct or an array")
