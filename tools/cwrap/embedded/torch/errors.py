"""Makes the error of a failed call one that names the argument, and has the type that it has on `cpython`.

PyTorch raises only RuntimeError, so each error here is of that type too. See shared/errors.py.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ..shared.errors import Errors
from ..shared.flattening import flattened
from ..shared.matching import match_argument
from ..shared.numbers import is_from_numpy
from ..shared.overloads import choose
from ..shared.plan import Arguments, Overload, Parameter
from ..shared.ratings import OUT_OF_RANGE
from .numbers import GRADIENT_HINT, has_number_that_requires_grad


def better_error(
    errors: Errors, error: Exception, overloads: list[Overload], args: Sequence[Any], kwargs: Arguments
) -> Exception | None:
    """What to raise in place of `error`, or None to leave it as it is."""
    if type(error) is TypeError and has_number_that_requires_grad([*args, *kwargs.values()]):
        return errors.both("TypeError", "RuntimeError", f"{error}\n{GRADIENT_HINT}")
    if type(error) in (TypeError, ValueError, OverflowError):
        return errors.both(type(error).__name__, "RuntimeError", str(error))
    if type(error) is NotImplementedError and "backend" in str(error):  # the op has no kernel for the device
        return _device_without_kernel(errors, *flattened(*choose(overloads, args, kwargs)))
    if type(error) is not RuntimeError:
        return None
    # The op's own message has only the tensors' dtypes, and neither their names nor the dtype that was chosen.
    names_dtypes = any(overload.listing for overload in overloads) and "no overload takes tensors" in str(error)
    if names_dtypes and (better := _unsuited_to_schema(errors, overloads, args, kwargs)):
        return better
    return errors.from_kernel(error, "RuntimeError") or _unsuited_to_schema(errors, overloads, args, kwargs)


def wrong_device(
    errors: Errors, overload: Overload, array: Parameter, tensor: Any, torch_type: str = "RuntimeError"
) -> Exception:
    wanted = "a GPU" if array.device == "cuda" else "the CPU"
    actual = "the CPU" if tensor.device.type == "cpu" else tensor.device
    message = f"{overload.name}(): {array.name} must be on {wanted}, got an array on {actual}"
    return errors.both("ValueError", torch_type, message)


def _device_without_kernel(errors: Errors, overload: Overload, arguments: Arguments) -> Exception | None:
    for array in overload.arrays:
        tensor = arguments[array.name]
        if isinstance(tensor, torch.Tensor) and tensor.device.type not in (array.device or "cpu", "meta"):
            return wrong_device(errors, overload, array, tensor, "NotImplementedError")
    return None


def _unsuited_to_schema(
    errors: Errors, overloads: list[Overload], args: Sequence[Any], kwargs: Arguments
) -> Exception | None:
    """Looks for an argument that PyTorch could not pass to the op, which its own message hardly explains."""
    try:
        overload, arguments = flattened(*choose(overloads, args, kwargs))
    except TypeError as error:
        return errors.both("TypeError", "RuntimeError", str(error))
    for parameter in overload.parameters:
        subject, value = f"{overload.name}(): {parameter.name}", arguments[parameter.name]
        needs_tensor = parameter.kind == "array" and not parameter.converts and not parameter.traced
        if needs_tensor and not parameter.is_absent(value) and not isinstance(value, torch.Tensor):
            remedy = "torch.from_numpy" if is_from_numpy(value) else "torch.from_dlpack"
            message = f"{subject} must be a tensor, got {type(value).__name__}: use {remedy}"
            return errors.both("TypeError", "RuntimeError", message)
        if not parameter.item and match_argument(parameter, value) == OUT_OF_RANGE:
            return errors.both("OverflowError", "RuntimeError", f"{subject} must fit {parameter.dtype}, got {value}")
    return None
