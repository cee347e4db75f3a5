"""A tensor may stand for a number, alone or in a Python list. It is then read as a plain number.

That would silently cut it off from autograd, so a tensor that carries a derivative of any kind is refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from ..shared.numbers import is_pythons_own
from ..shared.plan import Overload, Parameter, is_list

GRADIENT_HINT = "A tensor that stands for a number must not require grad: detach() it, or use torch.stack for a list."


def has_number_that_requires_grad(values: Sequence[Any]) -> bool:
    """For the hint in a message. Such a number suits no overload, so it never reaches `expect_constant`."""
    for value in values:
        if is_list(value) and has_number_that_requires_grad(value):
            return True
        if isinstance(value, torch.Tensor) and value.requires_grad and not value.ndim:
            return True
    return False


class TangentProbe(torch.autograd.Function):  # type: ignore[misc]
    """Raises if its tensor has a tangent in any enclosing transform of torch.func.

    Only the innermost transform shows a tangent when asked, but each one that has a tangent calls `jvp`.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(tensor: Any, refusal: str) -> Any:
        return tensor.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.refusal = inputs[1]

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise NotImplementedError(ctx.refusal)


def expect_constant(overload: Overload, parameter: Parameter, value: Any) -> None:
    """Raises if the value is or holds a tensor with a tangent, or one that an outer torch.func.grad is following."""
    if is_list(value):
        for item in value:
            if not is_pythons_own(item):
                expect_constant(overload, parameter, item)
    if not isinstance(value, torch.Tensor):
        return
    remedy = "detach() it" if parameter.kind != "array" else "detach() its items, or join them with torch.stack"
    refusal = f"{overload.name}(): {parameter.name} is read as plain numbers, which have no derivative: {remedy}"
    if forward_ad.unpack_dual(value).tangent is not None:
        raise NotImplementedError(refusal)
    if torch.compiler.is_dynamo_compiling():
        return
    inner = torch.func.debug_unwrap(value)
    if inner is not value:
        TangentProbe.apply(value, refusal)
    while value is not inner:  # each transform has wrapped the tensor once
        value = torch.func.debug_unwrap(value, recurse=False)
        if value.requires_grad:
            raise NotImplementedError(refusal)
