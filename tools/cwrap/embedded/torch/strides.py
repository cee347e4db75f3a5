"""The strides of the tensors that cwrap itself hands to a kernel, and of the fake tensors that stand for its results.

While PyTorch traces, a length or a stride may be a symbol. Comparing one makes the compiled graph depend on the answer.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ..shared.conditions import may_hold
from ..shared.plan import Arguments, Parameter, Result


def laid_out(tensor: Any, parameter: Parameter) -> Any:
    """The tensor if the kernel can take it as it is, and otherwise a copy that is dense in C's order or Fortran's."""
    if parameter.gaps and _has_layout(tensor, parameter.gaps):
        return tensor
    axes = list(reversed(range(tensor.ndim)))
    return tensor.permute(axes).contiguous().permute(axes) if parameter.fortran else tensor.contiguous()


def _has_layout(tensor: Any, layout: str) -> bool:
    """Whether that is certain. A tensor has no negative strides, but a gradient often has strides of zero."""
    if layout == "any":
        return True
    for axis, stride in enumerate(tensor.stride()):
        must_be_one = layout == "rows" and axis == tensor.ndim - 1
        if may_hold(stride != 1 if must_be_one else stride == 0) and may_hold(tensor.shape[axis] > 1):
            return False
    return True


def result_strides(result: Result, shape: Sequence[Any], arguments: Arguments) -> list[Any]:
    """The strides that the kernel gives a new result."""
    axes = list(range(len(shape)))  # from the outermost
    source = arguments[result.like] if result.like else None
    if result.fortran:
        axes.reverse()
    elif source is not None and source.ndim == len(shape) and not _is_empty(shape) and not _is_empty(source.shape):
        axes = _axis_order(source)
        if result.rows:
            axes.sort(key=lambda axis: axis == len(shape) - 1)
    strides, step = [0] * len(shape), 1
    for axis in reversed(axes):
        strides[axis] = step
        step = step * torch.sym_max(shape[axis], 1)
    return strides


def _is_empty(shape: Sequence[Any]) -> bool:
    return not all(may_hold(length != 0) for length in shape)


def _axis_order(tensor: Any) -> list[int]:
    """The axes from the outermost, by the rule of arrays/axis_order.h, which explains it."""
    strides = tensor.stride()
    telling = [axis for axis in range(tensor.ndim) if may_hold(tensor.shape[axis] > 1) and may_hold(strides[axis] != 0)]
    first = telling[0] if telling else tensor.ndim
    keys = {
        axis: strides[next((later for later in telling if later >= axis), telling[-1])]
        for axis in range(first, tensor.ndim)
    }
    order: list[int] = []
    for axis, key in keys.items():
        at = len(order)
        while at and _is_less(keys[order[at - 1]], key):
            at -= 1
        order.insert(at, axis)
    return [*range(first), *order]


def _is_less(stride: Any, other: Any) -> bool:
    """A stride such as max(1, n), where n depends on data, counts as more than 1, as it is unless n <= 1."""
    return may_hold(stride < other) and not may_hold(stride > other)
