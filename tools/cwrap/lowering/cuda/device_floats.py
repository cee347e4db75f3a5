"""Gives a launcher's variables a library's own float types, where only nvcc sees those.

The wrapper cannot name such a type, so it passes cwrap's. The launcher starts by taking the same bits as the other:

    void cwrap_plan_scale(..., const cwrap::bfloat16* cwrap_arg_x) {
      [[maybe_unused]] const bf16_t* arg_x = cwrap::with_bits_of<const bf16_t*>(cwrap_arg_x);
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.lowering.calls.library_floats import library_floats_in
from cwrap.lowering.cuda.device_types import device_cpp
from cwrap.lowering.cuda.hook_locals import HookLocal
from cwrap.model.scalars import LibraryDtype
from cwrap.types.library_floats import DeviceFloatType


class Changeover(NamedTuple):
    variable: str
    parameter: str  # the name under which the wrapper's variable arrives
    code: str


def _changeover(variable: str, cpp: str) -> Changeover:
    parameter = f"cwrap_{variable}"
    cast = "reinterpret_cast" if cpp.endswith("&") else "cwrap::with_bits_of"
    return Changeover(variable, parameter, f"[[maybe_unused]] {cpp} {variable} = {cast}<{cpp}>({parameter});")


def _replaced(cpp: str, ours: str, library: str) -> str:
    return re.sub(rf"\b{ours}\b", library, cpp)


def changeovers(
    signature: Signature, parameters: dict[str, str], hook_locals: Iterable[HookLocal]
) -> Iterator[Changeover]:
    """One for each of the `parameters` that needs it. They are given by name, with their types in the wrapper."""
    for binding in signature.bindings.values():
        found = next(library_floats_in(binding.type), None)
        if isinstance(found, DeviceFloatType) and (cpp := parameters.get(binding.variable)):
            ours = found.pointee if binding.item.array else found.cpp
            yield _changeover(binding.variable, _replaced(cpp, ours, found.library))
    # A hook's `real half = ...` has the type that `real` is in the wrapper.
    dtypes = [dtype for dtype in signature.option.named_dtypes.values() if isinstance(dtype, LibraryDtype)]
    for local in hook_locals:
        cpp = local.cpp
        for dtype in dtypes:
            cpp = _replaced(cpp, re.escape(dtype.in_wrapper), device_cpp(dtype))
        if cpp != local.cpp:
            yield _changeover(local.name, cpp)
