"""The strides of the tensors that cwrap itself hands to a kernel, and of the fake tensors that stand for its results.

While PyTorch traces, a length or a stride may be a symbol. Comparing one makes the compiled graph depend on the answer.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ..shared.conditions import may_hold
from ..shared.plan import Parameter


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


def dense_strides(shape: Sequence[Any], fortran: bool) -> list[Any]:
    strides, step = [0] * len(shape), 1
    innermost_first = range(len(shape)) if fortran else reversed(range(len(shape)))
    for axis in innermost_first:
        strides[axis] = step
        step = step * torch.sym_max(shape[axis], 1)
    return strides
