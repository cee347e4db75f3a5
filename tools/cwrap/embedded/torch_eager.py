"""Eager calls that skip the kernels written in Python, which cost more than all the rest of a call.

The op still goes through the dispatcher, and so past any dispatch mode and the profiler. What the Autograd kernel
would do is done before it, and that is only the same while nothing else stands above that kernel. So any subclass,
wrapper, function mode, tracer or transform takes the general path. frameworks/torch_shortcut.h asks those questions.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch.autograd import forward_ad

from . import shortcut
from .overloads import SKIPPED, Parameter
from .torch_dispatch import PRIVATE
from .torch_effects import may_be_in_backward
from .torch_op import Op
from .torch_private import private
from .torch_recording import plan_of, recorder

EAGER: Any = PRIVATE and private(
    FunctionBase="torch._C:_FunctionBase",
    call_boxed="torch._C:_dispatch_call_boxed",
    has_autocast="torch._C:_is_any_autocast_enabled",
    has_function_mode="torch._C:_is_torch_function_mode_enabled",
    has_tracer="torch._C:_is_tracing",
    has_transform="torch._C:_are_functorch_transforms_active",
    increment_version="torch._C:_increment_version",
)
LETTERS = {"bool": "b", "int": "i", "float": "f", "str": "s", "char": "s", "enum": "s"}


def kinds_of(parameters: Sequence[Parameter], ints_may_choose: bool) -> str:
    kinds = ""
    for parameter in parameters:
        item = parameter.item or parameter
        letter = LETTERS.get(item.kind) or ("W" if item.in_place else "T")
        kinds += "?" * parameter.nullable + "[" * bool(parameter.item) + letter
    return kinds.replace("f", "F") if ints_may_choose else kinds


def new_guard() -> tuple[Any, Any]:
    guard = PRIVATE.below_versions()
    return guard.__enter__, guard.__exit__


def can_take_shortcut(op: Op) -> bool:
    first = op.overloads[0]
    has_own_rule = first.has_loop and len(op.overloads) > 1
    return bool(EAGER) and not has_own_rule and all(each.kind != "complex" for each in first.parameters)


class Eager:
    """The shortcuts of one op. `explain(error, *args, **kwargs)` raises what its failure is to be."""

    def __init__(self, op: Op, is_only_op: bool, explain: Callable[..., Any]) -> None:
        self.op, self.is_only_op, self.explain = op, is_only_op, explain
        self.first = op.overloads[0]
        plan = plan_of(op)
        self.record = plan and recorder(plan, self, EAGER.FunctionBase)
        self.run = self._shortcut(self.first.parameters, self.in_general, None)

    def in_general(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self.op.op(*args, **kwargs)
        except RuntimeError as error:
            return self.explain(error, *args, **kwargs)

    def function(self, general: Callable[..., Any]) -> Callable[..., Any]:
        """For the Python function, which returns nothing that is saved."""
        count, pick = len(self.first.returns), None
        if count < len(self.first.results):
            pick = operator.itemgetter(slice(count) if count > 1 else 0) if count else lambda _: None
        return self._shortcut([each for each in self.first.parameters if each.name != SKIPPED], general, pick)

    def _shortcut(self, parameters: list[Parameter], general: Callable[..., Any], pick: Any) -> Callable[..., Any]:
        of_state = [may_be_in_backward] if self.op.is_stateful and self.op.written else []
        parts = SimpleNamespace(
            general_path=general,
            record=self.record,
            explain=self.explain,
            pick=pick,
            keywords=tuple(each.name for each in parameters if each.keyword_only),
            handle=self.op.op._handle,
            call_boxed=EAGER.call_boxed,
            watchers=(EAGER.has_function_mode, EAGER.has_transform, EAGER.has_tracer, *of_state),
            has_autocast=EAGER.has_autocast,
            forward_ad=forward_ad,
            level_name="_current_level",
            tensor_type=torch.Tensor,
            parameter_type=torch.nn.Parameter,
            address_of=getattr(torch.Tensor, "const_data_ptr", torch.Tensor.data_ptr),
            is_grad_enabled=torch.is_grad_enabled,
            requires_grad_name="requires_grad",
            increment_version=EAGER.increment_version,
            guard=new_guard(),
            new_guard=new_guard,
            no_exception=(None, None, None),
        )
        return shortcut(kinds_of(parameters, not self.is_only_op), parts)
