"""The fast route of an eager call. It skips the kernels that are written in Python, which cost more than all the rest.

The op still goes through the dispatcher, and so past any dispatch mode and the profiler. But what its Autograd kernel
would do is done beforehand, which comes to the same only while nothing else stands above that kernel. So a tensor
subclass or wrapper, a function mode, a tracer, a transform or forward mode sends the call down the general route. So
does any argument that needs converting.

frameworks/torch_shortcut.h asks those questions and makes the call. This file gives it PyTorch's functions.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch.autograd import forward_ad

from .. import shortcut
from ..shared.dtypes import chosen_dtype
from ..shared.plan import SKIPPED, Parameter
from .effects import may_be_in_backward
from .errors import better_error
from .fast_autograd import fast_recorder
from .ops import Op
from .private import private_group

PRIVATE = private_group(
    FunctionBase="torch._C:_FunctionBase",
    below_versions="torch._C:_AutoDispatchBelowADInplaceOrView",
    call_boxed="torch._C:_dispatch_call_boxed",
    forward_level="torch.autograd.forward_ad:_current_level",
    has_autocast="torch._C:_is_any_autocast_enabled",
    has_function_mode="torch._C:_is_torch_function_mode_enabled",
    has_tracer="torch._C:_is_tracing",
    has_transform="torch._C:_are_functorch_transforms_active",
    increment_version="torch._C:_increment_version",
    op_handle="torch._C:_DispatchOperatorHandle",
)
SCALAR_LETTERS = {"bool": "b", "int": "i", "float": "f", "str": "s", "char": "s", "enum": "s", "dtype": "s"}


def has_fast_route(op: Op) -> bool:
    """A complex number is two arguments of the op, and only Python promotes among a loop's `dtypes`."""
    first = op.overloads[0]
    promotes = first.has_loop and len(op.overloads) > 1
    return bool(PRIVATE) and not promotes and all(parameter.kind != "complex" for parameter in first.parameters)


class FastRoute:
    """For an op that has all the overloads of its function. `is_only_op` is False if each has its own op too."""

    def __init__(self, op: Op, is_only_op: bool) -> None:
        self.op, self.is_only_op = op, is_only_op
        self._positional_count = sum(not parameter.keyword_only for parameter in op.overloads[0].parameters)
        # A call that needs a gradient is recorded by fast_autograd.py if that can, and else by the op's own kernel.
        self._record = fast_recorder(self, PRIVATE.FunctionBase) or self.call_op
        # `run` is the C++ shortcut, which falls back to `call_op`. It takes the value of each of the op's arguments,
        # and returns all its results, the saved ones included.
        self.run = self._shortcut(op.overloads[0].parameters, self.call_op, pick=None)

    def for_function(self, general: Callable[..., Any]) -> Callable[..., Any]:
        """The same for the Python function, which neither takes SKIPPED nor returns its saved outputs."""
        first = self.op.overloads[0]
        count = len(first.returns)
        leading_results = [result.name for result in first.results[:count]]
        if any(overload.returns != leading_results for overload in self.op.overloads):
            return general  # it returns an argument
        parameters = [parameter for parameter in first.parameters if parameter.name != SKIPPED]
        pick = _picker(count) if count < len(first.results) else None
        if any(result.when for result in first.results[:count]):
            placeholders = self.op.placeholder_dtypes
            if placeholders is None:
                return general
            pick = _picker_with_none(placeholders[:count], is_tuple=len(first.results) > 1)
        route = self._shortcut(parameters, general, pick)
        return _with_dtype_names(route) if any(parameter.kind == "dtype" for parameter in parameters) else route

    def call_op(self, /, *values: Any, **keywords: Any) -> Any:
        """Calls the op with all its kernels. Its keyword-only arguments may also come by position."""
        count = self._positional_count
        if len(values) > count:
            keywords.update(zip(self.op.argument_names[count:], values[count:], strict=False))
        try:
            return self.op.handle(*values[:count], **keywords)
        except RuntimeError as error:
            return self._raise_better(error, *values[:count], **keywords)

    def _raise_better(self, error: Exception, /, *args: Any, **kwargs: Any) -> None:
        if better := better_error(self.op.registry.errors, error, self.op.overloads, args, kwargs):
            raise better from None
        raise error

    def _shortcut(self, parameters: list[Parameter], general: Callable[..., Any], pick: Any) -> Callable[..., Any]:
        """torch_shortcut.h explains each of these parts."""
        watchers = [PRIVATE.has_function_mode, PRIVATE.has_transform, PRIVATE.has_tracer]
        if self.op.is_stateful and self.op.written:  # its version kernel asks whether a checkpoint is running it again
            watchers.append(may_be_in_backward)
        parts = SimpleNamespace(
            general_path=general,
            record=self._record,
            explain=self._raise_better,
            pick=pick,
            keywords=tuple(parameter.name for parameter in parameters if parameter.keyword_only),
            handle=self.op.handle._handle,
            call_boxed=PRIVATE.call_boxed,
            watchers=tuple(watchers),
            has_autocast=PRIVATE.has_autocast,
            forward_ad=forward_ad,
            level_name="_current_level",
            tensor_type=torch.Tensor,
            parameter_type=torch.nn.Parameter,
            # PyTorch 2.10 has only `data_ptr`, which makes a lazily cloned tensor copy itself.
            address_of=getattr(torch.Tensor, "const_data_ptr", torch.Tensor.data_ptr),
            is_grad_enabled=torch.is_grad_enabled,
            requires_grad_name="requires_grad",
            increment_version=PRIVATE.increment_version,
            guard=_new_guard(),
            new_guard=_new_guard,
            no_exception=(None, None, None),
        )
        return shortcut(self._kinds(parameters), parts)

    def _kinds(self, parameters: Sequence[Parameter]) -> str:
        """What each argument must be if it is to need no converting, in the letters of torch_shortcut.h."""
        kinds = ""
        for parameter in parameters:
            item = parameter.item or parameter
            letter = SCALAR_LETTERS.get(item.kind) or ("W" if item.in_place else "T")
            if (
                letter == "f" and not self.is_only_op
            ):  # an int may choose another overload than the float that it becomes
                letter = "F"
            kinds += ("?" if parameter.nullable else "") + ("[" if parameter.item else "") + letter
        return kinds


def _with_dtype_names(route: Callable[..., Any]) -> Callable[..., Any]:
    """The op takes a dtype by its name, so without this a torch.dtype would go down the general route."""
    name_of = functools.cache(chosen_dtype)
    dtype_class = torch.dtype

    def call(*args: Any, **kwargs: Any) -> Any:
        for name, value in kwargs.items():
            if type(value) is dtype_class:
                kwargs[name] = name_of(value)
        return route(*[name_of(value) if type(value) is dtype_class else value for value in args], **kwargs)

    return call


def _picker(count: int) -> Callable[[Any], Any]:
    """A function that takes an op's tuple of results, and returns the first `count` as the Python function does."""
    if count == 0:
        return lambda _: None
    return operator.itemgetter(0 if count == 1 else slice(count))


def _picker_with_none(placeholders: Sequence[Any], is_tuple: bool) -> Callable[[Any], Any]:
    """The same, but it gives None for each result that has the dtype of its placeholder."""
    count = len(placeholders)
    optional = [(position, dtype) for position, dtype in enumerate(placeholders) if dtype is not None]

    def pick(returned: Any) -> Any:
        results = [*returned[:count]] if is_tuple else [returned]
        for position, dtype in optional:
            if results[position].dtype is dtype:
                results[position] = None
        return tuple(results) if count > 1 else results[0]

    return pick


def _new_guard() -> tuple[Any, Any]:
    """The two methods of a context in which the dispatcher skips the Autograd and version kernels."""
    guard = PRIVATE.below_versions()
    return guard.__enter__, guard.__exit__
