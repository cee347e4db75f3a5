"""The backward pass of a call that autograd.py has recorded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch

from ..shared.flattening import map_items
from ..shared.gradients import BackwardPass, ForwardCall
from ..shared.matching import match_argument
from ..shared.plan import Arguments, Overload, Parameter
from ..shared.ratings import NO_MATCH
from .strides import laid_out

if TYPE_CHECKING:
    from .ops import Op
    from .registry import Registry


def gradients_of(
    op: Op, values: Sequence[Any], results: Sequence[Any], gradients: Sequence[Any], needed: set[int]
) -> list[Any]:
    """For each of the op's arguments, its gradient if its position is in `needed`, and otherwise None."""
    overload, arguments = op.choose(values)
    names = [result.name for result in overload.results]
    call = ForwardCall(
        overload, arguments, dict(zip(names, results, strict=True)), dict(zip(names, gradients, strict=True))
    )
    found = TorchBackwardPass(op.registry).run(call, [op.argument_names[position] for position in sorted(needed)])
    pairs = zip(op.argument_names, values, strict=True)
    return [found[name].reshape(value.shape) if name in found else None for name, value in pairs]


class TorchBackwardPass(BackwardPass):
    def __init__(self, registry: Registry) -> None:
        super().__init__(registry.overloads)
        self.registry = registry

    def call(self, backward: Overload, arguments: Arguments) -> Sequence[Any]:
        suited = {
            parameter.name: map_items(_suited, parameter, arguments[parameter.name])
            for parameter in backward.parameters
        }
        try:
            return self.registry.call_overload(backward, suited)
        except RuntimeError as error:
            if translated := self.registry.errors.from_kernel(error, "RuntimeError"):
                raise translated from None
            raise

    def zeros_like(self, array: Any, shape: Sequence[Any], dtype: str = "") -> Any:
        wanted = getattr(torch, dtype) if dtype else array.dtype
        return torch.zeros(shape, dtype=wanted, device=array.device)  # `array` may be only an outline

    def padded(self, array: Any, counts: Sequence[Any]) -> Any:
        return torch.nn.functional.pad(array, [side for count in reversed(counts) for side in (0, count)])


def _suited(parameter: Parameter, value: Any) -> Any:
    """Autograd chooses the strides of a gradient, and the forward function may have converted an input."""
    if parameter.kind != "array" or not isinstance(value, torch.Tensor):
        return value
    if match_argument(parameter, value) == NO_MATCH:
        value = value.to(getattr(torch, parameter.dtype))
    return value if parameter.looped else laid_out(value, parameter)
