"""torch.fx.symbolic_trace, whose proxies have neither a dtype nor a shape by which to choose an overload."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch.fx

from .. import MODULE
from ..shared.plan import Arguments, Overload, Parameter, is_list
from .ops import Op

PLAIN_TYPES = {"bool": (bool,), "int": (int,), "float": (float, int), "str": (str,), "char": (str,)}


def is_tensor_or_proxy(value: Any) -> bool:
    return isinstance(value, (torch.Tensor, torch.fx.Proxy))


def tracer_among(values: Sequence[Any]) -> Any:
    """The tracer of the first proxy among the values, at any depth. None if there is no proxy."""
    for value in values:
        if isinstance(value, torch.fx.Proxy):
            return value.tracer
        if is_list(value) and (tracer := tracer_among(value)):
            return tracer
    return None


def record_call(tracer: Any, ops: Sequence[Op], args: Sequence[Any], kwargs: Arguments) -> Any:
    """Adds the op to the graph if that takes the call as it is. Otherwise it adds the function, which converts."""
    overloads = [overload for op in ops for overload in op.overloads]
    if len(ops) == 1 and all(_is_same_as_op(overload, args, kwargs) for overload in overloads):
        return ops[0].handle(*args, **kwargs)
    function = getattr(MODULE, overloads[0].name)
    if any(op.is_stateful or op.written or not op.overloads[0].results for op in ops):
        torch.fx.has_side_effect(function)  # or eliminate_dead_code() would drop the call
    return tracer.create_proxy("call_function", function, tuple(args), kwargs)


def _is_same_as_op(overload: Overload, args: Sequence[Any], kwargs: Arguments) -> bool:
    arguments = overload.bind(args, kwargs)
    returns_all = overload.returns == [result.name for result in overload.results]
    if arguments is None or not returns_all or overload.has_optional_results:
        return False
    return all(_needs_no_converting(parameter, arguments[parameter.name]) for parameter in overload.parameters)


def _needs_no_converting(parameter: Parameter, value: Any) -> bool:
    """A proxy in place of a number may be anything when the graph runs."""
    if value is None:
        return parameter.nullable
    if parameter.kind == "array":
        return is_tensor_or_proxy(value) and not (parameter.converts or parameter.traced or parameter.looped)
    return type(value) in PLAIN_TYPES.get(parameter.kind, ()) and parameter.dtype != "uint64"
