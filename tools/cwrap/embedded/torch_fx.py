"""torch.fx.symbolic_trace, whose proxies have neither a dtype nor a shape to choose an overload by."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch.fx

from . import MODULE
from .overloads import Arguments, Overload, is_list


def is_traced_tensor(value: Any) -> bool:
    return isinstance(value, (torch.Tensor, torch.fx.Proxy))


def tracer_among(values: Sequence[Any]) -> Any:
    """That of the first proxy, at any depth, or None."""
    for value in values:
        if isinstance(value, torch.fx.Proxy):
            return value.tracer
        if is_list(value) and (tracer := tracer_among(value)):
            return tracer
    return None


def record_call(tracer: Any, overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments) -> Any:
    """The graph calls the module's function, which chooses and converts when it runs."""
    function = getattr(MODULE, overloads[0].name)
    if any(overload.stateful or not overload.results or writes(overload) for overload in overloads):
        torch.fx.has_side_effect(function)  # or eliminate_dead_code() would drop the call
    return tracer.create_proxy("call_function", function, tuple(args), kwargs)


def writes(overload: Overload) -> bool:
    return any((parameter.item or parameter).in_place for parameter in overload.parameters)
